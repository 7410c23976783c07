"""A fleet as it was known at an earlier time."""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from kafedge.arrays import Mask
from kafedge.data import Fleet
from kafedge.data.age import time_per_age, time_values
from kafedge.errors import SettingError
from kafedge.survival import Lifetimes


def split_at(fleet: Fleet, since: date | float) -> tuple[Fleet, Mask]:
    """What was known before a time on the clock that the units share, and the rows from then on."""
    columns, is_dated = fleet.columns, fleet.time.dtype.is_temporal()
    is_own_clock = columns.origin == "zero" and not columns.start and not is_dated
    if is_own_clock or is_dated != isinstance(since, date):
        raise SettingError(
            f"`since` needs a clock that the units share, and a time on it; {since} is not that "
            f"for column {columns.time!r}"
        )
    times, moment = time_values(fleet.time), time_values(pl.Series([since]))[0]
    future = times >= moment
    if future.all() or not future.any():
        raise SettingError(
            f"`since` must lie between {fleet.time.min()!s} and {fleet.time.max()!s}"
        )

    # A unit that had not ended by then was running, whatever the table has since come to say.
    life, failed = fleet.outcomes
    left = Lifetimes.of(fleet.starts, fleet.age, life, failed).exit - fleet.age[fleet.last]
    ended = times[fleet.last] + left * time_per_age(fleet.time, columns) < moment
    target, truth, ended_at = (
        None if known is None else np.where(where, known, np.nan)
        for known, where in (
            (fleet.target, ended[fleet.unit_index]),
            (fleet.truth, ended),
            (fleet.ended_at, ended),
        )
    )
    then = replace(fleet, target=target, truth=truth, ended_at=ended_at, failed=failed & ended)
    return replace(then.take_rows(~future), source=f"{fleet.source} before {since}"), future
