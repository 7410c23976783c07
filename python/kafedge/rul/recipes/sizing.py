"""Suits the shape of a model to the bytes that it may take."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from kafedge.data import Columns
from kafedge.errors import TrainingError
from kafedge.format.device_model import Frontend
from kafedge.format.kernel_sum import GROUP, Grid, KernelSum
from kafedge.pipeline import Pipeline, Rows
from kafedge.rul import config
from kafedge.rul.config import PLANS, Plan
from kafedge.rul.features.averages import PARTS
from kafedge.rul.features.metric import Metric
from kafedge.rul.preprocessing.cleaning import Cleaning
from kafedge.rul.preprocessing.cross_check import with_room_for_checks
from kafedge.rul.preprocessing.screening import Inputs
from kafedge.rul.regressors.base import Output
from kafedge.rul.selection.age_alone import AgePrior
from kafedge.rul.settings import Settings
from kafedge.rul.timescale import Timescale
from kafedge.rul.uncertainty.calibration import Distribution
from kafedge.rul.uncertainty.fallback import Fallback, with_second_opinion
from kafedge.rul.uncertainty.ratchet import Ratchet
from kafedge.rul.uncertainty.repair import Repair

__all__ = ["Plan", "Shape", "TooLarge", "choose_plan"]


class Shape(NamedTuple):
    """What a recipe makes of a plan."""

    pipeline: Pipeline
    """As far as the tracks."""
    plan: Plan
    features: int
    matrices: int


class _Recipe(Protocol):
    @property
    def settings(self) -> Settings: ...
    @property
    def time(self) -> Timescale: ...
    @property
    def kinds(self) -> int: ...


class TooLarge(TrainingError):
    def __init__(self, limit: int, least: int) -> None:
        super().__init__(limit, least)
        self.limit, self.least = limit, least

    def __str__(self) -> str:
        return f"no model fits in {self.limit} bytes: the least is {self.least} bytes"


def choose_plan(
    shape_of: Callable[[Plan], Shape],
    inputs: Inputs,
    columns: Columns,
    recipe: _Recipe,
    centers: int | None = None,
) -> tuple[Pipeline, Plan]:
    """The richest plan whose export fits `max_bytes`. `centers` is the default on a grid."""
    settings = recipe.settings
    on_grid = centers is not None and settings.suits_grid
    budget, limit = settings.params.get("budget"), settings.max_bytes
    if limit is None:
        shape = shape_of(PLANS[0])
        return shape.pipeline, replace(shape.plan, budget=budget or (centers if on_grid else None))

    most = budget or (
        2 * centers if centers and on_grid else settings.filter_params.get("budget", 1)
    )
    for plan in PLANS:
        shape = shape_of(plan)
        metadata = inputs.for_device(columns, recipe.time.cap)
        frontend = Frontend(_stand_in(shape, len(inputs.names), recipe.kinds).sections(), metadata)
        size = partial(_size, frontend, shape.features, settings, on_grid)
        filling = (GROUP - 1) * (on_grid and shape.matrices == 2)
        counts = range(min(plan.fewest_centers, most), most + 1)
        if fitting := bisect_right(counts, limit, key=lambda count: size(count + filling)):
            budget = counts[fitting - 1] if "budget" in settings.filter_params else None
            return shape.pipeline, replace(shape.plan, budget=budget)
    raise TooLarge(limit, size(counts[0] + filling))


def _size(
    frontend: Frontend, features: int, settings: Settings, on_grid: bool, centers: int
) -> int:
    bandwidths = list(settings.filter_params.get("bandwidths") or [1.0])
    polynomial = None if settings.is_gaussian else (0, 1)
    kernel_sum = _empty_sum(centers, features, len(bandwidths))
    kernel_sum = replace(kernel_sum, bandwidths=bandwidths, polynomial=polynomial)
    return len(frontend.around(kernel_sum if on_grid else kernel_sum.on(None)))


def _empty_sum(centers: int, features: int, bandwidths: int = 1) -> KernelSum:
    points = np.zeros((centers, features))
    return KernelSum(
        points, np.zeros((centers, bandwidths)), [1], grid=Grid.around(points, 1, "int8")
    )


def _stand_in(shape: Shape, columns: int, kinds: int) -> Pipeline:
    """The pipeline with every later stage at its largest, and all zeros."""
    plan = shape.plan

    def distribution(kinds: int, knots: int) -> Distribution:
        return Distribution.of(
            plan.probabilities, np.zeros((kinds, knots, len(plan.probabilities)))
        )

    pipeline = shape.pipeline.with_stages(Output(1, 1), distribution(kinds, plan.knots))
    if not shape.matrices:
        return pipeline
    nothing = Rows(np.zeros(1, np.int64), np.zeros(0, "f4"), np.zeros((0, columns), "f4"))
    row, knots = shape.pipeline.observe(nothing)[0].shape[1], np.zeros(plan.age_knots)
    metric = Metric.unbounded(np.zeros((shape.matrices, shape.features, row)), np.zeros(row))
    cleaning = with_room_for_checks(pipeline[Cleaning]) if plan.cross_checks else None
    pipeline = pipeline.with_stages(cleaning, metric, AgePrior(knots, knots, 0), Ratchet.fit(1))
    if not plan.fallback_centers:
        return pipeline
    return with_second_opinion(
        pipeline.with_stages(
            Repair(np.zeros(row // PARTS - 1), 1, 0, 0), Fallback(0, line=np.zeros(row))
        ),
        Metric.unbounded(np.zeros((1, plan.fallback_width, row))),
        _empty_sum(plan.fallback_centers, plan.fallback_width),
        distribution(config.Fallback.kinds, plan.fallback_knots),
    )
