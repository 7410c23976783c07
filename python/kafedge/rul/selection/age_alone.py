"""The baseline that ignores the sensors, as a stage that a model can lean on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kafedge.arrays import Floats
from kafedge.pipeline import Stage
from kafedge.survival import Lifetimes


@dataclass(frozen=True)
class AgePrior(Stage):
    name = "age_prior"

    ages: Floats
    lives: Floats
    weight: float

    @classmethod
    def fit(cls, lifetimes: Lifetimes, cap: float, weight: float, knots: int) -> Self | None:
        """The restricted mean residual life, at knots that follow the failures."""
        if not weight:
            return None
        youngest, oldest = lifetimes.entry.min(), lifetimes.exit.max()
        shares = np.linspace(0, 1, knots)
        # Half by age and half by failure, so that neither a long youth nor a crowded end is missed.
        by_failure = np.quantile([youngest, *lifetimes.exit[lifetimes.failed], oldest], shares)
        ages = (by_failure + youngest + shares * (oldest - youngest)) / 2
        return cls(ages, lifetimes.residual_life(ages, cap), weight)
