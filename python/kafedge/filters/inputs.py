"""Whatever users pass as samples, turned into what the extension takes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kafedge.arrays import Floats
from kafedge.errors import DataError, SettingError

_DTYPES = {name: np.dtype(name) for name in ("float64", "float32")}


def dtype_name(dtype: Any) -> str:
    for name, known in _DTYPES.items():
        if known == dtype:
            return name
    raise SettingError(f"dtype must be 'float32' or 'float64', not {dtype!r}")


def is_plain(array: Any, ndim: int) -> bool:
    """Whether a cast is all that `array` needs. scikit-learn's checks outlast a small fit."""
    return (
        type(array) is np.ndarray
        and array.ndim == ndim
        and array.size > 0
        and array.dtype.kind in "fiub"
    )


def as_floats(array: NDArray[Any], dtype: str) -> Floats:
    if array.dtype is _DTYPES[dtype] and array.flags.carray:
        return array
    try:
        with np.errstate(over="raise"):
            return np.require(array, dtype, ["C", "A"])
    except FloatingPointError:
        largest = array.flat[np.nanargmax(np.abs(array))]
        raise DataError(f"{largest} is too large for {dtype}") from None


def ordinary(data: Any) -> Any:
    """scikit-learn refuses a matrix, and would drop a mask so that what it hides is learned.

    It would also read times as counts of whatever tick they are stored in.
    """
    dtypes = data.dtypes if hasattr(data, "columns") else [getattr(data, "dtype", None)]
    for dtype in map(str, dtypes):
        if dtype.lower().startswith(("date", "time", "duration", "period")):
            raise DataError(f"a filter takes numbers, not {dtype}: convert or drop the times")
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(float), np.nan)
    return np.asarray(data) if isinstance(data, np.matrix) else data


def input_names(data: Any) -> list[str] | None:
    """The names of a frame's columns, or the keys of a mapping or a series, if all are text."""
    names = list(data.keys() if hasattr(data, "keys") else getattr(data, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def in_order(sample: Any, names: list[str] | None) -> Any:
    """One sample's values, placed by name if both it and the filter have names."""
    if names is not None and (given := input_names(sample)):
        if sorted(given) != sorted(names):
            raise DataError(f"the sample has the inputs {given}, but the filter takes {names}")
        return [sample[name] for name in names]
    if isinstance(sample, Mapping):
        raise DataError(f"cannot place the inputs {list(sample)}: that needs names on both sides")
    return np.asarray(ordinary(sample))
