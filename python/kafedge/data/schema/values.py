"""What the columns without a role hold: numbers, levels, or nothing that a model can use."""

from collections.abc import Collection

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kafedge.arrays import Doubles
from kafedge.data.levels import encode
from kafedge.data.schema.cells import MAX_LEVELS
from kafedge.data.schema.gathering import Rows
from kafedge.data.tables.table import listed
from kafedge.errors import DataError

_NO_VALUE = (-999.0, -999.9, -999.25, -999.99, -9999.0, -9999.9, -9999.99, -99999.0, -999999.0)
"""What loggers write when a sensor gave nothing."""


def take_values(
    rows: Rows, unit: NDArray[np.uint32], stated: Collection[str]
) -> tuple[dict[str, Doubles], dict[str, tuple[str, ...]]]:
    """The columns of numbers and of codes, and the levels that the codes stand for.

    Other text goes to `rows.dropped`, unless the user has `stated` a role for it.
    """
    columns, numbers, levels = rows.columns, {}, {}
    for name in list(rows.cells):
        cells = rows.cells.pop(name)
        if not cells.is_text and not cells.first_unreadable:
            numbers[name] = cells.numbers()
            continue
        if name == columns.failed and not columns.maps_failed:
            raise DataError(
                f"{cells.first_unreadable} is neither 1 (failed) nor 0 (running). "
                "Say which words mean failure with `Columns.failure_events`."
            )
        if not cells.is_text or name == columns.target:
            raise DataError(
                f"{cells.first_unreadable} is not a finite number. Write it like 1234.5, "
                "or empty the cell; or name the column as `Columns.text` or `Columns.ignore`."
            )
        fault: str | None = "free text"
        if not cells.is_free_text:
            codes, found = encode(cells.words())
            if name in (*stated, *columns.text, columns.failed):
                fault = None
            elif rows.tables[0].holds_dates(name) or rows.tables[0].holds_times_of_day(name):
                fault = "dates or times"
            else:
                fault = _why_not_levels(codes, len(found), unit)
        if not fault:
            numbers[name], levels[name] = codes, found
        elif name in stated:
            raise DataError(f"{cells.first_unreadable} is {fault}, which can have no role")
        else:
            rows.dropped[name] = f"{fault} ({cells.first_unreadable})"
    return numbers, levels


def _why_not_levels(codes: Doubles, count: int, unit: NDArray[np.uint32]) -> str | None:
    """What a text column with `count` levels is instead, if it does not class the readings."""
    filled = ~np.isnan(codes)
    if count > MAX_LEVELS or count > max(4, filled.sum() / 2):
        return "free text"
    if 2 * filled.sum() < len(codes):
        return "text in few rows"
    if count > 4:
        pairs = pl.DataFrame({"code": codes[filled], "unit": unit[filled]}).unique()
        if pairs.height == count:
            return "a second id"
    return None


def blank_placeholders(sensors: dict[str, Doubles]) -> list[str]:
    """Empty each cell that is infinite, or is -999 or the like far below all real values."""
    blanked, count = [], 0
    for name, column in sensors.items():
        if np.fmin.reduce(column) > _NO_VALUE[0] and np.fmax.reduce(column) < np.inf:
            continue
        empty = np.isinf(column)
        codes = np.isin(column, _NO_VALUE) | np.isin(column, np.array(_NO_VALUE, np.float32))
        lowest = np.fmin.reduce(column, where=~(empty | codes), initial=np.inf)
        empty |= codes & (column / 2 < lowest)
        if empty.any():
            column[empty] = np.nan
            blanked.append(name)
            count += int(empty.sum())
    what = f"Infinities and codes such as -999 are taken as missing: {count:,}"
    return [f"{what}, in {listed(blanked)}."] if blanked else []
