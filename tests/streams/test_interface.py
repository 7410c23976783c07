"""The stream model as a citizen of scikit-learn and river, and what it refuses."""

import copy
import doctest
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from river import evaluate, metrics, preprocessing
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

import kafedge
from kafedge import StreamModel
from kafedge.errors import SettingError
from streams.signals import plant, rms

NAMES = ["flow", "speed", "heat"]
X, y, _ = plant(300)
Y = np.column_stack([y, X[:, 1] * X[:, 2]])
ROWS = [dict(zip(NAMES, row, strict=True)) for row in X.tolist()]


def state(model):
    return model.native_.to_bytes()


def cases():
    """A new model, and rows with gaps."""
    for seed in range(8):
        random = np.random.default_rng(seed)
        lags = dict(input_lags=seed % 3, output_lags=seed // 2 % 3)
        x, targets = X.copy(), (Y if seed % 2 else y).copy()
        for array in (x, targets):
            array[random.random(array.shape) < 0.05] = np.nan
        yield StreamModel(**lags, dtype=["float64", "float32"][seed // 4]), x, targets


def test_estimator_checks():
    results = check_estimator(StreamModel(), on_fail=None, on_skip=None)
    assert not {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


def test_the_docstrings_example():
    results = doctest.testmod(kafedge.streams.model, extraglobs={"np": np})
    assert results.attempted and not results.failed


def test_one_sample_at_a_time_gives_the_bits_of_adapt():
    for whole, x, targets in cases():
        single = clone(whole)
        predictions, deviations = whole.adapt(x, targets, return_std=True)
        single.learn_one(x[0], targets[0])
        for row in range(1, len(x)):
            assert_array_equal(
                single.predict_one(x[row], True), (predictions[row], deviations[row])
            )
            assert_array_equal(single.predict(x[row : row + 1])[0], predictions[row])
            assert_array_equal(single.learn_one(x[row], targets[row]), predictions[row])
            assert_array_equal(single.standardized_error_, whole.standardized_error_[row])
        assert state(single) == state(whole)
        expected = np.nan_to_num((targets.astype(deviations.dtype) - predictions) / deviations)
        assert_allclose(whole.standardized_error_, expected, rtol=1e-6)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_stopping_and_going_on_gives_the_same_bits(method, tmp_path):
    for model, x, targets in cases():
        getattr(model, method)(x[:100], targets[:100]).save(tmp_path / "model.kaf")
        copies = (
            kafedge.load(tmp_path / "model.kaf"),
            pickle.loads(pickle.dumps(model)),
            copy.deepcopy(model),
        )
        model.forecast(5, return_std=True), model.simulate(x, targets[:3])
        expected = model.adapt(x[100:], targets[100:])
        for resumed in copies:
            assert_array_equal(resumed.adapt(x[100:], targets[100:]), expected)
            assert (resumed.get_params(), resumed.tuned_) == (model.get_params(), model.tuned_)


def test_a_forecast_is_what_missing_targets_would_give():
    model = StreamModel(input_lags=1, output_lags=2).fit(X[:250], y[:250])
    assert_array_equal(model.forecast(X[250:]), model.adapt(X[250:], np.full(50, np.nan)))


def test_each_output_without_lags_is_a_model_of_its_own():
    assert_array_equal(StreamModel().adapt(X, Y).T, [StreamModel().adapt(X, y) for y in Y.T])


def test_a_weight_of_zero_teaches_nothing():
    model = StreamModel().partial_fit(X, y)
    before = model.predict(X)
    assert_array_equal(model.partial_fit(X, -y, sample_weight=0).predict(X), before)


@pytest.mark.parametrize("max_bytes", [10_000, 16_384, 32_768])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_max_bytes_bounds_the_memory(max_bytes, method):
    model = getattr(StreamModel(output_lags=1, max_bytes=max_bytes), method)(X, y)
    assert 0.6 * (max_bytes - 5632) < model.memory_bytes(3) <= max_bytes - 5632
    assert model.memory_bytes(3) == model.native_.memory_bytes


def test_names_place_the_values_and_a_name_left_out_is_missing():
    model = StreamModel().partial_fit(
        pd.DataFrame(X, columns=NAMES), pd.DataFrame(Y, columns=["a", "b"])
    )
    flow, speed, heat = X[0]
    expected = model.predict_one([flow, np.nan, heat])
    assert list(expected) == ["a", "b"]
    for row in ({"heat": heat, "flow": flow}, {"heat": heat, "speed": None, "flow": flow}):
        assert model.predict_one(row) == expected
    twin = copy.deepcopy(model)
    model.learn_one(pd.Series({"heat": heat, "speed": speed, "flow": flow}), {"b": 3})
    twin.learn_one(X[0], [np.nan, 3])
    assert state(model) == state(twin)


@pytest.mark.parametrize("scaled", [False, True])
def test_in_river(scaled):
    model = StreamModel(output_lags=1)
    pipeline = (preprocessing.StandardScaler() | model).clone() if scaled else model
    score = evaluate.progressive_val_score(
        zip(ROWS, y - 500, strict=True), pipeline, metrics.RMSE()
    )
    alone = rms(StreamModel(output_lags=1).adapt(X, y - 500) - (y - 500))
    assert score.get() == pytest.approx(alone, rel=0.2 if scaled else 1e-9)


def test_bad_input_is_named_and_changes_nothing():
    model = StreamModel(output_lags=1).partial_fit(pd.DataFrame(X, columns=NAMES), y)
    before, frame = state(model), pd.DataFrame(X, columns=NAMES)
    infinite = frame.copy()
    infinite.iloc[-1, 1] = np.inf
    for call, message in [
        (lambda: model.adapt(infinite, y), r"X\[299, 1\] is inf"),
        (lambda: model.fit(X, y * np.nan), "nothing to learn"),
        (lambda: model.adapt(frame, y[1:]), "299"),
        (lambda: model.adapt(frame, Y), r"\(300, 2\)"),
        (lambda: model.adapt(frame, y, -1), "negative"),
        (lambda: model.adapt(frame[NAMES[::-1]], y), "same order"),
        (lambda: model.learn_one({"flow": 1, "load": 2}, 1.0), "load"),
        (lambda: model.learn_one({"flow": "high"}, 1.0), "high"),
        (lambda: model.learn_one([1, 2], 1), "2 features"),
        (lambda: model.learn_one([1, 2, 3], 1j), "1j"),
        (lambda: model.simulate(frame[:2], y[:3]), "y_start"),
        (lambda: model.forecast(-1), "steps"),
        (lambda: model.predict(None), "number of steps"),
        (lambda: StreamModel().fit(X[:5], y[:5]).predict_one(ROWS[0]), "names on both sides"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert state(model) == before
    model.output_lags = 2
    with pytest.raises(SettingError, match="output_lags changed from 1 to 2"):
        model.learn_one(ROWS[0], 1.0)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (dict(input_lags=-1), "input_lags"),
        (dict(output_lags=1.5), "output_lags"),
        (dict(input_lags=10**12), "4096"),
        (dict(max_bytes=4000), "smallest model"),
        (dict(dtype="float16"), "float16"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    for method in ("fit", "adapt"):
        with pytest.raises(SettingError, match=message):
            getattr(StreamModel(**settings), method)(X, y)


def test_no_inputs_need_output_lags():
    with pytest.raises(SettingError, match="output_lags"):
        StreamModel().adapt(None, y)
    model = StreamModel(output_lags=1)
    assert [model.learn_one(x, 7.0) for x in (None, {}, [])] == [0, 7, 7]
