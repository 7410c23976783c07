"""How far wear must fall back to mean a repair."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kafedge.arrays import Floats
from kafedge.pipeline import UNLIMITED, Pipeline, Stage
from kafedge.rul.config import Fallback, Time
from kafedge.rul.features.averages import by_signal
from kafedge.rul.samples.examples import Examples
from kafedge.rul.samples.histories import Histories


@dataclass(frozen=True)
class Repair(Stage):
    name = "repair"

    weights: Floats
    recovery: float = UNLIMITED
    mended: float = -UNLIMITED

    @classmethod
    def fit(cls, pipeline: Pipeline, rows: Examples, histories: Histories, cap: float) -> Self:
        """Wear is a line in the shortest moving averages: about 0 when new, and 1 at failure."""
        rows = rows[rows.real & (rows.exact | (rows.life >= cap))]
        means = by_signal(rows.tracks)[:, :, 0].astype(np.float64)
        x, wear = (
            means - means.mean(axis=0),
            np.exp(-rows.life.clip(0) / (Fallback.wear_scale * cap)),
        )
        gram = x.T @ x
        # A ridge, so that it does not rest on small differences between like signals.
        weights = np.linalg.solve(gram + np.diag(0.01 * np.diag(gram) + 1e-9), x.T @ wear)
        watching = cls(weights)
        recovered = pipeline.with_stages(watching).observe(histories.rows(), "recovered")[0]
        usual = float(np.quantile(histories.largest(recovered), Time.usual_share))
        most = Time.margin * (1 + 2 / len(histories)) * usual
        mended = float(Fallback.mended - wear.mean() + means.mean(axis=0) @ weights)
        return replace(watching, recovery=max(most, Fallback.least_recovery), mended=mended)
