"""How good remaining-life predictions are: Eq. 51 to 53 of Karatzinis et al., and intervals."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kafedge.errors import DataError

if TYPE_CHECKING:
    from kafedge.data import Fleet

EARLY, LATE = 13.0, 10.0
"""An error of -13 cycles or less is early, and one of +10 or more is late."""
_CMAPSS_CAP = 125.0


def rmse(predicted: ArrayLike, true: ArrayLike) -> float:
    return float(np.sqrt(np.mean(_errors(predicted, true) ** 2)))


def score(predicted: ArrayLike, true: ArrayLike, scale: float = 1.0) -> float:
    """The PHM08 Score: a sum over units that punishes late predictions more than early ones."""
    errors = _errors(predicted, true) / scale
    with np.errstate(over="ignore"):
        return float(np.expm1(np.where(errors < 0, -errors / EARLY, errors / LATE)).sum())


def bands(predicted: ArrayLike, true: ArrayLike, scale: float = 1.0) -> NDArray[np.int64]:
    """0 for each prediction that is early, 1 if on time and 2 if late."""
    errors = _errors(predicted, true) / scale
    return (errors > -EARLY).astype(np.int64) + (errors >= LATE)


def timeliness(predicted: ArrayLike, true: ArrayLike, scale: float = 1.0) -> tuple[int, int, int]:
    """How many predictions are early, on time and late."""
    early, on_time, late = np.bincount(bands(predicted, true, scale).ravel(), minlength=3).tolist()
    return early, on_time, late


def coverage(lower: ArrayLike, upper: ArrayLike, true: ArrayLike) -> float:
    """The share of true values inside their intervals, ends included."""
    return float(np.mean((_errors(lower, true) <= 0) & (_errors(upper, true) >= 0)))


def band_scale(cap: float | None) -> float:
    """How far to stretch the early and late bands, which were made for C-MAPSS's cycles."""
    if cap is None or not math.isfinite(cap) or 0.5 <= cap / _CMAPSS_CAP <= 2:
        return 1.0
    return cap / _CMAPSS_CAP


def true_life(fleet: Fleet) -> NDArray[np.float64] | None:
    """Each reading's remaining life, NaN where it is unknown; None if it is known nowhere."""
    life, observed = fleet.outcomes
    life = np.where(observed[fleet.unit_index], life, np.nan)
    return life if fleet.states_outcomes and not np.isnan(life).all() else None


def scored_rows(fleet: Fleet, all_readings: bool = False) -> tuple[NDArray[np.int64], str]:
    """The readings to score, and how to describe them.

    These are the units' last readings, unless those all have no life left and so test nothing.
    """
    life = true_life(fleet)
    if life is None:
        raise DataError(
            f"{fleet.source} does not say how long its units lived. "
            "Give `truth`, `Columns.target` or `Columns.failed`."
        )
    known = ~np.isnan(life)
    if all_readings or not (life[fleet.last] > 0).any():
        return np.flatnonzero(known), "every reading"
    return fleet.last[known[fleet.last]], "the last reading"


def evaluate(
    fleet: Fleet,
    rul: ArrayLike,
    lower: ArrayLike,
    upper: ArrayLike,
    cap: float | None,
    *,
    all_readings: bool = False,
) -> dict[str, Any]:
    """Every figure of `kafedge evaluate`, from a prediction for each row of the fleet.

    A figure that is undefined, or beyond float64, is None.
    """
    rows, which = scored_rows(fleet, all_readings)
    uncapped = np.asarray(true_life(fleet))[rows]
    true = uncapped if cap is None else np.minimum(uncapped, cap)
    rul, lower, upper = (np.asarray(values)[rows] for values in (rul, lower, upper))
    scale = band_scale(cap)
    early, on_time, late = timeliness(rul, true, scale)
    width = float(_errors(upper, lower).mean())
    units = len(np.unique(fleet.unit_index[rows]))

    protocol = f"{which} of {units} unit{'s' * (units != 1)}"
    protocol += f", truth capped at {cap:g}" if cap and math.isfinite(cap) else ", truth not capped"
    if scale != 1:
        protocol += f", Score and bands scaled to -{EARLY * scale:.3g} and +{LATE * scale:.3g}"
    figures = {
        "rmse": rmse(rul, true),
        "score": score(rul, true, scale),
        "early": early,
        "on_time": on_time,
        "late": late,
        "coverage": coverage(lower, upper, true),
        "width": width,
        "nmpiw": width / spread if (spread := float(np.ptp(true))) else math.nan,
        "rmse_uncapped": rmse(rul, uncapped),
        "score_uncapped": score(rul, uncapped, scale),
    }
    finite = {name: value if math.isfinite(value) else None for name, value in figures.items()}
    return {"units": units, **finite, "protocol": protocol}


def _errors(predicted: ArrayLike, true: ArrayLike) -> NDArray[np.float64]:
    predicted, true = np.asarray(predicted, np.float64), np.asarray(true, np.float64)
    if predicted.shape != true.shape or not true.size:
        raise DataError(
            f"expected two non-empty arrays of one shape, not {predicted.shape} and {true.shape}"
        )
    return np.asarray(predicted - true)
