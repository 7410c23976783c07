"""A fleet as the arrays that training works on, with what is known of each unit's life."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kafedge.arrays import LARGEST, Floats, Indexes, Mask, Singles, singles, spread
from kafedge.data import Fleet
from kafedge.errors import TrainingError
from kafedge.pipeline import Rows
from kafedge.rul import config
from kafedge.survival import Lifetimes


@dataclass(frozen=True)
class Histories:
    """History `i` has the rows from `starts[i]` up to `starts[i + 1]`."""

    starts: Indexes
    unit: Indexes
    """The unit behind each history. Augmentation makes several of one unit."""
    failed: Mask
    """For each history: whether `life` is exact. Otherwise it is the least that was left."""
    age: Singles
    life: Floats
    readings: Floats

    @classmethod
    def of(
        cls, fleet: Fleet, names: Sequence[str], levels: Mapping[str, Sequence[str]] | None = None
    ) -> Self:
        life, failed = fleet.outcomes
        readings = fleet.matrix(names, levels=levels)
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

    @property
    def steps(self) -> Floats:
        """The times between neighbouring readings."""
        return np.diff(self.age.astype(np.float64))[self.continues]

    @property
    def watched(self) -> Floats:
        """Each row's time since its history's first."""
        return np.asarray(self.age - self.age[self.first][self.owner])

    @property
    def lifetimes(self) -> Lifetimes:
        return Lifetimes.of(self.starts, self.age, self.life, self.failed)

    def censoring_weights(self, lifetimes: Lifetimes, cap: float) -> Floats:
        """Each row's weight; 0 where min(life, cap) is not known."""
        return lifetimes.weights(self.age, self.life, self.failed[self.owner], cap)

    def largest(self, values: Floats | Indexes) -> Floats:
        """Each history's largest of a value for every row."""
        return np.asarray(np.maximum.reduceat(values, self.first))

    def rows(self, wanted: Mask | None = None) -> Rows:
        return Rows(self.starts, self.age, singles(self.readings), wanted)

    def columns(self, which: Sequence[int]) -> Self:
        return replace(self, readings=np.take(self.readings, np.array(which, int), axis=1))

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
        per_row = (self.age[rows], self.life[rows], self.readings.take(rows, 0))
        return type(self)(starts, self.unit[which], self.failed[which], *per_row)

    def where(self, kept: Mask) -> Self:
        """Only these rows, of which every history must have one."""
        starts = np.append(0, np.cumsum(kept))[self.starts]
        per_row = (self.age[kept], self.life[kept], self.readings[kept])
        return type(self)(starts, self.unit, self.failed, *per_row)

    def sample(self, rows: int) -> Self:
        """Whole histories with about this many rows in all, the failed ones first."""
        if len(self.age) <= rows:
            return self
        count = max(len(self) * rows // len(self.age), 20)
        failed, running = np.flatnonzero(self.failed), np.flatnonzero(~self.failed)
        failed = failed[spread(len(failed), count)]
        return self.take(np.append(failed, running[spread(len(running), count - len(failed))]))


def thinned(fleet: Fleet) -> Fleet:
    """A fleet with very many readings a unit, with fewer. Each unit keeps its last."""
    # Training holds its ages in single precision.
    age = fleet.age.astype(np.float32)
    distinct = np.append(age[:-1] != age[1:], True)
    distinct[fleet.last] = True
    if distinct.sum() < min(fleet.n_rows / 2, fleet.n_units * config.Size.most_readings):
        raise TrainingError(
            "most of its ages agree to 7 digits with the one before, so they cannot be counted "
            "from when a unit was new. Set `Columns.origin` to first-reading"
        )
    fleet = fleet if distinct.all() else fleet.take_rows(distinct)
    stride = np.median(np.diff(fleet.starts)) / config.Size.most_readings
    stride = min(float(stride), fleet.n_rows / config.Size.readings_kept_whole)
    if stride < 2:
        return fleet
    kept = np.zeros(fleet.n_rows, bool)
    for first, last in zip(fleet.starts, fleet.last, strict=False):
        # No whole number, or it could fall in step with a duty cycle.
        kept[last - np.arange(0, last - first + 1, stride + 1 / np.pi).astype(int)] = True
    return fleet.take_rows(kept)
