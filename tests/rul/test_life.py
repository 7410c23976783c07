"""The core's tracker and interval, against the formulas."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kafedge import _native
from kafedge.rul import status_text
from kafedge.rul.life import UNLIMITED, Life
from kafedge.rul.regimes import Regimes
from kafedge.rul.scaling import Scaling
from kafedge.rul.timescale import Timescale

ONE = np.ones((1, 1))
PLAIN = Life(
    Timescale(cap=125, step=1, origin=0, tick=1, knows_age=True),
    Scaling(Regimes(np.zeros((1, 0)), np.zeros(0), 1), 0 * ONE, ONE, [], np.zeros((0, 1))),
    np.array([[-1e3, 1e3, UNLIMITED, UNLIMITED]]),
    ONE,
    ONE,
)
GATED = replace(PLAIN, limits=np.array([[-10, 10, 1, 5.5]]))


def observe(life, ages, values):
    """The three means and the baseline, and the status, at each reading."""
    ages, values = np.float32(ages), np.float32(values).reshape(len(ages), -1)
    tracks, flags = _native.Life(life.to_bytes()).observe(np.array([0, len(ages)]), ages, values)
    return tracks[:, 2:], status_text(flags).to_list()


def test_means_follow_their_recursion():
    values = np.random.default_rng(0).normal(size=200)
    means, expected = np.zeros(4), []
    for count, value in enumerate(values, 1):
        gains = 1 / np.minimum(count, [6, 20, 60, np.inf]) * [1, 1, 1, count <= 50]
        means = means + gains * (value - means)
        expected.append(means)
    np.testing.assert_allclose(observe(PLAIN, np.arange(1, 201), values)[0], expected, atol=1e-5)


@pytest.mark.parametrize("step", [0.1, 1, 3, 40])
def test_a_ramp_is_followed_at_the_same_lags_at_any_pace(step):
    ages = np.arange(step, 900, step)
    np.testing.assert_allclose(ages[-1] - observe(PLAIN, ages, ages)[0][-1, :3], [5, 19, 59], 0.01)


def test_a_spike_is_pulled_in_and_a_lasting_shift_is_believed():
    ages, calm = np.arange(1, 101), 0.01 * (-1) ** np.arange(100)
    spiked, status = observe(GATED, ages, calm + 1e6 * (ages == 90))
    assert np.abs(spiked).max() < 0.2
    assert status[88:91] == ["ok", "sensor_fault", "ok"]
    shifted, status = observe(GATED, ages, calm + 15 * (ages >= 70))
    assert shifted[-1, 0] > 14
    assert set(status[69:]) == {"sensor_fault"}


def test_a_missing_condition_skips_the_reading_only_if_the_regime_is_unclear():
    regimes = Regimes(np.array([[0.0, 0], [0, 9], [9, 20]]), np.ones(2), 1)
    scaling = Scaling(regimes, np.array([[0.0], [10], [20]]), np.ones((3, 1)), [], np.zeros((0, 1)))
    life = replace(PLAIN, scaling=scaling)
    assert observe(life, [1], [[np.nan, 9, 13]])[0][0, 0] == 3
    assert observe(life, [1], [[0, np.nan, 13]])[0][0, 0] == 0


@pytest.mark.parametrize("ages", [[1, 1], [2, 1], [1, np.nan], [np.inf]])
def test_an_age_that_does_not_increase_is_refused(ages):
    with pytest.raises(ValueError, match=r"did not increase|not finite"):
        observe(PLAIN, ages, np.zeros(len(ages)))


def test_intervals_are_interpolated_and_kept_within_the_horizon():
    intervals = np.array([[[2, 4], [22, 24]]] * 4) * np.arange(1, 5)[:, None, None]
    life = _native.Life(replace(PLAIN, intervals=intervals).to_bytes())
    answers = life.answer(
        np.arange(6), np.uint32([0, 2, 0, 0, 0]), np.float32([62.5, 62.5, -5, 300, np.nan])
    )
    np.testing.assert_allclose(
        np.column_stack(answers[:3]),
        [[62.5, 50.5, 76.5], [62.5, 26.5, 104.5], [0, 0, 4], [125, 103, 125], [0, 0, 4]],
    )
    assert status_text(answers[3]).to_list()[:4] == ["ok", "joined_late", "ok", "may_be_longer"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.dictionaries(st.integers(0, len(GATED.to_bytes()) - 1), st.integers(0, 255), max_size=4),
    st.lists(st.floats(width=32), min_size=1, max_size=8),
)
def test_any_section_is_refused_or_gives_finite_features(changes, values):
    section = bytearray(GATED.to_bytes())
    for at, byte in changes.items():
        section[at] = byte
    ages, readings = np.arange(len(values), dtype=np.float32), np.float32(values)[:, None]
    try:
        features, _ = _native.Life(bytes(section)).observe(np.array([0, len(ages)]), ages, readings)
    except ValueError:
        assert changes
    else:
        assert np.isfinite(features).all()
