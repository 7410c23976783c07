"""The second opinion: a small model that knows nothing of age, learned from spoilt histories."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from kafedge.arrays import Floats, Mask
from kafedge.format.kernel_sum import KernelSum
from kafedge.pipeline import UNLIMITED, Pipeline, Stage
from kafedge.rul import config
from kafedge.rul.features.averages import PACE, SEEN, track_matrix
from kafedge.rul.features.health import Health
from kafedge.rul.features.metric import Metric, standardised
from kafedge.rul.features.passage import Passage
from kafedge.rul.features.trends import LEVEL_AND_TRENDS, PASSAGE_TIMES, fit_trend_metric, mean_life
from kafedge.rul.preprocessing.cleaning import Cleaning
from kafedge.rul.preprocessing.clock import Clock
from kafedge.rul.preprocessing.encoding import Encoding
from kafedge.rul.regressors.base import Output
from kafedge.rul.regressors.on_grid import OnGrid, spread_centers
from kafedge.rul.samples.censoring import impute
from kafedge.rul.samples.examples import Examples, observed, sampled
from kafedge.rul.samples.histories import Histories
from kafedge.rul.samples.mishaps import spoilt
from kafedge.rul.selection.folds import Folds
from kafedge.rul.timescale import Timescale
from kafedge.rul.uncertainty.calibration import Calibration, Distribution
from kafedge.rul.uncertainty.faulty_sensor import fit_line, with_faults
from kafedge.rul.uncertainty.status import SENSOR_FAULT, SHORT_HISTORY

_IF_BRIEF, _IF_FAST, _IF_FAULTY = 1, 2, 3
"""Kinds of distribution, after the usual one."""


@dataclass(frozen=True)
class Fallback(Stage):
    """With the defaults, it has a say only where the age is doubted."""

    name = "fallback"

    intercept: float
    leniency: float = 0
    above: float = UNLIMITED
    below: float = UNLIMITED
    shortest_life: float = -UNLIMITED
    dissent_width: float = 1
    patience: float = 0
    youth: float = 0
    youth_width: float = 1
    sparse_share: float = config.Fallback.sparse_share
    suspect: float = config.Fallback.suspect
    faulty_share: float = 0
    suspect_share: float = 1
    line: Floats = field(default_factory=lambda: np.zeros(0))

    def limits(self, levels: Floats, opinions: Floats) -> tuple[float, float]:
        """How far the model seldom exceeds the second opinion on these rows, and falls short."""
        dissent = (levels - opinions) / (1 + self.leniency * np.minimum(levels, opinions))
        share = config.Fallback.dissent_share
        low, high = np.quantile(dissent, [share, 1 - share]).tolist()
        return max(high, 0), max(-low, 0)


def with_second_opinion(
    pipeline: Pipeline, metric: Metric, kernel_sum: KernelSum, distribution: Distribution
) -> Pipeline:
    stages = {f"fallback_{stage.name}": stage.to_fields() for stage in (metric, distribution)}
    return Pipeline({**pipeline.stages, **stages}, {"FSUM": kernel_sum.section()})


class Sound(NamedTuple):
    """Unspoilt rows, with their ages and the model's held-out predictions."""

    rows: Examples
    ages: Floats
    levels: Floats


@dataclass(frozen=True)
class _Opinion:
    pipeline: Pipeline
    regressor: OnGrid

    @classmethod
    def fit(
        cls,
        front: Pipeline,
        start: Floats,
        rows: Examples,
        plan: config.Plan,
        rng: np.random.Generator,
    ) -> Self:
        rules, cap = config.Fallback, front[Output].cap
        metric = fit_trend_metric(start, rows, cap, plan.fallback_width, rng)
        pipeline = front.with_stages(metric, Output(cap, cap, intercept=mean_life(rows, cap)))
        bandwidth = rules.bandwidth * math.sqrt(len(metric.lows))
        centers = spread_centers(pipeline, rows, plan.fallback_centers, bandwidth, rng)
        penalty = rules.penalty / rows.failed_units * rows.weight.sum()
        params = {"bandwidth": bandwidth, "regularization": penalty, "budget": len(centers)}
        regressor = OnGrid.start(centers, params)
        regressor.learn(pipeline, rows, rng)
        return cls(pipeline, regressor)

    def levels(self, rows: Examples) -> Floats:
        return self.regressor.levels(self.pipeline, self.regressor.features(self.pipeline, rows))


