"""Gather the rows of several tables into typed columns, a block at a time."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from kafedge.data import names
from kafedge.data.age import time_values
from kafedge.data.columns import Columns
from kafedge.data.levels import categorical
from kafedge.data.schema.cells import Cells
from kafedge.data.schema.units import folders_are_units
from kafedge.data.tables.numbers import MISSING, as_text, is_word
from kafedge.data.tables.table import ROW, Table, place, quoted
from kafedge.data.tables.timestamps import compact_dates, parse_timestamps
from kafedge.errors import DataError

MAX_ROWS = 50_000_000
MAX_CELLS = 1_000_000_000


class Rows:
    """Every row of some tables, in the order read, under the first table's names.

    Attributes:
        columns: The roles, with what reading found out: the order of dates, and what a unit is.
        cells: The columns besides ids and times.
        dropped: The columns left out, each with its reason.
    """

    def __init__(self, tables: Sequence[Table], columns: Columns, needed: Sequence[str] = ()):
        self.tables, self.columns = tables, columns
        self.dropped = dict.fromkeys(columns.ignore, "ignored")
        self.count = 0
        self._ends: list[int] = []
        self._rows: list[range | pl.Series] = []
        self._ids: dict[str, list[pl.Series]] = {n: [] for n in (columns.site, columns.unit) if n}
        parts: dict[str, list[pl.Series]] = {n: [] for n in (columns.time, columns.start) if n}
        self._dated = {name for name in parts if tables[0].holds_dates(name)}
        self._clock = _time_of_day_column(tables[0], str(columns.time))
        spellings = [names.match(tables[0].header, table.header) for table in tables]
        self._text = {*columns.text, columns.tag, columns.failed if columns.maps_failed else None}
        self.cells = {
            name: Cells(is_text=name in self._text, is_mixed=name == columns.value)
            for name in self._value_columns(spellings, needed)
        }
        for table, spelling in zip(tables, spellings, strict=True):
            self._read(table, spelling, parts)
        if not self.count:
            raise DataError(f"{tables[0].name} has no rows")
        self._times = [self._joined_times(name, parts.pop(name)) for name in list(parts)]
        if len({times.dtype for times in self._times}) > 1:
            where = self.place(0, columns.start)
            raise DataError(f"{where}: start and time must both be numbers or both be dates")

    @property
    def time(self) -> pl.Series:
        return self._times[0]

    def take_times(self) -> tuple[pl.Series, pl.Series | None]:
        """The time and start columns, as Float64 or Datetime, which these rows then let go of."""
        (time, *start), self._times = self._times, []
        return time, start[0] if start else None

    def ids(self) -> pl.Series:
        """Each row's unit id, as Categorical text. Call it once, before `take_times`."""
        parts = {n: categorical(pl.concat(self._ids.pop(n)), as_text) for n in list(self._ids)}
        for name, cells in parts.items():
            self.refuse_gaps(cells, name)
        ids = list(parts.values())
        if not self.columns.unit:
            if not self.columns.unit_from and len({table.folder for table in self.tables}) > 1:
                times = np.split(time_values(self.time), self._ends[:-1])
                by_folder = folders_are_units(self.tables, times, self.time.dtype.is_temporal())
                self.columns = replace(self.columns, unit_from="folder" if by_folder else "file")
            labels = [
                t.folder if self.columns.unit_from == "folder" else t.label for t in self.tables
            ]
            table = np.repeat(np.arange(len(labels), dtype=np.uint32), np.diff([0, *self._ends]))
            ids.append(pl.Series(labels, dtype=pl.Categorical).gather(table))
        if len(ids) == 1:
            return ids[0]
        site, unit = (cells.cast(pl.String).str.strip_suffix(".0") for cells in ids)
        return (site + "/" + unit).cast(pl.Categorical)

    def place(self, index: int, column: str | None = None) -> str:
        return place(*self.origin(index), column)

    def origin(self, index: int) -> tuple[str, int]:
        """The file and the row in it that the row at `index` came from."""
        firsts = np.cumsum([0, *map(len, self._rows)])
        block = int(np.searchsorted(firsts, index, side="right")) - 1
        return self.tables[self.table_of(index)].locate(
            self._rows[block][int(index - firsts[block])]
        )

    def table_of(self, index: int) -> int:
        return bisect_right(self._ends, index)

    def refuse_gaps(self, cells: pl.Series, column: str) -> None:
        if cells.has_nulls():
            where = self.place(cells.is_null().arg_true()[0], column)
            raise DataError(f"{where} is empty. Fill it in, or remove the row.")

    def _value_columns(self, spellings: list[dict[str, str]], needed: Sequence[str]) -> list[str]:
        """The columns to read as values, after checking that every table has them."""
        columns, first = self.columns, self.tables[0]
        keys = (columns.site, columns.unit, columns.time, columns.start, self._clock)
        roles = {*keys, columns.target, columns.failed, columns.tag, columns.value, *needed}
        holders = Counter(name for spelling in spellings for name in spelling)
        lacking = {
            name: table
            for table, spelling in zip(self.tables, spellings, strict=True)
            for name in first.header
            if name not in spelling
        }
        for table, spelling in zip(self.tables, spellings, strict=True):
            for name in set(table.header) - set(spelling.values()):
                holders[name] += 1
                lacking.setdefault(name, first)

        for name in filter(names.is_row_counter, first.header):
            self.dropped[name] = "a row counter, or has no name"
        self.dropped = {name: why for name, why in self.dropped.items() if name not in roles}
        for name, table in sorted(lacking.items()):
            if name not in roles and (name in self.dropped or names.is_row_counter(name)):
                continue
            if name in roles or 2 * holders[name] > len(self.tables):
                raise DataError(f"{table.name} has no column {quoted(name)}, as other tables do")
            self.dropped[name] = f"missing from {table.name}"
        return [name for name in first.header if name not in keys and name not in self.dropped]

    def _read(
        self, table: Table, spelling: dict[str, str], times: dict[str, list[pl.Series]]
    ) -> None:
        plain_numbers = {
            spelling[name]
            for name in {*self.cells, *times} - self._dated - self._text
            if _starts_with_number(table.sample[spelling[name]])
        }
        for block in table.blocks(plain_numbers):
            self.count += block.height
            if self.count > MAX_ROWS or self.count * len(self.cells) > MAX_CELLS:
                raise DataError(
                    f"{table.name} goes past the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} "
                    "numbers. Split the fleet by unit."
                )
            rows = block[ROW]
            unbroken = range(rows[0], rows[-1] + 1) if len(rows) else range(0)
            self._rows.append(unbroken if len(unbroken) == len(rows) else rows)
            for name, parts in self._ids.items():
                ids = block[spelling[name]].alias("")
                parts.append((ids if ids.dtype == pl.String else as_text(ids)).cast(pl.Categorical))
            for name, parts in times.items():
                if self._clock and name == self.columns.time:
                    day = as_text(block[spelling[name]]).str.replace(r"[ T]00:00:00(\.0*)?$", "")
                    parts.append(day + " " + as_text(block[spelling[self._clock]]))
                else:
                    parts.append(_times(table, block, spelling[name], name in self._dated))
            for name, column in self.cells.items():
                column.extend(table, block, spelling[name])
        self._ends.append(self.count)

    def _joined_times(self, column: str, parts: list[pl.Series]) -> pl.Series:
        if len({part.dtype for part in parts}) > 1:
            parts = [part.cast(pl.String) for part in parts]
        times = pl.concat(parts).rechunk()
        self.refuse_gaps(times, column)
        if times.dtype == pl.String:
            where = partial(self.place, column=column)
            times, order = parse_timestamps(times, where, self.columns.date_order)
            self.columns = replace(self.columns, date_order=self.columns.date_order or order)
        elif times.dtype == pl.Float64 and (dates := compact_dates(times)) is not None:
            return dates
        return times


def _time_of_day_column(table: Table, date: str) -> str | None:
    """The column that completes a column of bare dates, as "time" does beside "date"."""
    if (
        not table.holds_dates(date)
        or as_text(table.sample[date]).str.contains(_PAST_MIDNIGHT).any()
    ):
        return None
    clocks = (name for name in names.usual("time", table.header) if name != date)
    return next(filter(table.holds_times_of_day, clocks), None)


_PAST_MIDNIGHT = r"[1-9]\d?:|:\d*[1-9]"


def _starts_with_number(cells: pl.Series) -> bool:
    first = next((cell for cell in cells if cell is not None), "")
    return not is_word(str(first).strip())


def _times(table: Table, block: pl.DataFrame, column: str, dated: bool) -> pl.Series:
    cells = block[column]
    if not dated:
        return table.numbers(block, column).fill_nan(None)
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.alias("").cast(pl.Datetime("us"))
    text = as_text(cells)
    missing = text.is_in(MISSING)
    return text.set(missing.fill_null(False), None) if missing.any() else text
