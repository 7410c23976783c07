"""Lifetimes with delayed entry and right-censoring, and what Kaplan and Meier make of them."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from kafedge.arrays import Doubles, Floats, Indexes, Mask

LEAST_UNCENSORED = 0.02
"""A floor under the censoring curve, so that no reading weighs over 50 times another."""


@dataclass(frozen=True)
class Lifetimes:
    """For each unit: its age when first seen, its age at the end, and whether that was failure."""

    entry: Doubles
    exit: Doubles
    failed: Mask

    @classmethod
    def of(cls, starts: Indexes, age: Floats, life: Floats, failed: Mask) -> Self:
        """From each reading's age and life, which for a censored unit is the least that it had."""
        age = age.astype(np.float64)
        exit_ = np.fmax(np.fmax.reduceat(age + life, starts[:-1]), age[starts[1:] - 1])
        return cls(age[starts[:-1]], exit_, np.asarray(failed))

    def __getitem__(self, units: Mask | Indexes) -> Self:
        return type(self)(*(getattr(self, field.name)[units] for field in fields(self)))

    def __add__(self, other: Self) -> Self:
        names = (field.name for field in fields(self))
        return type(self)(*(np.append(getattr(self, name), getattr(other, name)) for name in names))

    def curve(self, ended: Mask) -> tuple[Doubles, Doubles]:
        """The ages at which these units ended, and the share left before each and after all."""
        ages, ends = np.unique(self.exit[ended], return_counts=True)
        entered = np.searchsorted(np.sort(self.entry), ages, "right")
        at_risk = entered - np.searchsorted(np.sort(self.exit), ages, "left")
        # An early failure among the few that have entered must not end the curve for all the rest.
        at_risk = np.maximum(at_risk, np.sqrt(len(self.entry) - entered) + ends)
        return ages, np.append(1.0, np.cumprod(1 - ends / at_risk))

    @property
    def survivors(self) -> float:
        """The share that would outlast the oldest unit."""
        return float(self.curve(self.failed)[1][-1])

    def weights(self, age: Floats, life: Floats, exact: Mask, cap: float) -> Doubles:
        """Inverse probability of censoring weights, for readings scored against min(life, cap).

        That label is known where life is `exact`, or at least the cap. Elsewhere the weight is 0.
        """
        known = (exact & np.isfinite(life)) | (life >= cap)
        ages, uncensored = self.curve(~self.failed)
        now, then = (
            uncensored[np.searchsorted(ages, at)].clip(LEAST_UNCENSORED)
            for at in (age, age + np.fmin(life, cap))
        )
        return np.where(known, now / then, 0.0)

    def residual_life(self, age: Floats, cap: float) -> Doubles:
        """The restricted mean residual life: the mean of min(life, cap) for a unit of each age."""
        ages, left = self.curve(self.failed)
        ends = np.append(age, ages)
        knots = np.concatenate([[ends.min()], ages, [ends.max() + cap]])
        area = np.append(0, np.cumsum(left * np.diff(knots)))
        alive = left[np.searchsorted(ages, age)]
        ahead = np.interp(age + cap, knots, area) - np.interp(age, knots, area)
        return np.where(alive > 0, ahead / np.where(alive > 0, alive, 1), 0.0)

    def residual_quantiles(self, age: Floats, probabilities: Floats, cap: float) -> Doubles:
        """The quantiles of the same, a row for each age."""
        ages, left = self.curve(self.failed)
        alive = left[np.searchsorted(ages, age)]
        at = np.searchsorted(-left[1:], -np.outer(alive, 1 - probabilities))
        return np.asarray((np.append(ages, np.inf)[at] - age[:, None]).clip(0, cap))

    def mean_life(self) -> float:
        """Beyond the oldest unit, failures are taken to go on at the rate of its last quarter."""
        start, oldest = self.entry.min(), self.exit.max()
        seen = float(self.residual_life(np.array([start]), oldest - start)[0])
        since = oldest - (oldest - start) / 4
        exposure = (self.exit - np.maximum(self.entry, since)).clip(0).sum()
        failures = max((self.failed & (self.exit > since)).sum(), 0.5)
        return float(seen + self.survivors * exposure / failures)
