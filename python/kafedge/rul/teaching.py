"""Teaches a filter, whichever it is, from examples."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from kafedge import _native, arrays
from kafedge.arrays import Floats
from kafedge.rul.examples import Examples
from kafedge.rul.learner import Learner
from kafedge.rul.pilot import CANDIDATES, choose_centers
from kafedge.rul.projection import fit_projection
from kafedge.rul.settings import Settings
from kafedge.rul.sizing import Plan
from kafedge.runtime import Grid

ROWS = 16_000
LATE_ROWS = 10_000
LATE_SHARE = 0.42
"""Of the centres, for units that joined late."""
WORN_SHARE = 0.06
"""Of the centres, for wear beyond failure."""
_FLOOR = -0.1
"""In caps: targets past failure go down to here, so that the fit's ripple stays below zero."""
_APART = 3.0
"""In bandwidths: how far to each side the two groups of units lie on the last feature."""


def start(
    rows: Examples, settings: Settings, plan: Plan, cap: float, rng: np.random.Generator
) -> Learner:
    """Learns the projections and, for the default model, the centres, but no weights."""
    projections, width = None, rows.tracks.shape[1]
    if settings.tracks_history:
        parts = [fit_projection(rows, late, cap, plan, rng) for late in (False, True)]
        projections = _side_by_side(parts, settings, plan)
        width = projections.shape[1]
    filter_ = _native.Filter(settings.filter, width, settings.dtype, plan.params(settings, width))
    # Kernel sums must fall to zero, the safe side. A line through centred sensors needs lifting.
    linear = projections is None and settings.filter_params.get("kernel", "linear") == "linear"
    intercept = float(rows.life.clip(0, cap).mean()) if linear else 0.0
    learner = Learner(settings, cap, filter_, projections, intercept)
    return _on_grid(learner, rows, rng) if settings.trains_on_grid else learner


def teach(learner: Learner, rows: Examples, rng: np.random.Generator) -> int:
    """Learns from the rows, or from as many as the filter has room for. Returns how many."""
    settings, filter_ = learner.settings, learner.filter
    if settings.trains_on_grid:
        late = rows.late
        rows = Examples.join(rows.sample(ROWS, rng, ~late), rows.sample(LATE_ROWS, rng, late))
    else:
        rows = _in_order(_unweighted(rows, settings, rng), settings, rng)
    if filter_.capacity is not None:
        # A full filter is offered one row, and refuses in its own words.
        rows = rows[arrays.spread(len(rows), filter_.capacity - len(filter_.centers) or 1)]
    x = learner.features(rows)
    life = rows.life.clip(_FLOOR * learner.cap, learner.cap)
    y = ((life - learner.intercept) / learner.gain).astype(x.dtype)

    if settings.trains_on_grid:
        filter_.partial_fit(x, y, rows.weight.astype(x.dtype))
        return len(rows)
    for first, end in pairwise(arrays.runs(rows.history) if settings.has_feedback else (0, len(x))):
        filter_.fit(x[first:end], y[first:end])
        filter_.end_sequence()
    return len(rows)


def _on_grid(learner: Learner, rows: Examples, rng: np.random.Generator) -> Learner:
    """Chooses the centres and rounds them, so that the weights suit the centres that ship."""
    filter_ = learner.filter
    budget, bandwidth = filter_.params["budget"], filter_.params["bandwidth"]
    chosen: list[Floats] = []
    for late, real, share in (
        (True, False, LATE_SHARE * WORN_SHARE),
        (False, False, (1 - LATE_SHARE) * WORN_SHARE),
        (True, True, LATE_SHARE * (1 - WORN_SHARE)),
        (False, True, None),
    ):
        count = int(budget * share) if share else budget - sum(map(len, chosen))
        group = (rows.late == late) & (rows.real == real)
        if count and group.any():
            x = learner.features(rows.sample(max(CANDIDATES, 4 * count), rng, group))
            chosen.append(choose_centers(x, count, bandwidth, rng))
    centers = np.concatenate(chosen)
    grid = Grid.around(centers, bandwidth, "int8")
    filter_.set_centers(np.unique(grid.round(centers), axis=0).astype(filter_.dtype))
    return replace(learner, grid=grid)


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
        retold = rows.history != rows.unit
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
