"""Intervals from the errors on held-out units, kept as a histogram so that they can be updated."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from kafedge.arrays import Floats
from kafedge.rul.status import JOINED_LATE, SHORT_HISTORY

if TYPE_CHECKING:
    from kafedge.rul.examples import Examples

_TABLES = (SHORT_HISTORY | JOINED_LATE) + 1
_BINS = 200
_REACH = 1.25
"""In caps. Lives count up to here, so that an upper bound reaches the cap when it should."""
_ROOTS = np.linspace(-1, 1, _BINS + 1)
_EDGES = _REACH * _ROOTS * np.abs(_ROOTS)
"""Of the bins of error, in caps: finest near zero."""


@dataclass(frozen=True)
class Calibration:
    counts: Floats
    """The weight of errors by table, by level of the prediction, and by size."""

    @classmethod
    def of(cls, rows: Examples, predicted: Floats, cap: float, knots: int) -> Self:
        """`predicted` comes from a filter that has not seen these rows' units."""
        level = (predicted / cap).clip(0, 1)
        error = (rows.life / cap).clip(0, _REACH) - level
        bins = (np.searchsorted(_EDGES, error) - 1).clip(0, _BINS - 1)
        place = level * (knots - 1)
        knot = np.minimum(place.astype(int), knots - 2)
        cells = ((rows.flags % _TABLES) * knots + knot) * _BINS + bins
        counts = np.bincount(
            np.append(cells, cells + _BINS),
            np.append(rows.weight * (knot + 1 - place), rows.weight * (place - knot)),
            _TABLES * knots * _BINS,
        )
        return cls(counts.reshape(_TABLES, knots, _BINS).astype(np.float32))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(np.frombuffer(data, "<f4").reshape(_TABLES, -1, _BINS))

    def to_bytes(self) -> bytes:
        return self.counts.astype("<f4").tobytes()

    @property
    def knots(self) -> int:
        return int(self.counts.shape[1])

    def merged(self, newer: Self, kept: float = 1.0) -> Self:
        """Both sets of errors, with these counting `kept` times as much as before."""
        return type(self)((kept * self.counts + newer.counts).astype(np.float32))

    def intervals(self, cap: float, units: int) -> Floats:
        """The distances down and up to the bounds, by table and level."""
        # A unit's errors go together, so few units say little about the tails or about any one
        # level. They get wider intervals, and each level borrows more from its neighbours.
        tail, widening = max(0.05 - 0.2 / units, 0.005), 1 + 2 / units
        borrowed = np.clip(30 / units**2, 0.005, 0.3)
        levels = np.arange(self.knots)
        counts = borrowed ** np.abs(levels[:, None] - levels) @ self.counts
        intervals = np.full((_TABLES, self.knots, 2), cap)
        for cell in np.ndindex(_TABLES, self.knots):
            total = np.append(0, np.cumsum(counts[cell]))
            if total[-1] > 0:
                low, high = np.interp([tail, 1 - tail], total / total[-1], _EDGES)
                intervals[cell] = -low * cap, high * cap
        return np.asarray(intervals.clip(0) * widening)
