"""Recognises a unit that joined late by its wear, for fleets whose ages are unknown."""

import numpy as np

from kafedge.arrays import Floats
from kafedge.rul.examples import from_mid_life
from kafedge.rul.histories import Histories
from kafedge.rul.life import observe
from kafedge.rul.timescale import Timescale

_FALSE_ALARMS = 0.01


def fit_lateness(
    section: bytes, histories: Histories, timescale: Timescale, rng: np.random.Generator
) -> Floats | None:
    """A linear discriminant on the tracks: positive for worn starts, and for few new units."""

    def early_tracks(told: Histories, wanted: float) -> Floats:
        early = told.age - told.age[told.first][told.owner] <= timescale.baseline
        return observe(section, told)[0][early & (told.life < wanted)].astype(np.float64)

    histories = histories.sample(100_000)
    new = early_tracks(histories, np.inf)
    worn = early_tracks(from_mid_life(histories, timescale, rng), timescale.cap)
    if min(len(new), len(worn)) < 2:
        return None
    scatter = np.cov(new.T) + 0.1 * np.cov(worn.T) + 1e-3 * np.eye(new.shape[1])
    weights = np.linalg.solve(scatter, worn.mean(axis=0) - new.mean(axis=0))
    return np.append(-np.quantile(new @ weights, 1 - _FALSE_ALARMS), weights)
