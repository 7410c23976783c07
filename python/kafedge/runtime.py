"""Puts a filter into the form that a device runs: the bytes of a `model.bin`."""

import json
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from kafedge import _native, storage
from kafedge.arrays import Doubles


@dataclass(frozen=True)
class Grid:
    """The points `origin + step * n`, for vectors n of int8 or of int16."""

    origin: Sequence[float]
    step: float
    precision: str

    @classmethod
    def around(cls, centers: ArrayLike, bandwidth: float, precision: str) -> Self:
        """The finest grid on which a device can sum Gaussians this wide about these centres."""
        origin, step = _native.grid_around(np.asarray(centers, np.float64), bandwidth, precision)
        return cls(origin, step, precision)

    def widened(self, precision: str) -> Self:
        """A grid of at least this one's precision, on which a device gives the same answers."""
        ticks = _native.ticks_per_step(precision) / _native.ticks_per_step(self.precision)
        return replace(self, step=self.step * ticks, precision=precision)

    def round(self, centers: ArrayLike) -> Doubles:
        return _native.round_to_grid(self, np.asarray(centers, np.float64))


@dataclass(frozen=True)
class Frontend:
    """What a device model holds besides its filter."""

    life: bytes | None
    """The tracker and the interval. A plain filter has none."""
    metadata: dict[str, Any]
    """For the host, such as the names of the columns. A device skips it."""
    test_rows: ArrayLike
    """For the known-answer test: an age and a raw reading, or a plain filter's y and x."""


@dataclass(frozen=True)
class KernelSum:
    """Σ weight · κ(x, centre) + feedback · the previous output: all that predicting needs."""

    centers: Doubles
    weights: Doubles
    """A row a centre, and a column a bandwidth."""
    bandwidths: Sequence[float]
    polynomial: tuple[float, int] | None = None
    """The offset and degree, or None for a Gaussian kernel."""
    feedback: float = 0.0
    previous: float = 0.0
    grid: Grid | None = None

    @classmethod
    def of(cls, filter_: _native.Filter) -> Self:
        params = filter_.params
        kernel = params.get("kernel")
        centers, coef = filter_.centers.astype(np.float64), filter_.coef.astype(np.float64)
        sequence: dict[str, Any] = {
            "feedback": filter_.feedback,
            "previous": filter_.previous_output,
        }
        if kernel is None:
            return cls(coef[None], np.ones((1, 1)), [1.0], (0.0, 1), **sequence)

        bandwidths = list(params.get("bandwidths") or [params["bandwidth"]])
        weights = coef.reshape(len(centers), len(bandwidths))
        if kernel == "linear":
            direction = weights.sum(axis=1) @ centers
            return cls(direction[None], np.ones((1, 1)), [1.0], (0.0, 1), **sequence)
        if not len(centers):
            centers, weights = np.zeros((1, filter_.n_features)), np.zeros((1, len(bandwidths)))
        polynomial = (params["offset"], params["degree"]) if kernel == "polynomial" else None
        return cls(centers, weights, bandwidths, polynomial, **sequence)


def build(filter_: _native.Filter, frontend: Frontend, grid: Grid | None = None) -> bytes:
    """A model that only predicts. With a grid, the filter's centres should already lie on it."""
    return build_sum(replace(KernelSum.of(filter_), grid=grid), frontend)


def build_sum(kernel_sum: KernelSum, frontend: Frontend) -> bytes:
    return _seal({"KSUM": _native.encode_sum(kernel_sum)}, frontend)


def build_learner(filter_: _native.Filter, frontend: Frontend, record_rows: int) -> bytes:
    """A model that goes on learning, and keeps this many readings of a unit to learn from."""
    section = struct.pack("<I", record_rows) + filter_.for_device().to_bytes()
    return _seal({"LERN": section}, frontend)


def _seal(sections: dict[str, bytes], frontend: Frontend) -> bytes:
    """Add the frontend, then run the model to learn the answers that its test must expect."""
    if frontend.life is not None:
        sections["LIFE"] = frontend.life
    if frontend.metadata:
        sections["META"] = json.dumps(frontend.metadata, separators=(",", ":")).encode()
    rows = np.asarray(frontend.test_rows, "<f4")

    def expecting(fingerprint: int) -> bytes:
        test = struct.pack("<II", fingerprint, len(rows)) + rows.tobytes()
        return storage.pack("edge", {**sections, "TEST": test})

    return expecting(_native.fingerprint(expecting(0)))


def metadata(model_bin: bytes) -> dict[str, Any]:
    """What `Frontend.metadata` held."""
    return dict(json.loads(storage.unpack(model_bin, "edge")[1].get("META", b"{}")))
