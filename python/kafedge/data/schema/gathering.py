"""Gather the rows of several tables into typed columns, a block at a time."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kafedge.arrays import Doubles
from kafedge.data import names
from kafedge.data.columns import Columns
from kafedge.data.levels import encode
from kafedge.data.schema.cells import Cells, why_not_levels
from kafedge.data.schema.roles import (
    find_roles,
    holds_dates,
    holds_times_of_day,
    time_of_day_column,
)
from kafedge.data.tables.numbers import MISSING, as_text, is_word
from kafedge.data.tables.table import ROW, Table, place, quoted
from kafedge.data.tables.timestamps import compact_dates, parse_timestamps
from kafedge.errors import DataError

MAX_ROWS = 50_000_000
MAX_CELLS = 1_000_000_000


class Rows:
    """Every row of some tables, in the order read, under the first table's names."""

    def __init__(self, tables: Sequence[Table], given: Columns, like: Columns | None) -> None:
        alone = len(tables) == 1
        self.tables, self._given = tables, given
        self.columns = find_roles(tables[0], given, like, alone)
        self._named_conditions = (given.conditions and self.columns.conditions) or ()
        self.dropped = dict.fromkeys(self.columns.ignore, "ignored")
        self.count = 0
        self._ends: list[int] = []
        self._rows: list[pl.Series] = []
        self._ids: list[pl.Series] = []
        self._times: dict[str, list[pl.Series]] = {
            name: [] for name in (self.columns.time, self.columns.start) if name
        }
        self._dated = {name for name in self._times if holds_dates(tables[0].sample[name])}
        self._clock = None
        if (time := self.columns.time) in self._dated:
            self._clock = time_of_day_column(tables[0], time)
        header = tables[0].header
        spellings = [names.match(header, table.header) for table in tables]
        text = set(self.columns.text) - {self.columns.target, self.columns.failed}
        self._cells = {name: Cells(name in text) for name in self._value_columns(spellings)}
        for table, spelling in zip(tables, spellings, strict=True):
            self._read(table, spelling)

    def place(self, index: int, column: str) -> str:
        return place(*self.origin(index), column)

    def origin(self, index: int) -> tuple[str, int]:
        """The table and the row in it that the row at `index` came from."""
        index = int(index)
        return self.tables[bisect_right(self._ends, index)].name, pl.concat(self._rows)[index]

    def take_ids(self) -> pl.Series:
        """Each row's unit id, as Categorical text."""
        ids, self._ids = pl.concat(self._ids), []
        if self.columns.unit:
            self._refuse_gaps(ids, self.columns.unit)
        return ids

    def take_times(self, column: str) -> pl.Series:
        """A column of times, as Float64 or Datetime."""
        parts = self._times.pop(column)
        if len({part.dtype for part in parts}) > 1:
            parts = [part.cast(pl.String) for part in parts]
        times = pl.concat(parts).rechunk()
        self._refuse_gaps(times, column)
        if times.dtype == pl.String:
            return parse_timestamps(times, lambda index: self.place(index, column))
        if times.dtype == pl.Float64:
            return times if (dates := compact_dates(times)) is None else dates
        return times

    def take_values(
        self, unit: NDArray[np.uint32]
    ) -> tuple[dict[str, Doubles], dict[str, tuple[str, ...]]]:
        """The columns of numbers and of codes, and the levels that the codes stand for."""
        needed = (self.columns.target, self.columns.failed)
        numbers, levels = {}, {}
        for name, cells in self._cells.items():
            if not cells.is_text and not cells.first_unreadable:
                numbers[name] = cells.numbers()
                continue
            if not cells.is_text or name in needed:
                raise DataError(
                    f"{cells.first_unreadable} is not a finite number. Write it like 1234.5, "
                    "empty the cell, or leave the column out with `Columns.ignore`."
                )
            fault: str | None = "free text"
            if not cells.is_free_text:
                codes, found = encode(cells.words())
                is_stated = name in (*self.columns.text, *self._named_conditions)
                fault = None if is_stated else why_not_levels(codes, len(found), unit)
            if not fault and name not in self.columns.text and self._holds_times(name):
                fault = "dates or times"
            if not fault:
                numbers[name], levels[name] = codes, found
            elif name in self._named_conditions:
                raise DataError(f"{cells.first_unreadable} is {fault}, and cannot be a condition")
            else:
                self.dropped[name] = f"{fault} ({cells.first_unreadable})"
        self._cells = {}
        # A table of today's readings may keep the column, with nothing to say in it yet.
        failed = self.columns.failed
        if failed and not self._given.failed and np.isnan(numbers[failed]).all():
            del numbers[failed]
            self.dropped[failed] = "empty"
            self.columns = replace(self.columns, failed=None)
        return numbers, levels

    def _holds_times(self, name: str) -> bool:
        cells = self.tables[0].sample[name]
        return holds_dates(cells) or holds_times_of_day(cells)

    def _value_columns(self, spellings: list[dict[str, str]]) -> list[str]:
        """The columns to read as values, after checking that every table has them."""
        columns, first = self.columns, self.tables[0]
        keys = (columns.unit, *self._times, self._clock)
        needed = (*keys, columns.target, columns.failed, *self._named_conditions)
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

        for name in first.header:
            if name not in needed and names.is_row_counter(name):
                self.dropped[name] = "a row counter, or has no name"
        for name, table in sorted(lacking.items()):
            if name in self.dropped or names.is_row_counter(name):
                continue
            if name in needed or 2 * holders[name] > len(self.tables):
                raise DataError(f"{table.name} has no column {quoted(name)}, as other tables do")
            self.dropped[name] = f"missing from {table.name}"
        return [name for name in first.header if name not in keys and name not in self.dropped]

    def _read(self, table: Table, spelling: dict[str, str]) -> None:
        plain_numbers = [
            spelling[name]
            for name in (*self._cells, *self._times)
            if name not in (*self._dated, *self.columns.text)
            and _starts_with_number(table.sample[spelling[name]])
        ]
        for block in table.blocks(set(plain_numbers)):
            self.count += block.height
            if self.count > MAX_ROWS or self.count * len(self._cells) > MAX_CELLS:
                raise DataError(
                    f"{table.name} goes past the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} "
                    "numbers. Split the fleet by unit."
                )
            self._rows.append(block[ROW])
            if self.columns.unit:
                ids = as_text(block[spelling[self.columns.unit]])
            else:
                ids = pl.repeat(table.label, block.height, eager=True)
            self._ids.append(ids.cast(pl.Categorical).alias("unit"))
            for name, parts in self._times.items():
                if self._clock and name == self.columns.time:
                    day, clock = as_text(block[spelling[name]]), block[spelling[self._clock]]
                    parts.append(day + " " + as_text(clock))
                else:
                    parts.append(_times(table, block, spelling[name], name in self._dated))
            for name, column in self._cells.items():
                column.extend(table, block, spelling[name])
        self._ends.append(self.count)

    def _refuse_gaps(self, cells: pl.Series, column: str) -> None:
        if cells.has_nulls():
            where = self.place(cells.is_null().arg_true()[0], column)
            raise DataError(f"{where} is empty. Fill it in, or remove the row.")


def _starts_with_number(cells: pl.Series) -> bool:
    first = next((cell for cell in cells if cell is not None), "")
    return not is_word(str(first).strip())


def _times(table: Table, block: pl.DataFrame, column: str, dated: bool) -> pl.Series:
    cells = block[column]
    if not dated:
        return table.numbers(block, column).fill_nan(None)
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.alias("").cast(pl.Datetime("us"))
    return as_text(cells).replace(list(MISSING), None)
