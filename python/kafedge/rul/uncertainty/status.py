"""The flags that say when to doubt a prediction."""

from functools import cache

import numpy as np
import polars as pl

from kafedge import _native
from kafedge.arrays import Flags


def _bit(name: str) -> int:
    return 1 << _native.STATUS_NAMES.index(name)


SHORT_HISTORY, JOINED_LATE = _bit("short_history"), _bit("joined_late")
SENSOR_FAULT, UNFAMILIAR_CONDITIONS = _bit("sensor_fault"), _bit("unfamiliar_conditions")
UNKNOWN_LEVEL = _bit("unknown_level")


@cache
def describe(flags: int) -> str:
    """`ok`, or the names of the raised flags joined by `+`."""
    return "+".join(name for name in _native.STATUS_NAMES if flags & _bit(name)) or "ok"


def status_text(status: Flags) -> pl.Series:
    """The description of each status."""
    seen = np.bincount(status).tolist()
    texts = [describe(flags) if count else "" for flags, count in enumerate(seen)]
    return pl.Series("status", texts, pl.String).gather(status)
