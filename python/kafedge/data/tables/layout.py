"""Where the table lies in a file: its separator, its header and its first row of data."""

import csv
import re
from collections.abc import Sequence, Sized
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from typing import Self, TypeVar

from kafedge.data.names import count_roles, placeholders
from kafedge.data.tables.numbers import DATE_LIKE, is_number_like, is_word
from kafedge.data.tables.table import NoRowsError
from kafedge.errors import DataError

_Text = TypeVar("_Text", bound=Sized)
Row = tuple[int, list[str]]
"""A row's number, counted from 1, and its cells."""


def find_separator(lines: Sequence[str]) -> str:
    """Of the separators in most lines, the one that frees the most numbers."""
    lines = _last_paragraph([line.strip(" \n") for line in lines])
    common = [mark for mark in "\t;|, " if 2 * sum(mark in line for line in lines) >= len(lines)]
    marks = set(common) - {" "}

    def splits_at_spaces(line: str) -> bool:
        return all(marks.isdisjoint(word) or is_number_like(word) for word in line.split(" "))

    if " " in common and 2 * sum(map(splits_at_spaces, lines)) < len(lines):
        common.remove(" ")

    def numbers(mark: str) -> int:
        rows = (next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for line in lines)
        return sum(is_number_like(cell.strip()) for row in rows for cell in row)

    return max(common, key=numbers, default=";")


def find_layout(table: str, rows: Sequence[Row]) -> tuple[list[str], list[Row]]:
    """The header among a file's first rows, past titles; and the rows below any rows of units."""
    untrimmed = dict(rows)
    trimmed = [(number, _trimmed(cells)) for number, cells in rows]
    shape = _Shape.of(table, _last_paragraph([cells for _, cells in trimmed]))
    rows = [row for row in trimmed if row[1]]

    def merit(index: int) -> tuple[int, int]:
        return count_roles(rows[index][1]), len(set(rows[index][1]) - {""})

    top = next((i for i, (_, cells) in enumerate(rows) if shape.is_data(cells)), len(rows))
    if candidates := [index for index in range(top) if shape.may_be_header(rows[index][1])]:
        (number, header), *body = rows[max(candidates, key=merit) :]
        header = untrimmed[number][: max(len(header), shape.width)]
        body[:3] = dropwhile(lambda row: shape.width > 1 and not _has_value(row[1]), body[:3])
    else:
        body = list(dropwhile(lambda row: shape.is_title(row[1]), rows))
        first, header = body[0][1], placeholders(shape.width)
        index_column = [""] * (first[0] == "")
        count = len(first) - len(index_column)
        if count > 3 and first == index_column + [str(n) for n in range(count)]:
            # pandas writes 0, 1, 2... above columns that have no names.
            header, body = index_column + placeholders(shape.width - len(index_column)), body[1:]
    if not body:
        raise NoRowsError(f"{table} has a header but no rows")
    return header, [row for row in untrimmed.items() if row[0] >= body[0][0]]


@dataclass(frozen=True)
class _Shape:
    """What a row of data looks like: its width, and the columns in which it has numbers."""

    width: int
    numeric: list[int]

    @classmethod
    def of(cls, table: str, rows: Sequence[list[str]]) -> Self:
        if not (data := [cells for cells in rows if _has_value(cells)]):
            error = DataError if len(rows) > 1 else NoRowsError
            raise error(f"{table} has no rows of numbers" if rows else f"{table} is empty")
        width = sorted(map(len, data))[len(data) // 2]
        counts = [sum(_is_value(_cell(cells, n)) for cells in data) for n in range(width)]
        return cls(width, [n for n, count in enumerate(counts) if 2 * count >= len(data)])

    def is_data(self, cells: list[str]) -> bool:
        return len(cells) >= self.width and all(_is_value(cells[n]) for n in self.numeric)

    def may_be_header(self, cells: list[str]) -> bool:
        words = self._words(cells)
        wordy = 2 * len(words) > len(self.numeric) or count_roles(words) > 0
        return wordy and 2 * len(cells) > self.width

    def is_title(self, cells: list[str]) -> bool:
        return not _has_value(cells) or (2 * len(cells) <= self.width and bool(self._words(cells)))

    def _words(self, cells: list[str]) -> list[str]:
        """The words that stand where data has numbers."""
        return [
            cell for n in self.numeric if is_word(cell := _cell(cells, n)) and not _is_value(cell)
        ]


def _last_paragraph(rows: list[_Text]) -> list[_Text]:
    """The last rows that are not blank, without those above a blank one if enough are below it."""
    below = [*takewhile(len, dropwhile(lambda row: not row, reversed(rows)))][::-1]
    return (below if len(below) > 2 else [row for row in rows if row])[-20:]


def _is_value(cell: str) -> bool:
    return is_number_like(cell) or bool(re.match(DATE_LIKE, cell))


def _has_value(cells: list[str]) -> bool:
    return any(map(_is_value, cells))


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
