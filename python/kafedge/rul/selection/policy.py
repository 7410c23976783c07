"""What a policy of replacement would have cost, after Kamariotis et al. (2024).

There is a chance to replace every `within`, by age. A replacement costs 1.
"""

from dataclasses import dataclass

import numpy as np

from kafedge.arrays import Doubles, Floats, Indexes, Mask
from kafedge.rul.config import Decision
from kafedge.survival import Lifetimes


@dataclass(frozen=True)
class Period:
    within: float
    failure_cost: float

    def next_chance(self, age: Floats) -> Doubles:
        """The first at this age or later. There is none at age zero."""
        return np.asarray(np.ceil(age / self.within - 1e-9).clip(1) * self.within)

    def alarms(self, starts: Indexes, age: Floats, replace: Mask) -> Doubles:
        """Each unit's first chance at which its latest reading said to replace it; or infinity."""
        chance, following = self.next_chance(age), np.append(age[1:], np.inf)
        following[starts[1:] - 1] = np.inf
        return np.minimum.reduceat(
            np.where(replace & (following > chance), chance, np.inf), starts[:-1]
        )

    def foresight(self, lifetimes: Lifetimes) -> Doubles:
        """The last chance strictly before each failure."""
        last = self.next_chance(lifetimes.exit) - self.within
        return np.where(lifetimes.failed & (last > 0) & (last >= lifetimes.entry), last, np.inf)

    def best_age(self, lifetimes: Lifetimes) -> float:
        """The age at which replacing every unit costs least; or infinity."""
        ages, left = lifetimes.curve(lifetimes.failed)
        chances = np.unique(self.next_chance(ages) - self.within)
        chances = chances[chances > 0]
        knots = np.concatenate([[0], ages, [lifetimes.exit.max()]])
        served = np.interp(chances, knots, np.append(0, np.cumsum(left * np.diff(knots))))
        failed = 1 - left[np.searchsorted(ages, chances, "right")]
        rates = (1 + (self.failure_cost - 1) * failed) / served
        never = self.failure_cost / lifetimes.mean_life()
        return float(chances[rates.argmin()]) if len(rates) and rates.min() < never else np.inf

    def cost_rate(self, replaced_at: Doubles, lifetimes: Lifetimes) -> float:
        replaced = replaced_at < lifetimes.exit
        cost = replaced.sum() + self.failure_cost * (lifetimes.failed & ~replaced).sum()
        return float(
            cost / (np.minimum(replaced_at, lifetimes.exit) - lifetimes.entry).clip(0).sum()
        )

    def figures(
        self, alarms: Doubles, by_age: Doubles, lifetimes: Lifetimes
    ) -> dict[str, float | None]:
        """The counts of failures and alarms, and each policy's cost per unit of time."""
        warned = alarms < lifetimes.exit
        ours, age, best = (
            self.cost_rate(ages, lifetimes) for ages in (alarms, by_age, self.foresight(lifetimes))
        )
        return {
            "caught": int((lifetimes.failed & warned).sum()),
            "missed": int((lifetimes.failed & ~warned).sum()),
            "false_alarms": int(
                (alarms + Decision.needless_periods * self.within < lifetimes.exit).sum()
            ),
            "cost_rate": ours,
            "age_cost_rate": age,
            "excess_cost": ours / best - 1 if best else None,
            "age_excess_cost": age / best - 1 if best else None,
        }
