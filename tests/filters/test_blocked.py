"""The routes that a blocked fit takes only at sizes beyond those of the property tests."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from filters.support import both_dtypes, samples
from kafedge import ALDKRLS, ANSQKRLS, FBKRLS, QALDKRLS

pytestmark = both_dtypes


def assert_fit_is_adapt(learner, X, y, tolerance):
    """In one call, in two, and with more rows learned one by one afterwards."""
    fitted, half = len(X) - 50, len(X) // 2
    reference = clone(learner)
    reference.adapt(X[:fitted], y[:fitted])
    centers, expected = reference.centers_, reference.adapt(X[fitted:], y[fitted:])
    for cut in (fitted - 1, half):
        learner.fit(X[:cut], y[:cut]).partial_fit(X[cut:fitted], y[cut:fitted])
        assert_array_equal(learner.centers_, centers)
        assert_allclose(learner.adapt(X[fitted:], y[fitted:]), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("cls", [ALDKRLS, QALDKRLS, ANSQKRLS])
@pytest.mark.parametrize("budget", [150, 1000])
def test_ald_with_hundreds_of_centres(cls, budget, dtype):
    learner = cls(bandwidth=1.2, ald_threshold=0.2, budget=budget, dtype=dtype)
    assert_fit_is_adapt(learner, *samples(3000, 4), {"float64": 1e-8, "float32": 2e-3}[dtype])
    assert len(learner.centers_) > 128


def test_ald_keeps_its_accuracy_on_nearly_dependent_centres(dtype):
    threshold, tolerance = {"float64": (1e-5, 1e-6), "float32": (3e-3, 5e-3)}[dtype]
    learner = ALDKRLS(bandwidth=1.5, ald_threshold=threshold, regularization=0, dtype=dtype)
    assert_fit_is_adapt(learner, *samples(3000, 2), tolerance)


@pytest.mark.parametrize("step_size", [0, 0.05])
@pytest.mark.parametrize("rows", [300, 2500])
def test_fixed_budget_keeps_the_same_samples(step_size, rows, dtype):
    learner = FBKRLS(bandwidth=1.0, budget=130, step_size=step_size, dtype=dtype)
    assert_fit_is_adapt(learner, *samples(rows, 5), {"float64": 1e-8, "float32": 2e-3}[dtype])


@pytest.mark.parametrize("cls", [ALDKRLS, FBKRLS])
def test_repeated_rows_do_no_harm(cls, dtype):
    X, y = samples(400, 4)
    rows = np.random.default_rng(0).integers(len(X), size=2000)
    blocked = cls(bandwidth=1.0, budget=130, dtype=dtype).fit(X[rows], y[rows])
    reference = clone(blocked)
    reference.adapt(X[rows], y[rows])
    errors = [np.std(learner.predict(X) - y) for learner in (blocked, reference)]
    assert errors[0] == pytest.approx(errors[1], rel=0.05)
