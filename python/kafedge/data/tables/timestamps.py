"""Dates and times, in the spellings that have one meaning."""

from collections.abc import Callable

import polars as pl

from kafedge.data.tables.table import quoted
from kafedge.errors import DataError

_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y"),
    *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %B %Y", "%d-%B-%Y", "%d-%B-%y", "%B %d, %Y", "%B %d %Y"),
)
_CLOCKS = (
    *("", " %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p"),
    *(" %H:%M:%S%.f%#z", " %H:%M:%S%.f %#z", " %H:%M%#z"),
)
_SLICE_ROWS = 500_000
CLOCK_LIKE = r"^\d\d?:\d\d"
DATE_LIKE = r"^(\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}|[A-Za-z]{3,9} \d{1,2},? \d{4})([ T].*)?$"


def parse_timestamps(cells: pl.Series, place: Callable[[int], str]) -> pl.Series:
    """Text without nulls as Datetime, in UTC if it has offsets. `place` locates a cell."""
    fitting = [date for date in _DATES if _parse(cells[:1], date)[0] is not None]
    slices = [cells.slice(start, _SLICE_ROWS) for start in range(0, len(cells), _SLICE_ROWS)]
    readings = [pl.concat([_parse(part, date) for part in slices]).rechunk() for date in fitting]
    whole = [stamps for stamps in readings if not stamps.has_nulls()]
    if not whole:
        index = max((stamps.is_null().arg_true()[0] for stamps in readings), default=0)
        raise DataError(
            f"{place(index)}: {quoted(cells[index])} is not a date like the others; "
            "write dates as 2024-01-31 or 2024-01-31 14:05:00"
        )
    if (differ := whole[0] != whole[-1]).any():
        index = differ.arg_true()[0]
        raise DataError(
            f"{place(index)}: the date {quoted(cells[index])} could have the day or the month "
            "first; write dates as 2024-01-31"
        )
    return whole[0]


def _parse(cells: pl.Series, date: str) -> pl.Series:
    """Read one spelling of the date, followed by any spelling of the time of day."""
    text = cells.str.replace(r"(\d)T(\d)", "$1 $2").str.replace(" UTC$", "Z")
    stamps = pl.Series(dtype=pl.Datetime("us")).extend_constant(None, len(text))
    for clock in _CLOCKS:
        if not stamps.has_nulls():
            break
        rest = text.set(stamps.is_not_null(), None)
        parsed = rest.str.to_datetime(date + clock, time_unit="us", strict=False)
        stamps = stamps.zip_with(stamps.is_not_null(), parsed.dt.replace_time_zone(None))
    # %Y also takes the "24" of 31/01/24, which is for %y.
    return stamps.set((stamps.dt.year() < 1000).fill_null(False), None)


def compact_dates(numbers: pl.Series) -> pl.Series | None:
    """The numbers as dates, if every one is a date such as 20240131."""
    if not (numbers.is_between(19700101, 21001231) & (numbers == numbers.floor())).all():
        return None
    stamps = numbers.cast(pl.Int64).cast(pl.String).str.to_datetime("%Y%m%d", strict=False)
    return None if stamps.has_nulls() else stamps