def add_fallback(
    pipeline: Pipeline,
    histories: Histories,
    sound: Sound,
    survivors: float,
    importance: Floats,
    folds: Folds,
    time: Timescale,
    plan: config.Plan,
    rng: np.random.Generator,
) -> Pipeline:
    """The pipeline with a second opinion, learned from spoilt copies of the `histories`.

    `importance` is each sensor's share in the model's answers.
    """
    rules, cap, start = config.Fallback, time.cap, _start(pipeline)
    copies, speed = spoilt(histories, time, rng)
    copies, is_shifted = with_faults(pipeline, copies, importance, time, rng)
    # Sparse and short copies have few rows, and a break has one. They are what it is there for.
    share: Floats = np.isfinite(copies.life) / np.sqrt(copies.lengths)[copies.owner]
    follows_break = np.diff(copies.watched, prepend=0) > pipeline[Clock].longest_gap
    share *= 1 + rules.break_weight * (follows_break & ~np.roll(follows_break, 1))
    share = sampled(share, rules.rows, rng)
    rows, is_shifted = observed(pipeline, copies, share).as_one_kind(), is_shifted[share > 0]
    rows = replace(rows, real=rows.life >= 0)
    labelled = impute(rows, cap, lambda _: standardised(start, rows), rng)
    is_faulty = rows.flags & SENSOR_FAULT > 0

    taught = labelled[~is_shifted]
    whole = _Opinion.fit(pipeline, start, taught, plan, rng)
    levels, on_sound = np.zeros(len(rows)), np.zeros(len(sound.rows))

    def hold_out(units: Mask) -> None:
        held, checked = units[rows.unit], units[sound.rows.unit]
        rest = taught[~units[taught.unit]]
        opinion = _Opinion.fit(pipeline, start, rest, plan, rng) if len(rest) else whole
        levels[held], on_sound[checked] = map(opinion.levels, (rows[held], sound.rows[checked]))
        if (faulty := held & is_faulty).any():
            others = ~held & (is_shifted | is_faulty)
            line = fit_line(start, labelled[others if others.any() else faulty], cap)
            levels[faulty] = (rows.tracks[faulty] @ line).clip(0, cap)

    folds.map(hold_out)
    weight = rows.weight * rows.real * (is_faulty | ~is_shifted)
    kind = np.where(is_faulty, _IF_FAULTY, _IF_BRIEF * _is_brief(pipeline, rows))
    calibration = Calibration.empty(rules.kinds, plan.fallback_knots, cap)
    calibration = calibration.add(kind, levels, rows.life, rows.exact, weight)
    if_fast = weight * ~is_faulty * speed[rows.history] ** rules.faster_power
    calibration = calibration.add(0 * kind + _IF_FAST, levels, rows.life, rows.exact, if_fast)

    fallback, life = Fallback(whole.pipeline[Output].intercept), labelled.life.clip(0, cap)
    errors = [
        np.sum(weight * ~is_faulty * (life - guess) ** 2) for guess in (levels, fallback.intercept)
    ]
    stands_in = pipeline[Cleaning].near_worst < 1
    # One that knows little differs from any good model, and that is no sign of trouble.
    if errors[0] < (1 - rules.informed) * errors[1]:
        fallback = _watchful(fallback, sound, on_sound, time)
        # The model itself is the better guess only if something stands in for a faulty sensor.
        fallback = replace(fallback, faulty_share=float(not stands_in))
    if stands_in:
        fallback = replace(fallback, suspect_share=rules.suspect_share)
    if is_faulty.any():
        fallback = replace(fallback, line=fit_line(start, labelled[is_shifted | is_faulty], cap))
    distribution = calibration.distribution(plan.probabilities, rows.failed_units, survivors)
    spreads = distribution.offsets - distribution.offsets[..., [plan.probabilities.index(0.5)]]
    distribution.offsets[_IF_BRIEF] += rules.widening * (1 - survivors) * spreads[_IF_BRIEF]
    # In a young fleet only the short-lived have failed, which overstates the lower side.
    distribution.offsets[_IF_BRIEF] -= rules.narrowing * survivors * spreads[_IF_BRIEF].clip(max=0)
    # Faster wear is a guess. It may move the lower bound, but must not have young units replaced.
    if_fast = distribution.offsets[_IF_FAST]
    np.maximum(if_fast, if_fast[:, [int(distribution.lower)]], out=if_fast)
    return with_second_opinion(
        pipeline.with_stages(fallback),
        whole.pipeline[Metric],
        whole.regressor.kernel_sum(),
        distribution,
    )


def _start(pipeline: Pipeline) -> Floats:
    """All but the age and the text, so that a level that training never saw leaves it an answer."""
    encoding, health = pipeline.get(Encoding), pipeline.get(Health)
    is_text = encoding.indicators if encoding else np.zeros(len(pipeline[Cleaning].lows), bool)
    signals = np.asarray(health.weights[is_text].any(axis=0) if health else is_text)
    parts = [LEVEL_AND_TRENDS * ~skipped for skipped in signals]
    return track_matrix({SEEN: 1, PACE: 1}, parts + [PASSAGE_TIMES] * bool(pipeline.get(Passage)))


def _watchful(fallback: Fallback, sound: Sound, opinions: Floats, time: Timescale) -> Fallback:
    """With the limits that the two opinions, and the foreseen lifetimes, keep on sound rows."""
    rules, settled = config.Fallback, sound.rows.flags & SHORT_HISTORY == 0
    if not settled.any():
        return fallback
    fallback = replace(fallback, leniency=rules.leniency / time.cap)
    above, below = fallback.limits(sound.levels[settled], opinions[settled])
    return replace(
        fallback,
        above=above,
        below=below,
        shortest_life=float(np.quantile((sound.ages + sound.levels)[settled], rules.dissent_share)),
        dissent_width=rules.dissent_width * time.cap,
        patience=rules.patience * time.cap,
        youth=rules.youth * time.cycle,
        youth_width=rules.youth_width * time.cycle,
    )


def _is_brief(pipeline: Pipeline, rows: Examples) -> Floats:
    """1 where few readings stand behind the tracks: the history is short, or is half sparse."""
    clock = pipeline[Clock]
    pace = clock.sparse_pace + clock.sparse_width / 2
    is_sparse = rows.tracks[:, PACE] > pace / (pace + clock.pace_lag)
    return 1.0 * (is_sparse | (rows.flags & SHORT_HISTORY > 0))
