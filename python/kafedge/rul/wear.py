"""Which columns change as units wear, and along which directions."""

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats, Mask
from kafedge.rul.histories import Histories

_TAPER = 0.2
"""Weaker directions are scaled down by their share of the strongest one's signal, to this power."""
_GROWTH = 4.5
"""Between the 3.5 of a random walk and the 8 of steady wear."""
_LEAST_SIGNAL = 1.1
"""A direction's variance as a multiple of its noise, below which it is not worth a track."""


def wears(values: Floats, histories: Histories) -> Mask:
    """Whether each column has drifted by the time of failure.

    It has if the units agree on the direction. As fault modes may pull in opposite directions,
    it also has if its squared drift at the end is many times that in mid-life.
    A sensor that was fitted late or died early is judged over the time that it served.
    """
    progress = _progress_in_service(values, histories)
    early, middle, end = (
        arrays.unit_means(np.where(rows, values, np.nan), histories.starts)[histories.failed]
        for rows in (progress < 0.3, (progress > 0.33) & (progress <= 0.5), progress >= 0.83)
    )
    drift = end - early
    units = (~np.isnan(drift)).sum(axis=0)
    agreed = arrays.mean(drift) ** 2 * units > 3.5**2 * arrays.variance(drift)
    grown = arrays.mean(drift**2) > (_GROWTH + 15 / len(drift)) * arrays.mean((middle - early) ** 2)
    return np.asarray((agreed | grown) & (units > 1))


def _progress_in_service(values: Floats, histories: Histories) -> Floats:
    """Each value's place between its column's first and last in the unit, from 0 to 1."""
    rows = np.where(np.isnan(values), np.nan, np.arange(len(values))[:, None])
    first, last = (
        extreme.reduceat(rows, histories.first)[histories.owner] for extreme in (np.fmin, np.fmax)
    )
    return arrays.ratio(rows - first, last - first)


def health_directions(scaled: Floats, histories: Histories, most: int) -> tuple[Floats, Floats]:
    """Weights from sensors to health, and loadings back; each has a row a sensor.

    Wear is slow and noise is fast, so health is where a unit's variance is largest relative to
    that of its steps from one reading to the next.
    """
    within = _covariance(arrays.within_units(scaled, histories.starts))
    noise = _covariance(np.diff(scaled, axis=0)[histories.continues]) / 2
    noise += np.diag(0.02 * np.diag(noise) + 1e-4)
    whiten = np.linalg.inv(np.linalg.cholesky(noise)).T
    signal, axes = np.linalg.eigh(whiten.T @ within @ whiten)
    count = np.clip((signal > _LEAST_SIGNAL).sum(), 1, most)
    signal, axes = signal[::-1][:count].clip(_LEAST_SIGNAL), axes[:, ::-1][:, :count]
    weights = whiten @ axes * np.sqrt(signal - 1) / signal * (signal / signal[0]) ** _TAPER
    total = _covariance(scaled)
    return weights, total @ weights @ np.linalg.pinv(weights.T @ total @ weights)


def _covariance(centred: Floats) -> Floats:
    """About zero, with missing values as zeros, scaled up to each column's own variance."""
    present = arrays.ratio(arrays.filled(centred), np.sqrt((~np.isnan(centred)).sum(axis=0)))
    return present.T @ present
