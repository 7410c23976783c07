"""What a column of remaining life says beyond its cells."""

import numpy as np

from kafedge.arrays import Doubles, Indexes

_TOLERANCE = 1.25


def pace(target: Doubles, time: Doubles, starts: Indexes) -> float | None:
    """How much the target falls in one unit of `time`, if it counts down at all.

    Measured from one fall to the next, so that neither a cap nor rounding distorts it.
    """
    rows = np.flatnonzero(~np.isnan(target))
    unit = np.searchsorted(starts, rows, side="right")
    falls = np.where(np.diff(unit) == 0, -np.diff(target[rows]), np.nan)
    changes = np.flatnonzero(falls != 0)
    falls, waits = falls[changes], np.diff(time[rows[changes + 1]])
    steady = (falls[:-1] > 0) & (falls[1:] > 0)
    return float(falls[1:][steady].sum() / waits[steady].sum()) if steady.any() else None


def is_near_one(ratio: float) -> bool:
    return 1 / _TOLERANCE < ratio < _TOLERANCE


def completed(target: Doubles, age: Doubles, starts: Indexes) -> Doubles:
    """The target with each gap counted back from its unit's next value."""
    known = np.flatnonzero(~np.isnan(target))
    if not 0 < len(known) < len(target):
        return target
    unit = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    following = known[np.searchsorted(known, np.arange(len(target))).clip(max=len(known) - 1)]
    ahead = age[following] - age
    life = np.where((unit[following] == unit) & (ahead >= 0), target[following] + ahead, np.nan)
    # A largest value that a unit holds for a while is a cap.
    largest = target[known].max()
    held = np.diff(unit[target == largest]) == 0
    return np.minimum(life, largest) if held.any() else life
