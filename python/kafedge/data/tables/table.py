"""A table from any source, read a block of rows at a time."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl

from kafedge.data.tables.numbers import CLOCK_LIKE, DATE_LIKE, NUMBER_LIKE, NumberStyle, as_text
from kafedge.errors import DataError

MAX_COLUMNS = 2_000
SAMPLE_ROWS = 200
ROW = "\x00row"
"""The column of a block that numbers its rows as the user sees them."""


class NoRowsError(DataError):
    """A table has names at most. That is sound for a log in which nothing has happened yet."""


@dataclass(frozen=True)
class Table:
    """Column names, the first rows, and a way to read all rows.

    Attributes:
        name: What to call the table in a message.
        label: The id of its unit, if it has no unit column.
        sample: The first rows, with every column.
        blocks: Yields the rows in order, with `ROW`. It is told which columns should hold
            numbers, and may parse those on the way.
        folder: The id of its unit, if each folder is one.
        origin: The file and row behind a row, if the table was made from others.
    """

    name: str
    label: str
    sample: pl.DataFrame
    blocks: Callable[[Collection[str]], Iterator[pl.DataFrame]]
    style: NumberStyle = field(default_factory=NumberStyle)
    folder: str = ""
    origin: Callable[[int], tuple[str, int]] | None = None

    @property
    def header(self) -> list[str]:
        return [name for name in self.sample.columns if name != ROW]

    def holds_numbers(self, column: str) -> bool:
        cells = self.sample[column]
        return cells.dtype.is_numeric() or self.mostly_matches(column, NUMBER_LIKE)

    def holds_dates(self, column: str) -> bool:
        dtype = self.sample[column].dtype
        is_typed = dtype in (pl.Date, pl.Datetime)
        return is_typed or (not dtype.is_numeric() and self.mostly_matches(column, DATE_LIKE))

    def holds_times_of_day(self, column: str) -> bool:
        return self.mostly_matches(column, CLOCK_LIKE)

    def mostly_matches(self, column: str, pattern: str) -> bool:
        matches = as_text(self.sample[column]).str.contains(pattern)
        return 2 * matches.sum() > matches.count()

    def locate(self, row: int) -> tuple[str, int]:
        return self.origin(row) if self.origin else (self.name, row)

    def numbers(self, block: pl.DataFrame, column: str) -> pl.Series:
        """A column that must hold numbers, null where a cell is empty."""
        values, unreadable = self.style.parse(block[column])
        if unreadable.any():
            raise DataError(f"{self.first_cell(block, column, unreadable)} is not a finite number")
        return values

    def first_cell(self, block: pl.DataFrame, column: str, where: pl.Series) -> str:
        """The place and content of the first cell that `where` marks, for a message."""
        index = where.arg_true()[0]
        return f"{place(*self.locate(block[ROW][index]), column)}: {quoted(block[column][index])}"


def place(table: str, row: int, column: str | None = None) -> str:
    return f"{table}, row {row}" + (f", column {quoted(column)}" if column else "")


def quoted(cell: object) -> str:
    text = "" if cell is None else str(cell)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: Sequence[object], limit: int = 8) -> str:
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(map(quoted, names[:limit])) + more


def checked_header(table: str, cells: Sequence[str]) -> list[str]:
    """The names trimmed, with blank ones filled in as pandas does."""
    if len(cells) > MAX_COLUMNS:
        raise DataError(f"{table} has {len(cells):,} columns; the limit is {MAX_COLUMNS:,}")
    names = [cell.strip() or f"Unnamed: {index}" for index, cell in enumerate(cells)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise DataError(f"{table} has more than one column named {listed(repeated)}")
    return names
