"""Bad parameters, bad samples, spent budgets, divergence and Ctrl-C."""

import copy
import pickle
import signal
from contextlib import contextmanager

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import NotFittedError

import kafedge
from filters.support import (
    CLASSES,
    KEEP_EVERY_SAMPLE,
    both_dtypes,
    every_filter,
    make,
    samples,
    state,
)

X, y = samples(40)
BAD_PARAMS = {
    "dtype": ["float16", "banana", int],
    "kernel": ["sigmoid", 3, None],
    "bandwidth": [0, -1.5, np.inf, np.nan, "wide"],
    "bandwidths": [(), (1, -2.5), "wide"],
    "degree": [0, 2.5],
    "offset": [-1.5],
    "budget": [0, -3, 2.5, 10**12, None],
    "step_size": [-0.5, np.nan],
    "feedback_step_size": [-0.5],
    "regularization": [-0.5, np.inf],
    "ald_threshold": [-0.5],
    "radius": [-0.5],
    "coherence": [1.5, -0.5],
    "damping": [-0.5],
    "forgetting": [0, 1.5],
    "window": [0, 1.5],
    "dead_zone": [-0.5],
    "state_decay": [0, 1.5],
    "process_noise": [-0.5],
    "loss": ["hinge", None],
    "loss_scale": [-0.5],
    "criterion": ["ald", 3],
    "thresholds": [(1, 2)],
    "seed": [-1, 0.5],
}


def spoiled(array, value):
    array = array.copy()
    array.flat[-2] = value
    return array


@every_filter
def test_a_bad_parameter_is_named_with_its_value(cls):
    for name in cls().get_params():
        for value in BAD_PARAMS[name]:
            with pytest.raises(ValueError, match=name) as caught:
                cls(**{name: value}).fit(X, y)
            if not isinstance(value, tuple):
                assert str(value).lower() in str(caught.value).lower()


@every_filter
@both_dtypes
def test_bad_samples_leave_the_filter_as_it_was(cls, dtype):
    learner = cls(dtype=dtype).fit(X, y)
    before = pickle.dumps(learner)
    batches = [
        (spoiled(X, np.nan), y, "NaN"),
        (spoiled(X, -np.inf), y, "-inf"),
        (spoiled(X, 1e300), y, r"1e\+?300"),
        (X, spoiled(y, np.nan), "NaN"),
        (X, spoiled(y, np.inf), "inf"),
        (X, y[1:], "39"),
        (X[:, 0], y, "1D"),
        (X + 1j, y, "Complex"),
        (np.ma.array(X + 1j), y, "Complex"),
        (np.array([[1, np.complex64(2j), 3]], object), [1], "Complex"),
        ([["1.5", "high", "2"]], [1], "high|string"),
        ([[1, 2, 3]], ["high"], "high"),
        ([[1, 2, 3], [1, 2]], [1, 2], "shape"),
        ([[1, None, 3]], [1], "NaN"),
        (np.ma.masked_greater(X, 1), y, "NaN"),
    ]
    for method in (learner.fit, learner.partial_fit, learner.adapt):
        for inputs, targets, message in batches:
            with pytest.raises(ValueError, match=message):
                method(inputs, targets)
    for method in (learner.partial_fit, learner.adapt):
        with pytest.raises(ValueError, match="2 features"):
            method(X[:, :2], y)
        with pytest.raises(ValueError, match=r"\(40, 2\)"):
            method(X, np.column_stack([y, y]))
        for weights, message in [(y, "negative"), (y[1:], "39"), (np.nan, "NaN"), (1j, "Complex")]:
            with pytest.raises(ValueError, match=message):
                method(X, y, weights)
    for inputs, message in [(X[:, :2], "2 features"), (spoiled(X, np.nan), "NaN")]:
        with pytest.raises(ValueError, match=message):
            learner.predict(inputs)
    for x, message in [
        ([1, np.nan, 3], "NaN"),
        ([1, 2], "2"),
        ([1, "high", 3], "high"),
        (X, "40"),
        (None, "None"),
        (X[0].astype(np.complex64), "j"),
        (pd.DataFrame(X[:1]), "flat"),
        ([1, 1e300 if dtype == "float64" else 1e30, 3], r"1e\+?30"),
    ]:
        with pytest.raises(ValueError, match=message):
            learner.learn_one(x, 1)
        with pytest.raises(ValueError, match=message):
            learner.predict_one(x)
    for target, message in [
        (np.inf, "inf"),
        (None, "None"),
        ("high", "high"),
        (np.complex64(1j), "1j"),
    ]:
        with pytest.raises(ValueError, match=message):
            learner.learn_one(X[0], target)
    assert pickle.dumps(learner) == before


def test_a_refused_first_call_leaves_the_filter_new():
    learner = kafedge.QKLMS()
    for refused in (lambda: learner.learn_one([np.nan], 1), lambda: learner.adapt([[1]], [np.nan])):
        with pytest.raises(ValueError, match="NaN"):
            refused()
    assert learner.predict_one([1, 2]) == 0
    assert vars(learner) == vars(kafedge.QKLMS())
    with pytest.raises(NotFittedError):
        learner.predict(X)


