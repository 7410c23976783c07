"""A filter with the projections that feed it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from kafedge import _native
from kafedge.arrays import Floats, Indexes, Singles, runs
from kafedge.rul.settings import Settings
from kafedge.runtime import Grid

if TYPE_CHECKING:
    from kafedge.rul.examples import Examples


@dataclass(frozen=True)
class Learner:
    settings: Settings
    cap: float
    filter: _native.Filter
    projections: Floats | None
    intercept: float
    """Life at an output of zero."""
    grid: Grid | None = None

    @property
    def gain(self) -> float:
        """Life for each unit of output. Feedback is only stable on targets of unit scale."""
        return self.cap if self.settings.has_feedback else 1.0

    def features(self, rows: Examples) -> Floats:
        x: Floats = rows.tracks
        if self.projections is not None:
            from_new, late = (rows.tracks @ p[:, 1:].T + p[:, 0] for p in self.projections)
            x = np.where(rows.late[:, None], late, from_new)
        return np.ascontiguousarray(x, self.filter.dtype)

    def predict(self, rows: Examples) -> Floats:
        """Remaining life, not yet clipped."""
        x = self.features(rows)
        return self.intercept + self.gain * outputs(self.filter, x, runs(rows.history))


def outputs(filter_: _native.Filter, x: Floats, starts: Indexes) -> Singles:
    """The filter's outputs. Each history is a sequence of its own, should it feed them back."""
    x = np.ascontiguousarray(x, filter_.dtype)
    if not filter_.feedback or not len(x):
        return filter_.predict(x).astype(np.float32)
    parts = [filter_.predict(part) for part in np.split(x, starts[1:-1])]
    return np.concatenate(parts, dtype=np.float32)
