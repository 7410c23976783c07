"""Finds columns that count rows or give the target away."""

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats, Mask
from kafedge.rul.config import Leaks
from kafedge.rul.samples.histories import Histories


def find_leaks(histories: Histories) -> tuple[dict[int, str], list[int]]:
    """The columns to drop, with reasons, and those that follow life suspiciously well."""
    values = histories.readings.astype(np.float64)
    known = histories.failed[histories.owner] & np.isfinite(histories.life)
    life, age = histories.life[known], histories.age[known].astype(np.float64)
    # The share of life that is left may be counted from zero or from a first reading.
    first = histories.age[histories.first][histories.owner][known]
    shares = [arrays.ratio(life, life + age - origin) for origin in (0, age.min(), first)]
    by_life = _unexplained(values[known], life)
    by_share = np.min([_unexplained(values[known], share) for share in shares], axis=0)
    slope, fit = _line(values[known], life)
    is_lifetime = _line(values[known], life + age)[1] > Leaks.lifetime_fit

    in_age = _is_straight(values, histories.age.astype(np.float64), histories)
    in_rows = _is_straight(values, np.arange(len(values), dtype=np.float64), histories)
    tests = {
        "counts rows or time": in_age | in_rows | _numbers_rows(values),
        "gives the target away": (by_life < Leaks.exact)
        | (by_share < Leaks.exact)
        | ((fit > Leaks.countdown_fit) & (np.abs(np.abs(slope) - 1) < Leaks.countdown_slope))
        | (is_lifetime & (histories.failed.sum() >= Leaks.fewest_units)),
    }
    leaks = {int(at): why for why, found in tests.items() for at in np.flatnonzero(found)}
    suspect = (by_life < Leaks.suspect) | (by_share < Leaks.suspect / 10)
    return leaks, [int(at) for at in np.flatnonzero(suspect) if at not in leaks]


def _unexplained(values: Floats, key: Floats) -> Floats:
    """The share of each column's variance that no function of `key` explains."""
    low, high = arrays.quantiles(values, *Leaks.bulk)
    tamed = np.where(high > low, values.clip(low, high), values)
    order = np.argsort(key, kind="stable")
    noise = np.array([_scatter(column, key[order]) for column in tamed[order].T])
    variance = arrays.variance(tamed)
    return np.where(variance > 0, arrays.ratio(noise, variance), 1)


def _scatter(column: Floats, key: Floats) -> float:
    """The variance of a column about a function of the sorted `key`."""
    present = ~np.isnan(column)
    if present.sum() < Leaks.fewest_rows:
        return np.inf
    steps, tied = np.diff(column[present]), np.diff(key[present]) == 0
    # A rounded life or a class label such as "fails within 30" is a staircase: it never turns back.
    if len(steps) > Leaks.fewest_steps and np.abs(steps).sum() < Leaks.staircase * np.ptp(
        column[present]
    ):
        return 0
    squares = np.sort((steps[tied] if tied.mean() > Leaks.mostly_tied else steps) ** 2)
    # A label that is set for a stretch in mid-life jumps up and down again.
    return float(np.mean(squares[: -3 if len(squares) > 100 else None]) / 2)


def _line(values: Floats, key: Floats) -> tuple[Floats, Floats]:
    """Each column's slope against `key`, and the share of its variance that the line explains."""
    centred = values - arrays.mean(values)
    keys = np.where(np.isnan(values), np.nan, key[:, None])
    keys = keys - arrays.mean(keys)
    covariance = arrays.mean(centred * keys)
    slope = arrays.ratio(covariance, arrays.mean(keys**2))
    return slope, arrays.ratio(slope * covariance, arrays.mean(centred**2))


def _is_straight(values: Floats, key: Floats, histories: Histories) -> Mask:
    """Whether a column moves, and in every unit along a straight line in `key`."""
    starts = histories.starts
    centred = arrays.within_units(values, starts)
    keys = arrays.within_units(np.where(np.isnan(values), np.nan, key[:, None]), starts)
    moments = (arrays.unit_means(product, starts) for product in (centred * keys, keys**2))
    residuals = centred - keys * arrays.ratio(*moments)[histories.owner]
    return arrays.mean(residuals**2) < 1e-6 * arrays.mean(centred**2)


def _numbers_rows(values: Floats) -> Mask:
    """Whether a column holds consecutive whole numbers, in whatever order."""
    steps = np.diff(np.sort(values, axis=0), axis=0)
    return np.asarray((steps >= 1).all(axis=0) & ((steps == 1).mean(axis=0) > Leaks.consecutive))
