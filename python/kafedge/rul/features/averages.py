"""Exponential moving averages, and how they lie in a row of tracks."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kafedge.arrays import Floats
from kafedge.pipeline import Stage
from kafedge.rul.timescale import Timescale

PARTS = 4
"""Of a track: three moving averages, shortest first, and then the baseline."""
CONSTANT, AGE, SEEN, PACE = range(PARTS)
"""The parts of a row's first track, which is the clock's."""


@dataclass(frozen=True)
class Averages(Stage):
    name = "averages"

    short: float
    middle: float
    long: float

    @classmethod
    def fit(cls, time: Timescale, lags: tuple[float, float, float]) -> Self:
        """From lags in nominal cycles."""
        return cls(*(lag * time.cycle for lag in lags))

    @property
    def lags(self) -> tuple[float, float, float]:
        return self.short, self.middle, self.long


def by_signal(tracks: Floats) -> Floats:
    """A view by row, signal and part, without the clock."""
    return tracks.reshape(len(tracks), tracks.shape[1] // PARTS, PARTS)[:, 1:]


def track_matrix(clock: dict[int, float], parts: list[Floats]) -> Floats:
    """A matrix that weighs some parts of the clock, and takes each track through its own matrix."""
    matrix = np.zeros((PARTS * (1 + len(parts)), len(clock) + sum(it.shape[1] for it in parts)))
    matrix[list(clock), range(len(clock))] = list(clock.values())
    column = len(clock)
    for signal, part in enumerate(parts, 1):
        matrix[PARTS * signal :][:PARTS, column:][:, : part.shape[1]] = part
        column += part.shape[1]
    return matrix
