"""A fleet as the arrays that training works on, with what is known of each unit's life."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kafedge.arrays import LARGEST, Floats, Indexes, Mask, Singles, singles, spread
from kafedge.data import Fleet


@dataclass(frozen=True)
class Histories:
    """History `i` has the rows from `starts[i]` up to `starts[i + 1]`."""

    starts: Indexes
    unit: Indexes
    """The unit behind each history. A unit may be told several times, from different starts."""
    failed: Mask
    """For each history: whether `life` is exact. Otherwise it is the least that was left."""
    age: Singles
    life: Floats
    readings: Floats

    @classmethod
    def of(cls, fleet: Fleet, names: Sequence[str]) -> Self:
        life, failed = fleet.outcomes
        readings = fleet.matrix(names)
        readings.clip(-LARGEST, LARGEST, out=readings)
        age = fleet.age.astype(np.float32)
        return cls(fleet.starts, np.arange(fleet.n_units), failed, age, life, readings)

    def __len__(self) -> int:
        return len(self.unit)

    @property
    def lengths(self) -> Indexes:
        return np.diff(self.starts)

    @property
    def first(self) -> Indexes:
        return self.starts[:-1]

    @property
    def last(self) -> Indexes:
        return self.starts[1:] - 1

    @property
    def owner(self) -> Indexes:
        """Each row's history."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def continues(self) -> Mask:
        """For each row but the first: whether the row before it is of the same history."""
        return np.asarray(np.diff(self.owner) == 0)

    @property
    def progress(self) -> Floats:
        """Each row's place in its history, from 0 to 1."""
        owner = self.owner
        place = np.arange(len(owner)) - self.first[owner]
        return np.asarray(place / np.maximum(self.lengths - 1, 1)[owner])

    def columns(self, which: Sequence[int]) -> Self:
        return replace(self, readings=np.take(self.readings, which, axis=1))

    def less(self, offsets: Sequence[float] | None) -> Self:
        """With these subtracted from the readings, which end in single precision."""
        return replace(self, readings=singles(self.readings, offsets))

    def take(self, which: Indexes) -> Self:
        return self.tails(self.first[which])

    def tails(self, firsts: Indexes) -> Self:
        """A history from each of these rows to the end of the one it is in."""
        which = np.searchsorted(self.starts, firsts, side="right") - 1
        lengths = self.starts[which + 1] - firsts
        starts = np.append(0, np.cumsum(lengths))
        rows = np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], lengths)
        per_row = (self.age[rows], self.life[rows], self.readings[rows])
        return type(self)(starts, self.unit[which], self.failed[which], *per_row)

    def sample(self, rows: int) -> Self:
        """Whole histories with about this many rows in all, the failed ones first."""
        if len(self.age) <= rows:
            return self
        count = max(len(self) * rows // len(self.age), 20)
        failed, running = np.flatnonzero(self.failed), np.flatnonzero(~self.failed)
        failed = failed[spread(len(failed), count)]
        return self.take(np.append(failed, running[spread(len(running), count - len(failed))]))

    def run_on(self, which: Mask, count: int, step: float) -> Self:
        """These histories get `count` more readings, ever sparser, that repeat the last three."""
        lengths = self.lengths + count * which
        starts = np.append(0, np.cumsum(lengths))
        owner = np.repeat(np.arange(len(self)), lengths)
        last = self.last[owner]
        beyond = np.arange(starts[-1]) - starts[owner] + self.first[owner] - last
        real = last + np.minimum(beyond, 0)
        repeated = np.maximum(last - np.maximum(beyond, 0) % 3, self.first[owner])
        # A step that single precision cannot tell from none would stop the clock.
        step_taken = np.maximum(step, 4 * np.spacing(np.abs(self.age[last])))
        later = np.maximum(beyond, 0) * (1 + beyond / 6) * step_taken
        return replace(
            self,
            starts=starts,
            age=(self.age[real] + later).astype(np.float32),
            life=self.life[real] - later,
            readings=self.readings[np.where(beyond > 0, repeated, real)],
        )
