"""Repeats the whole of training without some units, or without the future, and scores those."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from kafedge import metrics
from kafedge.arrays import Doubles, Indexes, Mask, Singles
from kafedge.data import Fleet
from kafedge.errors import SettingError, TrainingError
from kafedge.rul import config, predict
from kafedge.rul.evaluation import MOST_DISTRIBUTIONS, even_quantiles
from kafedge.rul.samples.examples import sampled
from kafedge.rul.samples.histories import Histories
from kafedge.rul.selection.folds import Advance, Folds, unwatched
from kafedge.rul.selection.past import split_at
from kafedge.rul.selection.policy import Period
from kafedge.rul.settings import Settings
from kafedge.rul.timescale import Timescale
from kafedge.rul.train import train
from kafedge.survival import Lifetimes


class Backtest(dict[str, Any]):
    """The figures of `RulModel.backtest`, by name. Each of age alone's starts with `age_`.

    Attributes
    ----------
    readings : polars.DataFrame
        `unit, time, age, true, weight, rul, lower, upper, age_rul` for each scored reading.
    coverages : polars.DataFrame
        `nominal, model, age`: the share of truths in the central interval of each nominal share.
    cap : float
        The horizon of every fold.

    Examples
    --------
    >>> from kafedge import RulModel, simulate_fleet
    >>> result = RulModel().backtest(simulate_fleet(16, life=60), folds=2)
    >>> result["rmse"] < result["age_rmse"]
    True
    """

    readings: pl.DataFrame
    coverages: pl.DataFrame
    cap: float


@dataclass(frozen=True)
class _Scored:
    """One model's answers to the rows that it has not seen."""

    recipe: str
    rows: Indexes
    answers: Singles
    by_age: Doubles
    replace: Mask
    best_age: float
    quantiles: tuple[Doubles, Doubles]
    """Its own and age alone's, for those of the rows that are detailed."""


def deal(fleet: Fleet, settings: Settings, count: int) -> tuple[Folds, Settings]:
    """The fleet's folds, and settings that give each the cap of the whole."""
    histories = Histories.of(fleet, [])
    failed, fewest = int(histories.failed.sum()), config.Size.fewest_failed
    if count < 2:
        raise SettingError(f"`folds` must be at least 2, not {count}")
    if failed + -failed // count < fewest:
        raise TrainingError(
            f"{fleet.source} has {failed} failed units: too few for {count} folds, "
            f"each of which must train on {fewest}"
        )
    cap = Timescale.of(histories, settings.cap, fleet.columns).cap
    rng = np.random.default_rng(settings.seed) if settings.seed else None
    return Folds.deal(histories.failed, count, rng), replace(settings, cap=cap)


