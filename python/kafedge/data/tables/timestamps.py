"""Dates and times, in the spellings that have one meaning."""

from collections.abc import Callable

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
    *("", " %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p"),
    *(" %H:%M:%S%.f%#z", " %H:%M:%S%.f %#z", " %H:%M%#z"),
)
_SLICE_ROWS = 500_000


def parse_timestamps(
    cells: pl.Series, place: Callable[[int], str], order: str | None
) -> tuple[pl.Series, str | None]:
    """Text as Datetime, in UTC if it has offsets, and the order of its day, month and year."""
    fitting = [date for date in _DATES if _parse(cells[:1], date)[0] is not None]
    slices = [cells.slice(start, _SLICE_ROWS) for start in range(0, len(cells), _SLICE_ROWS)]
    read = {date: pl.concat([_parse(part, date) for part in slices]).rechunk() for date in fitting}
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
    """The numbers as timestamps, if every one is one such as 20240131 or 202401312200."""
    scale = 10 ** max(len(f"{numbers[0]:.0f}") - 8, 0)
    is_date = numbers.is_between(19700101.0 * scale, 21001232.0 * scale) & (numbers % 1 == 0)
    if scale not in (1, 100, 10_000, 1_000_000) or not is_date.all():
        return None
    text = (numbers.cast(pl.Int64) * (1_000_000 // scale)).cast(pl.String)
    stamps = text.str.to_datetime("%Y%m%d%H%M%S", time_unit="us", strict=False)
    return None if stamps.has_nulls() else stamps
