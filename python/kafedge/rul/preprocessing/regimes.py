"""Finds the operating regimes: clusters of conditions that shift the sensors."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from kafedge import _native, arrays
from kafedge.arrays import Floats, Indexes, singles
from kafedge.pipeline import Stage
from kafedge.rul.config import Conditions, Sensors


@dataclass(frozen=True)
class Regimes(Stage):
    name = "regimes"

    centers: Floats
    """A row of conditions for each regime."""
    scales: Floats
    reach: float
    terms: Floats = field(default_factory=lambda: np.zeros((0, 3)))
    """The conditions that each polynomial term multiplies, counted from 1; 0 for none."""
    patience: float = Sensors.patience

    @classmethod
    def fit(cls, conditions: Floats, groups: list[Indexes]) -> Self:
        centers = np.array([arrays.quantiles(conditions[rows], 0.5)[0] for rows in groups])
        offsets = [conditions[rows] - at for rows, at in zip(groups, centers, strict=True)]
        width = arrays.quantiles(np.abs(np.concatenate(offsets)), Conditions.within_share)[0]
        width = np.maximum(width, Conditions.least_width * np.ptp(centers, axis=0))
        # A condition that never varied may still be rounded differently in another file.
        scales = 1 / np.where(
            width > 0, width, np.maximum(Conditions.least_width * np.abs(centers[0]), 1e-6)
        )
        distances = (arrays.filled(np.concatenate(offsets) * scales) ** 2).sum(axis=1)
        usual = np.quantile(distances, Conditions.within_share)
        reach = min(Conditions.beyond_farthest * distances.max(), Conditions.beyond_usual * usual)
        return cls(centers, scales, max(float(reach), 1))

    def locate(self, conditions: Floats) -> tuple[Indexes, Floats]:
        """Each row's regime, or -1 if it is unclear, and its scaled offset from the centre."""
        nearest = np.zeros(len(conditions), np.int64)
        if len(self.scales):
            nearest = _native.locate_regimes(self.section(), singles(conditions))
        return nearest, (conditions - self.centers[nearest]) * self.scales


def split(values: Floats, progress: Floats, by: list[int]) -> tuple[list[Indexes], list[int]]:
    """Groups of sampled rows, parted at gaps in the columns `by`, and the columns that served.

    A condition with more levels than there may be regimes is left whole, as a continuous one.
    """
    pending, groups, used = [arrays.spread(len(values), Conditions.sampled_rows)], [], set()
    everything = pending[0]
    while pending:
        rows = pending.pop()
        if cut := _best_cut(values[rows], progress[rows], by):
            column, threshold = cut
            used.add(column)
            side = values[rows, column]
            pending += [rows[side > threshold], rows[side <= threshold]]
        else:
            groups.append(rows)
        if len(groups) + len(pending) > Conditions.most_regimes:
            return [everything], []
    return groups, sorted(used)


def _best_cut(values: Floats, progress: Floats, by: list[int]) -> tuple[int, float] | None:
    """The gap that shifts the other columns most, and does not just part young from old."""
    cuts = []
    for column in by:
        ordered = np.sort(values[~np.isnan(values[:, column]), column])
        margin = max(Conditions.fewest_rows, len(ordered) // 100)
        inner = ordered[margin - 1 : len(ordered) - margin + 1]
        if len(inner) > 1 and inner[-1] > inner[0]:
            gaps = np.diff(inner)
            at = gaps.argmax()
            if gaps[at] >= Conditions.least_gap * (inner[-1] - inner[0]):
                cuts.append((column, float(inner[at] + gaps[at] / 2)))
    if not cuts:
        return None

    tamed = values.clip(*arrays.quantiles(values, *Conditions.bulk))
    variance, scores = arrays.variance(tamed), {}
    for column, threshold in cuts:
        above, below = values[:, column] > threshold, values[:, column] <= threshold
        shift = arrays.mean(tamed[above]) - arrays.mean(tamed[below])
        explained = arrays.ratio(above.mean() * below.mean() * shift**2, variance)
        total, explained[column] = explained.sum(), 0
        by_age = abs(progress[above].mean() - progress[below].mean())
        chance = 1 / np.sqrt(min(above.sum(), below.sum()))
        if explained.max() > Conditions.least_shift and by_age < Conditions.most_by_age + chance:
            scores[column, threshold] = round(total, 6)
    return max(scores, key=scores.__getitem__, default=None)
