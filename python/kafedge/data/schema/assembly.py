"""Sort gathered rows into a fleet, and refuse what cannot be one."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kafedge.data.age import ages
from kafedge.data.columns import Columns
from kafedge.data.fleet import Fleet
from kafedge.data.names import counted_from_one
from kafedge.data.schema.clock import choose_origin, choose_time_unit
from kafedge.data.schema.gathering import Rows
from kafedge.data.schema.target import completed, is_near_one, pace
from kafedge.data.schema.truth import read_truth
from kafedge.data.schema.units import rank_units
from kafedge.data.tables.table import Table, quoted
from kafedge.errors import DataError

_SUMMARY_IDS = r"(?i)^((grand |sub)?totals?|sum|average|mean):?$"


class Assembly:
    """Rows in the order of unit and time, each of which can still be traced to its file."""

    def __init__(self, rows: Rows) -> None:
        assert rows.columns.time
        self.rows, self.time_column = rows, rows.columns.time
        if not rows.count:
            raise DataError(f"{rows.tables[0].name} has no rows")
        self.units, rank = rank_units(rows.take_ids())
        self.values, self.levels = rows.take_values(rank)
        self.time = rows.take_times(self.time_column)
        self.starts = np.append(0, np.cumsum(np.bincount(rank)))

        steps = np.diff(rank.astype(np.int32))
        in_blocks = np.count_nonzero(steps) == len(self.units) - 1
        self.listed_in_another_order = bool(in_blocks and (steps < 0).any())
        self.order: NDArray[np.uint32] | None = None
        earlier = np.diff(self.time.to_physical().to_numpy()) < 0
        if ((steps < 0) | ((steps == 0) & earlier)).any():
            keys = pl.DataFrame({"rank": rank, "time": self.time})
            order = keys.select(pl.arg_sort_by("rank", "time", maintain_order=True))
            self.order = order.to_series().to_numpy()
            self.time = self.time.gather(self.order)
            for column in self.values.values():
                column[:] = column[self.order]

    def fleet(self, source: str, like: Columns | None, truth: Table | None) -> Fleet:
        columns, known = self.rows.columns, like or Columns()
        self._check_no_summary_row()
        self._check_no_repeats()
        target = self._target(columns.target) if columns.target else None
        failed = self._failed(columns.failed) if columns.failed else None
        new_at = self._new_at(columns.start) if columns.start else None
        if not self.values.keys() - self.levels:
            raise DataError(f"{source} has no column of numbers besides unit and time")

        dated = self.time.dtype.is_temporal()
        if dated and columns.origin == "zero":
            raise DataError(f"{source}: timestamps have no zero; use `Columns.start` instead")
        for given, learned in (columns.origin, known.origin), (columns.time_unit, known.time_unit):
            if given and learned and given != learned:
                raise DataError(f"the model counts age by {learned!r}, so it cannot use {given!r}")
        if columns.time_unit and not dated:
            raise DataError(f"{source}: a time unit is for timestamps, but time holds numbers")
        nasa = counted_from_one(self.rows.tables[0].header)
        columns = replace(
            columns,
            conditions=tuple(nasa.get(n, n) for n in columns.conditions or () if n in self.values),
            text=tuple(nasa.get(name, name) for name in self.levels),
            origin=columns.origin or choose_origin(self.time, self.starts, self.time_column),
            time_unit=columns.time_unit
            or (choose_time_unit(self.time, self.starts, target) if dated else None),
        )
        fleet = Fleet(
            source=source,
            units=self.units,
            starts=self.starts,
            time=_simplest(self.time),
            age=ages(self.time, self.starts, new_at, columns),
            values={nasa.get(name, name): column for name, column in self.values.items()},
            columns=columns,
            dropped=self.rows.dropped,
            target=target,
            truth=None if truth is None else self._truth(truth),
            failed=failed,
            new_at=new_at,
            levels={nasa.get(name, name): levels for name, levels in self.levels.items()},
        ).timed_like(known)
        self._check_ages(fleet.age)
        if target is None:
            return fleet
        _check_pace(fleet, target)
        return replace(fleet, target=completed(target, fleet.age, self.starts))

    def _truth(self, table: Table) -> NDArray[np.float64]:
        # Numbered units follow NASA's rule, that truth is in the order of their numbers.
        unclear = self.listed_in_another_order and self.units.dtype == pl.String
        return read_truth(table, self.units, self.rows.columns.unit, order_is_clear=not unclear)

    def _target(self, column: str) -> NDArray[np.float64]:
        target = self.values.pop(column)
        self._refuse(target < 0, column, "has a negative remaining life")
        return target

    def _failed(self, column: str) -> NDArray[np.bool_]:
        flags = self.values.pop(column)
        known = ~np.isnan(flags)
        self._refuse(
            known & (flags != 0) & (flags != 1), column, "must have 1 (failed) or 0 (running)"
        )
        self._refuse(
            self._after(flags[:-1] > flags[1:]),
            column,
            "runs again after failing. Give each life its own unit id.",
        )
        highest = np.fmax.reduceat(flags, self.starts[:-1])
        unknown = np.repeat(np.isnan(highest), np.diff(self.starts))
        self._refuse(unknown, column, "has neither 1 (failed) nor 0 (running)")
        return np.asarray(highest == 1)

    def _new_at(self, column: str) -> pl.Series:
        times = self.rows.take_times(column)
        if times.dtype != self.time.dtype:
            raise DataError(
                f"{self._place(0, column)}: start and time must both be numbers or both be dates"
            )
        times = times if self.order is None else times.gather(self.order)
        changes = (times[1:] != times[:-1]).to_numpy()
        self._refuse(self._after(changes), column, "has more than one start")
        return times.gather(self.starts[:-1])

    def _check_no_summary_row(self) -> None:
        if self.units.dtype == pl.String and (column := self.rows.columns.unit):
            lengths = np.diff(self.starts)
            is_summary = self.units.str.contains(_SUMMARY_IDS).to_numpy() & (lengths == 1)
            self._refuse(np.repeat(is_summary, lengths), column, "is a row of totals. Remove it.")

    def _check_no_repeats(self) -> None:
        repeats = self._after((self.time[1:] == self.time[:-1]).to_numpy())
        if repeats.any():
            index = int(repeats.argmax())
            table, row = self.rows.origin(self._as_read(index - 1))
            problem = (
                f"repeats time {_simplest(self.time[index : index + 1])[0]} of {table}, row {row}."
            )
            if not self.rows.columns.unit:
                problem += (
                    " There is no unit column: if the file has several units, use `Columns.unit`."
                )
            self._refuse(repeats, self.time_column, problem)

    def _check_ages(self, age: NDArray[np.float64]) -> None:
        column = self.time_column
        self._refuse(age < 0, column, "has a reading from before it was new")
        self._refuse(age > np.finfo(np.float32).max, column, "has an age beyond float32")
        single = age.astype(np.float32)
        self._refuse(
            self._after(single[1:] == single[:-1]),
            column,
            "has readings whose ages agree to 7 digits, which a device cannot tell apart. "
            "Keep fewer readings, or set `Columns.origin` to first-reading.",
        )

    def _after(self, pairs: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Marks on neighbouring rows as marks on the later row, within units only."""
        marks = np.append(False, pairs)
        marks[self.starts[:-1]] = False
        return marks

    def _refuse(self, wrong: NDArray[np.bool_], column: str, problem: str) -> None:
        if wrong.any():
            index = int(wrong.argmax())
            unit = self.units[int(np.searchsorted(self.starts, index, side="right")) - 1]
            raise DataError(f"{self._place(index, column)}: unit {quoted(unit)} {problem}")

    def _place(self, index: int, column: str) -> str:
        return self.rows.place(self._as_read(index), column)

    def _as_read(self, index: int) -> int:
        return index if self.order is None else int(self.order[index])


def _check_pace(fleet: Fleet, target: NDArray[np.float64]) -> None:
    columns, fall = fleet.columns, pace(target, fleet.age, fleet.starts)
    if fall is not None and not is_near_one(fall):
        raise DataError(
            f"{fleet.source}: column {quoted(columns.target)} falls by {fall:.3g} as column "
            f"{quoted(columns.time)} advances by 1 ({columns.time_unit or 'in its own unit'}), but "
            "life must be in the unit of time.\n"
            "Rescale it, name another `Columns.time`, or leave it out with `Columns.ignore`."
        )


def _simplest(time: pl.Series) -> pl.Series:
    """Whole numbers as integers, and timestamps that are all at midnight as dates."""
    simple = time.cast(pl.Date if time.dtype.is_temporal() else pl.Int64, strict=False)
    return simple if simple.cast(time.dtype).eq_missing(time).all() else time
