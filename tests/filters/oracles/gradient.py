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
        self.weights += self.weight * (y - output) * self.gain(x)
        return output

    def predict(self, X):
        return X @ self.weights


class NLMS(LMS):
    def gain(self, x):
        return self.step_size / (self.regularization + x @ x) * x


class Rehearsing(KernelOracle):
    """The shared rule of replacement. `alpha` holds the weights of each bandwidth in turn."""

    gamma, rehearsal_step = 0.0, 1.4

    def start(self):
        super().start()
        self.widths = getattr(self, "bandwidths", None) or [self.bandwidth]
        self.idle, self.counts, self.means = np.zeros((3, self.budget))
        self.due = self.clock = self.turn = 0

    def features(self, x):
        if len(self.widths) == 1:
            return self.vector(x, *self.widths)
        dots, squares = self.centers @ x, self.squares + x @ x
        return np.concatenate([self.kappa(dots, squares, h) for h in self.widths])

    def place(self, x, y, error, is_novel):
        """The sample's centre, and whether that is new."""
        j, distance = self.nearest(x)
        new, replaced = is_novel(distance), False
        if new and not self.full:
            j, by_width = len(self.centers), self.alpha.reshape(len(self.widths), -1)
            self.alpha = np.pad(by_width, ((0, 0), (0, 1))).ravel()
            self.add_center(x)
        elif new and (pair := self.crowded(distance)):
            by_width = self.alpha.reshape(len(self.widths), -1)
            j, heir = sorted(pair[::-1], key=lambda j: np.abs(by_width[:, j]).sum())
            for h, weights in zip(self.widths, by_width, strict=True):
                weights[heir] += self.vector(self.centers[j], h)[heir] * weights[j]
                weights[j] = 0
            self.replace_center(j, x)
            self.counts[j], replaced = 0, True
        else:
            new = False
        self.idle[self.turn] += self.turn < len(self.centers)
        self.idle[j], self.turn = 0, (self.turn + 1) % self.budget
        if replaced and (self.idle > 3).mean() > 0.35:
            self.due = 4 * self.budget
        self.counts[j] = min(self.counts[j] + 1, 10)
        self.means[j] += (y - max(1 - self.weight, 0) * error - self.means[j]) / self.counts[j]
        return j, new

    def learn_center(self, center, y):
        k = self.features(center)
        self.alpha += self.rehearsal_step * (y - k @ self.alpha) / (1 + k @ k) * k

    def rehearse(self):
        self.clock += 1
        if self.due:
            j = self.clock % self.budget
            self.learn_center(self.centers[j].copy(), (1 - self.gamma) * self.means[j])
        self.due = max(self.due - 1, 0)

    def predict(self, X):
        return np.hstack([self.gram(X, self.centers, h) for h in self.widths]) @ self.alpha


class KLMS(Rehearsing):
    radius = -1.0
    rehearsal_step = 0.3

    def learn(self, x, y):
        output = self.vector(x) @ self.alpha
        if self.admissible(x, y - output):
            j, _ = self.place(x, y, y - output, lambda distance: distance > self.radius)
            self.alpha[j] += self.step_size * self.weight * (y - output)
            self.rehearse()
        return output


class QKLMS(KLMS):
    """KLMS with a radius."""


class NORMA(KernelOracle):
    def learn(self, x, y):
        output = self.vector(x) @ self.alpha
        shrink = 1 - self.step_size * self.regularization
        self.alpha *= shrink
        weight = self.step_size * self.weight * (y - shrink * output)
        if self.full:
            # A ring: the new centre takes the place of the oldest.
            self.oldest = j = (getattr(self, "oldest", -1) + 1) % self.budget
            self.centers[j], self.squares[j], self.alpha[j] = x, x @ x, weight
        else:
            self.add_center(x)
            self.alpha = np.append(self.alpha, weight)
        return output


class KNLMS(Rehearsing):
    def admit(self, x, y, fed_back=0.0):
        """The output, and the kernel vector after admitting x if it is incoherent enough."""
        k = self.features(x)
        output, ks = k @ self.alpha + fed_back, k.reshape(len(self.widths), -1)
        self.new = False
        if self.full and not self.due and self.clock % 4:
            return output, k
        novel = self.admissible(x, y - output) and all(
            self.coherence_of(x, k, h) <= self.coherence
            for h, k in zip(self.widths, ks, strict=True)
        )
        self.last, self.new = self.place(x, y, y - output, lambda _: novel)
        return output, self.features(x) if self.new else k

    def learn(self, x, y):
        output, k = self.admit(x, y)
        step = self.step_size * self.weight / (self.regularization + k @ k)
        self.alpha += step * (y - output) * k
        self.rehearse()
        return output


class KAPA(KNLMS):
    def start(self):
        super().start()
        self.inputs, self.targets = [], []
        self.H = np.empty((0, 0), self.dtype)

    def learn(self, x, y):
        output, k = self.admit(x, y)
        self.project(x, k, output + self.weight * (y - output), self.new)
        self.rehearse()
        return output

    def learn_center(self, center, y):
        self.project(center, self.vector(center), y, False)

    def project(self, x, k, y, is_new):
        self.inputs = [*self.inputs, x][-self.window :]
        self.targets = [*self.targets, y][-self.window :]
        if not is_new:
            self.H = np.vstack([self.H, k])[-self.window :]
        else:
            self.H = self.gram(np.array(self.inputs), self.centers)
        H = self.H
        system = H @ H.T + self.regularization * np.eye(len(H), dtype=self.dtype)
        self.alpha += self.step_size * (np.linalg.solve(system, self.targets - H @ self.alpha) @ H)


class MKNLMS(KNLMS):
    """KNLMS with several bandwidths."""


class SFKLMS(KNLMS):
    def start(self):
        super().start()
        self.gamma = self.previous = self.d_gamma = 0.0
        self.d_alpha = np.empty(0, self.dtype)

    def rates(self, error):
        return self.step_size, self.feedback_step_size

    def learn(self, x, y):
        output, k = self.admit(x, y, self.gamma * self.previous)
        if len(k) > len(self.d_alpha):
            self.d_alpha = np.pad(self.d_alpha, (0, 1))
        if self.new:
            self.d_alpha[self.last] = 0
        self.d_alpha = k + self.gamma * self.d_alpha
        self.d_gamma = self.previous + self.gamma * self.d_gamma
        error = y - output
        rate, feedback_rate = self.rates(error)
        error *= self.weight
        self.alpha += rate * error * self.d_alpha
        self.gamma = min(max(self.gamma + feedback_rate * error * self.d_gamma, -0.99), 0.99)
        self.previous = output
        self.rehearse()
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
