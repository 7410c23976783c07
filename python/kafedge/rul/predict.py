"""Runs a trained model over a fleet, and gives the views of its distribution."""

import os
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from kafedge.arrays import Doubles, Singles
from kafedge.data import Fleet
from kafedge.errors import SettingError
from kafedge.pipeline import Rows
from kafedge.rul.answers import OUTLOOK, Answers
from kafedge.rul.time_unit import require_time_unit
from kafedge.rul.trained import Trained
from kafedge.rul.uncertainty.decision import replacement_threshold
from kafedge.threads import ahead

_CHUNK_ROWS = 100_000
_LEVELS = 400


def answer(model: Trained, fleet: Fleet, all_readings: bool) -> Answers:
    """To every reading, or to each unit's last."""
    require_time_unit(model, fleet)
    chunks = ahead(_chunks(model, fleet, all_readings))
    return Answers(np.concatenate([model.runner.run(rows)[0] for rows in chunks]))


def _chunks(model: Trained, fleet: Fleet, all_readings: bool) -> Iterator[Rows]:
    """Whole units, a few at a time: they stay in the cache, and Ctrl-C is heard between them."""
    starts, count = fleet.starts, fleet.n_units
    # One unit's readings cannot be shared among threads.
    step = max(_CHUNK_ROWS * count // max(fleet.n_rows, 1), 2 * (os.cpu_count() or 1))
    for first, end in pairwise([*range(0, count, step), count]):
        rows, within = slice(starts[first], starts[end]), starts[first : end + 1] - starts[first]
        wanted = np.full(within[-1], all_readings)
        wanted[within[1:] - 1] = True
        yield Rows(within, fleet.age[rows], model.inputs.readings(fleet, rows), wanted)


def require_horizon(times: ArrayLike, cap: float, name: str) -> Doubles:
    """The times as a row. `name` is the argument's."""
    times = np.atleast_1d(np.asarray(times, np.float64))
    if times.ndim > 1 or not ((times >= 0) & (times <= cap * (1 + 1e-7))).all():
        raise SettingError(
            f"`{name}` must be from 0 to the model's cap of {cap:g}. "
            "To see further, train with a larger cap"
        )
    return times.clip(max=cap)


def require_period(within: float | None, failure_cost: float | None) -> None:
    if within is not None and not within > 0:
        raise SettingError(f"`within` must be a positive time, not {within}")
    if failure_cost is not None and within is None:
        raise SettingError(
            "`failure_cost` needs `within`: the time until the next chance to replace"
        )
    if failure_cost is not None and not 0 < failure_cost < np.inf:
        raise SettingError(f"`failure_cost` must be a positive number, not {failure_cost}")


def failure_probabilities(
    model: Trained, outlooks: Singles, times: ArrayLike, name: str
) -> Singles:
    """A row for each outlook, and a column for each time. `name` is the argument's."""
    times = require_horizon(times, model.time.cap, name)
    return model.runner.failure_probabilities(outlooks, times.tolist())


def threshold(model: Trained, within: float, failure_cost: float) -> float:
    """The probability of failure above which a unit is replaced."""
    require_period(within, failure_cost)
    occupancy = model.calibration.occupancy()
    if not occupancy.any():
        raise SettingError("the model was not calibrated, so it cannot weigh a risk")
    # The two ends of the table gather errors from one side only.
    occupancy[[0, -1]] *= 2
    levels = (np.arange(_LEVELS) + 0.5) / _LEVELS
    times = np.interp(levels, np.linspace(0, 1, len(occupancy)), occupancy)
    outlooks = np.zeros((_LEVELS, len(OUTLOOK)), np.float32)
    outlooks[:, OUTLOOK.index("level")], outlooks[:, OUTLOOK.index("answered")] = (
        levels * model.time.cap,
        1,
    )
    risks = failure_probabilities(model, outlooks, within, "within")[:, 0]
    return replacement_threshold(risks.astype(float), times, model.mean_life, within, failure_cost)


def with_risk(
    table: pl.DataFrame,
    model: Trained,
    answers: Answers,
    within: float | None,
    failure_cost: float | None,
) -> pl.DataFrame:
    """The table of these answers, with the columns `p_fail` and `action` if they are asked for."""
    if within is None:
        return table
    risk = failure_probabilities(model, answers.outlooks, within, "within")[:, 0]
    table = table.with_columns(p_fail=risk)
    if failure_cost is None:
        return table
    replace = risk > threshold(model, within, failure_cost)
    return table.with_columns(
        action=pl.Series(["keep", "replace"]).gather(replace.astype(np.uint32))
    )
