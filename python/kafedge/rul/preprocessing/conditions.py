"""Finds the columns that are operating conditions, besides those that are named.

A condition does not change with wear, and moves other columns.
"""

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats
from kafedge.rul.config import Conditions
from kafedge.rul.preprocessing import regimes
from kafedge.rul.preprocessing.scaling import fit_scaling
from kafedge.rul.preprocessing.wear import wears
from kafedge.rul.samples.histories import Histories


def find_conditions(histories: Histories, named: list[int]) -> list[int]:
    columns = list(range(histories.readings.shape[1]))
    known = named or _switching(histories)
    scaled = fit_scaling(histories, known, columns).scaled
    wearing = wears(scaled, histories)

    rows = arrays.spread(len(scaled), 10_000)
    moving = arrays.filled(arrays.within_units(scaled, histories.starts))[rows]
    levels = arrays.filled(scaled)[rows]
    candidates = [column for column in columns if not wearing[column] and column not in known]
    continuous: list[int] = []
    while candidates and len(continuous) < min(
        Conditions.most_continuous, len(columns) - len(known) - 1
    ):
        total = (moving**2).sum(axis=0)
        others = [column for column in columns if column not in known + continuous]
        needed = np.where(
            wearing, Conditions.explains_wearing, Conditions.explains_other
        ) + 20 / len(rows)
        scores = {}
        for column in candidates:
            share = arrays.ratio((_explained(moving, levels[:, column]) ** 2).sum(axis=0), total)
            moved = [other for other in others if other != column and share[other] > needed[other]]
            if moved:
                scores[column] = share[moved].sum()
        if not scores:
            break
        best = max(scores, key=scores.__getitem__)
        moving = moving - _explained(moving, levels[:, best])
        continuous.append(best)
        # A load can hide wear, which shows once it is regressed out.
        residuals = fit_scaling(histories, known + continuous, columns).scaled
        wearing = wears(residuals, histories)
        candidates = [column for column in candidates if column != best and not wearing[column]]
    return sorted(known + continuous)


def _switching(histories: Histories) -> list[int]:
    """The columns whose gaps part the regimes."""
    values, progress = histories.readings.astype(np.float64), histories.progress
    columns = list(range(values.shape[1]))
    groups, switching = regimes.split(values, progress, columns)
    if not switching:
        return []
    # Sensors part the regimes too, but are better kept as sensors. They serve only if
    # nothing else does, and not for a rare cluster, which is more likely bad data.
    wearing = wears(fit_scaling(histories, switching, columns).scaled, histories)
    steady = [column for column in columns if not wearing[column]]
    steady_groups, steady = regimes.split(values, progress, steady)
    glitches = min(map(len, groups)) < Conditions.glitch_share * sum(map(len, groups))
    return steady if glitches or len(steady_groups) >= len(groups) else switching


def _explained(values: Floats, condition: Floats) -> Floats:
    """The part of each column that a quadratic in `condition` explains."""
    design = np.vander(condition, 3)
    return design @ (np.linalg.pinv(design.T @ design) @ (design.T @ values))
