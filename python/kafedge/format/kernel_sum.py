"""A filter reduced to what predicting needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from kafedge import _native
from kafedge.arrays import Doubles

GROUP = 4
"""Centres on a grid are stored in groups of this many."""


@dataclass(frozen=True)
class Grid:
    """The points `origin + step * n`, for vectors n of int8 or of int16."""

    origin: Sequence[float]
    step: float
    precision: str
    two_sided: bool = False
    """Whether centres and inputs lie far to either side of zero on the last axis.

    A device then sums only the centres on the input's side.
    """

    @classmethod
    def around(cls, centers: ArrayLike, bandwidth: float, precision: str) -> Self:
        """The finest grid on which a device can sum Gaussians this wide about these centres."""
        origin, step = _native.grid_around(np.asarray(centers, np.float64), bandwidth, precision)
        return cls(origin, step, precision)

    def widened(self, precision: str) -> Self:
        """A grid of at least this one's precision, on which a device gives the same answers."""
        quanta = _native.quanta_per_step(precision) / _native.quanta_per_step(self.precision)
        return replace(self, step=self.step * quanta, precision=precision)

    def round(self, centers: ArrayLike) -> Doubles:
        return _native.round_to_grid(self, np.asarray(centers, np.float64))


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

    def on(self, grid: Grid | None) -> Self:
        """With its centres stored on a grid, on which they should already lie."""
        return replace(self, grid=grid)

    def section(self) -> bytes:
        left = np.flatnonzero(self.centers[:, -1] < 0)
        if not (self.grid and self.grid.two_sided and 0 < len(left) < len(self.centers)):
            return _native.encode_sum(self, 0)
        # The left side is filled up to whole groups, with copies that weigh nothing.
        filling = np.repeat(left[0], -len(left) % GROUP)
        order = np.concatenate([filling, left, np.flatnonzero(self.centers[:, -1] >= 0)])
        weights = self.weights[order] * (np.arange(len(order)) >= len(filling))[:, None]
        ordered = replace(self, centers=self.centers[order], weights=weights)
        return _native.encode_sum(ordered, (len(filling) + len(left)) // GROUP)
