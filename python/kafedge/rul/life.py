"""Writes the life section, which `rust/core/src/life/layout.rs` reads."""

import struct
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kafedge import _native
from kafedge.arrays import Flags, Floats, Singles, singles
from kafedge.rul.histories import Histories
from kafedge.rul.scaling import Scaling
from kafedge.rul.timescale import Timescale

UNLIMITED = 1e30
MEANS = 4
"""A track holds three running means, then the baseline."""
CLOCK = 2
"""The age and the time seen come before the tracks."""

_HEADER = struct.Struct("<8H14f")
_VERSION = 1


@dataclass(frozen=True)
class Life:
    """All of a model but its filter."""

    timescale: Timescale
    scaling: Scaling
    limits: Floats
    """For each sensor: its lowest and highest scaled value, its gate and its longest rest."""
    weights: Floats
    """From sensors to health directions, a row a sensor. No columns if there is no tracker."""
    loadings: Floats
    projections: Floats | None = None
    """Two matrices whose first column is a constant. None shows clock and tracks as they are."""
    intervals: Floats | None = None
    lateness: Floats | None = None
    """A row like the projections', positive if a unit's first readings look worn."""
    gain: float = 1.0
    intercept: float = 0.0

    @property
    def directions(self) -> int:
        return int(self.weights.shape[1])

    def narrowed(self, directions: int) -> Self:
        kept = slice(directions)
        return replace(self, weights=self.weights[:, kept], loadings=self.loadings[:, kept])

    def centred(self) -> Self:
        """For readings from which the means have been subtracted already."""
        return replace(self, scaling=replace(self.scaling, means=0 * self.scaling.means))

    def to_bytes(self) -> bytes:
        time, scaling, regimes = self.timescale, self.scaling, self.scaling.regimes
        sensors = len(self.limits)
        projections, width = self.projections, CLOCK + MEANS * self.directions
        if not self.directions:
            projections = np.zeros((0, sensors, 0))
        elif projections is None:
            projections = np.stack([np.eye(width, width + 1, 1)] * 2)
        intervals = np.zeros((4, 2, 2)) if self.intervals is None else self.intervals
        header = _HEADER.pack(
            _VERSION,
            len(regimes.scales),
            len(regimes.centers),
            len(scaling.terms),
            sensors,
            self.directions,
            projections.shape[1],
            intervals.shape[1],
            time.cap,
            time.cap if self.directions else UNLIMITED,
            self.gain,
            self.intercept,
            time.step,
            time.origin,
            time.late_age if self.directions else UNLIMITED,
            time.short_history if self.directions else 0,
            time.baseline if self.directions else time.step / 1e6,
            *time.lags,
            time.half_age,
            regimes.reach,
        )
        tables = (
            intervals,
            regimes.scales,
            np.hstack([regimes.centers, _interleaved(scaling.means, scaling.scales)]),
            [[*(at + 1 for at in term), 0, 0][:3] for term in scaling.terms],
            np.hstack([self.limits, scaling.shares.T, _interleaved(self.weights, self.loadings)]),
            np.zeros((width + 1) * bool(self.directions))
            if self.lateness is None
            else self.lateness,
            projections,
        )
        return header + b"".join(np.asarray(table, "<f4").tobytes() for table in tables)


def observe(section: bytes, histories: Histories) -> tuple[Singles, Flags]:
    """The features and flags of every row, by the code that a device runs."""
    readings = singles(histories.readings)
    return _native.Life(section).observe(histories.starts, histories.age, readings)


def with_intervals(section: bytes, intervals: Floats) -> bytes:
    """The section with other interval tables of the same shape."""
    tables = np.asarray(intervals, "<f4").tobytes()
    return section[: _HEADER.size] + tables + section[_HEADER.size + len(tables) :]


def _interleaved(left: Floats, right: Floats) -> Floats:
    return np.stack([left, right], axis=2).reshape(len(left), 2 * left.shape[1])
