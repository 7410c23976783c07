"""Times that sorting would turn into a false history: stray dates, resets and shared ids."""

from itertools import pairwise

import numpy as np
import polars as pl

from kafedge import _native
from kafedge.arrays import Doubles, Indexes
from kafedge.data import names
from kafedge.data.age import epoch_of
from kafedge.data.columns import EPOCHS
from kafedge.data.schema.readings import Readings
from kafedge.data.tables.table import quoted

_YEAR = 365.25 * 86_400
_FEW = 5
"""So few readings, or a difference of so few steps between them, may be chance."""
_UNEVEN = 0.7
"""The deviation of the logarithms of the steps. It is 1.3 for readings at random times."""


def refuse_stray_dates(readings: Readings) -> None:
    """Refuse a date that is far from the rest of its unit's. A gap in mid-life is only a gap."""
    is_dated, epoch = readings.time.dtype.is_temporal(), epoch_of(readings.time)
    if not (is_dated or epoch):
        return
    time, starts = readings.time_values, readings.starts
    year = _YEAR * (EPOCHS[epoch] if epoch else 1e6)
    gaps = np.diff(time, prepend=time[0])
    gaps[starts[:-1]] = 0
    if not gaps.any():
        return
    some = gaps[:: 1 + len(gaps) // 100_000]
    step = np.median(some[some > 0] if some.any() else gaps[gaps > 0])
    is_long = np.diff(starts) >= _FEW
    first, last = starts[:-1][is_long], starts[1:][is_long] - 1
    span = np.median(time[last - 1] - time[first + 1]) if len(first) else 0.0

    # An early first date ages every reading of the unit, unless a start column gives the age.
    early = first[(gaps[first + 1] > max(50 * step, 0.2 * span)) & (readings.new_at is None)]
    # A machine may have stood idle for a season before its last reading.
    late = last[gaps[last] > max(100 * step, 2 * span, year)]
    # A clock that lost its battery starts again in 1970, 1980 or 2000, for any number of rows.
    lost = np.flatnonzero(gaps > max(100 * step, 10 * year)) - 1
    for rows, neighbour in (late, -1), (early, 1), (lost, 1):
        for row in rows[_stand_alone(gaps, starts, rows + (neighbour > 0))]:
            raise readings.error(
                row,
                readings.time_column,
                f"has a stray date: {readings.shown_time(row)} is far from its nearest, "
                f"{readings.shown_time(row + neighbour)}. Correct or remove the row.",
            )


def _stand_alone(gaps: Doubles, starts: Indexes, rows: Indexes) -> list[bool]:
    """Whether the gap before each row dwarfs nearly all others of its unit."""
    units = np.searchsorted(starts, rows, side="right") - 1
    return [
        gaps[row] > _FEW * np.quantile(others[others < gaps[row]], 0.98, method="higher")
        for row, unit in zip(rows, units, strict=True)
        for others in [gaps[starts[unit] : starts[unit + 1]]]
    ]


def refuse_shared_ids(readings: Readings) -> None:
    """Refuse an id whose readings go back and forth between sites: it is two units."""
    for name in names.usual("site", readings.values):
        site = readings.values[name]
        moves = readings.after(np.abs(np.diff(site)) > 0)
        # A unit may move to another site and back.
        is_shared = np.add.reduceat(moves, readings.starts[:-1], dtype=np.int64) > 2
        if pl.Series(site).n_unique() <= len(readings.units) + 1:
            readings.refuse(
                moves & (np.repeat(is_shared, np.diff(readings.starts)) | readings.repeats()),
                name,
                f"is at two sites at once. If these are two units, name {quoted(name)} as "
                "`Columns.site`; if not, leave it out with `Columns.ignore`.",
            )


def refuse_resets(readings: Readings) -> None:
    """Refuse time that goes back, in rows that are otherwise in order, to where it does not fit."""
    as_read, starts = readings.as_read, readings.starts
    if as_read is None or not readings.after(as_read[1:] < as_read[:-1]).any():
        return
    unit = np.repeat(np.arange(len(starts) - 1, dtype=np.uint32), np.diff(starts))
    order = _native.sorted_rows(unit, as_read.astype(np.float64))
    drops = readings.after(order[1:] < order[:-1])
    if drops.sum() > 0.15 * (len(order) - len(starts) + 1):
        return  # The order of these rows says nothing.
    counts, time = np.add.reduceat(drops, starts[:-1], dtype=np.int64), readings.time_values
    for index in np.flatnonzero((counts > 0) & (counts <= 1 + 0.05 * np.diff(starts))):
        span = slice(starts[index], starts[index + 1])
        rows, cuts = order[span], np.flatnonzero(drops[span])
        for cut, end in pairwise([*cuts, len(rows)]):
            tables = {readings.rows.table_of(as_read[row]) for row in rows[cut - 1 : cut + 1]}
            if _is_reset(time[rows], cut, end, one_file=len(tables) == 1):
                raise readings.error(
                    rows[cut],
                    readings.time_column,
                    f"goes back from {readings.shown_time(rows[cut - 1])} to "
                    f"{readings.shown_time(rows[cut])}: its meter was reset or rolled over, or "
                    "two units share the id. Make time count on, or tell the units apart with "
                    "`Columns.site`. If the rows are only out of order, sort them.",
                )


def _is_reset(time: Doubles, cut: int, end: int, one_file: bool) -> bool:
    """Whether the rows from `cut` on overlap the others, or start from zero far below them."""
    steps = np.diff(time)
    if not len(rises := steps[steps > 0]):
        return False
    step, spread = np.median(rises), np.log(rises).std()
    before = time[cut - 1]
    if before - time[cut] <= _FEW * step:
        return False
    # Rows that were sorted by another column fall back into an even pace. A reset spoils one.
    merged = np.diff(np.sort(time))
    if merged.all() and np.log(merged).std() < 0.7 * spread:
        return False
    behind = cut + int(np.searchsorted(time[cut:end], before))
    moved, others = np.unique(time[cut:behind]), np.unique(np.delete(time, slice(cut, behind)))
    places = np.searchsorted(others, moved)
    nearest = np.abs(others.take([places - 1, places], mode="clip") - moved).min(axis=0)
    interleaved = len(np.unique(places)) >= max(3, len(moved) / 4)
    # Single rows that arrived late are far from one another.
    if interleaved and np.median(np.diff(moved)) < 3 * step:
        # Files that were dealt the rows of one history end together.
        return one_file or abs(time[end - 1] - before) > 2 * _FEW * step
    is_uneven = spread > _UNEVEN
    far = max(_FEW * step, 2 * np.quantile(rises, 0.98) if is_uneven else 0)
    if not (one_file and 0 <= moved[0] <= far):
        return False
    if behind == end and nearest.min() > far:
        return True
    if not is_uneven:
        return bool(behind == end and nearest.max() < 0.6 * step)
    # No reading is out of step here. But a block that came late fills one gap, and rows that were
    # sorted by their kind go on as long as the others.
    is_dense = 0 < places[-1] <= 2 * len(moved) + _FEW
    mingles = len(moved) < _FEW or places[0] < places[-1]
    ends_apart = abs(time[-1] - time[:cut].max()) > 0.25 * np.ptp(time)
    return bool(is_dense and mingles and ends_apart and end == len(time))
