"""Seeded data, and filters set up to hold a given number of centres."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kafedge.filters import AdaptiveFilter


def samples(rows: int, inputs: int, dtype: str = "float64") -> tuple[NDArray[Any], NDArray[Any]]:
    random = np.random.default_rng(rows + inputs)
    X = random.standard_normal((rows, inputs), dtype)
    y = np.sin(X.sum(axis=1) / inputs**0.5) + 0.1 * random.standard_normal(rows, dtype)
    return X, y


def sized(cls: type[AdaptiveFilter], centres: int, inputs: int, dtype: str) -> AdaptiveFilter:
    """A filter whose dictionary soon fills on `samples`, so that it works at its budget."""
    bandwidth = inputs**0.5 * centres ** (-1 / inputs)
    wanted = {
        "budget": centres,
        "bandwidth": bandwidth,
        "bandwidths": (bandwidth / 2, bandwidth, bandwidth * 1.25),
        "radius": bandwidth / 4,
        "ald_threshold": 0.05,
        "coherence": 0.95,
        # The unnormalised rules diverge unless the step shrinks with the size.
        **{"lms": {"step_size": 0.1 / inputs}, "sf-klms": {"step_size": 0.5 / centres}}.get(
            cls.name, {}
        ),
    }
    known = cls().get_params()
    return cls(dtype=dtype, **{name: wanted[name] for name in wanted if name in known})
