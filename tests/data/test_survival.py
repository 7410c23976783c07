"""Censoring and the scores of a distribution, against closed forms and scipy."""

import numpy as np
import pytest
from scipy import stats

from kafedge import metrics
from kafedge.survival import Lifetimes


def censored(count, seed):
    rng = np.random.default_rng(seed)
    life, stop = 100 * rng.weibull(3, count), rng.uniform(20, 200, count)
    return Lifetimes(np.zeros(count), np.minimum(life, stop), life <= stop), life


@pytest.mark.parametrize("seed", range(3))
def test_kaplan_meier_is_scipys(seed):
    units, _ = censored(60, seed)
    ages, left = units.curve(units.failed)
    expected = stats.ecdf(stats.CensoredData.right_censored(units.exit, ~units.failed)).sf
    np.testing.assert_allclose(left[1:], expected.evaluate(ages))


def test_censoring_leaves_the_mean_residual_life_unbiased():
    units, life = censored(20_000, 0)
    expected = np.minimum(life[life > 50] - 50, 60).mean()
    assert units.residual_life(np.array([50.0]), 60)[0] == pytest.approx(expected, rel=0.01)

    alive = units[units.exit > 50]
    weights = units.weights(np.full(len(alive.exit), 50), alive.exit - 50, alive.failed, 60)
    seen = np.minimum(alive.exit - 50, 60)
    assert np.average(seen, weights=weights) == pytest.approx(expected, rel=0.01)
    assert seen[weights > 0].mean() < 0.95 * expected


@pytest.mark.parametrize("z", [-2, 0, 0.7])
def test_crps_of_a_normal_distribution(z):
    quantiles = stats.norm.ppf(metrics.LEVELS, 50, 8)[None]
    scores = metrics.distribution_scores(quantiles, np.array([50.0 + 8 * z]))
    expected = 8 * (z * (2 * stats.norm.cdf(z) - 1) + 2 * stats.norm.pdf(z) - np.pi**-0.5)
    assert scores["crps"] == pytest.approx(expected, rel=0.005)
    # Answers that are late cost more than early ones.
    assert np.sign(round(scores["weighted_crps"] - scores["crps"], 6)) == -np.sign(z)


def test_reliability_tells_a_true_distribution_from_a_narrow_one():
    true = np.random.default_rng(0).normal(size=5000)
    right, narrow = (
        metrics.distribution_scores(
            np.tile(stats.norm.ppf(metrics.LEVELS, 0, scale), (5000, 1)), true
        )
        for scale in (1, 1e-9)
    )
    assert right["reliability"] < 0.015
    assert narrow["reliability"] == pytest.approx(0.5) == narrow["reliability_under"]