def test_a_parameter_changed_in_mid_stream_is_not_ignored():
    learner = kafedge.QKLMS(step_size=0.25).fit(X, y)
    learner.step_size = 0.5
    for call in (lambda: learner.learn_one(X[0], 1), lambda: learner.partial_fit(X, y)):
        with pytest.raises(ValueError, match=r"step_size changed from 0\.25 to 0\.5"):
            call()
    learner.set_params(step_size=0.25).partial_fit(X, y)
    assert state(learner) == state(kafedge.QKLMS(step_size=0.25).fit(X, y).partial_fit(X, y))


@pytest.mark.parametrize("cls", KEEP_EVERY_SAMPLE)
def test_a_filter_that_keeps_every_sample_refuses_up_front(cls):
    learner = cls(budget=50).fit(X, y)
    before = state(learner)
    for method in (learner.partial_fit, learner.adapt):
        with pytest.raises(kafedge.BudgetError) as caught:
            method(X, y)
        assert str(cls(budget=80).memory_bytes(3)) in str(caught.value).replace(",", "")
        assert "swkrls" in str(caught.value).lower().replace("-", "")
    assert state(learner) == before
    learner.adapt(X[:10], y[:10])
    with pytest.raises(kafedge.BudgetError):
        learner.learn_one(X[0], 1)


@pytest.mark.parametrize("cls", [cls for cls in CLASSES if cls not in KEEP_EVERY_SAMPLE])
def test_at_its_budget_a_filter_goes_on_learning(cls):
    learner = make(cls, budget=6).fit(*samples(100))
    inputs, targets = samples(600, seed=1)
    before = np.mean((learner.predict(inputs) + targets) ** 2)
    learner.partial_fit(inputs, -targets)
    assert np.mean((learner.predict(inputs) + targets) ** 2) < 0.9 * before


def test_a_size_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="over the limit"):
        kafedge.ALDKRLS(budget=1_000_000).fit(X, y)


@both_dtypes
@pytest.mark.parametrize(
    "cls", [c for c in CLASSES if hasattr(c, "step_size") and c.name != "fb-krls"]
)
def test_divergence_is_reported(cls, dtype):
    inputs, targets = samples(3000)
    for method in ("fit", "partial_fit", "adapt"):
        learner = cls(step_size=30, dtype=dtype)
        with pytest.raises(kafedge.DivergedError, match="diverged"):
            getattr(learner, method)(inputs, targets)
    with pytest.raises(kafedge.DivergedError):
        for x, target in zip(inputs, targets, strict=True):
            assert np.isfinite(learner.learn_one(x, target))


@every_filter
@both_dtypes
@pytest.mark.parametrize("kernel", ["gaussian", "polynomial", "linear"])
def test_extreme_scales_give_numbers_or_an_error(cls, dtype, kernel):
    for scale in (1e-30, 1e-10, 1e6, 1e12, 1e17, 1e100):
        for method in ("fit", "adapt"):
            learner = make(cls, kernel=kernel, budget=10, dtype=dtype)
            try:
                getattr(learner, method)(X * scale, y * scale)
                predictions = learner.predict(X * scale)
            except ValueError:
                assert scale > 1
            else:
                assert np.isfinite(predictions).all()


@contextmanager
def ctrl_c_soon():
    """Interrupts as Ctrl-C does, after 50 ms of CPU time."""
    handler = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)


@pytest.mark.parametrize("cls", [kafedge.KLMS, kafedge.ALDKRLS, kafedge.KRLST, kafedge.NystromKRLS])
def test_ctrl_c_in_a_long_fit_keeps_the_old_filter(cls):
    learner = cls(budget=2000, bandwidth=1).fit(X, y)
    before, long = state(learner), samples(500_000, 8)
    with ctrl_c_soon():
        learner.fit(*long)
    assert state(learner) == before


def test_ctrl_c_stops_the_work_and_does_not_wait_for_its_end():
    learner, long = kafedge.NORMA(budget=100_000).fit(X, y), samples(100_000)
    with ctrl_c_soon():
        learner.partial_fit(*long)
    assert len(X) < len(learner.centers_) < 100_000


@pytest.mark.parametrize(
    ("cls", "call", "rows"),
    [
        (kafedge.NORMA, "adapt", 30_000),
        (kafedge.NORMA, "partial_fit", 30_000),
        (kafedge.ALDKRLS, "partial_fit", 60_000),
    ],
)
def test_a_signal_handler_can_save_the_filter_at_work(cls, call, rows, tmp_path):
    budget = rows + len(X) if cls is kafedge.NORMA else 400
    learner, long, sizes = cls(budget=budget, bandwidth=1).fit(X, y), samples(rows, 3), []

    def save(*_):
        learner.save(tmp_path / "filter.kaf")
        sizes.append(len(kafedge.load(tmp_path / "filter.kaf").centers_))

    undisturbed = copy.deepcopy(learner)
    handler = signal.signal(signal.SIGVTALRM, save)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
        getattr(learner, call)(*long)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
    getattr(undisturbed, call)(*long)
    assert state(learner) == state(undisturbed)
    assert len(X) < sizes[0] < rows


def test_times_are_not_numbers():
    days, y = pd.date_range("2024-01-01", periods=3).to_numpy(), np.arange(3.0)
    frames = [kind({"when": days, "x": y}) for kind in (pd.DataFrame, pl.DataFrame)]
    for X in (*frames, days[:, None], pd.DataFrame({"since": days - days[0], "x": y})):
        with pytest.raises(ValueError, match="convert or drop the times"):
            kafedge.KLMS().fit(X, y)
