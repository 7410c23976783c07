"""What every regressor has: a filter, and the way from its output to remaining life."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kafedge import _native, arrays
from kafedge.arrays import Floats
from kafedge.format import pack
from kafedge.format.kernel_sum import Grid, KernelSum
from kafedge.pipeline import Pipeline, Stage
from kafedge.rul.config import Fitting
from kafedge.rul.samples.examples import Examples


@dataclass(frozen=True)
class Output(Stage):
    """Life is `intercept + gain * output`, from 0 to the `ceiling`."""

    name = "output"

    cap: float
    ceiling: float
    gain: float = 1.0
    intercept: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Regressor(ABC):
    filter: _native.Filter
    grid: Grid | None = None
    """The points that its centres were rounded to before it learned, if they were."""
    rules: Fitting

    @abstractmethod
    def learn(self, pipeline: Pipeline, rows: Examples, rng: np.random.Generator) -> int:
        """Learns from the rows, or from as many as the filter has room for. Returns how many."""

    def copy(self) -> Self:
        return replace(self, filter=_native.Filter.parse(self.filter.to_bytes()))

    def kernel_sum(self) -> KernelSum:
        return KernelSum.of(self.filter).on(self.grid)

    def behind(self, pipeline: Pipeline) -> _native.Pipeline:
        """The whole model, ready to run. With a grid it is the device's, to the bit."""
        if self.grid is None:
            return _native.Pipeline(pack("edge", pipeline.sections()), self.filter.to_bytes())
        sections = pipeline.sections() | {"KSUM": self.kernel_sum().section()}
        return _native.Pipeline(pack("edge", sections))

    def features(self, pipeline: Pipeline, rows: Examples) -> Floats:
        return pipeline.project(rows.tracks, rows.flags).astype(self.filter.dtype)

    def levels(self, pipeline: Pipeline, features: Floats) -> Floats:
        """The life that the filter alone gives for each row of its inputs."""
        output, x = pipeline[Output], np.asarray(features, self.filter.dtype)
        life = output.intercept + output.gain * self.filter.predict(x)
        return np.asarray(life.clip(0, output.ceiling))

    def samples(self, pipeline: Pipeline, rows: Examples) -> tuple[Examples, Floats, Floats]:
        """The rows that there is room for, with their inputs and targets."""
        if (capacity := self.filter.capacity) is not None:
            # A full filter is offered one row, and refuses in its own words.
            rows = rows[arrays.spread(len(rows), capacity - len(self.filter.centers) or 1)]
        output, x = pipeline[Output], self.features(pipeline, rows)
        life = rows.life.clip(self.rules.floor * output.cap, output.cap)
        return rows, x, ((life - output.intercept) / output.gain).astype(x.dtype)
