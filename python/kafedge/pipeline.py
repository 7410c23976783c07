"""A model's stages. Each is fitted in Python, and is laid out and run by the core."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, Self, TypeVar

import numpy as np

from kafedge import _native
from kafedge.arrays import Flags, Floats, Indexes, Mask, Singles
from kafedge.format import pack
from kafedge.format.device_model import Fields, stage_sections

UNLIMITED = 1e30
"""A limit that is never reached. Sections hold only finite numbers."""

View = Literal["tracks", "features", "expected", "cleaned", "residuals"]


@dataclass(frozen=True)
class Stage:
    """Its fields are the constants and tables of its namesake in `rust/core/src/pipeline`."""

    name: ClassVar[str]

    def to_fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def section(self) -> bytes:
        (section,) = stage_sections({self.name: self.to_fields()}).values()
        return section


_Stage = TypeVar("_Stage", bound=Stage)


@dataclass(frozen=True)
class Rows:
    """Readings as the core takes them. Unit `i` has the rows from `starts[i]` to the next start."""

    starts: Indexes
    ages: Floats
    readings: Singles
    wanted: Mask | None = None
    """The rows to give results for; by default, all. Every row is run."""


@dataclass(frozen=True)
class Pipeline:
    stages: Mapping[str, Fields] = field(default_factory=dict)
    sums: Mapping[str, bytes] = field(default_factory=dict)
    """The sections of the kernel sums that belong to stages."""

    def with_stages(self, *stages: Stage | None) -> Self:
        """With these added, or in place of their namesakes. None stands for no stage."""
        added = {stage.name: stage.to_fields() for stage in stages if stage}
        return replace(self, stages={**self.stages, **added})

    def get(self, kind: type[_Stage]) -> _Stage | None:
        return self[kind] if kind.name in self.stages else None

    def __getitem__(self, kind: type[_Stage]) -> _Stage:
        return kind(**self.stages[kind.name])

    def __reduce__(self) -> tuple[Any, ...]:
        return Pipeline, (self.stages, self.sums)

    def sections(self) -> dict[str, bytes]:
        return stage_sections(self.stages) | dict(self.sums)

    @cached_property
    def native(self) -> _native.Pipeline:
        return _native.Pipeline(pack("edge", self.sections()))

    def observe(self, rows: Rows, view: View = "tracks") -> tuple[Singles, Flags]:
        """One view of the model's memory after each wanted row, and that row's status."""
        shown = self.native.observe(rows, view)
        if not len(shown):
            nothing = np.full((1, rows.readings.shape[1]), np.nan, np.float32)
            shown = self.native.observe(Rows(np.arange(2), np.ones(1, "f4"), nothing), view)[:0]
        return np.ascontiguousarray(shown[:, 1:]), shown[:, 0].astype(np.uint32)

    def project(self, tracks: Floats, flags: Flags) -> Singles:
        """The filter's input for these tracks. With no metric, they are the input."""
        tracks = np.ascontiguousarray(tracks, np.float32)
        return self.native.project(tracks, flags) if "metric" in self.stages else tracks
