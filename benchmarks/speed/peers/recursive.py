"""The RLS family a row at a time, as one would write it on BLAS: rank-one updates in place."""

import numpy as np
from scipy.linalg import get_blas_funcs
from tests.filters.oracles.kernels import KernelOracle


class Packed:
    """A symmetric or upper triangular matrix packed by columns, so that it grows with no copy."""

    def __init__(self, capacity, dtype):
        self.starts = np.cumsum(np.arange(capacity + 1))
        self.data = np.zeros(self.starts[-1], dtype)
        self.spmv, self.spr, self.tpsv = get_blas_funcs(("spmv", "spr", "tpsv"), dtype=dtype)

    def __matmul__(self, v):
        return self.spmv(len(v), 1.0, self.data, v) if len(v) else v

    def add_outer(self, weight, v):
        self.spr(len(v), weight, v, self.data, overwrite_ap=True)

    def solve(self, v, trans=0):
        return self.tpsv(len(v), self.data, v, trans=trans) if len(v) else v

    def indices(self, j, size):
        """Where column j of the symmetric matrix is."""
        return np.concatenate([self.starts[j] + np.arange(j), self.starts[j:size] + j])

    def diagonal(self, size):
        return self.data[self.starts[1 : size + 1] - 1]

    def __deepcopy__(self, memo):
        twin = object.__new__(Packed)
        vars(twin).update(vars(self), data=self.data.copy())
        return twin


class Recursive(KernelOracle):
    def start(self):
        super().start()
        self.inverse = Packed(self.budget + 1, self.dtype)

    def extend(self, vector, value):
        return np.concatenate([vector, np.array([value], self.dtype)])

    def grow(self, x, a, delta, error):
        """Border the inverse with x, given a = K⁻¹k and its Schur complement."""
        border = self.extend(-a, 1)
        self.inverse.add_outer(1 / delta, border)
        self.alpha = self.extend(self.alpha, 0) + error / delta * border
        self.add_center(x)


class KRLS(Recursive):
    def learn(self, x, y):
        k = self.vector(x)
        output, a = k @ self.alpha, self.inverse @ k
        self.grow(x, a, self.regularization + self.diagonal(x @ x) - k @ a, y - output)
        return output


class ALDKRLS(Recursive):
    radius, coherence = -1.0, np.inf

    def start(self):
        super().start()
        self.P = Packed(self.budget, self.dtype)

    def normaliser(self, k):
        return 1

    def learn(self, x, y):
        k = self.vector(x)
        output, m = k @ self.alpha, len(k)
        j, distance = self.nearest(x) if self.radius >= 0 else (None, np.inf)
        if distance <= self.radius:
            a, n = np.zeros_like(k), 1
            a[j] = 1
        else:
            a, n = self.inverse @ k, self.normaliser(k)
            delta = (self.regularization if m else 0) + self.diagonal(x @ x) - k @ a
            if not self.full and delta > self.ald_threshold and (k <= self.coherence).all():
                self.grow(x, a, delta, y - output)
                self.P.data[self.P.starts[m + 1] - 1] = 1
                return output
        Pa = self.P @ a
        gain = 1 / (1 + a @ Pa)
        self.P.add_outer(-gain, Pa)
        self.alpha += gain * (y - output) / n * (self.inverse @ Pa)
        return output


class QALDKRLS(ALDKRLS):
    """ALD-KRLS with a radius."""


class ANSQKRLS(ALDKRLS):
    def normaliser(self, k):
        return max(self.damping + np.sqrt(k @ k), self.full)


class Pruning(Recursive):
    """A dropped centre's slot is filled by the newest, so nothing shifts."""

    def move_last(self, matrix, j):
        size = len(self.centers)
        last = matrix.data[matrix.starts[size - 1] : matrix.starts[size]]
        last[j] = last[-1]
        if j < size - 1:
            matrix.data[matrix.indices(j, size - 1)] = last[:-1]
        last[:] = 0

    def shorten(self, vector, j):
        vector[j] = vector[-1]
        return vector[:-1]

    def drop(self, j):
        column = self.inverse.data[self.inverse.indices(j, len(self.centers))]
        self.inverse.add_outer(-1 / column[j], column)
        self.move_last(self.inverse, j)
        self.alpha = self.shorten(self.alpha - self.alpha[j] / column[j] * column, j)
        self.centers, self.squares = self.shorten(self.centers, j), self.shorten(self.squares, j)


class QKRLS(Pruning, KRLS):
    def start(self):
        super().start()
        self.counts, self.sums = np.zeros((2, self.budget), self.dtype)

    def learn(self, x, y):
        j, distance = self.nearest(x)
        if distance > self.radius and not self.full:
            j, output = len(self.alpha), super().learn(x, y)
        elif distance > self.radius and (pair := self.crowded(distance)):
            output, leaving = self.vector(x) @ self.alpha, min(pair[::-1], key=self.counts.item)
            self.drop(leaving)
            for totals in (self.counts, self.sums):
                totals[leaving], totals[-1] = totals[-1], 0
            j, last, self.closest = -1, self.budget - 1, None
            self.neighbors[np.isin(self.neighbors, (leaving, last))] = -1
            self.neighbors[[leaving, last]] = -1
            super().learn(x, y)
        else:
            output, n = self.vector(x) @ self.alpha, self.counts[j]
            column = self.inverse.data[self.inverse.indices(j, len(self.alpha))]
            shift = -self.regularization / (n * (n + 1))
            gain = 1 / (1 + shift * column[j])
            moved = (y - self.sums[j] / n) / (n + 1)
            self.alpha += gain * (moved - shift * self.alpha[j]) * column
            self.inverse.add_outer(-shift * gain, column)
        self.counts[j] += 1
        self.sums[j] += y
        return output


