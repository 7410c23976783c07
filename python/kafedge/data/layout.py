"""Where the table lies in a file: its separator, its header and its first row of data."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

from kafedge.data.names import count_roles, placeholders
from kafedge.data.numbers import is_number_like, is_word

Row = tuple[int, list[str]]
"""A row's number, counted from 1, and its cells."""


def find_separator(lines: Sequence[str]) -> str:
    """Of the separators in most lines, the one that frees the most numbers."""
    lines = [line.strip(" \n") for line in lines if line.strip()][-20:]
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


@dataclass(frozen=True)
class Layout:
    header: list[str]
    first_row: int


def find_layout(table: str, rows: Sequence[Row]) -> Layout:
    """Find the header among a file's first rows, past titles and above a row of units."""
    rows = [(number, trimmed) for number, cells in rows if (trimmed := _trimmed(cells))]
    if not rows:
        raise ValueError(f"{table} is empty")
    with_numbers = [cells for _, cells in rows if any(map(is_number_like, cells))][-20:]
    if not with_numbers:
        raise ValueError(f"{table} has no rows of numbers")
    width = median_high(map(len, with_numbers))
    numeric = [
        column
        for column in range(width)
        if 2 * sum(is_number_like(_cell(cells, column)) for cells in with_numbers)
        >= len(with_numbers)
    ]

    def is_data(cells: list[str]) -> bool:
        return len(cells) >= width and all(is_number_like(cells[column]) for column in numeric)

    def could_be_header(cells: list[str]) -> bool:
        words = [cell for column in numeric if is_word(cell := _cell(cells, column))]
        return 2 * len(cells) > width and (2 * len(words) > len(numeric) or count_roles(words) > 0)

    def merit(index: int) -> tuple[int, int]:
        cells = rows[index][1]
        return count_roles(cells), len(set(cells) - {""})

    top = next((index for index, (_, cells) in enumerate(rows) if is_data(cells)), len(rows))
    if candidates := [index for index in range(top) if could_be_header(rows[index][1])]:
        index = max(candidates, key=merit)
        header, body = rows[index][1], rows[index + 1 :]
        if width > 1 and body and not any(map(is_number_like, body[0][1])):
            body = body[1:]  # a row of units
        return _layout(table, header + [""] * (width - len(header)), body)

    body = rows[next(i for i, (_, cells) in enumerate(rows) if any(map(is_number_like, cells))) :]
    first = body[0][1]
    unnamed = [""] * (first[0] == "")
    if len(first) > 3 and first == unnamed + [str(n) for n in range(len(first) - len(unnamed))]:
        # pandas writes 0, 1, 2... above columns that have no names.
        return _layout(table, unnamed + placeholders(len(first) - len(unnamed)), body[1:])
    return _layout(table, placeholders(width), body)


def _layout(table: str, header: list[str], body: Sequence[Row]) -> Layout:
    if not body:
        raise ValueError(f"{table} has a header but no rows")
    return Layout(header, first_row=body[0][0])


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
