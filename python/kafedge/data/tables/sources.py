"""Open files and folders as tables."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kafedge.data.tables.delimited import text_table
from kafedge.data.tables.frames import parquet_table
from kafedge.data.tables.table import Table
from kafedge.data.tables.workbook import worksheet_tables
from kafedge.errors import DataError

_TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".dat", ".gz", ".parquet"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
)
_HIDDEN = (".", "~$", "__MACOSX")


def table_files(path: Path) -> tuple[list[Path], list[Path]]:
    """The file itself, or the tables in a folder and in those below it; and the other files."""
    if not path.is_dir():
        return [path], []
    files = _files_below(path)
    tables = [file for file in files if file.suffix.lower() in _TABLE_SUFFIXES]
    if not tables:
        raise DataError(f"{path} is a folder with no table files ({', '.join(_TABLE_SUFFIXES)})")
    return tables, [file for file in files if file.suffix.lower() not in _TABLE_SUFFIXES]


def _files_below(folder: Path) -> list[Path]:
    """A link to a folder counts as a file, as it could lead in a circle."""
    entries = (entry for entry in sorted(folder.iterdir()) if not entry.name.startswith(_HIDDEN))
    return [
        file
        for entry in entries
        for file in (_files_below(entry) if entry.is_dir() and not entry.is_symlink() else [entry])
    ]


def file_tables(
    paths: Sequence[Path], sheet: str | None = None, is_remembered: bool = False
) -> list[Table]:
    """Each file's tables. A `sheet` that a model remembers may be a workbook's only one."""
    whole = [Path(os.path.normpath(path.absolute())) for path in paths]
    labels = _distinct(whole, [Path(path.name.removesuffix(".gz")).stem for path in paths])
    folders = _distinct([path.parent for path in whole], [path.parent.name for path in whole])
    return [
        replace(table, folder=folder)
        for path, label, folder in zip(paths, labels, folders, strict=True)
        for table in _open(path, label, sheet, is_remembered)
    ]


def _distinct(paths: list[Path], names: list[str]) -> list[str]:
    """The names, or where two paths share one, the paths from the folder that holds them all."""
    if len(set(names)) == len(set(paths)):
        return names
    root = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(root).as_posix() for path in paths]


def _open(path: Path, label: str, sheet: str | None, is_remembered: bool) -> list[Table]:
    if path.exists() and not path.is_file():
        raise DataError(f"{path} is not a regular file; save the table to a file first")
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return [parquet_table(path, label)]
    if magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return worksheet_tables(path, label, sheet, is_remembered)
    return [text_table(path, label, compressed=magic.startswith(b"\x1f\x8b"))]
