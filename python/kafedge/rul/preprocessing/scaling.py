"""Puts sensors on one scale: standardised by regime, with continuous conditions regressed out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats
from kafedge.pipeline import Stage
from kafedge.rul.config import Conditions, Sensors
from kafedge.rul.preprocessing import regimes
from kafedge.rul.preprocessing.regimes import Regimes
from kafedge.rul.samples.histories import Histories

Term = tuple[int, ...]
"""A product of conditions, by their places."""
Standard = Callable[[Floats], tuple[Floats, Floats]]
"""From values to each column's middle and width."""


@dataclass(frozen=True)
class Scaling(Stage):
    """A scaled sensor is `(value - mean) * scale - shares @ terms`, or that compressed."""

    name = "scaling"

    means: Floats
    """A row a regime, like `scales`."""
    scales: Floats
    shares: Floats
    """A row a sensor."""
    compresses: bool = False


class Fitted(NamedTuple):
    regimes: Regimes | None
    scaling: Scaling
    scaled: Floats
    """What the fit left of the sensors: in its own units, with wild values left out."""


def zscore(values: Floats) -> tuple[Floats, Floats]:
    return arrays.mean(values), np.sqrt(arrays.variance(values))


def minmax(values: Floats) -> tuple[Floats, Floats]:
    low, high = arrays.extremes(values)
    return (low + high) / 2, (high - low) / 2


def robust(values: Floats) -> tuple[Floats, Floats]:
    """The median, and a multiple of the median deviation. A counter's many zeros are no width."""
    median = arrays.quantiles(values, 0.5)[0]
    deviations = np.abs(values - median)
    return median, Sensors.knee * arrays.quantiles(np.where(deviations, deviations, np.nan), 0.5)[0]


def fit_scaling(
    histories: Histories, conditions: list[int], sensors: list[int], standard: Standard = zscore
) -> Fitted:
    """The `robust` standard keeps every value and compresses; the others leave out spikes."""
    values, compresses = histories.readings.astype(np.float64), standard is robust
    tamed: Callable[[Floats], Floats] = np.asarray if compresses else without_spikes
    groups, _ = regimes.split(values, histories.progress, conditions)
    found = Regimes.fit(values[:, conditions], groups)
    regime, offsets = found.locate(values[:, conditions])

    clean = np.full((len(values), len(sensors)), np.nan)
    means, widths = np.zeros((2, len(groups), len(sensors)))
    for index in np.unique(regime[regime >= 0]):
        rows = np.flatnonzero(regime == index)
        clean[rows] = part = tamed(values[rows][:, sensors])
        means[index], widths[index] = standard(part)
        widths[index] *= np.less(*arrays.extremes(part))
    widths = np.where(
        widths > 0, np.maximum(widths, Sensors.least_spread * np.median(widths, axis=0)), 0
    )
    scales = arrays.ratio(np.ones_like(widths), widths)
    scaled = (clean - means[regime]) * scales[regime]

    terms, shares = _regress(scaled, offsets, histories)
    if terms:
        scaled = tamed(scaled - _products(offsets, terms) @ shares)
        middle, width = standard(scaled)
        means = means + arrays.ratio(middle, scales)
        scaled, scales, shares = (arrays.ratio(x, width) for x in (scaled - middle, scales, shares))
        factors = [[*(at + 1 for at in term), 0, 0][:3] for term in terms]
        found = replace(found, terms=np.array(factors, np.float64))
    return Fitted(
        found if conditions else None, Scaling(means, scales, shares.T, compresses), scaled
    )


def without_spikes(values: Floats) -> Floats:
    """NaN in place of values far outside all that a column's running median reaches."""
    padded = np.pad(values, ((2, 2), (0, 0)), mode="reflect")
    a, b, c, d = (padded[at : at + len(values)] for at in (0, 1, 3, 4))
    inner = np.fmax(np.fmin(a, b), np.fmin(c, d)), np.fmin(np.fmax(a, b), np.fmax(c, d))
    median = np.fmax(np.fmin(*inner), np.fmin(np.fmax(*inner), values))

    off = np.abs(values - median)
    noise = arrays.quantiles(off, Sensors.noise_share)[0]
    resolution = arrays.extremes(np.where(off > 0, off, np.nan))[0]
    low, high = arrays.quantiles(median, *Sensors.bulk)
    margin = (high - low) + Sensors.spike * np.maximum(noise, resolution)
    return np.where((values < low - margin) | (values > high + margin), np.nan, values)


def _products(offsets: Floats, terms: list[Term]) -> Floats:
    return np.column_stack([offsets[:, term].prod(axis=1) for term in terms])


def _regress(scaled: Floats, offsets: Floats, histories: Histories) -> tuple[list[Term], Floats]:
    """Picks polynomial terms of the conditions, one at a time, and fits their shares."""
    count = offsets.shape[1]
    degrees = (
        (1, 2, 3)
        if count <= Conditions.most_continuous
        else (1, 2)
        if count <= Conditions.most_terms
        else (1,)
    )
    candidates = [t for d in degrees for t in combinations_with_replacement(range(count), d)]
    rows = np.flatnonzero(~np.isnan(offsets).any(axis=1) & ~np.isnan(scaled).all(axis=1))
    rows = rows[arrays.spread(len(rows), Conditions.regressed_rows)]
    if not candidates or len(rows) < Conditions.fewest_regressed:
        return [], np.zeros((0, scaled.shape[1]))

    # Wear is fitted alongside, so that a condition that drifts does not absorb it.
    wear = np.vander(histories.progress[rows], 5)
    design, wanted = _products(offsets[rows], candidates), scaled[rows]
    basis = np.linalg.qr(wear)[0]
    free, left = (x - basis @ (basis.T @ x) for x in (design, arrays.filled(wanted)))
    gram, moments, unexplained = free.T @ free, free.T @ left, (left**2).sum(axis=0)
    tiny, chosen = 1e-9 * (design**2).sum(axis=0), list[int]()
    while len(chosen) < Conditions.most_terms:
        norms = np.where(np.diag(gram) > tiny, np.diag(gram), 0)
        gains = arrays.ratio(moments**2, norms[:, None])
        best = int(arrays.ratio(gains, unexplained).max(axis=1).argmax())
        if arrays.ratio(gains[best], unexplained).max() < Conditions.least_gain + 20 / len(rows):
            break
        chosen.append(best)
        along = gram[best] / norms[best]
        unexplained = unexplained - gains[best]
        gram, moments = gram - np.outer(along, gram[best]), moments - np.outer(along, moments[best])

    design = np.hstack([design[:, chosen], wear])
    shares = np.zeros((len(chosen), scaled.shape[1]))
    present = ~np.isnan(wanted)
    # The sensors that have no gap share one solution.
    whole = present.all(axis=0)
    groups = [np.flatnonzero(whole), *np.flatnonzero(~whole)[:, None]] if chosen else []
    for group in filter(len, groups):
        known = present[:, group[0]]
        shares[:, group] = np.linalg.lstsq(design[known], wanted[known][:, group])[0][: len(chosen)]
    return [candidates[at] for at in chosen], shares
