"""The filters that feed their output back."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from filters.support import decibels, samples
from kafedge import KNLMS, SFKLMS, SFVLRKAF, DivergedError

SHARED = dict(bandwidth=0.5, coherence=0.9, step_size=0.2, regularization=0.01)


def recursive_system(seed):
    """sᵢ = 0.7sᵢ₋₁ + sin 2uᵢ, seen through noise."""
    random = np.random.default_rng(seed)
    u = random.uniform(-2, 2, 5000)
    return u[:, None], lfilter([1], [1, -0.7], np.sin(2 * u)) + random.normal(0, 0.05, len(u))


def test_feedback_finds_the_pole_that_knlms_cannot_see():
    with_feedback, without = [], []
    for X, y in map(recursive_system, range(10)):
        learner = SFVLRKAF(**SHARED, feedback_step_size=0.05)
        with_feedback.append(decibels((learner.adapt(X, y) - y)[-500:]))
        without.append(decibels((KNLMS(**SHARED).adapt(X, y) - y)[-500:]))
        assert 0.65 < learner.feedback_ < 0.75
    assert np.mean(with_feedback) == pytest.approx(-21, abs=1)
    assert np.mean(without) == pytest.approx(-4, abs=1)


def test_fixed_rates_must_be_small():
    X, y = recursive_system(0)
    careful = SFKLMS(bandwidth=0.5, step_size=0.01, feedback_step_size=0.001).fit(X, y)
    assert 0.65 < careful.feedback_ < 0.75
    with pytest.raises(DivergedError):
        SFKLMS(bandwidth=0.5, step_size=0.2, feedback_step_size=0.2).fit(X, y)


def test_without_feedback_it_is_knlms():
    X, y = recursive_system(0)
    outputs = SFVLRKAF(**SHARED, feedback_step_size=0).adapt(X, y)
    assert_allclose(outputs, KNLMS(**SHARED).adapt(X, y), atol=1e-12)


def test_feedback_stops_short_of_one():
    learner = SFVLRKAF(step_size=0.01, feedback_step_size=0.5)
    weights = []
    for step in range(300):
        learner.learn_one([0], 1.03**step)
        weights.append(learner.feedback_)
    assert max(weights) == 0.99


@pytest.mark.parametrize("cls", [SFKLMS, SFVLRKAF])
def test_ending_a_sequence_forgets_only_the_previous_output(cls):
    X, y = samples()
    learner = cls().end_sequence()
    last = learner.adapt(X, y)[-1]
    carried = learner.predict_one(X[0])
    fresh = learner.end_sequence().predict_one(X[0])
    assert carried != fresh
    assert carried - fresh == pytest.approx(learner.feedback_ * last)
