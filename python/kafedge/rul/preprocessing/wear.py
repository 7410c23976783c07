"""Which columns change as units wear, and which are fixed for each unit."""

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats, Mask
from kafedge.rul.config import Health
from kafedge.rul.samples.histories import Histories


def wears(values: Floats, histories: Histories) -> Mask:
    """Whether each column has drifted by the time of failure.

    It has if the units agree on the direction. As fault modes may pull in opposite directions,
    it also has if its squared drift at the end is many times that in mid-life.
    A sensor that was fitted late or died early is judged over the time that it served.
    """
    progress = _progress_in_service(values, histories)
    after, before = Health.middle
    stretches = progress < Health.early, (progress > after) & (progress <= before)
    early, middle, end = (
        arrays.unit_means(np.where(rows, values, np.nan), histories.starts)[histories.failed]
        for rows in (*stretches, progress >= Health.end)
    )
    drift = end - early
    units = (~np.isnan(drift)).sum(axis=0)
    agreed = arrays.mean(drift) ** 2 * units > Health.agreement**2 * arrays.variance(drift)
    grown = arrays.mean(drift**2) > (Health.growth + 15 / len(drift)) * arrays.mean(
        (middle - early) ** 2
    )
    return np.asarray((agreed | grown) & (units > 1))


def _progress_in_service(values: Floats, histories: Histories) -> Floats:
    """Each value's place between its column's first and last in the unit, from 0 to 1."""
    rows = np.where(np.isnan(values), np.nan, np.arange(len(values))[:, None])
    first, last = (
        extreme.reduceat(rows, histories.first)[histories.owner] for extreme in (np.fmin, np.fmax)
    )
    return arrays.ratio(rows - first, last - first)


def is_fixed(histories: Histories) -> Mask:
    """Whether each column is an attribute: one that keeps its value in nearly every unit."""
    low, high = (it.reduceat(histories.readings, histories.first) for it in (np.fmin, np.fmax))
    return np.asarray((high > low).mean(axis=0) < Health.attribute_changes)


def goes_with_lifetime(values: Floats, histories: Histories) -> Mask:
    """Whether each column's mean in a unit correlates with how long the unit lasted."""
    means = arrays.unit_means(values, histories.starts)[histories.failed]
    lifetimes = (histories.age + np.nan_to_num(histories.life))[histories.last][histories.failed]
    means, lifetimes = arrays.filled(means - arrays.mean(means)), lifetimes - lifetimes.mean()
    chance = (means**2).sum(axis=0) * (lifetimes**2).mean()
    return np.asarray((lifetimes @ means) ** 2 > Health.attribute_evidence**2 * chance)
