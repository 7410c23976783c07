"""Array types, and statistics that skip missing values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Doubles = NDArray[np.float64]
Singles = NDArray[np.float32]
Indexes = NDArray[np.int64]
Mask = NDArray[np.bool_]
Flags = NDArray[np.uint32]

LARGEST = float(np.finfo(np.float32).max)


def singles(values: Floats, offsets: Sequence[float] | None = None) -> Singles:
    """The values less their column's offset, in single precision and C order."""
    if offsets is not None:
        values = (values - offsets).clip(-LARGEST, LARGEST)
    return np.ascontiguousarray(values, np.float32)


def ratio(top: Floats, bottom: Floats | Indexes) -> Floats:
    """`top / bottom`, and 0 where `bottom` is not positive."""
    return np.asarray(np.where(bottom > 0, top, 0) / np.where(bottom > 0, bottom, 1))


def filled(values: Floats) -> Floats:
    """Zeros in place of missing values."""
    return np.where(np.isnan(values), 0, values)


def mean(values: Floats) -> Floats:
    """Of each column; 0 for an empty one."""
    total, count = _sums(values)
    return ratio(total, count)


def variance(values: Floats) -> Floats:
    """The sample variance of each column."""
    squares, count = _sums((values - mean(values)) ** 2)
    return ratio(squares, count - 1)


def _sums(values: Floats) -> tuple[Floats, Indexes]:
    """The sum of each column's values, and their count."""
    missing = np.isnan(values)
    if missing.any():
        values = np.where(missing, 0, values)
    # NumPy's own sums go down narrow columns far more slowly.
    return np.einsum("i...->...", values, dtype=np.float64), _counts(missing)


def _counts(missing: Mask) -> Indexes:
    absent = missing.sum(axis=0) if missing.any() else np.zeros(missing.shape[1:], np.int64)
    return np.asarray(len(missing) - absent)


def extremes(values: Floats) -> tuple[Floats, Floats]:
    """The least and the greatest of each column; 0 for an empty one."""
    return filled(np.fmin.reduce(values)), filled(np.fmax.reduce(values))


def quantiles(values: Floats, *shares: float) -> Floats:
    """A row for each share, and a column for each of `values`; 0 for an empty one."""
    ordered = np.sort(values, axis=0)
    places = np.outer(shares, np.maximum(_counts(np.isnan(values)) - 1, 0))
    return filled(np.take_along_axis(ordered, places.round().astype(int), axis=0))


def unit_means(values: Floats, starts: Indexes) -> Floats:
    """Each unit's mean of each column. NaN where it has no value."""
    present = ~np.isnan(values)
    counts = np.add.reduceat(present, starts[:-1], dtype=np.int64)
    sums = np.add.reduceat(np.where(present, values, 0), starts[:-1], dtype=np.float64)
    return np.where(counts > 0, ratio(sums, counts), np.nan)


def within_units(values: Floats, starts: Indexes) -> Floats:
    """The values less their unit's mean."""
    return values - np.repeat(unit_means(values, starts), np.diff(starts), axis=0)


def spread(count: int, most: int) -> Indexes:
    """Up to `most` evenly spaced indexes below `count`, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def runs(ids: Indexes) -> Indexes:
    """Where each run of equal ids starts, and where the last ends."""
    return np.flatnonzero(np.diff(ids, prepend=-1, append=-1))
