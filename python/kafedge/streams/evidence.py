"""The Gaussian kernel that makes the targets most probable.

Van Vaerenbergh, Santamaría and Lázaro-Gredilla (2012), with no forgetting: for A = K + λI and
a = A⁻¹y, maximise −(n/2) ln(yᵀa/n) − ½ ln|A|, summed over the outputs.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

from kafedge.arrays import Doubles

# A step costs the cube of the rows.
_ROWS = 400
_STEPS = 60
_SCALES = (np.log(1e-3), np.log(30))
_PENALTIES = (np.log(1e-7), np.log(10))


def negative_evidence(logs: Doubles, x: Doubles, y: Doubles) -> tuple[float, Doubles]:
    """With its gradient. `logs` are of the inputs' scales, or of one for all, and then of λ."""
    (rows, outputs), scaled, penalty = y.shape, x * np.exp(logs[:-1]), np.exp(logs[-1])
    squares = np.square(scaled).sum(axis=1) / 2
    kernel = np.exp(scaled @ scaled.T - squares - squares[:, None])
    factor = cho_factor(kernel + penalty * np.eye(rows), check_finite=False)
    inverse = cho_solve(factor, np.eye(rows), check_finite=False)
    solved = inverse @ y
    variances = (y * solved).mean(axis=0) + np.finfo(float).tiny
    value = rows / 2 * np.log(variances).sum() + outputs * np.log(factor[0].diagonal()).sum()

    pull = (solved / variances) @ solved.T - outputs * inverse
    weighted = pull * kernel
    by_input = weighted.sum(axis=1) @ np.square(scaled) - (scaled * (weighted @ scaled)).sum(axis=0)
    by_scale = by_input if len(logs) > 2 else [by_input.sum()]
    return value / rows, np.append(by_scale, -penalty * pull.trace() / 2) / rows


def most_probable(x: Doubles, y: Doubles) -> list[tuple[Doubles, float]]:
    """The inputs' scales at a bandwidth of 1, and λ: with one scale for all, and one for each."""
    rows, inputs = np.random.default_rng(0).permutation(len(x))[:_ROWS], x.shape[1]
    logs, found = np.log([inputs**-0.5, 0.1]), []
    for scales in sorted({1, inputs}):
        start = np.append(np.full(scales, logs[0]), logs[-1])
        logs = minimize(
            negative_evidence,
            start,
            (x[rows], y[rows]),
            "L-BFGS-B",
            jac=True,
            bounds=[_SCALES] * scales + [_PENALTIES],
            options={"maxfun": _STEPS, "ftol": 1e-5},
        ).x
        found.append((np.exp(logs[:-1]) * np.ones(inputs), float(np.exp(logs[-1]))))
    return found
