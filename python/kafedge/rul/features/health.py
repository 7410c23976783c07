"""Health indexes, by slow feature analysis."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats, Mask
from kafedge.pipeline import Stage
from kafedge.rul import config
from kafedge.rul.samples.histories import Histories


@dataclass(frozen=True)
class Health(Stage):
    name = "health"

    weights: Floats
    """From sensors to indexes. Like `loadings`, which lead back, it has a row a sensor."""
    loadings: Floats

    @classmethod
    def fit(cls, scaled: Floats, histories: Histories, most: int, attributes: Mask) -> Self:
        """Up to `most` indexes of wear, and then one for each of the fixed `attributes`."""
        own = np.eye(len(attributes))
        slow = _slow_features(scaled[:, ~attributes], histories, most)
        return cls(*(np.hstack([own[:, ~attributes] @ part, own[:, attributes]]) for part in slow))

    @property
    def count(self) -> int:
        return int(self.weights.shape[1])


def _slow_features(scaled: Floats, histories: Histories, most: int) -> tuple[Floats, Floats]:
    """Wear is slow and noise is fast, so health is where a unit's variance is largest relative to
    that of its steps from one reading to the next."""
    least, taper = config.Health.least_signal, config.Health.taper
    within = _covariance(arrays.within_units(scaled, histories.starts))
    noise = _covariance(np.diff(scaled, axis=0)[histories.continues]) / 2
    noise += np.diag(config.Health.noise_ridge * np.diag(noise) + config.Health.noise_floor)
    whiten = np.linalg.inv(np.linalg.cholesky(noise)).T
    signal, axes = np.linalg.eigh(whiten.T @ within @ whiten)
    count = np.clip((signal > least).sum(), 1, most)
    signal, axes = signal[::-1][:count].clip(least), axes[:, ::-1][:, :count]
    weights = whiten @ axes * np.sqrt(signal - 1) / signal * (signal / signal[0]) ** taper
    total = _covariance(scaled)
    return weights, total @ weights @ np.linalg.pinv(weights.T @ total @ weights)


def _covariance(centred: Floats) -> Floats:
    """About zero, with missing values as zeros, scaled up to each column's own variance."""
    present = arrays.ratio(arrays.filled(centred), np.sqrt((~np.isnan(centred)).sum(axis=0)))
    return present.T @ present
