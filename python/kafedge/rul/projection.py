"""Learns the metric: the few combinations of the tracks along which life changes."""

import numpy as np

from kafedge.arrays import Floats
from kafedge.rul import pilot
from kafedge.rul.examples import Examples
from kafedge.rul.life import CLOCK, MEANS
from kafedge.rul.pilot import Pilot
from kafedge.rul.sizing import Plan

# How much the first pilot makes of the age and, in late joiners, the time seen and the trends.
AGE_WEIGHT = 6.0
SEEN_WEIGHT = 2.0
TREND_WEIGHT = 2.0
POWER = 0.25
"""An axis is scaled by its share of the strongest one's squared gradient, to this power."""


def starting_matrix(rows: Examples, late: bool) -> Floats:
    """Takes the tracks to each mean's distance from the baseline, the baseline, and the clock."""
    track = np.eye(MEANS)
    track[-1, :-1] = -1
    if late:
        track[:, :-1] *= TREND_WEIGHT
    matrix = np.eye(rows.tracks.shape[1])
    matrix[CLOCK:, CLOCK:] = np.kron(np.eye((len(matrix) - CLOCK) // MEANS), track)
    matrix[0, 0], matrix[1, 1] = AGE_WEIGHT, SEEN_WEIGHT * late
    return matrix


def fit_projection(
    rows: Examples, late: bool, cap: float, plan: Plan, rng: np.random.Generator
) -> Floats:
    """A constant and a row of weights for each feature. Their mean variance is 1.

    Each round fits a pilot, and keeps the leading axes of its gradients' outer products.
    """
    group, width = rows.real & (rows.late == late), plan.width
    if not group.any():
        return np.zeros((width, 1 + rows.tracks.shape[1]))
    start = starting_matrix(rows, late)
    axes: Floats = np.eye(len(start))
    for kept in (width + 3, width):
        known = rows.sample(pilot.ROWS, rng, group)
        x = known.tracks @ (start @ axes)
        gradients = Pilot(x, known.life.clip(0, cap), known.weight, rng).gradients(x) @ axes.T
        strength, axes = np.linalg.eigh(gradients.T @ gradients)
        strength = strength[::-1][:kept].clip(1e-200)
        axes = axes[:, ::-1][:, :kept] * (strength / strength[0]) ** POWER

    matrix = start @ axes
    x = known.tracks @ matrix
    scale = np.sqrt(width / (x.var(axis=0).sum() or 1))
    return np.column_stack([-scale * x.mean(axis=0), scale * matrix.T])
