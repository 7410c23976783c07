"""The cap and the tracker's lengths, scaled to the fleet."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from kafedge.data import Columns
from kafedge.errors import TrainingError
from kafedge.rul.histories import Histories

_CAP_SHARE = 0.58
_ROUND_NUMBERS = np.array([0.8, 1.25, 2, 2.5, 3, 4, 5, 6, 8, 12.5])


@dataclass(frozen=True)
class Timescale:
    """All in the unit of the age."""

    cap: float
    step: float
    """The usual time between readings."""
    origin: float
    """The age of a new unit."""
    tick: float
    """1/125 of the cap that suits the fleet: one cycle on C-MAPSS."""
    knows_age: bool
    """False if age counts from each unit's first reading, whenever in its life that was."""

    @classmethod
    def of(cls, histories: Histories, cap: float | None, columns: Columns) -> Self:
        age = histories.age.astype(np.float64)
        steps = np.diff(age)[histories.continues]
        if not len(steps):
            raise TrainingError("every unit has a single reading, so there is no history to learn")
        step = float(f"{np.median(steps):.4g}")
        first, last = histories.first, histories.last
        left = np.nan_to_num(histories.life[last]).clip(0)
        lives = age[last] - age[first] + step + left
        # Units that outlast the failed ones show that those died young.
        life = max(np.median(lives[histories.failed]), np.median(lives))
        # Rounded as a count of readings, so that another unit of time gives the same model.
        suited = float(f"{step * _round_number(_CAP_SHARE * life / step):.3g}")
        if cap is None:
            longest = float(np.nanmax(histories.life))
            cap = min(suited, longest) if longest > 0 else suited
        knows_age = columns.origin == "zero" or columns.start is not None
        # In single precision, or a bound at the cap could fall just short of it.
        return cls(
            float(np.float32(cap)),
            step,
            float(np.median(age[first])) - step,
            suited / 125,
            knows_age,
        )

    @property
    def baseline(self) -> float:
        return max(50 * self.tick, self.step)

    @property
    def lags(self) -> tuple[float, float, float]:
        return 5 * self.tick, 19 * self.tick, 59 * self.tick

    @property
    def late_age(self) -> float:
        return self.origin + self.step + 15 * self.tick

    @property
    def short_history(self) -> float:
        return 18.5 * self.tick

    @property
    def half_age(self) -> float:
        return 150 * self.tick


def _round_number(value: float) -> float:
    decade = 10.0 ** math.floor(math.log10(value))
    return float(decade * _ROUND_NUMBERS[np.abs(np.log(_ROUND_NUMBERS * decade / value)).argmin()])
