"""The RLS family, solved afresh from dense matrices at every step: no factor is ever updated."""

import numpy as np
from numpy.linalg import inv, solve

from .kernels import KernelOracle, Oracle


class RLS(Oracle):
    def start(self):
        self.correlation = self.regularization * np.eye(self.n_features)
        self.cross = np.zeros(self.n_features)

    def learn(self, x, y):
        output = self.predict(x)
        self.correlation = self.forgetting * self.correlation + self.weight * np.outer(x, x)
        self.cross = self.forgetting * self.cross + self.weight * y * x
        return output

    def predict(self, X):
        return X @ solve(self.correlation, self.cross)


class KRLS(KernelOracle):
    """Kernel ridge regression on the samples that `prune` leaves."""

    def start(self):
        super().start()
        self.labels, self.counts = np.empty((2, 0))

    def system(self):
        K = self.gram(self.centers, self.centers)
        return K + np.diag(self.regularization / self.counts)

    def variance_at(self, x, k):
        return self.regularization + self.diagonal(x @ x) - k @ solve(self.system(), k)

    def remember(self, x, y):
        self.add_center(x)
        self.labels = np.append(self.labels, y)
        self.counts = np.append(self.counts, self.weight)

    def learn(self, x, y):
        output = self.vector(x) @ self.alpha
        if self.admissible(x, y - output):
            self.remember(x, y)
        if len(self.labels) > self.budget:
            j = self.prune()
            self.drop_center(j)
            self.labels, self.counts = np.delete([self.labels, self.counts], j, axis=1)
        self.alpha = solve(self.system(), self.labels)
        return output


class SWKRLS(KRLS):
    def prune(self):
        return 0


class FBKRLS(KRLS):
    def remember(self, x, y):
        self.labels -= self.step_size * min(self.weight, 1) * self.vector(x) * (self.labels - y)
        super().remember(x, y)

    def prune(self):
        inverse = inv(self.system())
        return np.argmin(np.abs(inverse @ self.labels) / np.diag(inverse))


class QKRLS(KRLS):
    def remember(self, x, y):
        j, distance = self.nearest(x)
        if distance > self.radius and not self.full:
            return super().remember(x, y)
        if distance > self.radius and (pair := self.crowded(distance)):
            j = min(pair[::-1], key=lambda j: self.counts[j])
            self.replace_center(j, x)
            self.counts[j] = 0
        self.counts[j] += self.weight
        self.labels[j] += self.weight * (y - self.labels[j]) / self.counts[j]


class EXKRLS(KRLS):
    """Gaussian process regression on a function that drifts."""

    def covariance(self, times, others):
        p = [1 / self.regularization]
        for i in range(1, len(self.labels) + 1):
            p.append(self.state_decay**2 * p[-1] + self.forgetting**i * self.process_noise)
        lag = np.abs(np.subtract.outer(times, others))
        return self.state_decay**lag * np.array(p)[np.minimum.outer(times, others) - 1]

    def system(self):
        times = np.arange(1, len(self.labels) + 1)
        K = self.covariance(times, times) * self.gram(self.centers, self.centers)
        return K + np.diag(self.forgetting**times / self.counts)

    def learn(self, x, y):
        output = super().learn(x, y)
        n = len(self.labels)
        self.alpha *= self.covariance(n + 1, np.arange(1, n + 1))
        return output


