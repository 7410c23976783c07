"""What holds for every filter, on cases drawn from a fixed seed."""

import copy
import pickle
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import kafedge
from filters.support import (
    KEEP_EVERY_SAMPLE,
    KERNEL_CLASSES,
    both_dtypes,
    every_filter,
    make,
    samples,
    state,
)

pytestmark = [every_filter, both_dtypes]

# How far a blocked fit may be from learning row by row, as a share of the largest output.
TOLERANCE = {"float64": 1e-8, "float32": 2e-3}
# These answer `learn_one` from their factor, and `predict_one` from their weights.
FACTORED = {"krls", "sw-krls", "ex-krls", "qkrls", "ald-krls", "qald-krls", "ans-qkrls"}
FACTORED |= {"fb-krls", "krls-t"}


def assert_agree(outputs, expected, dtype):
    assert_allclose(outputs, expected, rtol=0, atol=TOLERANCE[dtype] * np.abs(expected).max())


def cases(cls, dtype, count=6):
    """A new filter, samples, and places to cut them. Sizes straddle vector widths and blocks."""
    for seed in range(count):
        random = np.random.default_rng([seed, len(cls.name)])
        rows = int(random.integers(20, 250 if cls in KEEP_EVERY_SAMPLE else 700))
        X, y = samples(rows, int(random.integers(2, 12)), seed)
        kernel = ["gaussian", "polynomial", "gaussian", "linear"][seed % 4]
        params = dict(kernel=kernel, degree=2, budget=int(random.integers(1, 70)), dtype=dtype)
        if kernel != "gaussian" and cls.name in ("klms", "qklms", "norma"):
            params["step_size"] = 0.001
        cuts = sorted({0, rows, *random.integers(1, rows, 4).tolist()})
        yield make(cls, rows, **params), X, y, [slice(*ends) for ends in pairwise(cuts)]


def test_adapt_and_learn_one_agree_at_any_split(cls, dtype):
    for whole, X, y, pieces in cases(cls, dtype):
        mixed, outputs = clone(whole), []
        for turn, rows in enumerate(pieces):
            if turn % 2:
                outputs.extend(mixed.adapt(X[:0], y[:0]))
                outputs.extend(mixed.adapt(X[rows], y[rows]))
            else:
                outputs.extend(map(mixed.learn_one, X[rows], y[rows]))
        assert_array_equal(outputs, whole.adapt(X, y))
        assert state(mixed) == state(whole)


def test_fit_and_partial_fit_agree_with_adapt(cls, dtype):
    for reference, X, y, pieces in cases(cls, dtype):
        whole, split = clone(reference), clone(reference)
        if cls is kafedge.NystromKRLS:
            # Given its centres: all three start from the same `fit`.
            start = pieces.pop(0)
            for learner in (reference, whole, split):
                learner.fit(X[start], y[start])
            whole.partial_fit(X[start.stop :], y[start.stop :])
        else:
            whole.fit(X, y)
        for rows in pieces:
            reference.adapt(X[rows], y[rows])
            split.partial_fit(X[rows], y[rows])
        for learner in (whole, split):
            assert_agree(learner.predict(X), reference.predict(X), dtype)


def test_learning_row_by_row_goes_on_from_a_blocked_fit(cls, dtype):
    for reference, X, y, _ in cases(cls, dtype):
        half = len(X) // 2
        outputs = clone(reference).partial_fit(X[:half], y[:half]).adapt(X[half:], y[half:])
        assert_agree(outputs, reference.adapt(X, y)[half:], dtype)


def test_each_output_is_the_prediction_before_the_sample(cls, dtype):
    for learner, X, y, _ in cases(cls, dtype, count=4):
        rows = zip(X[:90], y, strict=False)
        pairs = [(learner.predict_one(x), learner.learn_one(x, target)) for x, target in rows]
        if cls.name in FACTORED:
            assert_agree(*np.transpose(pairs), dtype)
        else:
            assert_array_equal(*np.transpose(pairs))


def test_predicting_between_samples_changes_no_output(cls, dtype):
    for learner, X, y, _ in cases(cls, dtype, count=2):
        expected = clone(learner).adapt(X, y)
        for x, target, output in zip(X, y, expected, strict=True):
            learner.predict_one(x)
            assert learner.learn_one(x, target) == output


