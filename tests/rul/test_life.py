"""The core's stages, against the formulas."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kafedge import KafedgeError, _native
from kafedge.format import pack
from kafedge.format.kernel_sum import KernelSum
from kafedge.pipeline import UNLIMITED, Pipeline, Rows
from kafedge.rul import status_text
from kafedge.rul.answers import Answers
from kafedge.rul.features.averages import Averages
from kafedge.rul.features.metric import Metric
from kafedge.rul.features.passage import Passage
from kafedge.rul.preprocessing.cleaning import Cleaning
from kafedge.rul.preprocessing.clock import Clock
from kafedge.rul.preprocessing.encoding import Encoding
from kafedge.rul.preprocessing.regimes import Regimes
from kafedge.rul.preprocessing.scaling import Scaling
from kafedge.rul.regressors.base import Output
from kafedge.rul.selection.age_alone import AgePrior
from kafedge.rul.timescale import Timescale
from kafedge.rul.uncertainty.calibration import Distribution

ONE, LAGS = np.ones((1, 1)), (5, 19, 59)
CLOCK = Clock.fit(Timescale(cap=125, step=1, origin=0, cycle=1, knows_age=True), LAGS)
CLOCK = replace(CLOCK, least_gap=1e-3)
SCALING = Scaling(0 * ONE, ONE, np.zeros((1, 0)))
CLEANING = Cleaning([-1e3], [1e3], *[[UNLIMITED]] * 4, 1, 6, 16, 59, 0.1)
PLAIN = Pipeline().with_stages(CLOCK, SCALING, CLEANING, Averages(*LAGS))
GATED = PLAIN.with_stages(replace(CLEANING, lows=[-10], highs=[10], gates=[1], rests=[5.5]))
GUARDED = PLAIN.with_stages(replace(CLOCK, longest_gap=25))


def one_unit(ages, values):
    ages, values = np.float32(ages), np.float32(values).reshape(len(ages), -1)
    return Rows(np.array([0, len(ages)]), ages, values)


def observe(pipeline, ages, values):
    """The three means and the baseline, and the status, at each reading."""
    tracks, flags = pipeline.observe(one_unit(ages, values))
    return tracks[:, 4:], status_text(flags).to_list()


def echo(*stages):
    """A whole model whose filter gives back a unit's first reading."""
    pipeline = PLAIN.with_stages(Metric.unbounded(np.eye(1, 8, 4)[None]), Output(125, 125), *stages)
    line = KernelSum(ONE, ONE, [1], polynomial=(0, 1))
    return _native.Pipeline(pack("edge", pipeline.sections() | {"KSUM": line.section()}))


def first_answers(model, ages, values):
    rows = Rows(np.arange(len(ages) + 1), np.float32(ages), np.float32(values)[:, None])
    return Answers(model.run(rows)[0])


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
    life = PLAIN.with_stages(regimes, Scaling(np.array([[0.0], [10], [20]]), np.ones((3, 1)), []))
    assert observe(life, [1], [[np.nan, 9, 13]])[0][0, 0] == 3
    assert observe(life, [1], [[0, np.nan, 13]])[0][0, 0] == 0


@pytest.mark.parametrize("ages", [[1, 1], [2, 1], [1, np.nan], [np.inf]])
def test_an_age_that_does_not_increase_is_refused(ages):
    with pytest.raises(ValueError, match=r"did not increase|not finite"):
        observe(PLAIN, ages, np.zeros(len(ages)))


@pytest.mark.parametrize(
    ("ages", "irregular"),
    [
        ([50, 51, 70, 71], [0, 0, 0, 0]),
        ([50, 51, 99, 100], [0, 0, 1, 1]),
        ([50, 51, 1, 2], [0, 0, 1, 1]),
        ([50, 51, 1e9, 53], [0, 0, 1, 0]),
        ([50, 51, 0, 53], [0, 0, 1, 0]),
    ],
    ids=["gap", "break", "reset", "wild age", "stray zero"],
)
def test_a_break_is_flagged_for_good_unless_the_next_age_undoes_it(ages, irregular):
    status = observe(GUARDED, ages, np.zeros(4))[1]
    assert ["irregular_clock" in text for text in status] == irregular