class ALDKRLS(KernelOracle):
    """Also QALD-KRLS, which adds `radius`. `branches` counts the ways that samples went."""

    radius, coherence = -1.0, np.inf

    def start(self):
        super().start()
        self.beta, self.information = np.empty(0), np.empty((0, 0))
        self.branches = dict.fromkeys(["admitted", "quantized", "coherent", "projected"], 0)

    def system(self):
        K = self.gram(self.centers, self.centers)
        return K + np.diag(self.regularization * (np.arange(len(K)) > 0))

    def normaliser(self, k):
        return 1

    def learn(self, x, y):
        k = self.vector(x)
        output = k @ self.alpha
        a = solve(self.system(), k)
        novel = self.regularization + self.diagonal(x @ x) - k @ a > self.ald_threshold
        j, distance = self.nearest(x)
        if distance <= self.radius:
            branch, a, n = "quantized", np.eye(len(k))[j], 1
        elif len(k) and (self.full or not novel):
            branch, n = "projected", self.normaliser(k)
        elif self.coherence_of(x, k) > self.coherence:
            branch, n = "coherent", self.normaliser(k)
        else:
            branch = "admitted"
        self.branches[branch] += 1
        # `information` is the inverse of P, so the gain Pa/(1 + aᵀPa) is one solve.
        if branch == "admitted":
            self.add_center(x)
            self.beta = np.append(self.beta, y)
            self.information = np.pad(self.information, (0, 1))
            self.information[-1, -1] = self.weight
        else:
            self.information += self.weight * np.outer(a, a)
            self.beta += solve(self.information, a) * self.weight * (y - output) / n
        self.alpha = solve(self.system(), self.beta)
        return output


class QALDKRLS(ALDKRLS):
    """ALD-KRLS with a radius."""


class ANSQKRLS(ALDKRLS):
    def normaliser(self, k):
        return max(self.damping + np.linalg.norm(k), self.full)


class KRLST(KernelOracle):
    JITTER = 1e-6

    def start(self):
        super().start()
        self.mean, self.covariance = np.empty(0), np.empty((0, 0))
        self.surprise = self.total = 0.0

    def prior(self):
        return self.gram(self.centers, self.centers) + self.JITTER * np.eye(len(self.centers))

    def posterior(self, x):
        """The function at x: its mean, its covariance with the centres, and its variance."""
        k = self.vector(x)
        q = solve(self.prior(), k)
        shared = self.covariance @ q
        return q @ self.mean, shared, self.diagonal(x @ x) + self.JITTER - k @ q + q @ shared

    def variance(self, x):
        return self.surprise / self.total * (self.regularization + self.posterior(x)[2])

    def learn(self, x, y):
        output = self.vector(x) @ self.alpha
        self.covariance = self.forgetting * self.covariance + (1 - self.forgetting) * self.prior()
        self.mean *= np.sqrt(self.forgetting)
        mean, shared, variance = self.posterior(x)
        noisy = variance + self.regularization / self.weight
        weight = self.forgetting if self.total else 1
        self.surprise += weight * (y - mean) ** 2 / noisy
        self.total += weight

        self.add_center(x)
        p = np.append(shared, variance)
        self.mean = np.append(self.mean, mean) + (y - mean) / noisy * p
        self.covariance = np.pad(self.covariance, (0, 1))
        self.covariance[-1] = self.covariance[:, -1] = p
        self.covariance -= np.outer(p, p) / noisy
        if len(p) > self.budget:
            inverse = inv(self.prior())
            j = np.argmin(np.abs(inverse @ self.mean) / np.diag(inverse))
            self.drop_center(j)
            self.mean = np.delete(self.mean, j)
            self.covariance = np.delete(np.delete(self.covariance, j, 0), j, 1)
        self.alpha = solve(self.prior(), self.mean)
        return output


class NystromKRLS(KernelOracle):
    """Ridge regression on each sample's projection onto the centres of its time."""

    def start(self):
        super().start()
        self.projections, self.labels = np.empty((0, 0)), np.empty(0)

    def learn(self, x, y):
        k = self.vector(x)
        output = k @ self.alpha
        residual = self.diagonal(x @ x) - k @ solve(self.gram(self.centers, self.centers), k)
        if not len(k) or (not self.full and residual > self.ald_threshold):
            self.add_center(x)
            self.projections = np.pad(self.projections, ((0, 0), (0, 1)))
        K = self.gram(self.centers, self.centers)
        root = self.weight**0.5
        self.projections = A = np.vstack([self.projections, root * solve(K, self.vector(x))])
        self.labels = np.append(self.labels, root * y)
        system = A.T @ A @ K + self.regularization * np.eye(len(K))
        self.alpha = solve(system, A.T @ self.labels)
        return output
