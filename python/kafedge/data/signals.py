"""A table's columns as the inputs and targets of a stream model."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from kafedge.arrays import Floats
from kafedge.data.tables.forking import check_not_forked
from kafedge.data.tables.sources import file_tables, table_files
from kafedge.data.tables.table import Table, listed
from kafedge.errors import DataError


@dataclass(frozen=True)
class Signals:
    """The rows in the order of the files. An empty cell is missing."""

    inputs: pl.DataFrame | None
    targets: pl.DataFrame | None
    skipped: list[str]
    """The columns that were left out because they hold no numbers."""

    def arrays(self, dtype: str, outputs: int) -> tuple[Floats, Floats]:
        """Absent inputs have no columns, and absent targets no rows."""
        y = np.empty((0, outputs)) if self.targets is None else self.targets.to_numpy()
        x = np.empty((len(y), 0)) if self.inputs is None else self.inputs.to_numpy()
        # What overflows is refused later, with its place.
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(x, dtype), np.ascontiguousarray(y, dtype)


def read_signals(
    paths: Sequence[str | PathLike[str]],
    targets: Sequence[str],
    inputs: Sequence[str] | None = None,
    *,
    ignore: Sequence[str] = (),
    sheet: str | None = None,
    needs_targets: bool = True,
) -> Signals:
    """The `inputs` are by default every other column of numbers."""
    check_not_forked()
    tables = file_tables([file for path in paths for file in table_files(Path(path))[0]], sheet)
    first, skipped = tables[0], []
    if not needs_targets and not set(targets) & set(first.header):
        targets = []
    _require(first, ignore)
    if inputs is None:
        others = [name for name in first.header if name not in (*targets, *ignore)]
        skipped = [name for name in others if not _is_signal(first, name)]
        inputs = [name for name in others if name not in skipped]
    if both := [name for name in inputs if name in targets]:
        raise DataError(f"{listed(both)} cannot be an input and a target: see `output_lags`")
    names, blocks = [*inputs, *targets], []
    if not names:
        raise DataError(f"{first.name} has none of the model's columns")
    for table in tables:
        _require(table, names)
        for block in table.blocks(names):
            blocks.append(pl.DataFrame({name: _numbers(table, block, name) for name in names}))
    if not sum(map(len, blocks)):
        raise DataError(f"{first.name} has no rows")
    rows = pl.concat(blocks)
    return Signals(
        rows[list(inputs)] if inputs else None, rows[list(targets)] if targets else None, skipped
    )


def _is_signal(table: Table, name: str) -> bool:
    return table.sample[name].dtype == pl.Boolean or table.holds_numbers(name)


def _numbers(table: Table, block: pl.DataFrame, name: str) -> pl.Series:
    cells = block[name] if block[name].dtype == pl.Boolean else table.numbers(block, name)
    return cells.cast(pl.Float64)


def _require(table: Table, names: Sequence[str]) -> None:
    if absent := [name for name in names if name not in table.header]:
        raise DataError(
            f"{table.name} has no column {listed(absent)}; it has {listed(table.header)}"
        )
