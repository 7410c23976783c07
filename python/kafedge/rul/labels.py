"""What can be said of units whose failure was not recorded."""

from dataclasses import replace

import numpy as np

from kafedge.arrays import Floats
from kafedge.errors import TrainingError
from kafedge.rul import pilot
from kafedge.rul.examples import Examples
from kafedge.rul.life import CLOCK, MEANS
from kafedge.rul.pilot import Pilot
from kafedge.rul.projection import starting_matrix
from kafedge.rul.timescale import Timescale

_ROUNDS = 3
_ERROR = 0.05
"""In caps: the scale of a pilot's errors."""
_GUESSED = 0.2
"""The weight of a label that is all guess."""
_STILL_RUNNING = 25
"""Ticks of life at a last reading, above which the unit does not look failed."""
_MOST_RUNNING = 0.3


def estimate_running(
    rows: Examples, cap: float, tracked: bool, rng: np.random.Generator
) -> Examples:
    """Labels running units: with the life that like units had left, or the time they ran on."""
    life, weight = rows.life.copy(), rows.weight.copy()
    for late in (False, True):
        group = rows.real & (rows.late == late)
        unknown = group & ~rows.exact & (rows.life < cap)
        if not unknown.any():
            continue
        matrix = starting_matrix(rows, late) if tracked else np.eye(rows.tracks.shape[1])
        teachers, least = group & ~unknown, rows.life[unknown]
        for _ in range(_ROUNDS if teachers.any() else 0):
            known = replace(rows, life=life, weight=weight).sample(pilot.ROWS, rng, teachers)
            guide = Pilot(known.tracks @ matrix, known.life.clip(0, cap), known.weight, rng)
            guess = guide.predict(rows.tracks[unknown] @ matrix)
            # The mean of a logistic error about the guess, given that life was at least `least`.
            excess = ((least - guess) / (_ERROR * cap)).clip(-30, 30)
            life[unknown] = least + _ERROR * cap * (1 + np.exp(excess)) * np.logaddexp(0, -excess)
            # A bound far below the guess tells little.
            weight[unknown] = rows.weight[unknown] * (
                _GUESSED + (1 - _GUESSED) / (1 + np.exp(-excess))
            )
            teachers = group
    return replace(rows, life=life, weight=weight)


def life_at_ends(
    rows: Examples, timescale: Timescale, tracked: bool, rng: np.random.Generator
) -> Floats:
    """The life that the other units suggest each had left at its last reading, age aside."""
    if tracked:
        recent, baseline = rows.tracks[:, CLOCK::MEANS], rows.tracks[:, CLOCK + MEANS - 1 :: MEANS]
        rows = replace(rows, tracks=np.hstack([recent, np.where(rows.late[:, None], 0, baseline)]))
    ends = rows[np.append(np.diff(rows.history) != 0, True)]
    left = np.zeros(len(ends))
    for fold in range(3):
        known = rows.sample(pilot.ROWS // 2, rng, rows.unit % 3 != fold)
        guide = Pilot(known.tracks, known.life.clip(0, 125 * timescale.tick), known.weight, rng, 48)
        left[ends.unit % 3 == fold] = guide.predict(ends.tracks[ends.unit % 3 == fold])
    return left


def require_end_state(life_left: Floats, timescale: Timescale, allowance: int = 0) -> int:
    """Refuses units taken as failed when many end looking like others in mid-life.

    Returns how many do. `allowance` more are let through, for a rough estimate of `life_left`.
    """
    running = int((life_left > _STILL_RUNNING * timescale.tick).sum())
    if running > _MOST_RUNNING * len(life_left) + allowance:
        raise TrainingError(
            f"the last readings show no common end state: {running} of {len(life_left)} units "
            "look as if they were still running. Say which failed with `Columns.failed`, give "
            "their life with `Columns.target`, or set `all_failed` if they all did fail"
        )
    return running
