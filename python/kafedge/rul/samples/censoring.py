"""Labels for right-censored units, and a check on units that were only taken as failed."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kafedge.arrays import Floats, Mask
from kafedge.errors import TrainingError
from kafedge.rul.config import NOMINAL_CAP, Censoring, Metric
from kafedge.rul.features.pilot import Pilot
from kafedge.rul.samples.examples import Examples
from kafedge.rul.selection.folds import Folds
from kafedge.rul.timescale import Timescale


def impute(
    rows: Examples, cap: float, matrix_for: Callable[[bool], Floats], rng: np.random.Generator
) -> Examples:
    """Gives censored rows the life that like rows had left, given that they lasted so long.

    `matrix_for` takes the tracks of whole or of late histories to a pilot's input.
    """
    life, weight, error = rows.life.copy(), rows.weight.copy(), Censoring.error * cap
    for late in (False, True):
        group = rows.real & (rows.late == late)
        unknown = group & ~rows.exact & (rows.life < cap)
        if not unknown.any():
            continue
        matrix, labelled, least = matrix_for(late), group & ~unknown, rows.life[unknown]
        for _ in range(Censoring.rounds if labelled.any() else 0):
            known = replace(rows, life=life, weight=weight).sample(Metric.pilot_rows, rng, labelled)
            pilot = Pilot(known.tracks @ matrix, known.life.clip(0, cap), known.weight, rng)
            guess = pilot.predict(rows.tracks[unknown] @ matrix)
            # The mean of a logistic error about the guess, given that life was at least `least`.
            excess = ((least - guess) / error).clip(-30, 30)
            life[unknown] = least + error * (1 + np.exp(excess)) * np.logaddexp(0, -excess)
            # A bound far below the guess tells little.
            informed = (1 - Censoring.guessed_weight) / (1 + np.exp(-excess))
            weight[unknown] = rows.weight[unknown] * (Censoring.guessed_weight + informed)
            labelled = group
    return replace(rows, life=life, weight=weight)


def life_at_ends(rows: Examples, time: Timescale, rng: np.random.Generator) -> Floats:
    """The life that the other units suggest each had left at its last reading."""
    ends = rows[np.append(np.diff(rows.history) != 0, True)]

    def guess(held_out: Mask) -> Floats:
        known = rows.sample(Metric.pilot_rows // 2, rng, ~held_out[rows.unit])
        life = known.life.clip(0, NOMINAL_CAP * time.cycle)
        pilot = Pilot(known.tracks, life, known.weight, rng, Metric.pilot_centers // 3)
        return pilot.predict(ends.tracks[held_out[ends.unit]])

    present = np.bincount(ends.unit) > 0
    return np.concatenate(Folds.deal(present, min(3, len(ends))).map(guess))


def require_end_state(life_left: Floats, time: Timescale, allowance: int = 0) -> int:
    """Refuses units taken as failed when many end looking like others in mid-life.

    Returns how many do. `allowance` more are let through, for a rough estimate of `life_left`.
    """
    running = int((life_left > Censoring.still_running * time.cycle).sum())
    if running > Censoring.most_running * len(life_left) + allowance:
        raise TrainingError(
            f"the last readings show no common end state: {running} of {len(life_left)} units "
            "look as if they were still running. Say which failed with `Columns.failed`, give "
            "their life with `Columns.target`, or set `all_failed` if they all did fail"
        )
    return running