class SWKRLS(Pruning, KRLS):
    oldest = -1

    def learn(self, x, y):
        output = super().learn(x, y)
        if len(self.alpha) > self.budget:
            self.oldest = (self.oldest + 1) % self.budget
            self.drop(self.oldest)
        return output


class FBKRLS(Pruning):
    def start(self):
        super().start()
        self.labels = np.empty(0, self.dtype)

    def learn(self, x, y):
        k = self.vector(x)
        output, a = k @ self.alpha, self.inverse @ k
        if self.step_size:
            self.labels -= self.step_size * k * (self.labels - y)
            self.alpha = self.inverse @ self.labels
        delta = self.regularization + self.diagonal(x @ x) - k @ a
        error, j = y - k @ self.alpha, None
        if self.full:
            diagonal = self.inverse.diagonal(len(k)) + a * a / delta
            significance = np.abs(self.alpha - error / delta * a) / diagonal
            j = significance.argmin()
            if abs(error) < significance[j]:
                return output
        self.grow(x, a, delta, error)
        self.labels = self.extend(self.labels, y)
        if j is not None:
            self.drop(j)
            self.labels = self.shorten(self.labels, j)
        return output


class KRLST(Pruning):
    JITTER = 1e-6

    def start(self):
        super().start()
        self.mean = np.empty(0, self.dtype)
        self.prior = Packed(self.budget + 1, self.dtype)
        self.covariance = Packed(self.budget + 1, self.dtype)

    def learn(self, x, y):
        k = self.vector(x)
        output, m = k @ self.alpha, len(k)
        start, end = self.prior.starts[m : m + 2]
        if self.forgetting < 1 and m:
            scal, axpy = get_blas_funcs(("scal", "axpy"), dtype=self.dtype)
            scal(self.forgetting, self.covariance.data[:start])
            axpy(self.prior.data[:start], self.covariance.data[:start], a=1 - self.forgetting)
            self.mean *= self.forgetting**0.5
        q, own = self.inverse @ k, self.diagonal(x @ x) + self.JITTER
        shared, mean, delta = self.covariance @ q, q @ self.mean, own - k @ q
        p = self.extend(shared, delta + q @ shared)
        noisy = p[-1] + self.regularization
        self.prior.data[start:end], self.covariance.data[start:end] = self.extend(k, own), p
        self.covariance.add_outer(-1 / noisy, p)
        self.mean = self.extend(self.mean, mean) + (y - mean) / noisy * p
        self.grow(x, q, delta, 0)
        self.alpha = self.inverse @ self.mean
        if m == self.budget:
            j = np.argmin(np.abs(self.alpha) / self.inverse.diagonal(m + 1))
            self.move_last(self.prior, j)
            self.move_last(self.covariance, j)
            self.mean = self.shorten(self.mean, j)
            self.drop(j)
        return output


class EXKRLS(Recursive):
    def start(self):
        super().start()
        self.power = 1 / self.regularization
        self.memory = np.empty(0, self.dtype)  # each past time's covariance with the next
        self.dual = np.empty(0, self.dtype)

    def learn(self, x, y):
        k, noise = self.vector(x) * self.memory, self.forgetting ** (len(self.dual) + 1)
        self.alpha = self.dual
        output, a = k @ self.dual, self.inverse @ k
        self.grow(x, a, noise + self.power * self.diagonal(x @ x) - k @ a, y - output)
        self.memory = self.state_decay * self.extend(self.memory, self.power)
        self.power = self.state_decay**2 * self.power + noise * self.process_noise
        self.dual, self.alpha = self.alpha, self.alpha * self.memory
        return output


class NystromKRLS(KernelOracle):
    """RLS in the basis L⁻¹k, with L the Cholesky factor of the centres' Gram matrix."""

    def start(self):
        super().start()
        self.factor, self.P = Packed(self.budget, self.dtype), Packed(self.budget, self.dtype)
        self.weights = np.empty(0, self.dtype)

    def learn(self, x, y):
        v = self.factor.solve(self.vector(x), trans=1)
        output, residual = v @ self.weights, self.diagonal(x @ x) - v @ v
        if not self.full and residual > self.ald_threshold:
            start, end = self.factor.starts[len(v) : len(v) + 2]
            self.factor.data[start:end] = v = np.append(v, np.sqrt(residual))
            self.P.data[end - 1] = 1 / self.regularization
            self.weights = np.pad(self.weights, (0, 1))
            self.add_center(x)
        Pv = self.P @ v
        gain = 1 / (1 + v @ Pv)
        self.P.add_outer(-gain, Pv)
        self.weights += gain * (y - output) * Pv
        return output

    def predict(self, X):
        return self.gram(X, self.centers) @ self.factor.solve(self.weights)
