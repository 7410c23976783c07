"""Whatever users pass as samples, turned into what the extension takes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kafedge.arrays import Floats
from kafedge.errors import DataError, SettingError

SEQUENCES = frozenset({np.ndarray, list, tuple})
"""The types of sample that the extension takes as they are."""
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
    if type(data).__module__.startswith("pyarrow"):
        import polars

        data = polars.DataFrame(data) if hasattr(data, "columns") else polars.Series(data)
    dtypes = data.dtypes if hasattr(data, "columns") else [getattr(data, "dtype", None)]
    for dtype in map(str, dtypes):
        if dtype.lower().startswith(("date", "time", "duration", "period")):
            raise DataError(f"a filter takes numbers, not {dtype}: convert or drop the times")
        if dtype.startswith("complex") or (dtype == "object" and _holds_complex(data)):
            raise DataError("Complex data not supported: give the real and imaginary parts apart")
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(float), np.nan)
    return np.asarray(data) if isinstance(data, np.matrix) else data


def _holds_complex(objects: Any) -> bool:
    kinds = set(map(type, np.asarray(objects, object).flat))
    return any(issubclass(kind, complex | np.complexfloating) for kind in kinds)


def as_weights(weights: Any, rows: int, dtype: str) -> Floats | None:
    """One weight a row, from as many or from a single number."""
    if weights is None:
        return None
    array = as_floats(np.asarray(ordinary(np.asarray(weights))), dtype)
    if array.shape not in ((), (rows,)):
        raise DataError(f"`sample_weight` has the shape {array.shape}, but X has {rows} rows")
    return np.broadcast_to(array, rows)


def input_names(data: Any) -> list[str] | None:
    """The names of a table's columns, or of the values in one sample, if all are text."""
    if hasattr(data, "keys"):
        names = list(data.keys())
    else:
        places = ("_fields", "column_names", "columns")
        names = next((list(getattr(data, place)) for place in places if hasattr(data, place)), [])
    return names if names and all(isinstance(name, str) for name in names) else None


def in_order(sample: Any, names: list[str] | None) -> Any:
    """One sample's values, placed by name if both it and the filter have names."""
    if names is not None and (given := input_names(sample)):
        if sorted(given) != sorted(names):
            raise DataError(f"the sample has the inputs {given}, but the filter takes {names}")
        by_name = sample._asdict() if hasattr(sample, "_asdict") else sample
        return [by_name[name] for name in names]
    if isinstance(sample, Mapping):
        raise DataError(f"cannot place the inputs {list(sample)}: that needs names on both sides")
    return np.asarray(ordinary(sample))
