"""The LMS family. Each recursion is its own definition, so the benchmarks time these too."""

import numpy as np

from .kernels import KernelOracle, Oracle


class LMS(Oracle):
    def start(self):
        self.weights = np.zeros(self.n_features, self.dtype)

    def gain(self, x):
        return self.step_size * x

    def learn(self, x, y):
        output = self.weights @ x
        self.weights += (y - output) * self.gain(x)
        return output

    def predict(self, X):
        return X @ self.weights


class NLMS(LMS):
    def gain(self, x):
        return self.step_size / (self.regularization + x @ x) * x


class KLMS(KernelOracle):
    radius = -1.0

    def learn(self, x, y):
        output = self.vector(x) @ self.alpha
        j, distance = self.nearest(x) if self.full or self.radius >= 0 else (None, np.inf)
        if distance <= self.radius or self.full:
            self.alpha[j] += self.step_size * (y - output)
        else:
            self.add_center(x)
            self.alpha = np.append(self.alpha, self.step_size * (y - output))
        return output


class QKLMS(KLMS):
    """KLMS with a radius."""


class NORMA(KernelOracle):
    def learn(self, x, y):
        output = self.vector(x) @ self.alpha
        shrink = 1 - self.step_size * self.regularization
        self.alpha *= shrink
        weight = self.step_size * (y - shrink * output)
        if self.full:
            # A ring: the new centre takes the place of the oldest.
            self.oldest = j = (getattr(self, "oldest", -1) + 1) % self.budget
            self.centers[j], self.squares[j], self.alpha[j] = x, x @ x, weight
        else:
            self.add_center(x)
            self.alpha = np.append(self.alpha, weight)
        return output


class KNLMS(KernelOracle):
    def admit(self, x):
        """The kernel vector, after admitting x if it is incoherent enough."""
        k = self.vector(x)
        if self.full or self.coherence_of(x, k) > self.coherence:
            return k
        self.add_center(x)
        self.alpha = np.pad(self.alpha, (0, 1))
        return self.vector(x)

    def learn(self, x, y):
        k = self.admit(x)
        output = k @ self.alpha
        self.alpha += self.step_size * (y - output) / (self.regularization + k @ k) * k
        return output


class KAPA(KNLMS):
    def start(self):
        super().start()
        self.inputs, self.targets = [], []
        self.H = np.empty((0, 0), self.dtype)

    def learn(self, x, y):
        k = self.admit(x)
        output = k @ self.alpha
        self.inputs = [*self.inputs, x][-self.window :]
        self.targets = [*self.targets, y][-self.window :]
        if len(k) == self.H.shape[1]:
            self.H = np.vstack([self.H, k])[-self.window :]
        else:
            self.H = self.gram(np.array(self.inputs), self.centers)
        H = self.H
        system = H @ H.T + self.regularization * np.eye(len(H), dtype=self.dtype)
        self.alpha += self.step_size * (np.linalg.solve(system, self.targets - H @ self.alpha) @ H)
        return output


class MKNLMS(KNLMS):
    """`alpha` holds the weights of each bandwidth in turn."""

    def admit(self, x):
        dots, squares = self.centers @ x, self.squares + x @ x
        ks = {h: self.kappa(dots, squares, h) for h in self.bandwidths}
        if self.full or any(self.coherence_of(x, k, h) > self.coherence for h, k in ks.items()):
            return np.concatenate(list(ks.values()))
        by_bandwidth = self.alpha.reshape(len(ks), len(self.centers))
        self.alpha = np.pad(by_bandwidth, ((0, 0), (0, 1))).ravel()
        self.add_center(x)
        return np.concatenate([self.vector(x, h) for h in self.bandwidths])

    def predict(self, X):
        return np.hstack([self.gram(X, self.centers, h) for h in self.bandwidths]) @ self.alpha


class SFKLMS(KNLMS):
    def start(self):
        super().start()
        self.gamma = self.previous = self.d_gamma = 0.0
        self.d_alpha = np.empty(0, self.dtype)

    def rates(self, error):
        return self.step_size, self.feedback_step_size

    def learn(self, x, y):
        k = self.admit(x)
        if len(k) > len(self.d_alpha):
            self.d_alpha = np.pad(self.d_alpha, (0, 1))
        output = k @ self.alpha + self.gamma * self.previous
        self.d_alpha = k + self.gamma * self.d_alpha
        self.d_gamma = self.previous + self.gamma * self.d_gamma
        error = y - output
        rate, feedback_rate = self.rates(error)
        self.alpha += rate * error * self.d_alpha
        self.gamma = min(max(self.gamma + feedback_rate * error * self.d_gamma, -0.99), 0.99)
        self.previous = output
        return output

    def predict(self, X):
        outputs = [self.previous]
        for direct in super().predict(X):
            outputs.append(direct + self.gamma * outputs[-1])
        return np.array(outputs[1:])


class SFVLRKAF(SFKLMS):
    def rates(self, error):
        if abs(error) <= self.dead_zone:
            return 0.0, 0.0
        return (
            self.step_size / (self.regularization + self.d_alpha @ self.d_alpha),
            self.feedback_step_size / (1 + self.d_gamma**2),
        )
