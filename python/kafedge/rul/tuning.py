"""Searches a filter's parameters by cross-validation, on whatever backend joblib is set to."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from kafedge.arrays import Floats, Mask
from kafedge.data import Fleet, as_fleet
from kafedge.errors import KafedgeError, SettingError, TrainingError
from kafedge.rul import config
from kafedge.rul.model import RulModel
from kafedge.rul.predict import answer
from kafedge.rul.samples.histories import Histories
from kafedge.rul.selection.backtest import deal
from kafedge.rul.selection.folds import Advance, run_all, unwatched
from kafedge.rul.settings import Settings
from kafedge.rul.train import train

TRIALS = 12
MOST_TRIALS = 10_000
_FACTORS = {
    "bandwidth": 2.5,
    "radius": 3,
    "step_size": 5,
    "feedback_step_size": 5,
    "ald_threshold": 10,
    "regularization": 30,
    "damping": 30,
    "process_noise": 30,
}
"""How far each parameter is searched to either side of its default."""
_BELOW_ONE = {"coherence": 4, "forgetting": 10, "state_decay": 10}
"""The same for the distance from 1."""


@dataclass(frozen=True)
class Trial:
    """One set of parameters that `tune` tried.

    Attributes
    ----------
    params : dict
        The filter's parameters that the trial set.
    rmse : float or None
        Over all folds. It is None if the filter refused these parameters or diverged.
    error : str or None
        Why, if it did.

    Examples
    --------
    >>> from kafedge import simulate_fleet, tune
    >>> tuned = tune(simulate_fleet(8, life=60), grid={"bandwidth": [3, -1]}, folds=2)
    >>> [(trial.params, trial.error is None) for trial in tuned.trials]
    [({'bandwidth': 3}, True), ({'bandwidth': -1}, False)]
    """

    params: dict[str, Any]
    rmse: float | None
    error: str | None = None


@dataclass(frozen=True)
class Tuned:
    """The result of `tune`.

    Attributes
    ----------
    model : RulModel
        The best trial, trained on the whole fleet.
    trials : list of Trial
        Best first.

    Examples
    --------
    >>> from kafedge import simulate_fleet, tune
    >>> tune(simulate_fleet(8, life=60), trials=2, folds=2).model.save("tuned.kaf")
    """

    model: RulModel
    trials: list[Trial]


def tune(
    fleet: Any,
    model: RulModel | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    *,
    trials: int = TRIALS,
    folds: int = config.Selection.folds,
    n_jobs: int | None = None,
    advance: Advance = unwatched,
) -> Tuned:
    """Search a life model's filter parameters by cross-validation.

    Parameters
    ----------
    fleet : Fleet or source of a fleet
        Histories, as for `RulModel.fit`.
    model : RulModel, optional
        The settings to start from. The parameters that it sets stay fixed.
    grid : mapping of str to sequence, optional
        Try every combination of these. By default, try the defaults and random values about them.
    trials : int, default=12
        How many to try without a `grid`.
    folds : int, default=4
        By unit.
    n_jobs : int, optional
        Fits at once, on whatever backend joblib is set to.
    advance : callable, optional
        Is called with each share of the work as it is done.

    Returns
    -------
    Tuned
        The best model, and every trial.

    Examples
    --------
    >>> from kafedge import simulate_fleet, tune
    >>> tuned = tune(simulate_fleet(8, life=60), grid={"bandwidth": [0.01, 3]}, folds=2)
    >>> tuned.trials[0].params
    {'bandwidth': 3}
    """
    model, fleet = model or RulModel(), as_fleet(fleet, None, "train")
    settings = model.settings
    count = math.prod(map(len, grid.values())) if grid else trials
    if not 1 <= count <= MOST_TRIALS:
        raise SettingError(f"a search takes from 1 to {MOST_TRIALS} trials, not {count}")

    def trying(params: Mapping[str, Any]) -> RulModel:
        return model.with_settings(params={**settings.params, **params})

    # Checks the data once, and shows the recipe and what the automatic parameters come to.
    dealt, in_folds = deal(fleet, settings, folds)
    untuned = sample = trying({}).fit(fleet)
    if untuned.summary()["recipe"] == "age":
        # No parameter matters to age alone, which may have won only because the defaults are poor.
        sample = trying({}).fit(fleet, calibrate=False)
    defaults = sample.filter.params
    chosen = {"regularization": defaults["regularization"]} if settings.suits_grid else {}
    in_folds = replace(in_folds, features=sample.summary()["recipe"], all_failed=True)
    histories = Histories.of(fleet, [])
    weight = histories.censoring_weights(histories.lifetimes, untuned.cap)
    if grid:
        candidates = [
            dict(zip(grid, row, strict=True)) for row in itertools.product(*grid.values())
        ]
    else:
        rng = np.random.default_rng(settings.seed)
        free = {name: value for name, value in defaults.items() if name not in settings.params}
        candidates = [{}, *(_near(free, rng) for _ in range(count - 1))]

    tasks = [
        (
            partial(
                _squared_error, fleet, weight, in_folds, chosen | dict(settings.params) | params
            ),
            units,
        )
        for params in candidates
        for units in dealt.held_out
    ]
    outcomes, each = run_all(tasks, advance, n_jobs), len(dealt.held_out)
    results = [
        _trial(params, outcomes[at * each :][:each], weight.sum())
        for at, params in enumerate(candidates)
    ]
    results.sort(key=lambda trial: math.inf if trial.rmse is None else trial.rmse)
    if results[0].error:
        raise TrainingError(f"every trial failed; the first: {results[0].error}")
    return Tuned(trying(results[0].params).fit(fleet) if results[0].params else untuned, results)


def _near(defaults: Mapping[str, Any], rng: np.random.Generator) -> dict[str, float]:
    params = {}
    for name, value in defaults.items():
        if name in _FACTORS and value:
            params[name] = float(f"{value * _FACTORS[name] ** rng.uniform(-1, 1):.3g}")
        elif name in _BELOW_ONE and value < 1:
            gap = min((1 - value) * _BELOW_ONE[name] ** rng.uniform(-1, 1), 0.9)
            params[name] = round(1 - float(f"{gap:.2g}"), 12)
    return params


def _squared_error(
    fleet: Fleet, weight: Floats, settings: Settings, params: dict[str, Any], held_out: Mask
) -> float | str:
    """Its weighted sum on the held-out units, or why there is none."""
    held = fleet.take_units(held_out)
    try:
        model = train(
            fleet.take_units(~held_out), replace(settings, params=params), False, unwatched
        )
        errors = answer(model, held, all_readings=True).rul - held.outcomes.life.clip(
            0, model.time.cap
        )
    except KafedgeError as error:
        return str(error)
    return float(np.nansum(weight[held_out[fleet.unit_index]] * errors**2))


def _trial(params: dict[str, Any], outcomes: list[float | str], weight: float) -> Trial:
    if refusals := [outcome for outcome in outcomes if isinstance(outcome, str)]:
        return Trial(params, None, refusals[0])
    return Trial(params, math.sqrt(sum(map(float, outcomes)) / weight))
