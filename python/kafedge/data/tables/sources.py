"""Open files, folders and data frames as tables."""

import os
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kafedge.data.names import CMAPSS_COLUMNS, are_placeholders, placeholders
from kafedge.data.tables.delimited import rows_table, text_table
from kafedge.data.tables.numbers import NumberStyle, as_text
from kafedge.data.tables.table import ROW, SAMPLE_ROWS, Table, checked_header
from kafedge.errors import DataError

MAX_WORKBOOK_BYTES = 200_000_000
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".gz", ".parquet", ".xlsx")
_BLOCK_CELLS = 10_000_000


def is_frame(source: object) -> bool:
    pandas = sys.modules.get("pandas")
    return isinstance(source, (pl.DataFrame, pl.LazyFrame, *([pandas.DataFrame] if pandas else [])))


def table_files(path: Path) -> list[Path]:
    """The file itself, or the tables in a folder."""
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in sorted(path.iterdir())
        if file.suffix.lower() in _TABLE_SUFFIXES and not file.name.startswith((".", "~$"))
    ]
    if not files:
        raise DataError(f"{path} is a folder with no table files ({', '.join(_TABLE_SUFFIXES)})")
    return files


def file_tables(paths: Sequence[Path]) -> list[Table]:
    """Each file's table, labelled by its name, with its folder where names repeat."""
    labels = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    if len(set(labels)) < len(labels):
        root = os.path.commonpath([path.absolute().parent for path in paths])
        labels = [path.absolute().relative_to(root).as_posix() for path in paths]
    return [t for path, label in zip(paths, labels, strict=True) for t in _open(path, label)]


def _open(path: Path, label: str) -> list[Table]:
    if path.exists() and not path.is_file():
        raise DataError(f"{path} is not a regular file; save the table to a file first")
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return [_parquet_table(path, label)]
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return _worksheet_tables(path, label)
    return [text_table(path, label, compressed=magic.startswith(b"\x1f\x8b"))]


def frame_table(frame: Any) -> Table:
    if not isinstance(frame, pl.DataFrame | pl.LazyFrame):
        frame = _from_pandas(frame)
    return _typed_table("the data frame", "1", frame.lazy().collect().lazy())


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Convert column by column, because `pl.from_pandas` needs pyarrow for text."""
    is_named = any(name is not None and name not in frame.columns for name in frame.index.names)
    if is_named or (frame.index.name is None and frame.index.dtype.kind == "M"):
        frame = frame.reset_index()

    def convert(column: Any) -> pl.Series:
        if column.dtype.kind in "mM":
            return pl.Series(column.to_numpy(f"{column.dtype.kind}8[us]"))  # in UTC, if zoned
        if column.dtype.kind in "fiub" and isinstance(column.dtype, np.dtype):
            return pl.Series(column.to_numpy(), nan_to_null=True)
        cells = zip(column, column.isna(), strict=True)
        return pl.Series([None if absent else str(cell) for cell, absent in cells], dtype=pl.String)

    names = checked_header("the data frame", [str(name) for name in frame.columns])
    return pl.DataFrame({name: convert(frame.iloc[:, i]) for i, name in enumerate(names)})


def _parquet_table(path: Path, label: str) -> Table:
    return _typed_table(str(path), label, pl.scan_parquet(path.absolute(), glob=False))


def _typed_table(name: str, label: str, frame: pl.LazyFrame) -> Table:
    def collect(part: pl.LazyFrame) -> pl.DataFrame:
        try:
            return part.collect()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            raise DataError(f"{name} is a cut-off or damaged Parquet file") from None

    head = collect(frame.head(SAMPLE_ROWS))
    header = checked_header(name, head.columns)
    if header[:1] in (["0"], ["column_0"]) and are_placeholders(header):
        nasa = len(CMAPSS_COLUMNS)
        # The trailing spaces of NASA's files make two empty columns.
        if len(header) == nasa + 2 and all(cells.is_null().all() for cells in head[:, nasa:]):
            header, frame = header[:nasa], frame.select(pl.nth(*range(nasa)))
        header = placeholders(len(header))

    def rows(offset: int, count: int) -> pl.DataFrame:
        block = collect(frame.slice(offset, count))
        # Under stand-in names, as polars takes one such as "*" for a pattern.
        block.columns = [str(index) for index in range(len(header))]
        durations = pl.selectors.duration().dt.total_seconds(fractional=True)
        filled = pl.any_horizontal(pl.exclude(ROW).is_not_null())
        block = block.with_columns(durations).fill_nan(None)
        block = block.with_row_index(ROW, offset + 1).filter(filled)
        block.columns = [ROW, *header]
        return block

    def blocks(_: Collection[str]) -> Iterator[pl.DataFrame]:
        step = _BLOCK_CELLS // len(header)
        return (rows(offset, step) for offset in range(0, height, step))

    height = collect(frame.select(pl.len())).item()
    if not height or not header:
        raise DataError(f"{name} has no rows")
    sample = rows(0, SAMPLE_ROWS)
    text = (as_text(column).drop_nulls() for column in sample if column.dtype == pl.String)
    return Table(name, label, sample, blocks, NumberStyle.of(c for cells in text for c in cells))


def _worksheet_tables(path: Path, label: str) -> list[Table]:
    """A table for each visible sheet that holds numbers."""
    import python_calamine as calamine

    if path.stat().st_size > MAX_WORKBOOK_BYTES:
        raise DataError(f"{path} is over {MAX_WORKBOOK_BYTES:,} bytes; save it as CSV or Parquet")
    try:
        with path.open("rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        sheets = {
            sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for sheet in book.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
        }
    except calamine.CalamineError:
        raise DataError(f"{path} is not a workbook, or is cut off or damaged") from None

    def text(cell: object) -> str:
        return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)

    def table(name: str, label: str, rows: Sequence[Sequence[object]]) -> Table:
        return rows_table(name, label, [(n, [*map(text, row)]) for n, row in enumerate(rows, 1)])

    with_numbers = {
        sheet: rows
        for sheet, rows in sheets.items()
        if sum(any(isinstance(cell, int | float) for cell in row) for row in rows[:SAMPLE_ROWS]) > 1
    }
    if len(with_numbers) > 1:
        return [table(f"{path}[{s}]", f"{label}/{s}", rows) for s, rows in with_numbers.items()]
    return [table(str(path), label, max((with_numbers or sheets).values(), key=len, default=[]))]
