"""Rounds a filter for a device, and measures what that costs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from kafedge import _native
from kafedge.arrays import Doubles, spread
from kafedge.format.device_model import Frontend
from kafedge.format.kernel_sum import Grid, KernelSum

# The projection is cubic in the weights that it moves, so in a larger filter it moves only some.
_MOST_FREE_WEIGHTS = 1024
# Relative to the largest singular value. Too little lets the weights outgrow single precision.
_RIDGES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)
_NEGLIGIBLE = 1e-5
_NEARLY = 1.25
_BLOCK_ROWS = 256


@dataclass(frozen=True)
class Gauge:
    """Compares a device's form of a filter with the original, on probe rows."""

    original: _native.Filter
    probes: Doubles

    def outputs(self, x: Doubles) -> Doubles:
        """The original's outputs, less what it feeds back."""
        return self._without_feedback(self.original.predict(x.astype(self.original.dtype)))

    def device_outputs(self, model_bin: bytes) -> Doubles:
        """The same on the probes, for a plain filter's `model.bin`."""
        outputs = _native.EdgeModel(model_bin).predict(self.probes.astype(np.float32))
        return self._without_feedback(outputs)

    def sum_outputs(self, kernel_sum: KernelSum) -> Doubles:
        return self.device_outputs(self.plain_frontend().around(kernel_sum))

    def plain_frontend(self) -> Frontend:
        rows = self.probes[[0, -1]]
        return Frontend(test_rows=np.column_stack([self.outputs(rows) / 2, rows]))

    def _without_feedback(self, sequence: ArrayLike) -> Doubles:
        outputs = np.asarray(sequence, np.float64)
        previous = np.append(self.original.previous_output, outputs[:-1])
        static: Doubles = outputs - self.original.feedback * previous
        return static


def rounded(gauge: Gauge, precision: str) -> KernelSum:
    """The Gaussian filter with centres at `precision`, and the weights that best make up for it.

    Half of the probes fit the weights, and the other half choose how far to trust that fit.
    """
    exact = KernelSum.of(gauge.original)
    if precision == "f32":
        moved = replace(exact, centers=exact.centers.astype(np.float32).astype(np.float64))
    else:
        grid = Grid.around(exact.centers, max(exact.bandwidths), precision)
        moved = replace(exact, centers=grid.round(exact.centers), grid=grid)

    held_out = gauge.outputs(gauge.probes)[1::2]

    def error(candidate: KernelSum) -> float:
        return float(np.linalg.norm(gauge.sum_outputs(candidate)[1::2] - held_out))

    if error(moved) <= _NEGLIGIBLE * np.linalg.norm(held_out):
        return moved
    anchors = spread(len(exact.centers), _MOST_FREE_WEIGHTS)
    x = np.concatenate([gauge.probes[::2], exact.centers[anchors]])
    candidates = [moved, *_projections(moved, x, gauge.outputs(x))]
    errors = [error(candidate) for candidate in candidates]
    # The gentlest that is nearly the best is the safest on inputs unlike the probes.
    return candidates[np.argmax(np.array(errors) <= _NEARLY * min(errors))]


def _projections(moved: KernelSum, x: Doubles, targets: Doubles) -> Iterator[KernelSum]:
    """Ridge fits of `targets`, in order of how far they may move the weights."""
    old = moved.weights.ravel()
    free = spread(old.size, _MOST_FREE_WEIGHTS)
    blocks = [
        (kernels[:, free], kernels @ old)
        for start in range(0, len(x), _BLOCK_ROWS)
        for kernels in [_kernels(moved, x[start : start + _BLOCK_ROWS])]
    ]
    design, outputs = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    u, s, vt = np.linalg.svd(design, full_matrices=False)
    # Starting from zero sheds the large cancelling weights that single precision cannot sum.
    for start in (old[free], np.zeros(len(free))):
        residual = u.T @ (targets - outputs + design @ (old[free] - start))
        for ridge in _RIDGES:
            weights = old.copy()
            weights[free] = start + vt.T @ (residual * s / (s**2 + (ridge * s[0]) ** 2))
            yield replace(moved, weights=weights.reshape(moved.weights.shape))


def _kernels(kernel_sum: KernelSum, x: Doubles) -> Doubles:
    """A row for each of `x`, and a column for each weight."""
    middle = kernel_sum.centers.mean(axis=0)
    x, centers = x - middle, kernel_sum.centers - middle
    squares = np.square(x).sum(axis=1)[:, None] + np.square(centers).sum(axis=1) - 2 * x @ centers.T
    kernels: Doubles = np.exp(squares[..., None] / (-2 * np.square(kernel_sum.bandwidths)))
    return kernels.reshape(len(x), -1)