def test_predicting_changes_nothing(cls, dtype):
    for learner, X, y, _ in cases(cls, dtype):
        before = pickle.dumps(learner.fit(X, y))
        batch = learner.predict(X)
        assert learner.predict_one(X[0]) == pytest.approx(batch[0], abs=TOLERANCE[dtype])
        assert_array_equal(learner.predict(X), batch)
        assert pickle.dumps(learner) == before


def test_centres_and_weights_are_the_model(cls, dtype):
    X, y = samples()
    learner = make(cls, bandwidth=2.0, bandwidths=(1, 2, 4), budget=30, dtype=dtype).fit(X, y)
    if hasattr(learner, "end_sequence"):
        learner.end_sequence()
    features = X[0]
    if cls in KERNEL_CLASSES:
        widths = np.array([1, 2, 4] if cls is kafedge.MKNLMS else [2])
        gaps = ((learner.centers_ - X[0]) ** 2).sum(axis=1, keepdims=True)
        features = np.exp(-gaps / (2 * widths**2))
    expected = (
        features.ravel() @ (learner.dual_coef_ if cls in KERNEL_CLASSES else learner.coef_).ravel()
    )
    assert learner.predict_one(X[0]) == pytest.approx(expected, abs=TOLERANCE[dtype])


def test_a_second_fit_equals_a_new_filter(cls, dtype):
    for learner, X, y, _ in cases(cls, dtype, count=3):
        used = clone(learner).fit(*samples(15, 13))
        assert state(used.fit(X, y)) == state(learner.fit(X, y))
        assert_array_equal(used.probes_, learner.probes_)


@pytest.mark.parametrize("method", ["adapt", "partial_fit"])
def test_stopping_and_going_on_gives_the_same_bits(cls, dtype, method, tmp_path):
    def through_a_file(learner):
        learner.save(tmp_path / "filter.kaf")
        return kafedge.load(tmp_path / "filter.kaf")

    ways = [through_a_file, lambda learner: pickle.loads(pickle.dumps(learner)), copy.deepcopy]
    for steady, X, y, pieces in cases(cls, dtype, count=3):
        resumed = clone(steady)
        for turn, rows in enumerate(pieces):
            for learner in (steady, resumed):
                getattr(learner, method)(X[rows], y[rows])
            resumed = ways[turn % 3](resumed)
        assert state(resumed) == state(steady)
        assert resumed.get_params() == steady.get_params()
        assert_array_equal(resumed.probes_, steady.probes_)


@pytest.mark.parametrize("method", ["fit", "adapt"])
@pytest.mark.parametrize("kernel", ["gaussian", "polynomial", "linear"])
@pytest.mark.parametrize("level", [0.0, 0.5])
def test_constant_input_and_duplicates_are_harmless(cls, dtype, method, kernel, level):
    X, y = samples(60)
    X, y = X / 2, y / 2
    constant = np.full((200, 3), level), np.full(200, level)
    learner = make(cls, 500, kernel=kernel, budget=40, dtype=dtype)
    getattr(learner, method)(*constant)
    assert learner.predict_one([level] * 3) == pytest.approx(level, abs=0.1)
    outputs = learner.adapt(np.repeat(X, 3, axis=0), np.repeat(y, 3))
    assert np.abs(outputs).max() < 3 * np.abs(y).max()
    assert np.isfinite(learner.partial_fit(X, y).predict(X)).all()


def test_memory_is_known_before_any_data_and_never_grows(cls, dtype):
    for learner, X, y, _ in cases(cls, dtype, count=3):
        promised = learner.memory_bytes(X.shape[1])
        sizes = {
            len(state(learner.partial_fit(X[rows], y[rows]))) for rows in (np.s_[:1], np.s_[1:])
        }
        assert len(sizes) == 1
        assert learner.native_.memory_bytes == promised
        assert len(learner.centers_) <= getattr(learner, "budget", 0)


def test_results_do_not_depend_on_the_threads(cls, dtype):
    X, y = samples(400 if cls in KEEP_EVERY_SAMPLE else 1200, 8)
    new, results = samples(5000, 8)[0], []
    try:
        for count in (1, 3):
            kafedge.set_threads(count)
            learner = make(cls, len(X), budget=280, dtype=dtype).fit(X, y)
            results.append((state(learner), learner.predict(new).tobytes()))
    finally:
        kafedge.set_threads(0)
    assert results[0] == results[1]
