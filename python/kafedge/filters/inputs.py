"""Whatever users pass as samples, turned into what the extension takes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]


def dtype_name(dtype: Any) -> str:
    for name in ("float64", "float32"):
        if np.dtype(name) == dtype:
            return name
    raise ValueError(f"dtype must be 'float32' or 'float64', not {dtype!r}")


def is_plain(array: Any, ndim: int) -> bool:
    """Whether a cast is all that `array` needs. scikit-learn's checks outlast a small fit."""
    return (
        type(array) is np.ndarray
        and array.ndim == ndim
        and array.size > 0
        and array.dtype.kind in "fiub"
    )


def as_floats(array: NDArray[Any], dtype: str) -> Floats:
    if array.dtype == dtype and array.flags.carray:
        return array
    try:
        with np.errstate(over="raise"):
            return np.require(array, dtype, "CA")
    except FloatingPointError:
        largest = array.flat[np.nanargmax(np.abs(array))]
        raise ValueError(f"{largest} is too large for {dtype}") from None


def column_names(table: Any) -> list[str] | None:
    """The names of a frame's columns or a mapping's keys, if all are text."""
    names = list(table if isinstance(table, Mapping) else getattr(table, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def in_order(sample: Mapping[Any, float], names: list[str] | None) -> list[float]:
    if names is None:
        raise ValueError(f"the filter's inputs have no names, so it cannot place {list(sample)}")
    if sample.keys() != set(names):
        raise ValueError(f"the sample has the inputs {list(sample)}, but the filter takes {names}")
    return [sample[name] for name in names]
