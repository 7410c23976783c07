"""Gather the rows of several tables into typed columns, a block at a time."""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kafedge.data import names
from kafedge.data.columns import Columns
from kafedge.data.numbers import MISSING, NUMBER_LIKE, QUANTITY, as_text, is_word
from kafedge.data.roles import find_roles, holds_dates, time_of_day_column
from kafedge.data.table import ROW, Table, place, quoted
from kafedge.data.timestamps import compact_dates, parse_timestamps
from kafedge.errors import DataError

MAX_ROWS = 50_000_000
MAX_CELLS = 1_000_000_000


@dataclass
class _Numbers:
    """A column that grows in place, so that no second copy of the table is ever held."""

    values: array[float] = field(default_factory=lambda: array("d"))
    numeric: int = 0
    wordy: int = 0
    first_unreadable: str = ""

    def extend(self, table: Table, block: pl.DataFrame, column: str) -> None:
        values, unreadable = table.style.parse(block[column])
        self.values.frombytes(values.to_numpy().tobytes())
        self.numeric += values.len() - values.null_count()
        if unreadable.any():
            cells = as_text(block[column].filter(unreadable))
            misspelt = int(cells.str.contains(f"{NUMBER_LIKE}|{QUANTITY}").sum())
            self.numeric += misspelt
            self.wordy += len(cells) - misspelt
            first = self.first_unreadable or table.first_cell(block, column, unreadable)
            self.first_unreadable = first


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
        self._numbers = {name: _Numbers() for name in self._number_columns(spellings)}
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

    def take_numbers(self) -> dict[str, NDArray[np.float64]]:
        """The columns that hold numbers. One of text goes to `dropped`, unless it has a role."""
        needed = (self.columns.target, self.columns.failed)
        numbers = {}
        for name, column in self._numbers.items():
            if not column.first_unreadable:
                numbers[name] = np.frombuffer(column.values)
            elif column.wordy > column.numeric and name in self._named_conditions:
                raise DataError(
                    f"{column.first_unreadable} is text, and a condition must be a number. "
                    "Give each level a number, such as 0 for low and 1 for high."
                )
            elif column.wordy > column.numeric and name not in needed:
                self.dropped[name] = f"text ({column.first_unreadable})"
            else:
                raise DataError(
                    f"{column.first_unreadable} is not a finite number. Write it like 1234.5, "
                    "empty the cell, or leave the column out with --ignore-columns."
                )
        self._numbers = {}
        # A table of today's readings may keep the column, with nothing to say in it yet.
        failed = self.columns.failed
        if failed and not self._given.failed and np.isnan(numbers[failed]).all():
            del numbers[failed]
            self.dropped[failed] = "empty"
            self.columns = replace(self.columns, failed=None)
        return numbers

    def _number_columns(self, spellings: list[dict[str, str]]) -> list[str]:
        """The columns to read as numbers, after checking that every table has them."""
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
            for name in (*self._numbers, *self._times)
            if name not in self._dated and _starts_with_number(table.sample[spelling[name]])
        ]
        for block in table.blocks(set(plain_numbers)):
            self.count += block.height
            if self.count > MAX_ROWS or self.count * len(self._numbers) > MAX_CELLS:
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
            for name, column in self._numbers.items():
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
