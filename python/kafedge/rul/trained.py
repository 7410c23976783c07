"""All that a trained model holds."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from kafedge import _native
from kafedge.arrays import Floats
from kafedge.data import Columns
from kafedge.format import document
from kafedge.format.device_model import Frontend
from kafedge.pipeline import Pipeline
from kafedge.rul.config import Augmentation
from kafedge.rul.preprocessing.scaling import Scaling
from kafedge.rul.preprocessing.screening import Inputs
from kafedge.rul.regressors.base import Regressor
from kafedge.rul.regressors.on_grid import OnGrid
from kafedge.rul.regressors.online import Online
from kafedge.rul.samples.register import Register
from kafedge.rul.settings import Settings
from kafedge.rul.timescale import Timescale
from kafedge.rul.uncertainty.calibration import Calibration


@dataclass(frozen=True)
class Trained:
    settings: Settings
    recipe: str
    columns: Columns
    inputs: Inputs
    time: Timescale
    pipeline: Pipeline
    regressor: Regressor
    augmentation: Augmentation
    calibration: Calibration
    register: Register
    mean_life: float
    foretells: bool
    """Whether it sees failures coming, and so can tell a unit that has not failed."""
    probes: Floats
    """Inputs of the filter, on which an export is compared with it."""
    importance: dict[str, float]
    figures: dict[str, Any]
    """Counts and scores for the summary."""

    @cached_property
    def runner(self) -> _native.Pipeline:
        return self.regressor.behind(self.pipeline)

    @property
    def frontend(self) -> Frontend:
        """All of the device model but its filter."""
        scaling = self.pipeline[Scaling]
        scaling = replace(scaling, means=scaling.means + np.asarray(self.inputs.offsets or 0))
        metadata = self.inputs.for_device(self.columns, self.time.cap)
        return Frontend(self.pipeline.with_stages(scaling).sections(), metadata)

    def model_bin(self) -> bytes:
        """The device model, with the filter as it was trained."""
        return self.frontend.around(self.regressor.kernel_sum())

    def to_sections(self) -> dict[str, bytes]:
        saved = {field.name: getattr(self, field.name) for field in fields(self)}
        regressor = {**vars(self.regressor), "filter": None}
        saved |= {"columns": self.columns.to_json(), "regressor": regressor}
        return document.to_sections(saved) | {"FILT": self.regressor.filter.to_bytes()}

    @classmethod
    def from_sections(cls, sections: Mapping[str, bytes]) -> Self:
        saved = document.from_sections(sections)
        regressor = saved["regressor"] | {"filter": _native.Filter.parse(sections["FILT"])}
        saved["regressor"] = document.restore(OnGrid if regressor["grid"] else Online, regressor)
        return document.restore(cls, saved | {"columns": Columns.from_json(saved["columns"])})
