"""Searches a filter's parameters by cross-validation, on whatever backend joblib is set to."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from kafedge.data import Fleet
from kafedge.errors import SettingError, TrainingError
from kafedge.rul.model import RulModel
from kafedge.rul.training import FOLDS
from kafedge.rul.validation import Folds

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
    params: dict[str, Any]
    rmse: float | None
    """Over all folds; None if the filter refused these parameters or diverged."""
    error: str | None = None


@dataclass(frozen=True)
class Tuned:
    model: RulModel
    """The best trial, trained on the whole fleet."""
    trials: list[Trial]
    """Best first."""


def tune(
    fleet: Fleet,
    model: RulModel | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    *,
    trials: int = TRIALS,
    folds: int = FOLDS,
    n_jobs: int | None = None,
    advance: Callable[[float], None] = lambda _: None,
) -> Tuned:
    """Tries every combination in `grid`, or else the defaults and random values about them.

    The parameters that `model` sets stay fixed. `advance` gets each share of the work done.
    """
    model = model or RulModel()
    settings = model.settings
    count = math.prod(map(len, grid.values())) if grid else trials
    if not 1 <= count <= MOST_TRIALS:
        raise SettingError(f"a search takes from 1 to {MOST_TRIALS} trials, not {count}")

    def trying(params: Mapping[str, Any]) -> RulModel:
        return model.with_settings(params={**settings.params, **params})

    # Checks the data once, and shows what the automatic parameters come to.
    dealt = Folds.of(fleet, settings.cap, folds)
    defaults = trying({}).fit(fleet, calibrate=False).filter.params
    if grid:
        candidates = [
            dict(zip(grid, row, strict=True)) for row in itertools.product(*grid.values())
        ]
    else:
        rng = np.random.default_rng(settings.seed)
        free = {name: value for name, value in defaults.items() if name not in settings.params}
        candidates = [{}, *(_near(free, rng) for _ in range(count - 1))]

    tasks = [
        delayed(_squared_errors)(dealt, model.with_settings(), {**settings.params, **params}, fold)
        for params in candidates
        for fold in range(folds)
    ]
    outcomes = []
    for outcome in Parallel(n_jobs, return_as="generator")(tasks):
        outcomes.append(outcome)
        advance(1 / len(tasks))
    results = [_trial(p, outcomes[at * folds :][:folds]) for at, p in enumerate(candidates)]
    results.sort(key=lambda trial: math.inf if trial.rmse is None else trial.rmse)
    if results[0].error:
        raise TrainingError(f"every trial failed; the first: {results[0].error}")
    return Tuned(trying(results[0].params).fit(fleet), results)


def _near(defaults: Mapping[str, Any], rng: np.random.Generator) -> dict[str, float]:
    params = {}
    for name, value in defaults.items():
        if name in _FACTORS and value:
            params[name] = float(f"{value * _FACTORS[name] ** rng.uniform(-1, 1):.3g}")
        elif name in _BELOW_ONE and value < 1:
            gap = min((1 - value) * _BELOW_ONE[name] ** rng.uniform(-1, 1), 0.9)
            params[name] = round(1 - float(f"{gap:.2g}"), 12)
    return params


def _squared_errors(
    folds: Folds, model: RulModel, params: dict[str, Any], fold: int
) -> tuple[float, int] | str:
    """Their sum and count on one fold, or why there are none."""
    try:
        scored = folds.run(model.with_settings(params=params), fold, calibrate=False)
    except ValueError as error:
        return str(error)
    errors = (scored["rul"] - scored["true"]).to_numpy()
    return float(np.sum(errors**2)), len(errors)


def _trial(params: dict[str, Any], outcomes: list[tuple[float, int] | str]) -> Trial:
    total, count = 0.0, 0
    for outcome in outcomes:
        if isinstance(outcome, str):
            return Trial(params, None, outcome)
        total, count = total + outcome[0], count + outcome[1]
    if not count:
        return Trial(params, None, "no held-out reading has between 5% and 120% of the cap left")
    return Trial(params, math.sqrt(total / count))
