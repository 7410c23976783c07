"""The distribution of life, from errors on held-out units. As a histogram, they can be updated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats, Mask
from kafedge.pipeline import Stage
from kafedge.rul import config
from kafedge.rul.config import Calibrating


@dataclass(frozen=True)
class Distribution(Stage):
    name = "distribution"

    probabilities: Floats
    offsets: Floats
    """By kind of history, level of the prediction and probability."""
    knots: int
    lower: int
    upper: int
    tail: float = config.Distribution.tail
    least_share: float = config.Distribution.least_share

    @classmethod
    def of(cls, probabilities: Sequence[float] | Floats, offsets: Floats) -> Self:
        shares = np.asarray(probabilities, np.float64)
        lower, upper = (int(np.abs(shares - end).argmin()) for end in config.Distribution.interval)
        return cls(shares, offsets, offsets.shape[1], lower, upper)


@dataclass(frozen=True)
class Calibration:
    counts: Floats
    """The weight of exact and of censored errors, by kind of history, level and size."""
    cap: float
    rules: Calibrating

    @classmethod
    def empty(cls, kinds: int, knots: int, cap: float) -> Self:
        rules = Calibrating()
        return cls(np.zeros((2, kinds, knots, rules.bins), np.float32), cap, rules)

    @property
    def _edges(self) -> Floats:
        """Of the bins of error, in caps: finest near zero."""
        roots = np.linspace(-1, 1, self.rules.bins + 1)
        return np.asarray(self.rules.reach * roots * np.abs(roots))

    def add(self, kind: Floats, level: Floats, life: Floats, exact: Mask, weight: Floats) -> Self:
        """With more errors. `level` comes from a model that has not seen these rows' units."""
        _, kinds, knots, bins = self.counts.shape
        level, life = (level / self.cap).clip(0, 1), (life / self.cap).clip(0, self.rules.reach)
        censored = ~exact & (life < self.rules.reach)
        place = level * (knots - 1)
        below = np.minimum(place.astype(int), knots - 2)
        added = np.zeros(self.counts.size)
        # Each error is shared between the two levels that it lies between, at the size that it
        # would have there: errors near failure are small, and a decision turns on them.
        for knot, share in (below, below + 1 - place), (below + 1, place - below):
            error = (life - level) * self._scale(knot / (knots - 1)) / self._scale(level)
            size = (np.searchsorted(self._edges, error) - 1).clip(0, bins - 1)
            cells = (censored, kind.astype(int) % kinds, knot, size)
            added += np.bincount(
                np.ravel_multi_index(cells, self.counts.shape), weight * share, added.size
            )
        return replace(self, counts=(self.counts + added.reshape(self.counts.shape)).astype("f4"))

    def _scale(self, level: Floats) -> Floats:
        return self.rules.error_floor + np.minimum(level, self.rules.error_plateau)

    def faded(self, kept: float) -> Self:
        return replace(self, counts=np.float32(kept) * self.counts)

    def occupancy(self) -> Floats:
        """The time that whole histories spent at each level."""
        return np.asarray(self.counts[:, :2].sum(axis=(0, 1, 3), dtype=np.float64))

    def distribution(
        self, probabilities: Sequence[float] | Floats, units: int, survivors: float
    ) -> Distribution:
        """For each kind and level, the quantiles of a Kaplan-Meier curve of the errors.

        A unit's errors go together, so few failed `units` say little about the tails or about any
        one level. They get wider tails, and each level borrows more from its neighbours. Nor
        can any errors show how long the `survivors` live: the share that outlast the oldest unit.
        """
        rules, (_, kinds, knots, _) = self.rules, self.counts.shape
        borrowed = np.clip(rules.borrowing / units**2, rules.least_borrowed, rules.most_borrowed)
        levels = np.arange(knots)
        counts = borrowed ** np.abs(levels[:, None] - levels) @ self.counts.astype(np.float64)
        unseen = ~counts.any(axis=(0, 2, 3))
        counts[:, unseen] = counts.sum(axis=1, keepdims=True)
        at_risk = np.cumsum(counts.sum(axis=0)[..., ::-1], axis=-1)[..., ::-1]
        failed = 1 - np.cumprod(1 - arrays.ratio(counts[0], at_risk).clip(0, 1), axis=-1)

        normal, end = NormalDist(), config.Distribution.interval[0]
        scores = np.array(
            [*map(normal.inv_cdf, np.clip(probabilities, *config.Distribution.extremes))]
        )
        tail = end * max(1 - rules.tail_units / units, rules.least_tail)
        outward = np.minimum(np.abs(scores / normal.inv_cdf(end)), 1)
        stretch = 1 + outward**2 * (normal.inv_cdf(tail) / normal.inv_cdf(end) - 1)
        shares = [0.5, *map(normal.cdf, scores * stretch)]

        unseen_lives = (scores > 0) * rules.survivors_widening * survivors
        widening = 1 + outward**2 * (rules.widening_units / units + unseen_lives)

        offsets = np.zeros((kinds, knots, len(scores)))
        for kind, knot in np.ndindex(kinds, knots):
            curve = np.append(0, failed[kind, knot])
            if not at_risk[kind, knot, 0]:
                offsets[kind, knot] = np.sign(scores) * np.maximum(outward, np.abs(scores) / 1.65)
                continue
            # What is still alive at the end of the curve lives beyond the reach.
            beyond = max(rules.reach - knot / (knots - 1), self._edges[curve.argmax()])
            median, *errors = np.interp(shares, curve, self._edges, right=beyond).clip(max=beyond)
            offsets[kind, knot] = median + (np.array(errors) - median) * widening
        return Distribution.of(probabilities, offsets * self.cap)
