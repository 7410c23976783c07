"""The failed column: what its cells say, and meters that start again after a failure."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kafedge.arrays import Doubles
from kafedge.data.age import time_values
from kafedge.data.columns import Columns
from kafedge.data.levels import recode
from kafedge.data.names import plain
from kafedge.data.schema.lives import FAILED, REPLACED, RUNNING
from kafedge.data.schema.readings import Readings
from kafedge.data.tables.table import quoted
from kafedge.errors import DataError

_CENSORING = "(is|right)?(censor|suspen)(ed|ing|ded|sion)?(flag)?"
_SURVIVAL = f"{_CENSORING}|(is|still)?(running|alive|active|healthy|working|survived|ok)"


def states(cells: Doubles, levels: tuple[str, ...] | None, columns: Columns) -> Doubles:
    """The failed column as states, by its own words if `columns` maps them."""
    if not columns.maps_failed:
        return cells
    codes = recode(cells, levels, (*columns.failure_events, *columns.replacement_events))
    kinds = [codes < 0, codes < len(columns.failure_events), codes >= 0]
    return np.select(kinds, [RUNNING, FAILED, REPLACED], np.nan)


def check_states(readings: Readings, column: str) -> None:
    cells, starts = readings.values[column], readings.starts
    if not readings.rows.columns.maps_failed:
        readings.refuse(
            (cells != RUNNING) & (cells != FAILED) & ~np.isnan(cells),
            column,
            "must have 1 (failed) or 0 (running). For other codes, say which mean failure with "
            "`Columns.failure_events`.",
        )
    if not readings.rows.columns.has_log:
        unknown = np.repeat(np.isnan(np.fmax.reduceat(cells, starts[:-1])), np.diff(starts))
        readings.refuse(unknown, column, "has neither 1 (failed) nor 0 (running)")


def refuse_censoring_flag(source: str, values: dict[str, Doubles], columns: Columns) -> None:
    """A flag of survival is neither a failed column nor a sensor."""
    says_nothing = not (columns.failed or columns.target or columns.fail_at or columns.has_log)
    for name, cells in values.items():
        inverted = name == columns.failed and re.fullmatch(_SURVIVAL, plain(name))
        unused = says_nothing and re.fullmatch(_CENSORING, plain(name))
        if (inverted or unused) and not columns.maps_failed and np.isin(cells, (0, 1)).any():
            raise DataError(
                f"{source}: by its name, a 1 in column {quoted(name)} marks a unit that still "
                "runs. Give it as `Columns.failed`, with `Columns.failure_events` set to the "
                "value that marks a failure, such as 0."
            )


def split_at_restarts(
    units: pl.Series, rank: NDArray[np.uint32], time: pl.Series, state: Doubles
) -> tuple[pl.Series, NDArray[np.uint32]]:
    """A history for each life, if time goes back only to start again after a failure."""
    unchanged = units, rank
    goes_back = (time[1:] < time[:-1]).to_numpy()
    in_blocks = np.count_nonzero(rank[1:] != rank[:-1]) < len(units)
    if time.dtype.is_temporal() or (in_blocks and not (goes_back & (rank[1:] == rank[:-1])).any()):
        return unchanged
    order = np.argsort(rank, kind="stable")
    unit, values, state = rank[order], time_values(time)[order], state[order]
    is_first = np.append(True, unit[1:] != unit[:-1])
    drops = np.flatnonzero(~is_first & (values < np.roll(values, 1)))
    if not len(drops) or not ((state[drops - 1] > RUNNING) & ~(state[drops] > RUNNING)).all():
        return unchanged
    is_first[drops] = True
    firsts = np.flatnonzero(is_first)
    place = np.searchsorted(firsts, drops)
    earlier, last = firsts[place - 1], np.append(firsts[1:], len(order))[place] - 1
    # Rows that are only out of order neither cover the same ages twice nor leave a long gap.
    overlap = (values[drops] < values[earlier + 1]) & (values[last] >= values[earlier])
    step = np.median(np.abs(np.diff(values))[~is_first[1:]]) if not is_first.all() else 0.0
    if not (overlap | (values[earlier] - values[last] > 2 * step)).all():
        return unchanged
    history = np.empty_like(rank)
    history[order] = np.cumsum(is_first) - 1
    return units.gather(unit[firsts]), history
