"""What a time column counts: where it starts, and in which unit."""

import re

import numpy as np
import polars as pl

from kafedge.arrays import Doubles, Indexes
from kafedge.data.age import time_values
from kafedge.data.columns import SECONDS
from kafedge.data.names import plain
from kafedge.data.schema.target import is_near_one, pace


def choose_origin(time: pl.Series, starts: Indexes, name: str) -> str:
    """Whether the time column is the unit's own age ("zero") or a clock that units share."""
    if time.dtype.is_temporal():
        return "first-reading"
    values = time_values(time)
    first, last = values[starts[:-1]], values[starts[1:] - 1]
    span = last - first
    if first.min() < 0 or re.search("date|stamp|epoch|unix", plain(name)):
        return "first-reading"
    if re.search("cycle|^age", plain(name)):
        return "zero"
    far_from_zero = np.median(first) > 20 * span.max() > 0
    # Lives are alike. Units that entered late end at like ages, whereas units on a shared clock
    # run for like spans and end whenever.
    staggered = first.std() > 0.25 * span.mean() and last.std() > 1.25 * span.std() > 0
    return "first-reading" if far_from_zero or staggered else "zero"


def choose_time_unit(time: pl.Series, starts: Indexes, target: Doubles | None) -> str:
    """The unit that the target counts down in, or else the one that suits the readings' pace."""
    within_unit = np.ones(len(time) - 1, bool)
    within_unit[starts[1:-1] - 1] = False
    steps = np.diff(time_values(time))[within_unit] / 1e6
    if not steps.size:
        return "days"
    if target is not None and (per_second := pace(target, time_values(time) / 1e6, starts)):
        for unit, length in SECONDS.items():
            if is_near_one(per_second * length):
                return unit
    step = np.median(steps)
    return next((u for u in ("days", "hours", "minutes") if step > 0.75 * SECONDS[u]), "seconds")
