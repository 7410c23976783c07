"""Dates and times, in the spellings that have one meaning."""

import re
from collections.abc import Callable
from datetime import datetime

import polars as pl

from kafedge.data.tables.table import quoted
from kafedge.errors import DataError

_ORDERS = {
    f"%{a}{mark}%{b}{mark}%{c}": (a + b + c).lower()
    for a, b, c in ("dmY", "mdY", "dmy", "mdy", "ymd")
    for mark in ("/-" if a == "m" else "/-.")
}
_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", *_ORDERS),
    *("%d %B %Y", "%d-%B-%Y", "%d-%B-%y", "%B %d, %Y", "%B %d %Y"),
)
_CLOCKS = (
    # The last of this line covers the first three, but polars reads a fixed width 6 times faster.
    *("%H:%M:%S", "%H:%M:%S.%3f", "%H:%M:%S.%6f", "%H:%M:%S%.f"),
    *("%H:%M", "%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f UTC", "%H:%M UTC"),
    *("%H:%M:%S%.f%#z", "%H:%M:%S%.f %#z", "%H:%M%#z"),
)
_ENDINGS = ("", *(between + clock for between in "T " for clock in _CLOCKS))


def parse_timestamps(
    cells: pl.Series, place: Callable[[int], str], order: str | None
) -> tuple[pl.Series, str | None]:
    """Text as Datetime, in UTC if it has offsets, and the order of its day, month and year."""
    fitting = [date for date in _DATES if _parse(cells[:1], date)[0] is not None]
    read = {date: _parse(cells, date) for date in fitting}
    whole = {
        _ORDERS.get(date, ""): stamps for date, stamps in read.items() if not stamps.has_nulls()
    }
    if not whole:
        index = max((stamps.is_null().arg_true()[0] for stamps in read.values()), default=0)
        raise DataError(
            f"{place(index)}: {quoted(cells[index])} is not a date like the others; "
            "write dates as 2024-01-31 or 2024-01-31 14:05:00"
        )
    if "ymd" in whole and order not in whole:
        # With the day taken for the year, readings that are days apart would be years apart.
        days = pl.all().dt.epoch("d").diff().abs().replace(0, None).median().fill_null(0)
        steps = pl.DataFrame(whole).select(days).row(0, named=True)
        whole = {key: whole[key] for key in whole if steps[key] <= 50 * min(steps.values())}
    (found, stamps), *others = [(order, whole[order])] if order in whole else whole.items()
    for differ in (stamps != other for _, other in others if (stamps != other).any()):
        raise DataError(
            f"{place(differ.arg_true()[0])}: the date {quoted(cells.filter(differ)[0])} could have "
            f"the day or the month first{', or the year' * ('ymd' in whole)}; say which with "
            "`Columns.date_order`, or write dates as 2024-01-31"
        )
    return stamps, found if found and not others else None


def _parse(cells: pl.Series, date: str) -> pl.Series:
    """Read one spelling of the date, followed by any spelling of the time of day.

    The first cell that has another is null, and later ones may be.
    """
    stamps, rest = pl.Series(dtype=pl.Datetime("us")).extend_constant(None, len(cells)), cells
    while len(rest) and (spelling := _spelling(rest[:1], date)):
        stamps = stamps.zip_with(stamps.is_not_null(), _as_spelled(cells, spelling))
        rest = cells.filter(stamps.is_null())
        cells = cells.set(stamps.is_not_null(), None) if len(rest) else rest
    # %Y also takes the "24" of 31/01/24, which is for %y.
    return stamps.set((stamps < datetime(1000, 1, 1)).fill_null(False), None)


def _spelling(cell: pl.Series, date: str) -> str | None:
    letters = {*cell[0], " "}
    spellings = (date + ending for ending in _ENDINGS)
    likely = (it for it in spellings if letters.issuperset(re.sub(r"%[.#\d]?\w", "", it)))
    return next((it for it in likely if not _as_spelled(cell, it).has_nulls()), None)


def _as_spelled(cells: pl.Series, spelling: str) -> pl.Series:
    stamps = cells.str.to_datetime(spelling, time_unit="us", strict=False)
    return stamps.to_physical().cast(pl.Datetime("us"))  # in UTC, if zoned


def compact_dates(numbers: pl.Series) -> pl.Series | None:
    """The numbers as timestamps, if every one is one such as 20240131 or 202401312200."""
    scale = 10 ** max(len(f"{numbers[0]:.0f}") - 8, 0)
    if scale not in (1, 100, 10_000, 1_000_000):
        return None
    is_date = numbers.is_between(19700101.0 * scale, 21001232.0 * scale)
    if not is_date.all() or (numbers % 1 != 0).any():
        return None
    text = (numbers.cast(pl.Int64) * (1_000_000 // scale)).cast(pl.String)
    stamps = text.str.to_datetime("%Y%m%d%H%M%S", time_unit="us", strict=False)
    return None if stamps.has_nulls() else stamps
