"""`read_fleet`: from whatever the user has to a fleet."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import polars as pl

from kafedge.data.columns import Columns
from kafedge.data.datasets import cmapss
from kafedge.data.fleet import Fleet
from kafedge.data.schema.assembly import Assembly
from kafedge.data.schema.gathering import Rows
from kafedge.data.tables.forking import check_not_forked
from kafedge.data.tables.sources import file_tables, frame_table, is_frame, table_files
from kafedge.data.tables.table import Table
from kafedge.errors import DataError

Split = Literal["train", "test"]


def read_fleet(
    source: Any,
    *,
    columns: Columns | None = None,
    like: Columns | None = None,
    truth: Any = None,
    split: Split = "train",
) -> Fleet:
    """Read a table of unit, time and sensors.

    Args:
        source: A file, a folder, several of them, a name such as "FD001", or a polars or pandas
            frame. A file without a unit column is one unit.
        columns: The roles of columns, where their names do not tell.
        like: A model's `columns`: the roles and the meaning of age that it was trained with.
        truth: Each unit's remaining life at its last reading, as a file, a frame or a sequence.
        split: Which file a name stands for. The test file comes with its truth.

    Raises:
        ValueError: The table is not a fleet. The message names the file, row and column.
        OSError: A file cannot be read or downloaded.
    """
    check_not_forked()
    if is_frame(source):
        tables = [frame_table(source)]
    else:
        items = _items(source)
        if subset := next(filter(None, map(cmapss.subset_named, items)), None):
            if len(items) > 1:
                raise DataError(f"{subset} must stand alone: its unit ids are those of other sets")
            items = [cmapss.locate(f"{split}_{subset}.txt")]
            if truth is None and split == "test":
                truth = cmapss.locate(f"RUL_{subset}.txt")
        tables = file_tables([file for item in items for file in table_files(Path(item))])

    name = tables[0].name + (f" and {len(tables) - 1} more" if len(tables) > 1 else "")
    truth_table = None if truth is None else _truth_table(truth)
    return Assembly(Rows(tables, columns or Columns(), like)).fleet(name, like, truth_table)


def as_fleet(data: Any, like: Columns | None, split: Split) -> Fleet:
    """A fleet, or whatever `read_fleet` takes, with its age counted as `like` counts it."""
    if isinstance(data, Fleet):
        return data.timed_like(like) if like else data
    return read_fleet(data, like=like, split=split)


def input_files(source: str | PathLike[str]) -> list[Path]:
    """The files on this machine that a path, a folder or a name stands for."""
    if subset := cmapss.subset_named(source):
        return [cmapss.folder() / name for name in cmapss.file_names(subset)]
    return table_files(Path(source))


def _items(source: Any) -> list[str | PathLike[str]]:
    several = isinstance(source, Iterable) and not isinstance(source, str)
    items = list(source) if several else [source]
    if not items or not all(isinstance(item, str | PathLike) for item in items):
        raise DataError(
            "expected one or more paths, a name such as FD001, or a polars or pandas frame, "
            f"not this {type(source).__name__}"
        )
    return items


def _truth_table(truth: Any) -> Table:
    if not isinstance(truth, str | PathLike):
        return frame_table(
            truth if is_frame(truth) else pl.DataFrame({"rul": [*map(float, truth)]})
        )
    tables = file_tables([Path(truth)])
    if len(tables) > 1:
        raise DataError(f"{truth} has {len(tables)} sheets of numbers; truth needs one")
    return tables[0]
