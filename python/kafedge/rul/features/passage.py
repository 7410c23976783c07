"""First passage: the signal that units fail at much the same value of, and that value."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kafedge.pipeline import Pipeline, Stage
from kafedge.rul.features.averages import by_signal
from kafedge.rul.samples.histories import Histories


@dataclass(frozen=True)
class Passage(Stage):
    name = "passage"

    signal: int
    threshold: float
    direction: float
    half_time: float

    @classmethod
    def fit(cls, pipeline: Pipeline, histories: Histories, cap: float) -> Self | None:
        """It takes the signal that travels furthest, relative to its scatter at failure."""
        left = np.where(
            histories.failed, np.nan_to_num(histories.life[histories.last], nan=cap), cap
        )
        firsts, ends = np.zeros((2, len(histories.age)), bool)
        firsts[histories.first] = ends[
            histories.last[left <= np.quantile(left, 0.01) + cap / 20]
        ] = True
        new, spent = (
            by_signal(pipeline.observe(histories.rows(rows))[0])[:, :, 0] for rows in (firsts, ends)
        )
        if not new.size:
            return None
        thresholds = np.median(spent, axis=0)
        travel = thresholds - np.median(new, axis=0)
        scatter = np.sqrt(((spent - thresholds) ** 2).mean(axis=0))
        # A counter that never left zero has no scatter, and no travel either.
        best = int((np.abs(travel) / (scatter + 1e-3)).argmax())
        return cls(best, float(thresholds[best]), float(np.sign(travel[best])), cap)
