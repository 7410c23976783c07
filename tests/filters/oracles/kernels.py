"""Kernels and the growing set of centres, in NumPy."""

import numpy as np


class Oracle:
    """A filter written from its maths. `params` has every parameter, and none automatic."""

    def __init__(self, n_features, params, dtype=np.float64):
        vars(self).update(params)
        self.n_features, self.dtype = n_features, dtype
        self.start()

    def adapt(self, X, y):
        return np.array([self.learn(x, target) for x, target in zip(X, y, strict=True)])

    def fit(self, X, y):
        self.adapt(X, y)


class KernelOracle(Oracle):
    def start(self):
        self.centers = np.empty((0, self.n_features), self.dtype)
        self.squares = np.empty(0, self.dtype)
        self.alpha = np.empty(0, self.dtype)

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

    def predict(self, X):
        return self.gram(X, self.centers) @ self.alpha
