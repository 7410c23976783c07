"""Tables of text cells: CSV and its relatives, plain or gzipped, and the rows of a worksheet."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl

from kafedge.data.tables.layout import Row, find_layout, find_separator
from kafedge.data.tables.numbers import NumberStyle
from kafedge.data.tables.table import ROW, SAMPLE_ROWS, Table, checked_header, quoted
from kafedge.data.tables.text import TextFile
from kafedge.errors import DataError

_UNIT_SEPARATOR = "\x1f"
"""Stands between cells once their quotes are gone."""

_Lines = tuple[pl.DataFrame, str]
"""Numbered lines without quotes, and the character between their cells."""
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
            yield from (_block_lines(text, separator, row) for row, text in file.blocks(first_row))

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
        for block in lines(first_row):
            yield _cells(name, header, block, numeric if style.decimal == "." else ())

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
    lines = [(number, _UNIT_SEPARATOR.join(cells)) for number, cells in rows]
    frame = pl.DataFrame(lines, schema={ROW: pl.UInt32, "line": pl.String}, orient="row")
    return frame.with_columns(pl.col("line").str.replace_all("\n", " ")), _UNIT_SEPARATOR


def _block_lines(block: str, separator: str, first_row: int) -> _Lines:
    if '"' in block:
        # Strictly, so that an unclosed quote cannot swallow the rows below it.
        padded = re.sub(r'" +(?=[,;|\t\n])', '"', block) if '" ' in block else block
        return _joined(_split(io.StringIO(padded), separator, first_row, strict=True))
    lines = (
        pl.Series("line", [block])
        .str.split("\n")[0]
        .to_frame("line")
        .with_row_index(ROW, first_row)
    )
    if separator == " ":
        lines = lines.with_columns(pl.col("line").str.strip_chars())
        if "\t" in block or lines["line"].str.contains("  ", literal=True).any():
            lines = lines.with_columns(pl.col("line").str.replace_all("[ \t]+", " "))
    return lines, separator


def _cells(name: str, header: list[str], block: _Lines, numeric: Collection[str]) -> pl.DataFrame:
    """Split lines into columns, refusing any line that has too few or too many cells."""
    lines, separator = block
    line, mark = pl.col("line"), f"\\x{ord(separator):02x}"
    lines = lines.filter(line.str.contains(rf"[^\s{mark}]"))

    def width(text: pl.Expr) -> pl.Expr:
        return text.str.count_matches(separator, literal=True) + 1

    uneven = lines.with_columns(width=width(line)).filter(pl.col("width") != len(header))
    filled = width(line.str.strip_chars_end(separator + " "))
    wrong = uneven.filter((pl.col("width") < len(header)) | (filled > len(header)))
    if wrong.height:
        row, found = wrong[ROW][0], wrong["width"][0]
        cause = "Is the file cut off?" if found < len(header) else "Does a cell hold a separator?"
        content = quoted(wrong["line"][0].replace(_UNIT_SEPARATOR, ","))
        raise DataError(
            f"{name}, row {row}: expected {len(header)} columns but found {found} in {content}. "
            + cause
        )

    text = lines["line"].str.join("\n").cast(pl.Binary)[0]

    def read(numeric: Collection[str]) -> pl.DataFrame:
        return pl.read_csv(
            text,
            has_header=False,
            separator=separator,
            quote_char=None,
            schema={column: pl.Float64 if column in numeric else pl.String for column in header},
            truncate_ragged_lines=True,
            extra_columns="ignore",
            raise_if_empty=False,
        ).with_columns(lines[ROW])

    try:
        return read(numeric)
    except pl.exceptions.ComputeError:
        # Some cell is not a plain number. As text it can be read in another style, or reported.
        return read(())
