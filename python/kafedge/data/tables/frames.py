"""Tables whose columns have types already: polars and pandas frames, and Parquet files."""

import os
import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from kafedge.data.names import CMAPSS_COLUMNS, are_placeholders, placeholders
from kafedge.data.tables.numbers import NumberStyle, as_text
from kafedge.data.tables.table import ROW, SAMPLE_ROWS, NoRowsError, Table, checked_header
from kafedge.errors import DataError

_BLOCK_CELLS = 2_000_000


def is_frame(source: object) -> bool:
    pandas = sys.modules.get("pandas")
    return isinstance(source, (pl.DataFrame, pl.LazyFrame, *([pandas.DataFrame] if pandas else [])))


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


def _in_plain_type(cells: pl.Series) -> pl.Series:
    if isinstance(cells.dtype, pl.BaseExtension):
        return cells.ext.storage()
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        return cells.to_physical().cast(pl.Datetime(cells.dtype.time_unit))
    return cells


def parquet_table(path: Path, label: str) -> Table:
    # Otherwise polars panics at a zone that is an offset, such as +05:30. Times are read in UTC.
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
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
        block = pl.DataFrame([_in_plain_type(column) for column in block])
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
        raise NoRowsError(f"{name} has no rows")
    sample = rows(0, SAMPLE_ROWS)
    text = (as_text(column).drop_nulls() for column in sample if column.dtype == pl.String)
    return Table(name, label, sample, blocks, NumberStyle.of(c for cells in text for c in cells))
