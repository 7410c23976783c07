"""Made-up signals for the tests of the stream model."""

import numpy as np


def rms(errors):
    return np.sqrt(np.mean(np.square(errors, dtype=float)))


def plant(rows=1500, seed=0, noise=0.1):
    """Three inputs in units far apart, a noisy target, and that target without its noise."""
    random = np.random.default_rng(seed)
    z = random.standard_normal((rows, 3))
    truth = 500 + 20 * (np.sin(z[:, 0]) * z[:, 1] + z[:, 2])
    X = z * [1e-3, 40, 2] + [0, 1000, -7]
    return X, truth + 20 * noise * random.standard_normal(rows), truth


def oscillator(rows=1500, seed=0):
    """A driven spring that stiffens: each output follows from two earlier ones and one input."""
    u, y = np.random.default_rng(seed).uniform(-1, 1, rows), np.zeros(rows)
    for t in range(2, rows):
        y[t] = 1.2 * y[t - 1] - 0.6 * y[t - 2] - 0.1 * y[t - 1] ** 3 + 0.3 * u[t - 1]
    return u[:, None], y
