"""From a time column to each unit's age."""

import numpy as np
import polars as pl

from kafedge.arrays import Doubles, Indexes
from kafedge.data.columns import SECONDS, Columns


def ages(time: pl.Series, starts: Indexes, new_at: pl.Series | None, columns: Columns) -> Doubles:
    """Each reading's age, by the `origin` and `time_unit` of `columns`."""
    since = time_values(time)
    if new_at is not None:
        since = since - np.repeat(time_values(new_at), np.diff(starts))
    elif columns.origin == "first-reading":
        since = since - np.repeat(since[starts[:-1]], np.diff(starts))
    return since / (1e6 * SECONDS[columns.time_unit] if columns.time_unit else 1.0)


def time_values(time: pl.Series) -> Doubles:
    """Numbers as they are, and timestamps in microseconds, which float64 holds exactly."""
    if time.dtype.is_temporal():
        time = time.cast(pl.Datetime("us")).to_physical()
    return time.cast(pl.Float64).to_numpy()
