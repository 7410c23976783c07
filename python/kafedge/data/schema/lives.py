"""Where lives end: at an event in the log, at a failed flag, or where a sensor passes a limit."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kafedge.arrays import Doubles, Indexes, Mask

RUNNING, FAILED, REPLACED = 0, 1, 2
"""The states that a failed column can give."""


@dataclass(frozen=True)
class Lives:
    """Life `i` has the rows from `starts[i]` up to `starts[i + 1]`, those after its end included.

    Attributes:
        failed: Whether it ended in failure. If not, it is right-censored.
        ended_at: The time of its failure or replacement. NaN if it goes on.
        renewed_at: The time at which it took the place of another life. NaN if none is known.
    """

    starts: Indexes
    failed: Mask
    ended_at: Doubles
    renewed_at: Doubles

    @classmethod
    def one_each(cls, starts: Indexes) -> Self:
        count = len(starts) - 1
        return cls(starts, np.zeros(count, bool), np.full(count, np.nan), np.full(count, np.nan))

    def ending(self, last: Indexes, failed: Mask, ended_at: Doubles, renewed_at: Doubles) -> Self:
        """With a life that ends at each of the rows `last`. Any next row starts another."""
        lives = self.one_each(np.union1d(self.starts, last + 1))
        firsts, lasts = lives.starts[:-1], lives.starts[1:] - 1
        is_cut = ~np.isin(last + 1, self.starts)
        lives.renewed_at[np.searchsorted(firsts, self.starts[:-1])] = self.renewed_at
        lives.renewed_at[np.searchsorted(firsts, last[is_cut] + 1)] = renewed_at[is_cut]
        old, new = np.searchsorted(lasts, self.starts[1:] - 1), np.searchsorted(lasts, last)
        lives.failed[old], lives.ended_at[old] = self.failed, self.ended_at
        lives.ended_at[new] = np.fmin(lives.ended_at[new], ended_at)
        lives.failed[new] |= failed
        return lives

    def by_flags(self, states: Doubles, time: Doubles) -> Self:
        """Each stretch of flagged rows ends a life at its first row.

        A stretch that starts with the life describes the unit and not the row: that life ends at
        the stretch's last row.
        """
        state = _filled(states, self.starts)
        first, last = _stretches(state != RUNNING, self.starts)
        end = np.where(np.isin(first, self.starts), last, first)
        # A failure that the log dates is later than the last reading that is flagged for it.
        logged = np.isin(end + 1, self.starts[1:][~np.isnan(self.ended_at)])
        ended_at = np.where(logged, np.nan, time[end])
        return self.ending(last, state[first] == FAILED, ended_at, time[last])

    def by_limit(self, passed: Mask, known: Mask, time: Doubles, keep: Mask) -> Self:
        """A life fails where it passes the limit for good. Of the others, `keep` stay failed."""
        rows = np.arange(len(time), dtype=np.int32)
        within = np.maximum.reduceat(np.where(known & ~passed, rows, -1), self.starts[:-1])
        beyond = np.append(np.flatnonzero(passed), len(time))
        crossing = beyond[np.searchsorted(beyond, np.maximum(within, self.starts[:-1]))]
        crosses = crossing < self.starts[1:]
        ended_at = np.fmin(
            self.ended_at, np.where(crosses, time.take(crossing, mode="clip"), np.nan)
        )
        return replace(self, failed=crosses | keep, ended_at=ended_at)


def _filled(states: Doubles, starts: Indexes) -> NDArray[np.int8]:
    """Every row's state. Empty cells repeat their neighbours, unless only the ends are marked."""
    empty = np.isnan(states)
    if not empty.any():
        return states.astype(np.int8)
    life = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    state = pl.col("state")
    marks_ends = state.first().is_null() & (state.is_null().mean() > 0.5)
    filled = pl.when(~marks_ends).then(state.forward_fill().backward_fill()).otherwise(state)
    rows = pl.DataFrame({"life": life, "state": states}, nan_to_null=True)
    return rows.select(filled.over("life").fill_null(RUNNING).cast(pl.Int8)).to_series().to_numpy()


def _stretches(marks: Mask, starts: Indexes) -> tuple[Indexes, Indexes]:
    """The first and the last row of each unbroken run of marks within a life."""
    before, behind = np.roll(marks, 1), np.roll(marks, -1)
    before[starts[:-1]] = behind[starts[1:] - 1] = False
    return np.flatnonzero(marks & ~before), np.flatnonzero(marks & ~behind)
