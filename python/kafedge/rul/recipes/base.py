"""What every recipe does, and what it has to work with."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from kafedge import _native
from kafedge.arrays import Floats, Singles
from kafedge.data import Fleet
from kafedge.pipeline import Pipeline
from kafedge.rul import config
from kafedge.rul.preprocessing.conditions import find_conditions
from kafedge.rul.preprocessing.screening import Inputs
from kafedge.rul.recipes.sizing import Plan
from kafedge.rul.regressors.base import Regressor
from kafedge.rul.regressors.online import Online
from kafedge.rul.samples.examples import Examples
from kafedge.rul.samples.histories import Histories
from kafedge.rul.settings import Settings
from kafedge.rul.timescale import Timescale


@dataclass(frozen=True)
class TrainingSet:
    fleet: Fleet
    histories: Histories
    """With every column of the fleet."""
    keep: tuple[str, ...]

    @cached_property
    def sample(self) -> Histories:
        return self.histories.sample(config.Size.sampled_values // max(len(self.fleet.names), 16))

    @cached_property
    def usable(self) -> Inputs:
        return Inputs.screen(self.fleet, self.sample, self.keep)

    @cached_property
    def conditioned(self) -> Inputs:
        """The usable columns, with the conditions that were named and those that are found."""
        named = self.usable.require_sensors().conditions
        names = [name for name in self.fleet.names if name in set(self.usable.names)]
        found = find_conditions(self.of(names, self.sample), [*map(names.index, named)])
        conditions = [names[at] for at in found if names[at] in named or names[at] not in self.keep]
        return self.usable.with_conditions(conditions, names)

    @property
    def failed(self) -> int:
        return int(self.histories.failed.sum())

    def of(self, names: list[str], histories: Histories | None = None) -> Histories:
        """These columns of the histories; by default, of all."""
        places = {name: at for at, name in enumerate(self.fleet.names)}
        return (histories or self.histories).columns([places[name] for name in names])


@dataclass(frozen=True)
class Draft:
    """A model as far as its tracks."""

    inputs: Inputs
    pipeline: Pipeline
    histories: Histories
    """Of the training units, as the pipeline takes them."""
    plan: Plan
    delayed_entry: Floats | None = None


class Fit(NamedTuple):
    """A model as far as its prediction."""

    pipeline: Pipeline
    regressor: Regressor
    examples: int


@dataclass(frozen=True)
class Recipe(ABC):
    name: ClassVar[str]
    kinds: ClassVar[int] = 4
    """Of history, that get a distribution each."""
    remembers: ClassVar[bool] = True
    """Whether an answer depends on earlier readings. Only then is there any to doubt or hold."""
    handicap: ClassVar[float] = 0.0
    """Over the failed units: the share of its squared error that counts against it in a choice."""
    least_prior: ClassVar[float] = 0.0
    """The share of its answer that is age alone's, whatever cross-validation says."""

    settings: Settings
    time: Timescale
    augmentation: config.Augmentation

    @abstractmethod
    def draft(self, data: TrainingSet, rng: np.random.Generator) -> Draft:
        """Raises `TrainingError` if the recipe does not suit the fleet."""

    @abstractmethod
    def examples(
        self, pipeline: Pipeline, histories: Histories, weight: Floats, rng: np.random.Generator
    ) -> Examples:
        """Of the rows whose label is known. `weight` makes up for those whose is not."""

    @abstractmethod
    def fit(self, draft: Draft, rows: Examples, rng: np.random.Generator) -> list[Fit]:
        """A model for each setting that cross-validation should choose among."""

    @abstractmethod
    def without_wear(self, pipeline: Pipeline, tracks: Singles, sensor: int) -> Floats:
        """The tracks as they would be if this sensor were that of a healthy, typical unit."""

    def training_examples(self, draft: Draft, rng: np.random.Generator) -> Examples:
        histories = draft.histories
        weight = histories.censoring_weights(histories.lifetimes, self.time.cap)
        return self.examples(draft.pipeline, histories, weight, rng)

    def learned_until(self, last_ages: Floats) -> Floats:
        """For censored units: the age up to which `training_examples` has their readings."""
        return last_ages - self.time.cap

    def truncated(
        self, pipeline: Pipeline, histories: Histories, rng: np.random.Generator
    ) -> list[tuple[Histories, Floats]]:
        """Late starts with their rows' weights, to calibrate on, if it learned from such."""
        return []

    def past_failure(self, pipeline: Pipeline, histories: Histories) -> Histories:
        """The histories, run on past failure if it learns from that."""
        return histories

    def end_states(self, draft: Draft) -> Examples | None:
        """Rows whose tracks should be alike at every failure, if it has such."""
        return None

    def guarded(self, draft: Draft, pipeline: Pipeline, importance: Floats) -> Pipeline:
        """With the limits beyond which a history is unlike the draft's.

        `importance` is each sensor column's share in the answers.
        """
        return pipeline

    def online(self, features: int, plan: Plan, params: Mapping[str, Any] = {}) -> Online:
        """The filter that the settings name, to learn row by row."""
        settings = self.settings
        if settings.feeds_back:
            steps = zip(
                ("step_size", "feedback_step_size"), config.Centers.feedback_steps, strict=True
            )
            params = dict(steps)
        params = {**params, **settings.params, **({"budget": plan.budget} if plan.budget else {})}
        return Online(
            filter=_native.Filter(settings.filter, features, settings.dtype, params),
            rules=config.Fitting(),
            order=settings.order or ("shuffled" if self.remembers else "natural"),
            resamples=self.remembers,
        )

    @property
    def gain(self) -> float:
        """Life for each unit of output. Feedback is only stable on targets of unit scale."""
        return self.time.cap if self.settings.feeds_back else 1.0
