"""What the tests of the filters share."""

import numpy as np
import pytest

from kafedge.filters import FILTERS

CLASSES = list(FILTERS.values())
KERNEL_CLASSES = [cls for cls in CLASSES if hasattr(cls, "kernel")]
KEEP_EVERY_SAMPLE = [FILTERS["krls"], FILTERS["ex-krls"]]
REPLACING = [
    FILTERS[name]
    for name in ("klms", "qklms", "knlms", "kapa", "mknlms", "qkrls", "sf-klms", "sf-vlrkaf")
]

every_filter = pytest.mark.parametrize("cls", CLASSES)
both_dtypes = pytest.mark.parametrize("dtype", ["float64", "float32"])


def samples(rows=200, inputs=3, seed=0):
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, inputs))
    y = np.sin(X[:, 0]) + 0.5 * X[:, -1] + 0.3 * X[:, 0] * X[:, -1]
    return X, y + 0.05 * random.standard_normal(rows)


def make(cls, rows=300, **params):
    """The filter with those of `params` that it takes, and room for `rows` if it needs that."""
    if cls in KEEP_EVERY_SAMPLE:
        params["budget"] = rows
    return cls(**{name: params[name] for name in cls().get_params() if name in params})


def state(learner):
    return learner.native_.to_bytes()


def decibels(errors):
    return 10 * np.log10(np.mean(np.square(errors, dtype=float)))
