"""A metric from the average gradient outer product: the few directions along which life changes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats
from kafedge.pipeline import Stage
from kafedge.rul import config
from kafedge.rul.features.averages import CONSTANT
from kafedge.rul.samples.examples import Examples

Gradients = Callable[[Floats], tuple[Examples, Floats]]
"""From a matrix to some rows, and the gradients there of a pilot on `tracks @ matrix`."""


@dataclass(frozen=True)
class Metric(Stage):
    name = "metric"

    matrices: Floats
    """By kind of history, feature and part of the tracks. A second kind has joined late."""
    lows: Floats
    highs: Floats
    delayed_entry: Floats = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def unbounded(cls, matrices: Floats, delayed_entry: Floats | None = None) -> Self:
        largest = np.full(matrices.shape[1], config.Metric.largest)
        return cls(
            matrices, -largest, largest, np.zeros(0) if delayed_entry is None else delayed_entry
        )

    @classmethod
    def bounded(cls, matrix: Floats, rows: Examples) -> Self:
        """Beyond the range of these rows a feature stays at its end, and so does the answer."""
        return cls(matrix[None], *arrays.extremes(rows.tracks @ matrix.T))


def learn_metric(
    start: Floats, gradients: Gradients, widths: Sequence[int], scaling_rounds: int = 0
) -> Floats:
    """A row of weights for each feature. The features are centred, with a mean variance of 1.

    From the `start`, some rounds only scale each input by its gradient. Then each of `widths` is a
    round that keeps so many leading axes of the gradients' outer products.
    """
    for _ in range(scaling_rounds):
        strength = np.sqrt((gradients(start)[1] ** 2).mean(axis=0))
        start = start * strength / strength.max() if strength.any() else start
    axes: Floats = np.eye(start.shape[1])
    for width in widths:
        rows, slopes = gradients(start @ axes)
        slopes = slopes @ axes.T
        strength, axes = np.linalg.eigh(slopes.T @ slopes)
        strength = strength[::-1][:width].clip(1e-200)
        axes = axes[:, ::-1][:, :width] * (strength / strength[0]) ** config.Metric.power

    matrix = start @ axes
    x = rows.tracks @ matrix
    matrix[CONSTANT] -= x.mean(axis=0)
    return np.asarray(matrix.T * np.sqrt(x.shape[1] / (x.var(axis=0).sum() or 1)))


def standardised(matrix: Floats, rows: Examples) -> Floats:
    """The matrix with each output at unit variance, or at zero if it varies only by rounding."""
    deviation = (rows.tracks @ matrix).std(axis=0)
    return arrays.ratio(matrix, np.where(deviation > 1e-5, deviation, 0))
