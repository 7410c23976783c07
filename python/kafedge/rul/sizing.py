"""Suits the shape of a model to the size of the fleet, and to the bytes it may take."""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kafedge.errors import TrainingError
from kafedge.rul.life import CLOCK, MEANS, Life
from kafedge.rul.settings import Settings
from kafedge.runtime import Frontend, Grid, KernelSum, build_sum

CENTERS = 312
BANDWIDTH = 0.7
"""Of the default model, as a share of the root of its features' total variance."""
REGULARIZATION = 0.05
_ENOUGH_UNITS = 70
_MOST_CENTERS = 640
_FEWEST_CENTERS = 12


@dataclass(frozen=True)
class Plan:
    directions: int
    width: int
    """Features that each projection gives."""
    knots: int
    """Levels in each interval table."""
    budget: int | None = None
    """Centres, unless the filter's own setting holds."""
    caution: float = 1.0
    """How much smoother than usual the model must be, as it has few units to learn from."""

    def params(self, settings: Settings, n_features: int) -> dict[str, Any]:
        """What to start the filter with."""
        params: dict[str, Any] = {}
        if settings.trains_on_grid:
            params["bandwidth"] = BANDWIDTH * self.caution**0.25 * math.sqrt(n_features)
            params["regularization"] = REGULARIZATION * self.caution
        elif settings.has_feedback:
            # Life falls slowly, so larger steps would chase the last label and forget the rest.
            params = {"step_size": 0.01, "feedback_step_size": 0.001}
        return params | dict(settings.params) | ({"budget": self.budget} if self.budget else {})


_PLANS = ((Plan(4, 7, 11), 200), (Plan(3, 5, 6), 72), (Plan(2, 3, 4), _FEWEST_CENTERS))
"""From rich to lean, each with the fewest centres at which it beats the next."""


def choose_plan(life: Life, frontend: Frontend, settings: Settings, failed_units: int) -> Plan:
    """The best plan whose export takes at most `settings.max_bytes`."""
    budget, limit = settings.params.get("budget"), settings.max_bytes
    if limit is None:
        default = CENTERS if settings.trains_on_grid else None
        return replace(_suited(_PLANS[0][0], life, failed_units), budget=budget or default)

    most = budget or (_MOST_CENTERS if settings.trains_on_grid else None)
    most = most or settings.filter_params.get("budget", 1)
    for plan, fewest in _PLANS:
        plan = _suited(plan, life, failed_units)
        counts = range(min(fewest, most), most + 1)
        fitting = bisect_right(
            counts, limit, key=lambda n: _size(plan, n, life, frontend, settings)
        )
        if fitting:
            has_centers = "budget" in settings.filter_params
            return replace(plan, budget=counts[fitting - 1] if has_centers else None)
    least = _size(plan, counts[0], life, frontend, settings)
    raise TrainingError(f"no model fits in {limit} bytes: the least is {least} bytes")


def _suited(plan: Plan, life: Life, failed_units: int) -> Plan:
    directions = min(plan.directions, life.directions, 2 + failed_units // 20)
    return replace(
        plan,
        directions=directions,
        width=min(plan.width, 1 + MEANS * directions),
        caution=max(_ENOUGH_UNITS / failed_units, 1),
    )


def _size(plan: Plan, centers: int, life: Life, frontend: Frontend, settings: Settings) -> int:
    """Of the file for a stand-in with the same shapes."""
    features = len(life.limits)
    if plan.directions:
        features = (plan.width + 1) * (1 if settings.is_gaussian else 2)
    shaped = replace(
        life.narrowed(plan.directions),
        projections=np.zeros((2, features, 1 + CLOCK + MEANS * plan.directions)),
        intervals=np.zeros((4, plan.knots, 2)),
    )
    bandwidths = list(settings.filter_params.get("bandwidths") or [1.0])
    points = np.zeros((centers, features))
    grid = Grid.around(points, 1.0, "int8") if settings.trains_on_grid else None
    weights = np.zeros((centers, len(bandwidths)))
    polynomial = None if settings.is_gaussian else (0, 1)
    stand_in = KernelSum(points, weights, bandwidths, polynomial, grid=grid)
    return len(build_sum(stand_in, replace(frontend, life=shaped.to_bytes())))
