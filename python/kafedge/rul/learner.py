"""Teaches a filter, whichever it is, from examples."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kafedge import _native
from kafedge.rul import arrays
from kafedge.rul.arrays import Floats, Indexes, Singles
from kafedge.rul.examples import Examples
from kafedge.rul.pilot import choose_centers
from kafedge.rul.projection import fit_projection
from kafedge.rul.settings import Settings
from kafedge.rul.sizing import Plan
from kafedge.runtime import Grid

ROWS = 16_000
LATE_ROWS = 10_000
LATE_SHARE = 0.42
"""Of the centres, for units that joined late."""
FLOOR = 0.1
WORN_SHARE = 0.06
_APART = 3.0
"""In bandwidths: how far to each side the two groups of units lie on the last feature."""


@dataclass(frozen=True)
class Learner:
    """A filter with the projections that feed it."""

    settings: Settings
    cap: float
    filter: _native.Filter
    projections: Floats | None
    grid: Grid | None = None

    @classmethod
    def start(
        cls, rows: Examples, settings: Settings, plan: Plan, cap: float, rng: np.random.Generator
    ) -> Self:
        """Learns the projections and, for the default model, the centres, but no weights."""
        projections, width = None, rows.tracks.shape[1]
        if settings.tracks_history:
            parts = [fit_projection(rows, late, cap, plan.width, rng) for late in (False, True)]
            projections = _side_by_side(parts, settings, plan)
            width = projections.shape[1]
        filter_ = _native.Filter(settings.filter, width, settings.dtype, plan.params(settings, width))
        learner = cls(settings, cap, filter_, projections)
        return learner._on_grid(rows, rng) if settings.trains_on_grid else learner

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

    def learn(self, rows: Examples, rng: np.random.Generator) -> int:
        """Learns from the rows, or as many as the filter has room for. Returns how many."""
        settings, filter_ = self.settings, self.filter
        if settings.trains_on_grid:
            rows = Examples.join(
                rows.sample(ROWS, rng, ~rows.late), rows.sample(LATE_ROWS, rng, rows.late)
            )
            weights = rows.weight.astype(filter_.dtype)
            filter_.partial_fit(self.features(rows), self._targets(rows), weights)
            return len(rows)

        rows = _in_order(_unweighted(rows, settings, rng), settings, rng)
        if filter_.capacity is not None:
            rows = rows[arrays.spread(len(rows), filter_.capacity - len(filter_.centers) or 1)]
        x, y = self.features(rows), self._targets(rows)
        starts = _starts(rows.history) if settings.has_feedback else [0, len(rows)]
        for part in map(slice, starts, starts[1:]):
            filter_.fit(x[part], y[part])
            filter_.end_sequence()
        return len(rows)

    def predict(self, rows: Examples) -> Floats:
        """Remaining life, not yet clipped."""
        x = self.features(rows)
        return self.gain * outputs(self.filter, x, _starts(rows.history))

    def _targets(self, rows: Examples) -> Floats:
        return (rows.life.clip(-FLOOR * self.cap, self.cap) / self.gain).astype(self.filter.dtype)

    def _on_grid(self, rows: Examples, rng: np.random.Generator) -> Self:
        """Chooses the centres and rounds them, so that the weights suit the centres that ship."""
        budget, bandwidth = self.filter.params["budget"], self.filter.params["bandwidth"]
        chosen = []
        for late, share in ((False, 1 - LATE_SHARE), (True, LATE_SHARE)):
            for real, part in ((True, 1 - WORN_SHARE), (False, WORN_SHARE)):
                count = int(budget * share * part) or int(real and not late)
                group = (rows.late == late) & (rows.real == real)
                if count and group.any():
                    x = self.features(rows.sample(max(2000, 4 * count), rng, group))
                    chosen.append(choose_centers(x, count, bandwidth, rng))
        centers = np.concatenate(chosen)
        grid = Grid.around(centers, bandwidth, "int8")
        self.filter.set_centers(np.unique(grid.round(centers), axis=0).astype(self.filter.dtype))
        return replace(self, grid=grid)


def outputs(filter_: _native.Filter, x: Floats, starts: Indexes) -> Singles:
    """The filter's outputs. Each history is a sequence of its own, should it feed them back."""
    x = np.ascontiguousarray(x, filter_.dtype)
    if not filter_.feedback or not len(x):
        return filter_.predict(x).astype(np.float32)
    parts = [filter_.predict(part) for part in np.split(x, starts[1:-1])]
    return np.concatenate(parts, dtype=np.float32)


def _starts(history: Indexes) -> Indexes:
    return np.flatnonzero(np.diff(history, prepend=-1, append=-1))


def _side_by_side(parts: list[Floats], settings: Settings, plan: Plan) -> Floats:
    """Lays out two projections so that one filter learns a separate function for each."""
    width, columns = parts[0].shape
    constant = np.eye(1, columns)
    if settings.is_gaussian:
        params = plan.params(settings, width + 1)
        params = _native.Filter(settings.filter, width + 1, settings.dtype, params).params
        widest = max(params.get("bandwidths") or [params["bandwidth"]])
        sides = (-_APART * widest * constant, _APART * widest * constant)
        return np.stack([np.vstack(pair) for pair in zip(parts, sides, strict=True)])
    # Other kernels reach everywhere, so each group gets inputs of its own, and an intercept.
    from_new, late = (np.vstack([part, constant]) for part in parts)
    return np.stack([np.vstack([from_new, 0 * late]), np.vstack([0 * from_new, late])])


def _unweighted(rows: Examples, settings: Settings, rng: np.random.Generator) -> Examples:
    """Rows that a filter without row weights should see."""
    if not settings.tracks_history:
        return rows
    if settings.has_feedback:
        # Whole sequences: every real history, and a quarter of those told from mid-life.
        retold = rows.history > rows.unit.max()
        return rows[rows.real & (~retold | (rows.history % 4 == 0))]
    rows = rows if settings.is_gaussian else rows[rows.real]
    count = min(ROWS + LATE_ROWS, int(rows.weight.sum() / rows.weight.max()) + 1)
    return rows.sample(count, rng)


def _in_order(rows: Examples, settings: Settings, rng: np.random.Generator) -> Examples:
    order = settings.order or ("shuffled" if settings.tracks_history else "natural")
    if order == "shuffled" and settings.has_feedback:
        key = rng.permutation(rows.history.max() + 1)[rows.history]
    elif order == "shuffled":
        key = rng.permutation(len(rows))
    else:
        lengths = np.bincount(rows.unit, rows.real & (rows.history == rows.unit))
        direction = {"natural": 0, "ascending": 1, "descending": -1}[order]
        key = np.argsort(np.argsort(direction * lengths, kind="stable"))[rows.unit]
    return rows[np.argsort(key, kind="stable")]