def test_readings_that_are_sent_again_are_no_reset():
    with pytest.raises(ValueError, match="did not increase"):
        observe(GUARDED, [80, 81, 40], np.zeros(3))


def test_compression_is_a_signed_logarithm():
    values = np.float32([-300, -1, 0.01, 7])
    pipeline = PLAIN.with_stages(replace(SCALING, compresses=True))
    cleaned = pipeline.observe(one_unit(np.arange(1, 5), values), "cleaned")[0]
    np.testing.assert_allclose(
        cleaned[:, 0], np.sign(values) * np.log2(1 + np.abs(values)), atol=0.01
    )


def test_first_passage_of_a_ramp_is_its_time_to_the_threshold():
    ages = np.arange(2.0, 300, 2)
    features = observe(PLAIN.with_stages(Passage(0, -400, -1, 125)), ages, -ages)[0][-1, 4:]
    left = 400 - (ages[-1] - 5)
    np.testing.assert_allclose(features, [left, *[left / (left + 125)] * 3], rtol=1e-4)


def test_a_level_is_an_indicator_and_an_unknown_one_is_flagged():
    pipeline = PLAIN.with_stages(Encoding([3], [0], [2]))
    answers = [observe(pipeline, [1], [code]) for code in (0, 2, 3, -1, 0.5, np.nan)]
    assert [tracks[0, 0] for tracks, _ in answers] == [0, 1, 0, 0, 0, 0]
    assert ["unknown_level" in status[0] for _, status in answers] == [0, 0, 1, 1, 1, 0]


def test_age_alone_is_interpolated_and_blended():
    model = echo(AgePrior(ages=[10, 20], lives=[100, 40], weight=0.25))
    rul = first_answers(model, [1, 15, 90], [80, 80, 80]).rul
    np.testing.assert_allclose(rul, 60 + 0.25 * np.array([100, 70, 40]))


OFFSETS = np.array([[[-3, -2, 4, 5], [-33, -22, 24, 30]]] * 4) * np.arange(1, 5)[:, None, None]


def test_intervals_are_interpolated_and_kept_within_the_horizon():
    model = echo(Distribution.of([0, 0.05, 0.95, 1], OFFSETS))
    answers = first_answers(model, [1, 99, 1, 1], [62.5, 62.5, -5, 300])
    np.testing.assert_allclose(
        answers.rows[:, :3], [[62.5, 38.5, 90.5], [62.5, 14.5, 118.5], [0, 0, 8], [125, 81, 125]]
    )
    assert status_text(answers.status).str.contains("may_be_longer").to_list() == [0, 0, 0, 1]


def test_the_probability_of_failure_inverts_the_quantiles():
    model = echo(Distribution.of([0, 0.05, 0.95, 1], OFFSETS))
    outlooks = first_answers(model, [1], [62.5]).outlooks
    np.testing.assert_allclose(model.quantiles(outlooks), [[26.5, 38.5, 90.5, 97.5]])
    risks = model.failure_probabilities(outlooks, [0, 32.5, 38.5, 64.5, 90.5, 125])
    np.testing.assert_allclose(risks, [[0, 0.025, 0.05, 0.5, 0.95, 1]], atol=1e-6)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from(sorted(GATED.sections())),
    st.dictionaries(st.integers(0, 99), st.integers(0, 255), max_size=4),
    st.lists(st.floats(width=32), min_size=1, max_size=8),
)
def test_any_section_is_refused_or_gives_finite_features(tag, changes, values):
    sections = GATED.with_stages(Metric.unbounded(np.ones((1, 1, 8)))).sections()
    section = bytearray(sections[tag])
    for at, byte in changes.items():
        section[at % len(section)] = byte
    try:
        model = _native.Pipeline(pack("edge", sections | {tag: bytes(section)}))
        features = model.observe(one_unit(np.arange(len(values)), values), "features")
    except KafedgeError:
        assert changes
    else:
        assert np.isfinite(features).all()
