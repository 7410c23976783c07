"""Weighted samples, and several outputs on one dictionary."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge

import kafedge
from filters.support import CLASSES, every_filter, make, samples, state
from kafedge.errors import SettingError

X, y = samples(300)
Y = np.column_stack([y, np.cos(X[:, 1]), X[:, 2]])
WEIGHTS = np.random.default_rng(0).uniform(0.1, 5, len(y))


@pytest.mark.parametrize("cls", [kafedge.KRLS, kafedge.SWKRLS, kafedge.FBKRLS])
def test_weighted_ridge_is_scikit_learns_even_after_a_plain_batch(cls):
    weights = np.where(np.arange(len(y)) < 100, WEIGHTS, 1)
    ours = cls(bandwidth=1).fit(X[:100], y[:100], weights[:100]).partial_fit(X[100:], y[100:])
    ridge = KernelRidge(kernel="rbf", gamma=0.5, alpha=0.1).fit(X, y, weights)
    assert_allclose(ours.predict(-X), ridge.predict(-X), atol=1e-8)


@every_filter
def test_a_weight_of_zero_teaches_nothing(cls):
    learner = make(cls, 301).fit(X, y)
    before = learner.native_.coef
    learner.learn_one(X[0] + 1, 100, sample_weight=0)
    assert_allclose(learner.native_.coef, before, atol=1e-12)


@pytest.mark.parametrize("method", ["fit", "adapt"])
@pytest.mark.parametrize("cls", [cls for cls in CLASSES if cls.several_outputs])
def test_each_output_is_a_filter_of_its_own(cls, method, tmp_path):
    several = make(cls, 301, budget=333)
    apart = [clone(several) for _ in Y.T]
    results = [getattr(learner, method)(X, y) for learner, y in zip(apart, Y.T, strict=True)]
    result = getattr(several, method)(X, Y)
    if method == "adapt":
        assert_allclose(result.T, results, atol=1e-7)
    several.save(tmp_path / "filter.kaf")
    several = kafedge.load(tmp_path / "filter.kaf")
    expected = np.transpose([learner.predict(-X) for learner in apart])
    assert_allclose(several.predict(-X), expected, atol=1e-6)
    assert_allclose(several.predict_one(-X[0]), expected[0], atol=1e-6)
    assert_allclose(several.learn_one(-X[0], Y[0]), expected[0], atol=1e-6)
    assert len(state(several)) < 1.7 * len(state(apart[0]))


@pytest.mark.parametrize("cls", [kafedge.KLMS, kafedge.KNLMS])
def test_outputs_stay_in_proportion_through_replacements(cls):
    drifting = X + np.linspace(0, 9, len(X))[:, None]
    outputs = cls(budget=12, bandwidth=1).adapt(drifting, np.outer(y, [1, -2]))
    assert_allclose(outputs, np.outer(cls(budget=12, bandwidth=1).adapt(drifting, y), [1, -2]))


@pytest.mark.parametrize("cls", [cls for cls in CLASSES if not cls.several_outputs])
def test_the_other_filters_refuse_several_outputs(cls):
    with pytest.raises(ValueError, match=r"\(300, 3\)"):
        cls().fit(X, Y)
    with pytest.raises(SettingError, match="nystrom-krls"):
        cls().learn_one(X[0], Y[0])


def test_krls_with_a_criterion_goes_on_until_it_needs_room():
    learner = kafedge.KRLS(budget=60, criterion="novelty", thresholds=(1, 0)).fit(X, y)
    assert 10 < len(learner.centers_) < 60
    with pytest.raises(kafedge.BudgetError):
        learner.partial_fit(X + 2, y).partial_fit(X - 2, y)