def backtest(
    fleet: Fleet,
    settings: Settings,
    folds: int,
    since: date | float | None,
    within: float | None,
    failure_cost: float | None,
    n_jobs: int | None,
    advance: Advance,
) -> Backtest:
    predict.require_period(within, failure_cost)
    period = (
        None if within is None else Period(within, failure_cost or config.Decision.failure_cost)
    )
    dealt, settings = deal(fleet, settings, folds)
    cap, histories = float(settings.cap or 0), Histories.of(fleet, [])
    if within is not None:
        predict.require_horizon(within, cap, "within")
    past, future = (None, np.ones(fleet.n_rows, bool)) if since is None else split_at(fleet, since)
    lifetimes = histories.lifetimes
    weight = future * histories.censoring_weights(lifetimes, cap)
    if not weight.any():
        raise TrainingError(f"no reading of {fleet.source} from `since` on has a known life")
    detailed = sampled(weight, MOST_DISTRIBUTIONS, np.random.default_rng(0))

    score = partial(_score, fleet, settings, period, detailed > 0)
    if past is None:
        parts = dealt.map(partial(_hold_out, score, fleet), advance, n_jobs)
    else:
        parts = [score(past, future, advance)]
    rows = np.concatenate([part.rows for part in parts])

    def gathered(field: str) -> Any:
        values = np.concatenate([getattr(part, field) for part in parts])
        whole = np.zeros((fleet.n_rows, *values.shape[1:]), values.dtype)
        whole[rows] = values
        return whole

    true, by_age = histories.life.clip(0, cap), gathered("by_age")
    rul, lower, upper = gathered("answers").T
    known, some = weight > 0, rows[detailed[rows] > 0]
    ours, ages = (np.concatenate([part.quantiles[which] for part in parts]) for which in (0, 1))
    scores = [metrics.distribution_scores(it, true[some], detailed[some]) for it in (ours, ages)]
    present = np.logical_or.reduceat(future, fleet.starts[:-1])
    result = Backtest(
        units=int(present.sum()),
        failed_units=int((present & histories.failed).sum()),
        cap=cap,
        rmse=metrics.rmse(rul[known], true[known], weight[known]),
        age_rmse=metrics.rmse(by_age[known], true[known], weight[known]),
        crps=scores[0]["crps"],
        age_crps=scores[1]["crps"],
        coverage=metrics.coverage(lower[known], upper[known], true[known], weight[known]),
        width=float(np.average(upper - lower, weights=weight)),
        weighted_crps=scores[0]["weighted_crps"],
        reliability=scores[0]["reliability"],
    )
    if period:
        # A unit's cost counts from when the model first had a say in it.
        entry = np.minimum.reduceat(np.where(future, fleet.age, np.inf), fleet.starts[:-1])
        best_ages = np.zeros(fleet.n_units)
        for part in parts:
            best_ages[fleet.unit_index[part.rows]] = part.best_age
        alarms = period.alarms(fleet.starts, fleet.age, gathered("replace"))
        best_ages = np.maximum(best_ages[present], period.next_chance(entry[present]))
        # A unit whose readings stop long before its end gave the policy no chance.
        last_seen = fleet.age[fleet.last]
        is_followed = lifetimes.exit <= last_seen + period.within
        served = Lifetimes(
            entry, np.where(is_followed, lifetimes.exit, last_seen), lifetimes.failed & is_followed
        )
        result |= {"within": period.within, "failure_cost": period.failure_cost}
        result |= period.figures(alarms[present], best_ages, served[present])
    result["recipes"] = dict(Counter(part.recipe for part in parts))
    split = (
        f"{len(parts)} folds by unit"
        if since is None
        else f"trained before {since}, and scored from then on"
    )
    result["protocol"] = f"{split}; every reading whose life, capped at {cap:g}, is known"

    columns = {"unit": fleet.units.gather(fleet.unit_index), "time": fleet.time, "age": fleet.age}
    columns |= {"true": true, "weight": weight, "rul": rul, "lower": lower, "upper": upper}
    result.readings, result.cap = pl.DataFrame(columns | {"age_rul": by_age}).filter(known), cap
    nominal, model = metrics.coverages(ours, true[some], detailed[some])
    age = metrics.coverages(ages, true[some], detailed[some])[1]
    result.coverages = pl.DataFrame({"nominal": nominal, "model": model, "age": age})
    return result


def _hold_out(score: Any, fleet: Fleet, units: Mask) -> _Scored:
    rest = replace(fleet.take_units(~units), source=f"{fleet.source} less one fold")
    scored: _Scored = score(rest, units[fleet.unit_index], unwatched)
    return scored


def _score(
    fleet: Fleet,
    settings: Settings,
    period: Period | None,
    detailed: Mask,
    past: Fleet,
    unseen: Mask,
    advance: Advance,
) -> _Scored:
    """Trains on `past`, and answers the `unseen` rows, each after its unit's earlier rows."""
    model = train(past, settings, True, advance)
    units = np.logical_or.reduceat(unseen, fleet.starts[:-1])
    answers = predict.answer(model, fleet.take_units(units), all_readings=True)
    rows, new = np.flatnonzero(unseen), unseen[units[fleet.unit_index]]
    outlooks, cap = answers.outlooks[new], model.time.cap
    lifetimes, age = Histories.of(past, []).lifetimes, fleet.age[rows]
    replace, best_age = np.zeros(len(rows), bool), np.inf
    if period:
        risk = predict.failure_probabilities(model, outlooks, period.within, "within")[:, 0]
        replace = risk > predict.threshold(model, period.within, period.failure_cost)
        best_age = period.best_age(lifetimes)
    some = detailed[rows]
    ours = even_quantiles(model.runner, outlooks[some], cap)
    quantiles = ours, lifetimes.residual_quantiles(age[some], metrics.LEVELS, cap)
    by_age = lifetimes.residual_life(age, cap)
    return _Scored(model.recipe, rows, answers.rows[new, :3], by_age, replace, best_age, quantiles)
