"""Each filter against its maths in NumPy, under every kernel, below and at its budget."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kafedge
from filters.oracles import oracle_class
from filters.support import CLASSES, KERNEL_CLASSES, REPLACING, make, samples
from kafedge import _native

# None is a default, so that a parameter which is dropped on the way shows.
PARAMS = dict(
    bandwidth=1.5,
    bandwidths=(1.2, 2.5),
    degree=2,
    offset=0.7,
    step_size=0.03,
    regularization=0.05,
    ald_threshold=0.15,
    radius=0.7,
    coherence=0.8,
    damping=0.2,
    forgetting=0.98,
    window=5,
    state_decay=0.99,
    process_noise=0.01,
    feedback_step_size=0.004,
    dead_zone=0.1,
)


def compare(cls, method, rows=150, tolerance=1e-7, weights=None, drift=0, **params):
    (X, y), (new, _) = samples(rows), samples(30, seed=1)
    X[:, 1] += np.linspace(0, drift, rows)
    ours = make(cls, **{**PARAMS, **params})
    oracle = oracle_class(cls.__name__)(X.shape[1], ours.get_params())
    expected, result = oracle.adapt(X, y, weights), getattr(ours, method)(X, y, weights)
    if method == "adapt":
        assert_allclose(result, expected, atol=tolerance)
    assert_allclose(ours.predict(new), oracle.predict(new), atol=tolerance)
    if cls in KERNEL_CLASSES:
        assert sorted(ours.centers_.tolist()) == sorted(oracle.centers.tolist())
    return oracle


@pytest.mark.parametrize("method", ["adapt", "partial_fit"])
class TestAgainstOracle:
    @pytest.mark.parametrize("cls", [cls for cls in CLASSES if cls not in KERNEL_CLASSES])
    def test_linear_filters(self, cls, method):
        compare(cls, method)

    @pytest.mark.parametrize("kernel", ["gaussian", "polynomial", "linear"])
    @pytest.mark.parametrize("cls", KERNEL_CLASSES)
    def test_below_the_budget(self, cls, kernel, method):
        # The tracker's oracle solves with K + 10⁻⁶I, whose rank is low under two of the kernels.
        tolerance = 1e-5 if cls is kafedge.KRLST else 1e-7
        assert not compare(cls, method, 80, tolerance, kernel=kernel).full

    @pytest.mark.parametrize(
        ("kernel", "budget"), [("gaussian", 9), ("gaussian", 1), ("polynomial", 5), ("linear", 2)]
    )
    @pytest.mark.parametrize(
        "cls", [c for c in KERNEL_CLASSES if c.name not in ("krls", "ex-krls")]
    )
    def test_at_the_budget(self, cls, kernel, budget, method):
        assert compare(cls, method, kernel=kernel, budget=budget, coherence=0.9).full

    @pytest.mark.parametrize("cls", REPLACING)
    def test_replacement(self, cls, method):
        assert compare(cls, method, 600, drift=20, budget=19).replacements > 10

    @pytest.mark.parametrize("cls", CLASSES)
    def test_sample_weights(self, cls, method):
        weights = np.random.default_rng(0).uniform(0.1, 3, 150)
        compare(cls, method, tolerance=1e-5, weights=weights, budget=20)

    @pytest.mark.parametrize("scale", [0, 0.4])
    @pytest.mark.parametrize("loss", ["huber", "correntropy"])
    @pytest.mark.parametrize("cls", CLASSES)
    def test_robust_losses(self, cls, loss, scale, method):
        compare(cls, method, 80, 1e-5, loss=loss, loss_scale=scale, budget=20)

    @pytest.mark.parametrize("kernel", ["gaussian", "polynomial"])
    @pytest.mark.parametrize(
        ("criterion", "thresholds"),
        [("novelty", (0.9, 0.2)), ("surprise", (-0.3, 1.5)), ("babel", 6)],
    )
    @pytest.mark.parametrize("cls", [cls for cls in CLASSES if hasattr(cls, "criterion")])
    def test_criteria(self, cls, criterion, thresholds, kernel, method):
        free, held = (
            len(compare(cls, method, 100, kernel=kernel, coherence=0.95, **params).centers)
            for params in ({}, dict(criterion=criterion, thresholds=thresholds))
        )
        assert 2 < held < free

    def test_every_branch_of_ans_qkrls(self, method):
        oracle = compare(
            kafedge.ANSQKRLS, method, 700, ald_threshold=0.08, radius=0.5, coherence=0.85
        )
        assert min(oracle.branches.values()) >= 10, oracle.branches


def test_tracker_variance():
    oracle, (new, _) = compare(kafedge.KRLST, "adapt", budget=20), samples(10, seed=2)
    tracker = make(kafedge.KRLST, **PARAMS, budget=20).fit(*samples(150))
    _, deviation = tracker.predict(new, return_std=True)
    assert_allclose(deviation**2, [oracle.variance(x) for x in new], rtol=1e-7)


@pytest.mark.parametrize(("kernel", "budget"), [("gaussian", 25), ("polynomial", 8), ("linear", 3)])
def test_nystrom_solves_its_normal_equations_and_goes_on(kernel, budget):
    X, y = samples(900)
    ours = make(kafedge.NystromKRLS, **PARAMS, kernel=kernel, budget=budget).fit(X[:500], y[:500])
    centers, gram = ours.centers_, oracle_class("NystromKRLS")(3, ours.get_params()).gram
    assert len(centers) == budget
    assert set(map(tuple, centers)) <= set(map(tuple, X[:500]))

    def solution(rows):
        features = gram(X[:rows], centers)
        system = features.T @ features + ours.regularization * gram(centers, centers)
        return gram(X, centers) @ np.linalg.solve(system, features.T @ y[:rows])

    assert_allclose(ours.predict(X), solution(500), atol=1e-6)
    ours.adapt(X[500:600], y[500:600])
    assert_allclose(ours.predict(X), solution(600), atol=1e-6)
    assert_allclose(ours.partial_fit(X[600:], y[600:]).predict(X), solution(900), atol=1e-6)
    assert_array_equal(ours.centers_, centers)


def test_nystrom_takes_more_regularization_as_if_from_the_start():
    X, y = samples(400)

    def learned(regularization):
        filter_ = _native.Filter("nystrom-krls", 3, "float64", {"regularization": regularization})
        filter_.set_centers(X[:30])
        filter_.partial_fit(X[:300], y[:300])
        return filter_

    later, at_once = learned(1e-4).regularized(2.0), learned(2.0)
    for filter_ in (later, at_once):
        filter_.partial_fit(X[300:400], y[300:400])
    assert_allclose(later.predict(X), at_once.predict(X), atol=1e-9)
    assert later.params == at_once.params
    with pytest.raises(kafedge.KafedgeError, match="none takes less"):
        at_once.regularized(1.0)


def test_nystrom_centres_follow_the_seed():
    X, y = samples(500)
    first, again, other = (kafedge.NystromKRLS(budget=20, seed=s).fit(X, y) for s in (1, 1, 2))
    assert_array_equal(first.centers_, again.centers_)
    assert not np.array_equal(first.centers_, other.centers_)
