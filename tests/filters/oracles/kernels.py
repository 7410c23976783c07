"""Kernels and the growing set of centres, in NumPy."""

import numpy as np


class Oracle:
    """A filter written from its maths. `params` has every parameter, and none automatic."""

    loss, criterion = "squared", None

    def __init__(self, n_features, params, dtype=np.float64):
        vars(self).update(params)
        self.n_features, self.dtype = n_features, dtype
        self.weight, self.sizes, self.deviation = 1, 0, 0.0
        self.start()

    def adapt(self, X, y, weights=None):
        if weights is None and self.loss == "squared":
            return np.array([self.learn(x, target) for x, target in zip(X, y, strict=True)])
        outputs = []
        for x, target, weight in zip(
            X, y, np.broadcast_to(1 if weights is None else weights, len(y)), strict=True
        ):
            self.weight = weight * self.loss_weight(abs(target - self.predict(x[None])[0]))
            outputs.append(self.learn(x, target))
        return np.array(outputs)

    def loss_weight(self, size):
        if self.loss == "squared":
            return 1
        scale = self.loss_scale
        if not scale:
            trusted = self.sizes >= 10
            width = {"huber": 1.345, "correntropy": 2.11}[self.loss]
            scale = width * self.deviation if trusted else np.inf
            self.sizes += 1
            clipped = min(size, 3 * self.deviation) if trusted else size
            self.deviation += (1.25 * clipped - self.deviation) / min(self.sizes, 50)
        weight = (
            min(1, scale / size) if self.loss == "huber" else np.exp(-((size / scale) ** 2) / 2)
        )
        return max(weight, 1e-6)

    def fit(self, X, y):
        self.adapt(X, y)


class KernelOracle(Oracle):
    def start(self):
        self.centers = np.empty((0, self.n_features), self.dtype)
        self.squares = np.empty(0, self.dtype)
        self.alpha = np.empty(0, self.dtype)
        self.closest, self.replacements = None, 0
        self.neighbors, self.gaps = np.full(self.budget, -1), np.zeros(self.budget)

    @property
    def full(self):
        return len(self.centers) >= self.budget

    def add_center(self, x):
        self.centers = np.vstack([self.centers, x])
        self.squares = np.append(self.squares, x @ x)

    def drop_center(self, j):
        self.centers = np.delete(self.centers, j, axis=0)
        self.squares = np.delete(self.squares, j)

    def kappa(self, dots, squares, bandwidth=None):
        """The kernel of pairs, from their dot products and the sums of their squared norms."""
        if self.kernel == "linear":
            return dots
        h = bandwidth or self.bandwidth
        if self.kernel == "polynomial":
            return (dots / h**2 + self.offset) ** self.degree
        return np.exp((dots - 0.5 * squares) * (1 / h**2))

    def gram(self, A, B, bandwidth=None):
        squares = np.einsum("ij,ij->i", A, A)[:, None] + np.einsum("ij,ij->i", B, B)
        return self.kappa(A @ B.T, squares, bandwidth)

    def vector(self, x, bandwidth=None):
        return self.kappa(self.centers @ x, self.squares + x @ x, bandwidth)

    def diagonal(self, squares, bandwidth=None):
        """κ(x, x) from ‖x‖²."""
        return 1.0 if self.kernel == "gaussian" else self.kappa(squares, 0, bandwidth)

    def nearest(self, x):
        """The nearest centre and its distance."""
        if not len(self.centers):
            return None, np.inf
        j = np.argmin(self.squares - 2 * (self.centers @ x))
        gap = self.centers[j] - x
        return j, np.sqrt(gap @ gap)

    def coherence_of(self, x, k, bandwidth=None):
        if self.kernel != "gaussian":
            norms = self.diagonal(self.squares, bandwidth) * self.diagonal(x @ x, bandwidth)
            k = np.abs(k) / np.sqrt(norms)
        return k.max(initial=0)

    def far_enough(self):
        """The squared distance from every centre beyond which a sample replaces one."""
        if self.kernel != "gaussian" or self.budget == 1:
            return np.inf
        if self.closest is None:
            # Only the centres whose neighbour has changed are measured again.
            stale = np.flatnonzero(self.neighbors < 0)
            gaps = (
                self.squares[stale, None] + self.squares - 2 * self.centers[stale] @ self.centers.T
            )
            gaps[np.arange(len(stale)), stale] = np.inf
            self.neighbors[stale], self.gaps[stale] = gaps.argmin(axis=1), gaps.min(axis=1)
            j = self.gaps.argmin()
            self.closest = sorted([j, self.neighbors[j]]), self.gaps[j]
        return 1.3 * self.closest[1]

    def crowded(self, distance):
        """The closest two centres, if a sample this far from all should replace one of them."""
        return self.closest[0] if distance**2 > self.far_enough() else None

    def replace_center(self, j, x):
        self.centers[j], self.squares[j], self.closest = x, x @ x, None
        self.neighbors[self.neighbors == j] = self.neighbors[j] = -1
        self.replacements += 1

    def variance_at(self, x, k):
        return 0.01 + self.diagonal(x @ x) - (k**2 / self.diagonal(self.squares)).max()

    def admissible(self, x, error):
        if self.criterion is None or not len(self.centers):
            return True
        k = self.vector(x)
        if self.criterion == "babel":
            return np.abs(k).sum() <= self.thresholds
        first, second = self.thresholds
        if self.criterion == "novelty":
            return self.nearest(x)[1] > first and abs(error) > second
        r = self.variance_at(x, k)
        return first <= np.log(r) / 2 + error**2 / (2 * r) <= second

    def predict(self, X):
        return self.gram(X, self.centers) @ self.alpha
