"""All that a trained model holds, and its sections in `model.kaf`."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kafedge import _native
from kafedge.arrays import Floats
from kafedge.data import Columns
from kafedge.rul.calibration import Calibration
from kafedge.rul.learner import Learner
from kafedge.rul.settings import Settings
from kafedge.rul.timescale import Timescale
from kafedge.runtime import Frontend, Grid, build


@dataclass(frozen=True)
class Selection:
    """Columns by name. A reading is the conditions, then the sensors."""

    conditions: list[str]
    sensors: list[str]
    dropped: dict[str, str]
    suspect: list[str]
    """Sensors that follow the remaining life so closely that they may have been made from it."""

    @property
    def inputs(self) -> list[str]:
        return self.conditions + self.sensors


@dataclass(frozen=True)
class Trained:
    columns: Columns
    selection: Selection
    timescale: Timescale
    learner: Learner
    frontend: Frontend
    tracker: bytes
    """The life section without its projections, which makes examples of new units."""
    offsets: list[float] | None
    """For raw features: what to subtract from a reading before `tracker` sees it.

    Done in double precision, this spares a sensor such as 2388.04 the rounding of a single.
    """
    calibration: Calibration
    probes: Floats
    """Inputs of the filter, on which an export is compared with it."""
    learned: NDArray[np.uint64]
    """A fingerprint of each failed unit that it has learned."""
    importance: dict[str, float]
    figures: dict[str, Any]
    """Counts and scores for the summary."""

    def model_bin(self) -> bytes:
        """The device model, with the filter as it was trained."""
        return build(self.learner.filter, self.frontend, self.learner.grid)

    def to_sections(self) -> dict[str, bytes]:
        learner = self.learner
        metadata = {
            "settings": asdict(learner.settings),
            "columns": self.columns.to_json(),
            "selection": asdict(self.selection),
            "timescale": asdict(self.timescale),
            "grid": learner.grid and asdict(learner.grid),
            "device": self.frontend.metadata,
            "test_rows": np.asarray(self.frontend.test_rows).tolist(),
            "intercept": learner.intercept,
            "offsets": self.offsets,
            "importance": self.importance,
            "figures": self.figures,
        }
        sections = {
            "META": json.dumps(metadata).encode(),
            "LIFE": self.frontend.life or b"",
            "TRAK": self.tracker,
            "FILT": learner.filter.to_bytes(),
            "CALI": self.calibration.to_bytes(),
            "PROB": self.probes.astype("<f4").tobytes(),
            "UNIT": self.learned.astype("<u8").tobytes(),
        }
        if learner.projections is not None:
            sections["PROJ"] = learner.projections.astype("<f8").tobytes()
        return sections

    @classmethod
    def from_sections(cls, sections: Mapping[str, bytes]) -> Self:
        metadata = json.loads(sections["META"])
        settings, timescale = Settings(**metadata["settings"]), Timescale(**metadata["timescale"])
        filter_ = _native.Filter.from_bytes(sections["FILT"])
        projections = None
        if settings.tracks_history:
            projections = np.frombuffer(sections["PROJ"], "<f8").reshape(2, filter_.n_features, -1)
        grid = metadata["grid"] and Grid(**metadata["grid"])
        return cls(
            Columns.from_json(metadata["columns"]),
            Selection(**metadata["selection"]),
            timescale,
            Learner(settings, timescale.cap, filter_, projections, metadata["intercept"], grid),
            Frontend(sections["LIFE"], metadata["device"], metadata["test_rows"]),
            sections["TRAK"],
            metadata["offsets"],
            Calibration.from_bytes(sections["CALI"]),
            np.frombuffer(sections["PROB"], "<f4").reshape(-1, filter_.n_features),
            np.frombuffer(sections["UNIT"], "<u8"),
            metadata["importance"],
            metadata["figures"],
        )
