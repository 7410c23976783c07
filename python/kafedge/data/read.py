"""`read_fleet`: from whatever the user has to a fleet."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import polars as pl

from kafedge.data.columns import IN_A_FRAME, Columns
from kafedge.data.datasets import cmapss
from kafedge.data.fleet import Fleet
from kafedge.data.schema.assembly import assemble
from kafedge.data.tables.forking import check_not_forked
from kafedge.data.tables.frames import frame_table, is_frame
from kafedge.data.tables.sources import file_tables, table_files
from kafedge.data.tables.table import NoRowsError, Table
from kafedge.errors import DataError, SettingError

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

    Parameters
    ----------
    source : path, list of paths, str or data frame
        Files or folders, a name such as "FD001", or a polars or pandas frame. A file without a
        unit column is one unit.
    columns : Columns, optional
        The roles of columns, where their names do not tell.
    like : Columns, optional
        A model's `columns`: the roles and the meaning of age that it was trained with.
    truth : path, data frame, sequence or mapping, optional
        Each unit's remaining life at its last reading. A pandas Series maps unit to life.
    split : {"train", "test"}, default="train"
        Which file a name stands for. The test file comes with its truth.

    Returns
    -------
    Fleet
        The readings. Its `notes` say how the table was understood.

    Raises
    ------
    DataError
        The table is not a fleet. The message names the file, row and column.
    OSError
        A file cannot be read or downloaded.

    Examples
    --------
    >>> from kafedge import read_fleet, simulate_fleet
    >>> simulate_fleet(3).to_frame().write_csv("pumps.csv")
    >>> read_fleet("pumps.csv").notes[0]
    "Units come from column 'unit', and time from column 'cycle'."
    """
    check_not_forked()
    stated = columns or Columns()
    given = stated.inheriting(like or Columns())
    log = _log(given, is_remembered=stated.events is None)
    remarks: tuple[str, ...] = ()
    if is_frame(given.events):
        given = replace(given, events=IN_A_FRAME)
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
        files, skipped = _files(items, others=[given.events, truth])
        tables = file_tables(files, given.sheet, is_remembered=not stated.sheet)
        remarks = (f"Skipped, as not tables: {', '.join(map(str, skipped))}.",) * bool(skipped)

    fleet = assemble(tables, log, None if truth is None else _truth_table(truth), given, like)
    return replace(fleet, remarks=(*remarks, *fleet.remarks))


def as_fleet(data: Any, like: Columns | None, split: Split) -> Fleet:
    """A fleet, or whatever `read_fleet` takes, with its age counted as `like` counts it.

    For training, it has no readings from after a failure.
    """
    if isinstance(data, Fleet):
        fleet = data.timed_like(like) if like else data
    else:
        fleet = read_fleet(data, like=like, split=split)
    return fleet.until_failure() if split == "train" else fleet


def input_files(source: str | PathLike[str]) -> list[Path]:
    """The files on this machine that a path, a folder or a name stands for."""
    if subset := cmapss.subset_named(source):
        return [cmapss.folder() / name for name in cmapss.file_names(subset)]
    return table_files(Path(source))[0]


def _files(items: list[str | PathLike[str]], others: list[Any]) -> tuple[list[Path], list[Path]]:
    """The files of readings, and those skipped. A folder may also hold the log and the truth."""
    apart = {Path(other).resolve() for other in others if isinstance(other, str | PathLike)}
    files, skipped = [], []
    for path in map(Path, items):
        tables, rest = table_files(path)
        files += [file for file in tables if file == path or file.resolve() not in apart] or tables
        skipped += [file for file in rest if file.resolve() not in apart]
    return files, skipped


def _log(columns: Columns, is_remembered: bool) -> list[Table]:
    """The tables of the maintenance log. There are none if it has no events yet."""
    events = columns.events
    if not columns.has_log:
        return []
    if not is_frame(events) and not isinstance(events, str):
        raise SettingError(f"`Columns.events` is a file or a frame, not a {type(events).__name__}")
    if is_remembered and not Path(events).exists():
        raise DataError(
            f"the model was trained with the maintenance log {events}, which is not here. "
            'Give the log as `Columns.events`, or "" if no unit was ever repaired.'
        )
    try:
        return [frame_table(events)] if is_frame(events) else file_tables(input_files(events))
    except NoRowsError:
        if is_frame(events) or (Path(events).is_file() and Path(events).stat().st_size):
            return []
        raise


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
    if is_frame(truth):
        return frame_table(truth)
    if not isinstance(truth, str | PathLike):
        # A mapping, or a pandas Series whose index is more than the count of its rows.
        index: Any = truth.keys() if hasattr(truth, "keys") else ()
        is_count = type(index).__name__ == "RangeIndex" and not (index.name or index.start)
        table = {"unit": [*map(str, index)]} if len(index) and not is_count else {}
        lives = truth.values() if isinstance(truth, Mapping) else truth
        return frame_table(
            pl.DataFrame(table | {"rul": pl.Series([*map(str, lives)], dtype=pl.String)})
        )
    tables = file_tables([Path(truth)])
    if len(tables) > 1:
        raise DataError(f"{truth} has {len(tables)} sheets of numbers; truth needs one")
    return tables[0]
