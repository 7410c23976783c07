"""A small, quick kernel regression that guides the training of the real filter."""

import numpy as np

from kafedge import _native
from kafedge.arrays import Floats
from kafedge.rul.config import Metric


class Pilot:
    def __init__(
        self,
        x: Floats,
        y: Floats,
        weight: Floats,
        rng: np.random.Generator,
        centers: int = Metric.pilot_centers,
        regularization: float = Metric.pilot_regularization,
    ) -> None:
        x = np.ascontiguousarray(x, np.float64)
        bandwidth = Metric.pilot_bandwidth * float(np.sqrt(x.var(axis=0).sum())) or 1.0
        params = {"bandwidth": bandwidth, "regularization": regularization, "budget": centers}
        self._filter = _native.Filter("nystrom-krls", x.shape[1], "float64", params)
        self._filter.set_centers(choose_centers(x, centers, bandwidth, rng))
        self._filter.partial_fit(x, np.asarray(y, np.float64), np.asarray(weight, np.float64))

    def predict(self, x: Floats) -> Floats:
        return self._filter.predict(np.ascontiguousarray(x, np.float64))

    def gradients(self, x: Floats) -> Floats:
        """Of the output at each row, up to a common factor."""
        kernels = self._filter.kernel_matrix(np.ascontiguousarray(x, np.float64))
        centers = self._filter.centers
        sums = kernels @ (np.c_[centers, np.ones(len(centers))] * self._filter.coef[:, None])
        return np.asarray(sums[:, :-1] - sums[:, -1:] * x)


def choose_centers(x: Floats, count: int, bandwidth: float, rng: np.random.Generator) -> Floats:
    """Up to `count` rows of `x` that span it well."""
    candidates = np.asarray(x[rng.permutation(len(x))[: max(Metric.candidates, 4 * count)]], float)
    params = {"bandwidth": bandwidth, "budget": count, "seed": int(rng.integers(1 << 16))}
    chooser = _native.Filter("nystrom-krls", x.shape[1], "float64", params)
    return candidates[chooser.choose_centers(candidates)]
