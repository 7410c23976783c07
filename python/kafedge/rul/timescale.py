"""The cap, and the lengths of time that go with a fleet's lives."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from kafedge.data import Columns
from kafedge.errors import TrainingError
from kafedge.rul import config
from kafedge.rul.samples.histories import Histories


@dataclass(frozen=True)
class Timescale:
    """All in the unit of the age."""

    cap: float
    step: float
    """The usual time between readings."""
    origin: float
    """The age of a new unit."""
    cycle: float
    """A nominal cycle, in which `config` gives its times."""
    knows_age: bool
    """False if age counts from each unit's first reading, whenever in its life that was."""

    @classmethod
    def of(cls, histories: Histories, cap: float | None, columns: Columns) -> Self:
        if not len(steps := histories.steps):
            raise TrainingError("every unit has a single reading, so there is no history to learn")
        step = float(f"{np.median(steps):.4g}")
        age, first, last = histories.age.astype(np.float64), histories.first, histories.last
        left = np.nan_to_num(histories.life[last]).clip(0)
        lives = age[last] - age[first] + step + left
        # Units that outlast the failed ones show that those died young.
        life = max(np.median(lives[histories.failed]), np.median(lives))
        # Rounded as a count of readings, so that another unit of time gives the same model.
        suited = float(f"{step * _round_number(config.Time.cap_share * life / step):.3g}")
        if cap is None:
            longest = float(np.nanmax(histories.life))
            cap = min(suited, longest) if longest > 0 else suited
        knows_age = columns.origin == "zero" or columns.start is not None
        origin = float(np.median(age[first])) - step
        # In single precision, or a bound at the cap could fall just short of it.
        return cls(float(np.float32(cap)), step, origin, suited / config.NOMINAL_CAP, knows_age)


def _round_number(value: float) -> float:
    numbers = np.array(config.Time.round_numbers) * 10.0 ** math.floor(math.log10(value))
    return float(numbers[np.abs(np.log(numbers / value)).argmin()])
