"""Tables of text cells: CSV and its relatives, plain or gzipped, and the rows of a worksheet."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kafedge import _native
from kafedge.data.tables.layout import Row, find_layout, find_separator
from kafedge.data.tables.numbers import NumberStyle
from kafedge.data.tables.table import ROW, SAMPLE_ROWS, Table, checked_header, quoted
from kafedge.data.tables.text import TextFile
from kafedge.errors import DataError
from kafedge.threads import ahead

_UNIT_SEPARATOR = "\x1f"
"""Stands between cells once their quotes are gone."""


class _Lines(NamedTuple):
    """Lines without quotes, in UTF-8."""

    text: bytes
    separator: str
    rows: pl.Series
    """Each line's number."""
    widths: NDArray[np.uint32]
    """Each line's count of cells, or 0 if it is blank."""

    @classmethod
    def of(cls, text: bytes, separator: str, rows: pl.Series | int) -> Self:
        """`rows` may be only the number of the first."""
        widths = _native.line_widths(text, ord(separator))
        if isinstance(rows, int):
            rows = pl.Series(np.arange(rows, rows + len(widths), dtype=np.uint32))
        return cls(text, separator, rows.alias(ROW), widths)


_Source = Callable[[int], Iterator[_Lines]]


def text_table(path: Path, label: str, compressed: bool) -> Table:
    file = TextFile(path, compressed)
    # NumPy writes its header as a comment.
    head = [line.removeprefix("# ") for line in file.head(SAMPLE_ROWS)]
    with file.reading():
        separator = find_separator(head)
        rows = list(_split(head, separator, first_row=1))

    def lines(first_row: int) -> Iterator[_Lines]:
        with file.reading():
            for text in file.blocks(first_row):
                block, count = _block_lines(text, separator, first_row)
                first_row += count
                yield block

    return _table(str(path), label, rows, lines)


def rows_table(name: str, label: str, rows: Sequence[Row], style: NumberStyle) -> Table:
    def lines(first_row: int) -> Iterator[_Lines]:
        yield _joined(row for row in rows if row[0] >= first_row)

    return _table(name, label, rows[:SAMPLE_ROWS], lines, style)


def _table(
    name: str, label: str, head: Sequence[Row], lines: _Source, style: NumberStyle | None = None
) -> Table:
    names, body = find_layout(name, head)
    header, first_row = checked_header(name, names), body[0][0]
    style = style or NumberStyle.of(cell.strip() for _, cells in body for cell in cells)

    def blocks(numeric: Collection[str]) -> Iterator[pl.DataFrame]:
        numeric = numeric if style.decimal == "." else ()
        return ahead(_cells(name, header, block, numeric) for block in ahead(lines(first_row)))

    # The sample may end inside a quoted cell, so its last row is left out.
    whole = body[:-1] if len(body) > SAMPLE_ROWS // 2 else body
    return Table(name, label, _cells(name, header, _joined(whole), ()), blocks, style)


def _split(
    lines: Iterable[str], separator: str, first_row: int, strict: bool = False
) -> Iterator[Row]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    number = first_row
    for cells in reader:
        yield number, cells
        number = first_row + reader.line_num


def _joined(rows: Iterable[Row]) -> _Lines:
    lines = {number: _UNIT_SEPARATOR.join(cells).replace("\n", " ") for number, cells in rows}
    text = "\n".join([*lines.values(), ""]).encode()
    return _Lines.of(text, _UNIT_SEPARATOR, pl.Series([*lines], dtype=pl.UInt32))


def _block_lines(block: str, separator: str, first_row: int) -> tuple[_Lines, int]:
    """The lines of a block, and how many the file has there."""
    if '"' not in block:
        text = _single_spaced(block) if separator == " " else block.encode()
    elif separator != " " and _quotes_only_wrap(block, separator):
        marks = bytes.maketrans(separator.encode(), _UNIT_SEPARATOR.encode())
        text, separator = block.encode().translate(marks, b'"'), _UNIT_SEPARATOR
    else:
        # Strictly, so that an unclosed quote cannot swallow the rows below it.
        padded = re.sub(r'" +(?=[,;|\t\n])', '"', block) if '" ' in block else block
        rows = _split(io.StringIO(padded), separator, first_row, strict=True)
        return _joined(rows), block.count("\n")
    lines = _Lines.of(text, separator, first_row)
    return lines, len(lines.rows)


def _quotes_only_wrap(block: str, separator: str) -> bool:
    """Whether each quote stands at one end of a cell that would be as plain without them."""
    mark = f"\\x{ord(separator):02x}\\n"
    cell = f'(?:"[^"{mark}]*"|[^"{mark} ][^"{mark}]*|)'
    return bool(pl.Series([block]).str.contains(f"^{cell}(?:[{mark}]{cell})*$")[0])


def _single_spaced(block: str) -> bytes:
    lines = _each_line(block).str.strip_chars()
    if "\t" in block or lines.str.contains("  ", literal=True).any():
        lines = lines.str.replace_all("[ \t]+", " ")
    return _as_one(lines)


def _each_line(text: str) -> pl.Series:
    lines: pl.Series = pl.Series([text]).str.split("\n")[0]
    return lines


def _as_one(lines: pl.Series) -> bytes:
    text: bytes = lines.str.join("\n").cast(pl.Binary)[0]
    return text


def _even_lines(name: str, block: _Lines, width: int) -> tuple[bytes, pl.Series]:
    """The lines that are not blank, and their numbers. Refuses too few or too many cells."""
    text, separator, rows, widths = block
    if (widths == width).all():
        return text, rows
    lines = _each_line(text.decode())[: len(rows)]
    filled = lines.str.strip_chars_end(separator + " ").str.count_matches(separator, literal=True)
    for index in np.flatnonzero((widths > 0) & ((widths < width) | (filled >= width).to_numpy())):
        found, content = widths[index], quoted(lines[int(index)].replace(_UNIT_SEPARATOR, ","))
        cause = "Is the file cut off?" if found < width else "Does a cell hold a separator?"
        raise DataError(
            f"{name}, row {rows[int(index)]}: expected {width} columns but found {found} in "
            f"{content}. {cause}"
        )
    kept = pl.Series(widths > 0)
    return _as_one(lines.filter(kept)), rows.filter(kept)


def _cells(name: str, header: list[str], block: _Lines, numeric: Collection[str]) -> pl.DataFrame:
    """Split lines into columns."""
    text, rows = _even_lines(name, block, len(header))

    def read(numeric: Collection[str]) -> pl.DataFrame:
        return pl.read_csv(
            text,
            has_header=False,
            separator=block.separator,
            quote_char=None,
            schema={column: pl.Float64 if column in numeric else pl.String for column in header},
            truncate_ragged_lines=True,
            extra_columns="ignore",
            raise_if_empty=False,
        ).hstack([rows])

    try:
        return read(numeric)
    except pl.exceptions.ComputeError:
        # Some cell is not a plain number. As text it can be read in another style, or reported.
        return read(())
