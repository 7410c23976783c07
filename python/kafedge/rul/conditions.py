"""Finds the columns that are operating conditions, when the user names none.

A condition does not change with wear, and moves other columns.
"""

import numpy as np

from kafedge.rul import arrays, regimes
from kafedge.rul.arrays import Floats
from kafedge.rul.histories import Histories
from kafedge.rul.scaling import fit_scaling
from kafedge.rul.wear import wears

_MOST_CONTINUOUS = 4
_LEAST_EXPLAINED = 0.1
_GROWTH = 5.0
"""More than a random walk shows, so that a wandering load is not taken for wear."""


def find_conditions(histories: Histories) -> list[int]:
    values, progress = histories.readings.astype(np.float64), histories.progress
    columns = list(range(values.shape[1]))
    groups, switching = regimes.split(values, progress, columns)
    scaled = fit_scaling(histories, switching, columns)[1]
    wearing = wears(scaled, histories, _GROWTH)
    if switching:
        # Sensors part the regimes too, but are better kept as sensors. They serve only if
        # nothing else does, and not for a rare cluster, which is more likely bad data.
        steady = [column for column in columns if not wearing[column]]
        steady_groups, steady = regimes.split(values, progress, steady)
        glitches = min(map(len, groups)) < 0.05 * sum(map(len, groups))
        if glitches or len(steady_groups) >= len(groups):
            switching = steady
            scaled = fit_scaling(histories, switching, columns)[1]
            wearing = wears(scaled, histories, _GROWTH)

    rows = arrays.spread(len(values), 10_000)
    moving = arrays.filled(arrays.within_units(scaled, histories.starts))[rows]
    levels = arrays.filled(scaled)[rows]
    candidates = [column for column in columns if not wearing[column] and column not in switching]
    continuous: list[int] = []
    while candidates and len(continuous) < min(_MOST_CONTINUOUS, len(columns) - len(switching) - 1):
        total = (moving**2).sum(axis=0)
        others = [column for column in columns if column not in switching + continuous]
        shares = {}
        for column in candidates:
            share = arrays.ratio((_explained(moving, levels[:, column]) ** 2).sum(axis=0), total)
            shares[column] = share[[other for other in others if other != column]]
        best = max(shares, key=lambda column: shares[column].sum())
        if shares[best].max() < _LEAST_EXPLAINED + 20 / len(rows):
            break
        moving = moving - _explained(moving, levels[:, best])
        continuous.append(best)
        # A load can hide wear, which shows once it is regressed out.
        residuals = fit_scaling(histories, switching + continuous, columns)[1]
        wearing = wears(residuals, histories, _GROWTH)
        candidates = [column for column in candidates if column != best and not wearing[column]]
    return sorted(switching + continuous)


def _explained(values: Floats, condition: Floats) -> Floats:
    """The part of each column that a quadratic in `condition` explains."""
    design = np.vander(condition, 3)
    return design @ (np.linalg.pinv(design.T @ design) @ (design.T @ values))
