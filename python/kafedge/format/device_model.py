"""Puts together what a device runs: the bytes of a `model.bin`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kafedge import _native
from kafedge.format.container import tagged, unpack
from kafedge.format.kernel_sum import KernelSum

STREAM_RAM = 5632
"""A bound on the firmware's stack and variables while it runs a stream model."""

Fields = Mapping[str, Any]
"""A stage's constants and tables by name. The core lays them out."""


def flat(fields: Fields) -> dict[str, Any]:
    return {name: np.ascontiguousarray(value, np.float32).ravel() for name, value in fields.items()}


def stage_sections(stages: Mapping[str, Fields]) -> dict[str, bytes]:
    return dict(_native.write_stage(name, flat(fields)) for name, fields in stages.items())


@dataclass(frozen=True)
class Frontend:
    """What a device model holds besides its filter."""

    sections: Mapping[str, bytes] = field(default_factory=dict)
    """The stages. A plain filter has none."""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """For the host, such as the names of the columns. A device skips it."""
    test_rows: ArrayLike = field(default_factory=lambda: np.zeros((0, 0)))
    """For a plain filter's known-answer test: y and then x."""

    def around(self, kernel_sum: KernelSum) -> bytes:
        """A model that only predicts."""
        return self.sealed({"KSUM": kernel_sum.section()})

    def around_learner(self, filter_: _native.Filter, record_rows: int) -> bytes:
        """A model that goes on learning, and keeps this many readings of a unit to learn from."""
        section = _native.encode_learner(record_rows, filter_.for_device().to_bytes())
        return self.sealed({"LERN": section})

    def sealed(self, body: Mapping[str, bytes]) -> bytes:
        sections = {**body, **self.sections}
        if self.metadata:
            sections["META"] = json.dumps(self.metadata, separators=(",", ":")).encode()
        return _native.seal(tagged(sections), np.asarray(self.test_rows, np.float32))


def metadata(model_bin: bytes) -> dict[str, Any]:
    """What `Frontend.metadata` held."""
    return dict(json.loads(unpack(model_bin, "edge").get("META", b"{}")))


def step_and_origin(model_bin: bytes) -> tuple[np.float32, np.float32]:
    """A life model's usual time between readings, and its age of a new unit."""
    step, origin = np.frombuffer(unpack(model_bin, "edge")["CLCK"], "<f4", 2)
    return step, origin
