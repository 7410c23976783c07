"""A validated fleet: each unit's readings in the order of time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, DTypeLike, NDArray

from kafedge.data.age import ages, time_per_age, time_values
from kafedge.data.columns import Columns
from kafedge.data.levels import decode, recode
from kafedge.data.names import match
from kafedge.data.tables.table import listed, quoted
from kafedge.errors import DataError

_CACHED_ROWS = 4096


class Outcomes(NamedTuple):
    """What a fleet says of its units' remaining lives."""

    life: NDArray[np.float64]
    """Each row's remaining life, or for a right-censored unit the least that it had left."""
    observed: NDArray[np.bool_]
    """For each unit: whether `life` is exact, and not a bound."""


@dataclass(frozen=True, eq=False, repr=False)
class Fleet:
    """Readings sorted by unit and time. `read_fleet` makes one.

    Attributes
    ----------
    source : str
        What to call the data in a message.
    units : polars.Series
        The ids, in natural order.
    starts : ndarray of shape (n_units + 1,)
        Unit `i` has the rows from `starts[i]` up to `starts[i + 1]`.
    time : polars.Series
        Each row's time as the table gave it.
    age : ndarray of shape (n_rows,)
        Each row's time since its unit was new.
    values : mapping of str to ndarray
        The columns that have no other role. NaN is a missing value.
    columns : Columns
        The roles as they were resolved, for a model to remember.
    dropped : mapping of str to str
        The columns left out, each with its reason.
    target : ndarray of shape (n_rows,) or None
        Each row's remaining life, from the target column.
    truth : ndarray of shape (n_units,) or None
        Each unit's remaining life at its last reading, from a truth file.
    failed : ndarray of shape (n_units,) or None
        Whether each unit has failed, by the failed column, the log or the limit.
    new_at : polars.Series or None
        The time at which each unit was new, from the start column.
    levels : mapping of str to tuple
        The sorted levels of each text column. Its `values` are places among them.
    machines : polars.Series or None
        Where a machine has several lives, each is a unit, and this is its machine's id.
    ended_at : ndarray of shape (n_units,) or None
        The time of each unit's failure or replacement, or NaN. It may lie between or after its
        readings. Timestamps are in microseconds.
    renewed_at : ndarray of shape (n_units,) or None
        The time at which each unit took the place of an earlier life, or NaN.
    remarks : tuple of str
        What reading dropped, skipped or reshaped, a sentence each.

    Examples
    --------
    >>> from kafedge import simulate_fleet
    >>> fleet = simulate_fleet(5)
    >>> fleet.take_units([0, 3]).units.to_list()
    [1, 4]
    >>> fleet.to_frame().columns[:3]
    ['unit', 'cycle', 'bearing_temp']
    """

    source: str
    units: pl.Series
    starts: NDArray[np.int64]
    time: pl.Series
    age: NDArray[np.float64]
    values: Mapping[str, NDArray[np.float64]]
    columns: Columns
    dropped: Mapping[str, str]
    target: NDArray[np.float64] | None = None
    truth: NDArray[np.float64] | None = None
    failed: NDArray[np.bool_] | None = None
    new_at: pl.Series | None = None
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    machines: pl.Series | None = None
    ended_at: NDArray[np.float64] | None = None
    renewed_at: NDArray[np.float64] | None = None
    remarks: tuple[str, ...] = ()

    def __repr__(self) -> str:
        size = f"{self.n_units} units, {self.n_rows} readings, {len(self.names)} columns"
        return f"<Fleet from {self.source}: {size}>"

    @property
    def n_units(self) -> int:
        """The number of units. Each life of a machine counts as one."""
        return len(self.units)

    @property
    def n_rows(self) -> int:
        """The number of readings."""
        return len(self.age)

    @property
    def names(self) -> tuple[str, ...]:
        """Conditions and sensors, in the table's order."""
        return tuple(self.values)

    @property
    def conditions(self) -> tuple[str, ...]:
        """The names of the operating conditions."""
        return self.columns.conditions or ()

    @property
    def sensors(self) -> tuple[str, ...]:
        """The names of the candidate sensors."""
        return tuple(name for name in self.values if name not in self.conditions)

    @property
    def last(self) -> NDArray[np.int64]:
        """The row of each unit's last reading."""
        return self.starts[1:] - 1

    @property
    def unit_index(self) -> NDArray[np.int64]:
        """Each row's place in `units`."""
        return np.repeat(np.arange(self.n_units), np.diff(self.starts))

    @property
    def time_to_last(self) -> NDArray[np.float64]:
        """Each row's time until its unit's last reading."""
        return np.repeat(self.age[self.last], np.diff(self.starts)) - self.age

    @property
    def machine_ids(self) -> pl.Series:
        """The id that the table gave each unit, which the lives of one machine share."""
        return self.units if self.machines is None else self.machines

    @property
    def time_to_end(self) -> NDArray[np.float64]:
        """Each row's time until its unit's failure, replacement or last reading; 0 after that."""
        end = self.age[self.last] + self._end_after(self.last)
        left = np.repeat(end, np.diff(self.starts))
        left -= self.age
        return left.clip(0, out=left)

    def _end_after(self, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        """The time from one row of each unit to its end, and 0 if it has not ended."""
        if self.ended_at is None:
            return np.zeros(self.n_units)
        ahead = self.ended_at - time_values(self.time.gather(rows))
        return np.nan_to_num(ahead / time_per_age(self.time, self.columns))

    @property
    def before_end(self) -> NDArray[np.bool_]:
        """The rows that were not logged after their unit's end."""
        if self.ended_at is None or (self._end_after(self.last) >= 0).all():
            return np.ones(self.n_rows, bool)
        return ~(time_values(self.time) > np.repeat(self.ended_at, np.diff(self.starts)))

    @property
    def life(self) -> NDArray[np.float64] | None:
        """Each row's remaining life, if a truth file or a target column gives it."""
        if self.truth is None:
            return self.target
        return np.repeat(self.truth, np.diff(self.starts)) + self.time_to_last

    @property
    def states_outcomes(self) -> bool:
        """Whether anything says how the units fared. If not, `outcomes` takes all as failed."""
        return not (self.target is None and self.truth is None and self.failed is None)

    @property
    def outcomes(self) -> Outcomes:
        """The remaining life that training and scoring go by. It is NaN where a target is empty."""
        failed = np.ones(self.n_units, bool) if self.failed is None else self.failed
        if (life := self.life) is None:
            return Outcomes(self.time_to_end, failed)
        labelled = np.logical_or.reduceat(np.isfinite(life), self.starts[:-1])
        life = np.where(np.repeat(labelled, np.diff(self.starts)), life, self.time_to_end)
        if self.truth is None:
            return Outcomes(life, failed & labelled)
        return Outcomes(life, labelled if self.failed is None else labelled | failed)

    @property
    def notes(self) -> list[str]:
        """How the table was understood, a sentence each."""
        columns = self.columns
        unit = (
            f"column {quoted(columns.unit)}"
            if columns.unit
            else f"the {columns.unit_from or 'file'} names"
        )
        if columns.start:
            origin = f"column {quoted(columns.start)}"
        elif columns.origin == "zero":
            origin = "zero"
            if late := int((self.age[self.starts[:-1]] > 0.25 * self.age[self.last]).sum()):
                origin += (
                    f", so {late} of {self.n_units} units were first seen mid-life. "
                    "If they were new then, set `Columns.origin` to first-reading"
                )
        else:
            origin = "each unit's first reading, so training histories should begin with new units"
        counted = f"Age counts {columns.time_unit}" if columns.time_unit else "Age counts"
        return [
            f"Units come from {unit}, and time from column {quoted(columns.time)}.",
            f"{counted} from {origin}.",
            *self.remarks,
            *self._notes_on_lives(),
        ]

    def _notes_on_lives(self) -> Iterator[str]:
        columns = self.columns
        if self.failed is not None and (
            self.machines is not None or columns.has_log or columns.fail_at
        ):
            failed = int(self.failed.sum())
            yield (
                f"{self.machine_ids.n_unique()} units have {self.n_units} lives: {failed} ended in "
                f"failure, and {self.n_units - failed} are right-censored."
            )
        if later := self.n_rows - int(self.before_end.sum()):
            yield f"{later:,} readings come after the end of a life, and are not learned from."

    def matrix(
        self,
        names: Sequence[str],
        dtype: DTypeLike = np.float64,
        levels: Mapping[str, Sequence[str]] | None = None,
        rows: slice | NDArray[np.int64] = slice(None),
    ) -> NDArray[Any]:
        """Put columns side by side, found whatever their case, order or C-MAPSS spelling.

        Parameters
        ----------
        names : sequence of str
            The columns.
        dtype : dtype, default=float64
            A float type. Values beyond its range are clipped.
        levels : mapping of str to sequence of str, optional
            A model's levels for each of its text columns. Codes are then places among those, and
            -1 for any other level; every other column must hold numbers. By default, text has the
            fleet's own codes.
        rows : slice or ndarray of int, optional
            Only these rows.

        Returns
        -------
        ndarray of shape (n_rows, len(names))
            The values.
        """
        count = len(self.age[rows])
        if not names:
            return np.zeros((count, 0), dtype)
        # A tag that is seldom logged may have no value among a day's rows.
        logged = match(names, [*self.values, *self.dropped]) if self.columns.tag else {}
        found = self.find([*logged] or names)
        present = {
            name: self.values[key][rows]
            if levels is None
            else self._as_learned(key, rows, levels.get(name))
            for name, key in found.items()
        }
        columns = [present.get(name, np.broadcast_to(np.nan, count)) for name in names]
        matrix = np.empty((count, len(names)), dtype)
        largest = np.finfo(matrix.dtype).max
        for start in range(0, count, _CACHED_ROWS):
            part = slice(start, start + _CACHED_ROWS)
            with np.errstate(over="ignore"):
                block = np.array([column[part] for column in columns], dtype)
            matrix[part] = block.clip(-largest, largest, out=block).T
        return matrix

    def _as_learned(
        self, name: str, rows: slice | NDArray[np.int64], learned: Sequence[str] | None
    ) -> NDArray[np.float64]:
        column, levels = self.values[name], self.levels.get(name)
        if learned is not None:
            return recode(column[rows], levels, learned)
        if levels and not np.isnan(column[rows]).all():
            row = int(np.isnan(column).argmin())
            raise DataError(
                f"{self.source}: column {quoted(name)} holds text, such as "
                f"{quoted(levels[int(column[row])])} at unit "
                f"{quoted(self.units[int(self.unit_index[row])])} and time {self.time[row]}, "
                "but the model learned it as numbers"
            )
        return column[rows]

    def find(self, names: Sequence[str]) -> dict[str, str]:
        """The key in `values` for each of these names. A refusal says why one is not there."""
        roles = [name for name in (self.columns.unit, self.columns.time) if name]
        found = match(names, [*roles, *self.values, *self.dropped])
        if missing := [name for name in names if found.get(name) not in self.values]:
            if (reason := self.dropped.get(found.get(missing[0], ""))) is not None:
                raise DataError(f"column {quoted(missing[0])} is needed, but is {reason}")
            raise DataError(
                f"{self.source} has no column {listed(missing)}; it has {listed(self.names)}"
            )
        return {name: found[name] for name in names}

    def timed_like(self, columns: Columns) -> Self:
        """The fleet with age counted as it was for the fleet that `columns` describes."""
        ours = self.columns
        if columns.start and not ours.start:
            raise DataError(
                f"the model counts age from column {quoted(columns.start)}: "
                f"read {self.source} with like=model.columns"
            )
        timed = replace(
            ours,
            origin=columns.origin,
            time_unit=columns.time_unit,
            epoch=columns.epoch or ours.epoch,
        )
        if timed == ours or not columns.origin:
            return self
        if (columns.time_unit is None) != (ours.time_unit is None):
            held, learned = ("timestamps", "numbers")[:: 1 if ours.time_unit else -1]
            raise DataError(
                f"{self.source}: column {quoted(ours.time)} holds {held}, "
                f"but the model learned time as {learned}"
            )
        age = ages(self.time, self.starts, self.new_at, self.renewed_at, timed)
        return replace(self, columns=timed, age=age)

    def current(self) -> Self:
        """Keep each machine's latest life.

        Returns
        -------
        Fleet
            Those lives, under the machines' own ids.
        """
        if self.machines is None:
            return self
        latest = self.take_units(self.machines.is_last_distinct().to_numpy())
        return replace(latest, units=latest.machine_ids, machines=None)

    def until_failure(self) -> Self:
        """Without the readings that were logged after a failure or a replacement."""
        alive = self.before_end
        return self if alive.all() else self.take_rows(alive)

    def take_units(self, which: ArrayLike) -> Self:
        """Keep some units.

        Parameters
        ----------
        which : array-like of int or bool
            Their places in `units`, or a mask.

        Returns
        -------
        Fleet
            Those units, in the order that they had.
        """
        kept = np.zeros(self.n_units, bool)
        kept[np.asarray(which)] = True
        return self.take_rows(kept[self.unit_index])

    def take_rows(self, mask: NDArray[np.bool_]) -> Self:
        """Keep some readings.

        Parameters
        ----------
        mask : ndarray of bool of shape (n_rows,)
            The rows to keep.

        Returns
        -------
        Fleet
            Those rows, with their ages and remaining lives unchanged.
        """
        rows = np.flatnonzero(mask)
        units, firsts = np.unique(self.unit_index[rows], return_index=True)
        starts = np.append(firsts, len(rows))
        last = rows[starts[1:] - 1]
        cut_short = self.age[self.last[units]] - self.age[last]
        # A unit that loses the last reading of its life is right-censored at the last one kept.
        lived = np.add.reduceat(self.before_end, self.starts[:-1], dtype=np.int64)[units]
        whole = last + 1 >= self.starts[units] + lived
        return replace(
            self,
            units=self.units.gather(units),
            starts=starts,
            time=self.time.gather(rows),
            age=self.age[rows],
            values={name: column[rows] for name, column in self.values.items()},
            target=None if self.target is None else self.target[rows],
            truth=None if self.truth is None else self.truth[units] + cut_short,
            failed=None if self.failed is None else self.failed[units] & whole,
            new_at=None if self.new_at is None else self.new_at.gather(units),
            machines=None if self.machines is None else self.machines.gather(units),
            ended_at=None
            if self.ended_at is None
            else np.where(whole, self.ended_at[units], np.nan),
            renewed_at=None if self.renewed_at is None else self.renewed_at[units],
        )

    def to_frame(self) -> pl.DataFrame:
        """Give the fleet as one table, which `read_fleet` reads back.

        Returns
        -------
        polars.DataFrame
            Each life is a unit, and ends at its last reading before the failure. Truth is left out.
        """
        if (alive := self.until_failure()) is not self:
            return alive.to_frame()
        columns, unit, time = self.columns, self.unit_index, self.time
        if self.renewed_at is not None and columns.origin == "zero" and not columns.start:
            time = pl.Series(self.age)
        failed = columns.failed or ("failed" if columns.has_log or columns.fail_at else None)
        table = [
            (columns.unit or "unit", self.units.gather(unit)),
            (columns.time, time),
            *(
                (name, decode(cells, self.levels[name]) if name in self.levels else cells)
                for name, cells in self.values.items()
            ),
            (columns.target, self.target),
            (failed, None if self.failed is None else self.failed[unit].astype(np.int8)),
            (columns.start, None if self.new_at is None else self.new_at.gather(unit)),
        ]
        return pl.DataFrame({name: cells for name, cells in table if name}, nan_to_null=True)
