"""Recognises a left-truncated history by its wear, for fleets whose ages are unknown."""

import numpy as np

from kafedge.arrays import Floats
from kafedge.pipeline import Pipeline
from kafedge.rul import config
from kafedge.rul.features.averages import CONSTANT, PACE
from kafedge.rul.preprocessing.clock import Clock
from kafedge.rul.samples.augmentation import Augmenter
from kafedge.rul.samples.histories import Histories


def fit_delayed_entry(
    pipeline: Pipeline, histories: Histories, augmenter: Augmenter, rng: np.random.Generator
) -> Floats | None:
    """A linear discriminant on the tracks: positive for worn starts, and for few new units."""

    def early_tracks(of: Histories, life: float) -> Floats:
        wanted = (of.watched <= pipeline[Clock].baseline) & (of.life < life)
        tracks = pipeline.observe(of.rows(wanted))[0].astype(np.float64)
        tracks[:, PACE] = 0
        return tracks

    histories = histories.sample(config.Size.checked_rows)
    new = early_tracks(histories, np.inf)
    worn = early_tracks(augmenter.left_truncated(histories, rng), augmenter.time.cap)
    if min(len(new), len(worn)) < 2:
        return None
    scatter = np.cov(new.T) + config.Health.worn_scatter * np.cov(worn.T)
    scatter += config.Health.scatter_floor * np.eye(new.shape[1])
    weights = np.linalg.solve(scatter, worn.mean(axis=0) - new.mean(axis=0))
    weights[CONSTANT] = -np.quantile(new @ weights, 1 - config.Health.false_late)
    return weights
