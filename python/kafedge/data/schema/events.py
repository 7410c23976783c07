"""A maintenance log, and the lives into which it cuts each unit's readings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from kafedge.data import names
from kafedge.data.age import DAY, epoch_of, time_values
from kafedge.data.columns import EPOCHS, Columns
from kafedge.data.levels import UNSEEN, encode, recode
from kafedge.data.schema.gathering import Rows
from kafedge.data.schema.lives import Lives
from kafedge.data.schema.readings import Readings, simplest
from kafedge.data.schema.units import places_among
from kafedge.data.tables.table import Table, listed, quoted
from kafedge.errors import DataError

_FAILURES = ("failure", "failed", "fail", "breakdown", "broken", "corrective")
_REPLACEMENTS = ("replacement", "replaced", "replace", "preventive", "overhaul", "censored")


def lives_by_log(log: Sequence[Table], readings: Readings, given: Columns, is_new: bool) -> Lives:
    """The lives that the log's events make. `is_new` says that no model has read such a log."""
    lives = Lives.one_each(readings.starts)
    if not log:
        return lives
    events, time = _read(log, readings, given, is_new), readings.time_values
    # A log that gives only the day cannot say which readings of that day are of the new life.
    by_day = readings.time.dtype.is_temporal() and (events["time"] % DAY == 0).all()
    rows = []
    for unit, moment in events.select("unit", pl.col("time") + by_day * (DAY - 1)).iter_rows():
        first, end = readings.starts[unit : unit + 2]
        rows.append(first + np.searchsorted(time[first:end], moment, side="right"))
    # Of the events between two readings, the first ends one life and the last starts the next.
    cuts = (
        events.with_columns(next=pl.Series(rows, dtype=pl.Int64))
        .sort("unit", "time", "failed", descending=[False, False, True])
        .group_by("unit", "next", maintain_order=True)
        .agg(pl.first("failed"), ended_at=pl.first("time"), renewed_at=pl.last("time"))
    )
    unit, following, failed, ended_at, renewed_at = (column.to_numpy() for column in cuts)
    ends = following > readings.starts[unit]
    lives.renewed_at[unit[~ends]] = renewed_at[~ends]
    return lives.ending(following[ends] - 1, failed[ends], ended_at[ends], renewed_at[ends])


def _read(log: Sequence[Table], readings: Readings, given: Columns, is_new: bool) -> pl.DataFrame:
    """The events that end a life of a unit with readings: its place, the time, and the kind."""
    roles, word = _roles(log[0], readings)
    rows = Rows(log, replace(roles, date_order=given.date_order))
    ids, time = rows.ids(), rows.take_times()[0]
    if time.dtype.is_temporal() != readings.time.dtype.is_temporal():
        raise DataError(
            f"{rows.place(0, roles.time)}: the log's times and those of the readings must both be "
            "dates or both be numbers"
        )
    moments = time_values(time)
    if (theirs := epoch_of(time)) and (ours := epoch_of(readings.time)):
        moments = moments * EPOCHS[ours] / EPOCHS[theirs]

    unit = places_among(readings.units, ids)
    if strangers := ids.filter(unit.is_null()).unique(maintain_order=True).to_list():
        if is_new and unit.is_null().all():
            raise DataError(
                f"{log[0].name} names the units {listed(strangers)}, but the readings are of "
                f"{listed(readings.units.to_list())}"
            )
        readings.remarks.append(f"The log's units {listed(strangers)} have no readings.")
    mine = unit.is_not_null().to_numpy()
    if is_new and not (moments[mine] >= readings.time_values.min()).any():
        raise DataError(
            f"{log[0].name} ends at {simplest(time).max()!s}, before the first of the readings"
        )

    # The user's words come last, as the last of two equal words counts.
    kinds = [(_FAILURES, True), (_REPLACEMENTS, False), (given.ignore_events, None)]
    kinds += [(given.replacement_events, False), (given.failure_events, True)]
    cells, levels = encode(rows.cells[word].words())
    codes = np.nan_to_num(recode(cells, levels, [w for ws, _ in kinds for w in ws]), nan=UNSEEN)
    if (unknown := mine & (codes == UNSEEN)).any():
        words = [levels[int(code)] if code >= 0 else "" for code in np.unique(cells[unknown])]
        raise DataError(
            f"{rows.place(int(unknown.argmax()), word)}: the log has the events {listed(words)}. "
            "Say what each is with `Columns.failure_events`, `Columns.replacement_events` or "
            "`Columns.ignore_events`."
        )
    meanings = pl.Series([is_failure for words, is_failure in kinds for _ in words])
    failed = meanings.gather(codes.astype(np.int64))
    return pl.DataFrame({"unit": unit, "time": moments, "failed": failed}).drop_nulls()


def _roles(log: Table, readings: Readings) -> tuple[Columns, str]:
    """The log's columns: those with the names that the readings use, or else the usual ones."""
    theirs, found = readings.rows.columns, dict[str, str]()
    for role in ("time", "site", "unit", "event"):
        free = [name for name in log.header if name not in found.values()]
        name = getattr(theirs, role, None)
        if role == "site" and not name:
            continue
        candidates = [*names.match([name] if name else [], free).values(), *names.usual(role, free)]
        if role == "time":
            candidates += [name for name in free if log.holds_dates(name)]
            is_dated = readings.time.dtype.is_temporal()
            candidates.sort(key=lambda name: log.holds_dates(name) != is_dated)
        elif role == "event" and len(free) == 1:
            candidates = free
        if candidates:
            found[role] = candidates[0]
        elif role != "unit" or len(readings.units) > 1:
            raise DataError(
                f"{log.name} has no {role} column among {listed(log.header)}. "
                f"Call it {quoted(name or role)}."
            )
    word, unit = found.pop("event"), found.get("unit")
    unused = tuple(name for name in log.header if name not in (word, *found.values()))
    roles = Columns(unit, found["time"], ignore=unused, text=(word,), site=found.get("site"))
    return roles, word
