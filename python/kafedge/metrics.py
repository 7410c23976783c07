"""How good remaining-life predictions are: Eq. 51 to 53 of Karatzinis et al., and de Pater and
Mitici's (2022) scores of a distribution. Each takes weights, which make up for censoring."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kafedge.arrays import Doubles, Floats, Indexes
from kafedge.data import Fleet
from kafedge.errors import DataError
from kafedge.survival import Lifetimes

EARLY, LATE = 13.0, 10.0
"""An error of -13 cycles or less is early, and one of +10 or more is late."""
LEVELS = (np.arange(100) + 0.5) / 100
"""The probabilities at which the scores of a distribution take its quantiles."""
LATE_WEIGHT = 1.5
"""Of the part of the weighted CRPS that lies beyond the truth. The other has 2 less this."""
_CMAPSS_CAP = 125.0


def rmse(predicted: ArrayLike, true: ArrayLike, weight: Floats | None = None) -> float:
    return float(np.sqrt(np.average(_errors(predicted, true) ** 2, weights=weight)))


def score(predicted: ArrayLike, true: ArrayLike, scale: float = 1.0) -> float:
    """The PHM08 Score: a sum over units that punishes late predictions more than early ones."""
    with np.errstate(over="ignore"):
        return float(penalties(predicted, true, scale).sum())


def penalties(predicted: ArrayLike, true: ArrayLike, scale: float = 1.0) -> Doubles:
    """Each prediction's part of the Score."""
    errors = _errors(predicted, true) / scale
    return np.asarray(np.expm1(np.where(errors < 0, -errors / EARLY, errors / LATE)))


def bands(predicted: ArrayLike, true: ArrayLike, scale: float = 1.0) -> NDArray[np.int64]:
    """0 for each prediction that is early, 1 if on time and 2 if late."""
    errors = _errors(predicted, true) / scale
    return (errors > -EARLY).astype(np.int64) + (errors >= LATE)


def timeliness(predicted: ArrayLike, true: ArrayLike, scale: float = 1.0) -> tuple[int, int, int]:
    """How many predictions are early, on time and late."""
    early, on_time, late = np.bincount(bands(predicted, true, scale).ravel(), minlength=3).tolist()
    return early, on_time, late


def coverage(
    lower: ArrayLike, upper: ArrayLike, true: ArrayLike, weight: Floats | None = None
) -> float:
    """The share of true values inside their intervals, ends included."""
    inside = (_errors(lower, true) <= 0) & (_errors(upper, true) >= 0)
    return float(np.average(inside, weights=weight))


def coverages(
    quantiles: Floats, true: Floats, weight: Floats | None = None
) -> tuple[Doubles, Doubles]:
    """The nominal share of each central interval between `LEVELS`, and the share it covers."""
    half = len(LEVELS) // 2
    lower, upper = quantiles[:, :half][:, ::-1], quantiles[:, half:]
    inside = (lower <= true[:, None]) & (true[:, None] <= upper)
    return 2 * LEVELS[half:] - 1, np.average(inside, axis=0, weights=weight)


def distribution_scores(
    quantiles: Floats, true: Floats, weight: Floats | None = None
) -> dict[str, float]:
    """CRPS, weighted CRPS and the reliability score, from each truth's quantiles at `LEVELS`."""
    excess = quantiles - true[:, None]
    below, above = (
        2 * float(np.average(part.clip(0) @ levels, weights=weight)) / len(LEVELS)
        for part, levels in ((-excess, LEVELS), (excess, 1 - LEVELS))
    )
    nominal, covered = coverages(quantiles, true, weight)
    return {
        "crps": below + above,
        "weighted_crps": (2 - LATE_WEIGHT) * below + LATE_WEIGHT * above,
        "reliability": float(np.abs(covered - nominal).mean()),
        "reliability_under": float((nominal - covered).clip(0).mean()),
    }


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


class Scored(NamedTuple):
    """The readings to score."""

    rows: Indexes
    life: Doubles
    """For a censored unit, the least that it had left, which is at least the cap."""
    weight: Doubles
    units: int
    which: str


def scored_rows(fleet: Fleet, cap: float | None, all_readings: bool = False) -> Scored:
    """The units' last readings, unless those all have no life left and so test nothing.

    Otherwise it is every reading whose capped life is known, weighted to stand for the censored.
    """
    life, observed = fleet.outcomes
    exact = observed[fleet.unit_index] & ~np.isnan(life)
    lifetimes = Lifetimes.of(fleet.starts, fleet.age, life, observed)
    weight = lifetimes.weights(fleet.age, life, exact, cap or math.inf) * fleet.before_end
    if not (fleet.states_outcomes and weight.any()):
        raise DataError(
            f"{fleet.source} does not say how long its units lived. "
            "Give `truth`, `Columns.target` or `Columns.failed`."
        )
    last = fleet.last[exact[fleet.last]]
    # With a log, a failure may come a little after its last reading.
    if all_readings or fleet.life is None or not (life[last] > 0).any():
        rows = np.flatnonzero(weight)
        return Scored(rows, life[rows], weight[rows], fleet.n_units, "every reading")
    return Scored(last, life[last], np.ones(len(last)), len(last), "the last reading")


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
    rows, uncapped, weight, units, which = scored_rows(fleet, cap, all_readings)
    true = uncapped if cap is None else np.minimum(uncapped, cap)
    rul, lower, upper = (np.asarray(values)[rows] for values in (rul, lower, upper))
    scale = band_scale(cap)
    early, on_time, late = timeliness(rul, true, scale)
    width = float(np.average(_errors(upper, lower), weights=weight))
    observed = fleet.outcomes.observed
    exact = observed[fleet.unit_index[rows]]

    protocol = f"{which} of {units} unit{'s' * (units != 1)}"
    protocol += f", truth capped at {cap:g}" if cap and math.isfinite(cap) else ", truth not capped"
    if censored := int((~observed).sum()) * (units == fleet.n_units):
        protocol += f", {censored} censored and counted by inverse probability weights"
    if scale != 1:
        protocol += f", Score and bands scaled to -{EARLY * scale:.3g} and +{LATE * scale:.3g}"
    figures = {
        "rmse": rmse(rul, true, weight),
        "score": score(rul, true, scale),
        "early": early,
        "on_time": on_time,
        "late": late,
        "coverage": coverage(lower, upper, true, weight),
        "width": width,
        "nmpiw": width / spread if (spread := float(np.ptp(true))) else math.nan,
        "rmse_uncapped": rmse(rul[exact], uncapped[exact]) if exact.any() else math.nan,
        "score_uncapped": score(rul[exact], uncapped[exact], scale) if exact.any() else math.nan,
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
