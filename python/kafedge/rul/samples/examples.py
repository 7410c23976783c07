"""The labelled, weighted rows that a filter learns from."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from kafedge import arrays
from kafedge.arrays import Flags, Floats, Indexes, Mask, Singles
from kafedge.pipeline import Pipeline, View
from kafedge.rul.samples.histories import Histories
from kafedge.rul.timescale import Timescale
from kafedge.rul.uncertainty.status import JOINED_LATE


@dataclass(frozen=True)
class Examples:
    """Each field has a row an example. A history's rows are together, in the order of time."""

    tracks: Singles
    """What the metric takes: the clock's features and the moving averages, or else the sensors."""
    flags: Flags
    life: Floats
    exact: Mask
    """Whether the unit's failure was seen. If not, `life` is a lower bound or an estimate."""
    real: Mask
    """False for wear beyond failure, which is made up."""
    weight: Floats
    unit: Indexes
    history: Indexes

    def __len__(self) -> int:
        return len(self.life)

    def __getitem__(self, rows: Mask | Indexes | slice) -> Self:
        # To take by index is several times quicker than by mask, above all for the tracks.
        is_index = isinstance(rows, np.ndarray) and rows.dtype != bool
        places = rows if is_index else np.arange(len(self))[rows]
        return type(self)(*(getattr(self, it.name).take(places, 0) for it in fields(self)))

    @classmethod
    def join(cls, *parts: Self) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    @property
    def late(self) -> Mask:
        return np.asarray(self.flags & JOINED_LATE > 0)

    @property
    def failed_units(self) -> int:
        """At least 1. They, and not the rows, are the evidence."""
        return max(len(np.unique(self.unit[self.exact])), 1)

    def sample(self, count: int, rng: np.random.Generator, among: Mask | None = None) -> Self:
        """At most about `count` rows, evenly spread by weight, reweighted to stand for all."""
        rows = np.arange(len(self)) if among is None else np.flatnonzero(among)
        if len(rows) <= count:
            return self[rows]
        weight = sampled(self.weight[rows], count, rng)
        taken = np.flatnonzero(weight > 0)
        return replace(self[rows[taken]], weight=weight[taken])

    def as_one_kind(self) -> Self:
        """For a metric that treats whole and left-truncated histories alike."""
        return replace(self, flags=self.flags & ~np.uint32(JOINED_LATE))


def sampled(weight: Floats, count: int, rng: np.random.Generator) -> Floats:
    """The weights of a systematic sample of about `count` rows; 0 for the others."""
    if np.count_nonzero(weight) <= count:
        return weight
    chance = np.minimum(weight * count / weight.sum(), 1)
    taken = np.flatnonzero(np.diff(np.floor(np.cumsum(chance) + rng.random()), prepend=0) > 0)
    sample: Floats = np.zeros_like(chance)
    sample[taken] = arrays.ratio(weight[taken], chance[taken])
    return sample


def time_weights(histories: Histories, timescale: Timescale) -> Floats:
    """The nominal cycles that each labelled row stands for; 0 for a row with no label."""
    return np.where(np.isfinite(histories.life), timescale.step / timescale.cycle, 0)


def observed(
    pipeline: Pipeline, histories: Histories, weight: Floats, view: View = "tracks"
) -> Examples:
    """The rows that have any weight."""
    wanted = weight > 0
    tracks, flags = pipeline.observe(histories.rows(wanted), view)
    owner, life = histories.owner[wanted], histories.life[wanted]
    exact, real = histories.failed[owner], np.ones(len(life), bool)
    return Examples(tracks, flags, life, exact, real, weight[wanted], histories.unit[owner], owner)
