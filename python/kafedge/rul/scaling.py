"""Puts sensors on one scale: standardised by regime, with continuous conditions regressed out."""

from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Self

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats
from kafedge.rul import regimes
from kafedge.rul.histories import Histories
from kafedge.rul.regimes import Regimes

Term = tuple[int, ...]
"""A product of conditions, by their places."""

_MOST_TERMS = 12
_LEAST_GAIN = 0.01
"""A term must explain this share of what is left of some sensor's variance."""


@dataclass(frozen=True)
class Scaling:
    """A scaled sensor is `(value - mean) * scale - terms @ shares`."""

    regimes: Regimes
    means: Floats
    """A row a regime, like `scales`."""
    scales: Floats
    terms: list[Term]
    shares: Floats
    """A row a term."""

    def sensors(self, which: list[int]) -> Self:
        parts = {name: getattr(self, name)[:, which] for name in ("means", "scales", "shares")}
        return replace(self, **parts)


def fit_scaling(
    histories: Histories, conditions: list[int], sensors: list[int], kind: str = "zscore"
) -> tuple[Scaling, Floats]:
    """The scaling, and the scaled sensors with their wild values left out."""
    values = histories.readings.astype(np.float64)
    groups, _ = regimes.split(values, histories.progress, conditions)
    found = Regimes.of(values[:, conditions], groups)
    regime, offsets = found.locate(values[:, conditions])

    clean = np.full((len(values), len(sensors)), np.nan)
    means, widths = np.zeros((2, len(groups), len(sensors)))
    for index in np.unique(regime[regime >= 0]):
        rows = np.flatnonzero(regime == index)
        clean[rows] = part = without_spikes(values[rows][:, sensors])
        low, high = arrays.extremes(part)
        if kind == "minmax":
            means[index], widths[index] = (low + high) / 2, (high - low) / 2
        else:
            means[index], widths[index] = arrays.mean(part), np.sqrt(arrays.variance(part))
        widths[index] *= high > low
    # A coarse sensor that hardly moves in one regime must not count for more there.
    widths = np.where(widths > 0, np.maximum(widths, 0.3 * np.median(widths, axis=0)), 0)
    scales = arrays.ratio(np.ones_like(widths), widths)
    scaled = (clean - means[regime]) * scales[regime]

    terms, shares = _regress(scaled, offsets, histories)
    if terms:
        scaled = without_spikes(scaled - _products(offsets, terms) @ shares)
        middle, width = arrays.mean(scaled), np.sqrt(arrays.variance(scaled))
        means = means + arrays.ratio(middle, scales)
        scaled, scales, shares = (arrays.ratio(x, width) for x in (scaled - middle, scales, shares))
    return Scaling(found, means, scales, terms, shares), scaled


def without_spikes(values: Floats) -> Floats:
    """NaN in place of values far outside all that a column's running median reaches."""
    padded = np.pad(values, ((2, 2), (0, 0)), mode="reflect")
    a, b, c, d = (padded[at : at + len(values)] for at in (0, 1, 3, 4))
    inner = np.fmax(np.fmin(a, b), np.fmin(c, d)), np.fmin(np.fmax(a, b), np.fmax(c, d))
    median = np.fmax(np.fmin(*inner), np.fmin(np.fmax(*inner), values))

    off = np.abs(values - median)
    noise = arrays.quantiles(off, 0.95)[0]
    resolution = arrays.extremes(np.where(off > 0, off, np.nan))[0]
    low, high = arrays.quantiles(median, 0.002, 0.998)
    margin = (high - low) + 3 * np.maximum(noise, resolution)
    return np.where((values < low - margin) | (values > high + margin), np.nan, values)


def _products(offsets: Floats, terms: list[Term]) -> Floats:
    return np.column_stack([offsets[:, term].prod(axis=1) for term in terms])


def _regress(scaled: Floats, offsets: Floats, histories: Histories) -> tuple[list[Term], Floats]:
    """Picks polynomial terms of the conditions, one at a time, and fits their shares."""
    count = offsets.shape[1]
    degrees = (1, 2, 3) if count <= 4 else (1, 2) if count <= 12 else (1,)
    candidates = [t for d in degrees for t in combinations_with_replacement(range(count), d)]
    rows = np.flatnonzero(~np.isnan(offsets).any(axis=1) & ~np.isnan(scaled).all(axis=1))
    rows = rows[arrays.spread(len(rows), 20_000)]
    if not candidates or len(rows) < 50:
        return [], np.zeros((0, scaled.shape[1]))

    # Wear is fitted alongside, so that a condition that drifts does not absorb it.
    wear = np.vander(histories.progress[rows], 5)
    design, wanted = _products(offsets[rows], candidates), scaled[rows]
    basis = np.linalg.qr(wear)[0]
    free, left = (x - basis @ (basis.T @ x) for x in (design, arrays.filled(wanted)))
    gram, moments, unexplained = free.T @ free, free.T @ left, (left**2).sum(axis=0)
    tiny, chosen = 1e-9 * (design**2).sum(axis=0), list[int]()
    while len(chosen) < _MOST_TERMS:
        norms = np.where(np.diag(gram) > tiny, np.diag(gram), 0)
        gains = arrays.ratio(moments**2, norms[:, None])
        best = int(arrays.ratio(gains, unexplained).max(axis=1).argmax())
        if arrays.ratio(gains[best], unexplained).max() < _LEAST_GAIN + 20 / len(rows):
            break
        chosen.append(best)
        along = gram[best] / norms[best]
        unexplained = unexplained - gains[best]
        gram, moments = gram - np.outer(along, gram[best]), moments - np.outer(along, moments[best])

    design = np.hstack([design[:, chosen], wear])
    shares = np.zeros((len(chosen), scaled.shape[1]))
    for sensor, column in enumerate(wanted.T if chosen else ()):
        present = ~np.isnan(column)
        shares[:, sensor] = np.linalg.lstsq(design[present], column[present])[0][: len(chosen)]
    return [candidates[at] for at in chosen], shares
