"""Rows in the order of unit and time, each of which can still be traced to its file."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kafedge import _native
from kafedge.arrays import Doubles, Indexes, Mask
from kafedge.data.age import time_values
from kafedge.data.schema.gathering import Rows
from kafedge.data.tables.table import quoted
from kafedge.errors import DataError

_SLICE_ROWS = 500_000


@dataclass
class Readings:
    """The steps from rows to a fleet change these in place, so that memory holds one copy.

    Attributes:
        units: The id of each history, which has the rows from `starts[i]` up to `starts[i + 1]`.
        as_read: Each row's place among `rows`. None if they were in order already.
        new_at: Each row's cell of the start column.
        remarks: What was done to the rows, for the user to read.
    """

    rows: Rows
    units: pl.Series
    starts: Indexes
    time: pl.Series
    values: dict[str, Doubles]
    levels: dict[str, tuple[str, ...]]
    new_at: pl.Series | None = None
    as_read: NDArray[np.uint32] | None = None
    remarks: list[str] = field(default_factory=list)

    @classmethod
    def sorted(
        cls,
        rows: Rows,
        units: pl.Series,
        rank: NDArray[np.uint32],
        time: pl.Series,
        new_at: pl.Series | None,
        values: dict[str, Doubles],
        levels: dict[str, tuple[str, ...]],
    ) -> Self:
        """The rows sorted by `rank`, which is each one's place in `units`, and then by time."""
        order = None
        earlier = (time[1:] < time[:-1]).to_numpy()
        if ((rank[1:] < rank[:-1]) | ((rank[1:] == rank[:-1]) & earlier)).any():
            order = _native.sorted_rows(rank, time_values(time))
            rank = rank[order]
        starts = np.searchsorted(rank, np.arange(len(units) + 1, dtype=rank.dtype))
        readings = cls(rows, units, starts, time, values, levels, new_at)
        if order is not None:
            readings._gather(order)
        return readings

    @property
    def time_column(self) -> str:
        return str(self.rows.columns.time)

    @property
    def time_values(self) -> Doubles:
        return time_values(self.time)

    def keep(self, mask: Mask) -> None:
        """Drop the other rows. Every history must keep at least one."""
        rows = np.flatnonzero(mask)
        self.starts = np.searchsorted(rows, self.starts)
        self._gather(rows.astype(np.uint32))

    def _gather(self, rows: NDArray[np.uint32]) -> None:
        self.as_read = rows if self.as_read is None else self.as_read[rows]
        self.time = self.time.gather(rows)
        self.new_at = None if self.new_at is None else self.new_at.gather(rows)
        places, spare = rows.astype(np.intp), np.empty(len(rows))
        for name, column in self.values.items():
            # Each column reuses the memory of the one before. In other modes, `take` buffers `out`.
            self.values[name], spare = (
                column.take(places, out=spare, mode="clip"),
                column[: len(rows)],
            )

    def after(self, pairs: Mask) -> Mask:
        """Marks on neighbouring rows as marks on the later row, within histories only."""
        marks = np.append(False, pairs)
        marks[self.starts[:-1]] = False
        return marks

    def repeats(self) -> Mask:
        """The rows that have the unit and time of the row before."""
        return self.after((self.time[1:] == self.time[:-1]).to_numpy())

    def refuse(self, wrong: Mask, column: str, problem: str) -> None:
        if wrong.any():
            raise self.error(int(wrong.argmax()), column, problem)

    def error(self, row: int, column: str, problem: str) -> DataError:
        unit = self.units[int(np.searchsorted(self.starts, row, side="right")) - 1]
        where = self.rows.place(self.place_as_read(row), column)
        return DataError(f"{where}: unit {quoted(unit)} {problem}")

    def place_as_read(self, row: int) -> int:
        return int(row if self.as_read is None else self.as_read[row])

    def shown_time(self, row: int) -> Any:
        return simplest(self.time[int(row) : int(row) + 1])[0]


def simplest(time: pl.Series) -> pl.Series:
    """Whole numbers as integers, and timestamps that are all at midnight as dates."""
    simpler = pl.Date if time.dtype.is_temporal() else pl.Int64
    parts = (time.slice(start, _SLICE_ROWS) for start in range(0, len(time), _SLICE_ROWS))
    same = (part.cast(simpler, strict=False).cast(time.dtype).eq_missing(part) for part in parts)
    return time.cast(simpler) if all(flags.all() for flags in same) else time
