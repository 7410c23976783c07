"""How far wear must fall back to mean a repair."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats
from kafedge.pipeline import Stage
from kafedge.rul import config
from kafedge.rul.features.averages import by_signal
from kafedge.rul.samples.examples import Examples


@dataclass(frozen=True)
class Repair(Stage):
    name = "repair"

    weights: Floats
    recovery: float
    mended: float
    worn_life: float

    @classmethod
    def fit(cls, rows: Examples, cap: float) -> Self:
        """Wear is a line in the shortest moving averages: about 0 when new, and 1 at failure."""
        rows = rows[rows.real & (rows.exact | (rows.life >= cap))]
        means = by_signal(rows.tracks)[:, :, 0].astype(np.float64)
        x, wear = (
            means - means.mean(axis=0),
            np.exp(-rows.life.clip(0) / (config.Repair.scale * cap)),
        )
        gram = x.T @ x
        weights = np.linalg.solve(
            gram + np.diag(config.Repair.ridge * np.diag(gram) + 1e-9), x.T @ wear
        )
        # The ridge is there to spread the weights, and must not shrink the scale.
        weights *= arrays.ratio(weights @ x.T @ wear, np.array(weights @ gram @ weights))
        fitted, new = means @ weights, float((means @ weights).mean() - wear.mean())

        histories = np.split(fitted, arrays.runs(rows.history)[1:-1])
        falls = [(np.maximum.accumulate(own) - own).max() for own in histories]
        usual = config.Time.margin * float(np.quantile(falls, config.Time.usual_share))
        rules = config.Repair
        return cls(
            weights, max(usual, rules.least_recovery), new + rules.mended, rules.worn_life * cap
        )
