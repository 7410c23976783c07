"""From a time column to each unit's age."""

import numpy as np
import polars as pl

from kafedge.arrays import Doubles, Indexes
from kafedge.data.columns import EPOCHS, SECONDS, Columns

DAY = 1e6 * SECONDS["days"]
"""In the microseconds that `time_values` gives."""
_UNIX_SECONDS = (6.3e8, 4.1e9)
"""From 1990 to 2100."""


def ages(
    time: pl.Series,
    starts: Indexes,
    new_at: pl.Series | None,
    renewed_at: Doubles | None,
    columns: Columns,
) -> Doubles:
    """Each reading's age, counted from where `columns` says and in its unit."""
    age = np.repeat(zeros(time, starts, new_at, renewed_at, columns), np.diff(starts))
    np.subtract(time_values(time), age, out=age)
    age /= time_per_age(time, columns)
    return age


def zeros(
    time: pl.Series,
    starts: Indexes,
    new_at: pl.Series | None,
    renewed_at: Doubles | None,
    columns: Columns,
) -> Doubles:
    """For each unit, the one of its `time_values` at which its age is zero."""
    if new_at is None and columns.origin == "first-reading":
        return time_values(time.gather(starts[:-1]))
    zero = np.zeros(len(starts) - 1) if new_at is None else time_values(new_at)
    return zero if renewed_at is None else np.fmax(zero, renewed_at)


def time_per_age(time: pl.Series, columns: Columns) -> float:
    """How far `time_values` advances in one unit of age."""
    if columns.time_unit:
        return 1e6 * SECONDS[columns.time_unit]
    if columns.epoch and (epoch := epoch_of(time)):
        return EPOCHS[epoch] / EPOCHS[columns.epoch]
    return 1.0


def epoch_of(time: pl.Series) -> str | None:
    """What the numbers count since 1970, if they are Unix time. No two scales overlap."""
    if time.dtype.is_temporal() or time.is_empty():
        return None
    middle = np.median(time_values(time.gather_every(1 + len(time) // 1000)))
    low, high = _UNIX_SECONDS
    return next((name for name, scale in EPOCHS.items() if low < middle / scale < high), None)


def time_values(time: pl.Series) -> Doubles:
    """Numbers as they are, and timestamps in microseconds, which float64 holds exactly."""
    if time.dtype.is_temporal():
        time = time.cast(pl.Datetime("us")).to_physical()
    return time.cast(pl.Float64).to_numpy()
