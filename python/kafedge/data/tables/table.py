"""A table from any source, read a block of rows at a time."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl

from kafedge.data.tables.numbers import NumberStyle
from kafedge.errors import DataError

MAX_COLUMNS = 2_000
SAMPLE_ROWS = 200
ROW = "\x00row"
"""The column of a block that numbers its rows as the user sees them."""


@dataclass(frozen=True)
class Table:
    """Column names, the first rows, and a way to read all rows.

    Attributes:
        name: What to call the table in a message.
        label: The id of its unit, if it has no unit column.
        sample: The first rows, with every column.
        blocks: Yields the rows in order, with `ROW`. It is told which columns should hold
            numbers, and may parse those on the way.
    """

    name: str
    label: str
    sample: pl.DataFrame
    blocks: Callable[[Collection[str]], Iterator[pl.DataFrame]]
    style: NumberStyle = field(default_factory=NumberStyle)

    @property
    def header(self) -> list[str]:
        return [name for name in self.sample.columns if name != ROW]

    def numbers(self, block: pl.DataFrame, column: str) -> pl.Series:
        """A column that must hold numbers, null where a cell is empty."""
        values, unreadable = self.style.parse(block[column])
        if unreadable.any():
            raise DataError(f"{self.first_cell(block, column, unreadable)} is not a finite number")
        return values

    def first_cell(self, block: pl.DataFrame, column: str, where: pl.Series) -> str:
        """The place and content of the first cell that `where` marks, for a message."""
        index = where.arg_true()[0]
        return f"{place(self.name, block[ROW][index], column)}: {quoted(block[column][index])}"


def place(table: str, row: int, column: str) -> str:
    return f"{table}, row {row}, column {quoted(column)}"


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
