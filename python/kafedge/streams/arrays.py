"""Tables and samples with gaps, turned into what the extension takes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array

from kafedge.arrays import Floats
from kafedge.errors import DataError
from kafedge.filters.inputs import as_floats, in_order, input_names, is_plain, ordinary

PROBES = 128


def table(X: Any, dtype: str, least_rows: int, least_columns: int) -> Floats:
    if not is_plain(X, 2):
        X = check_array(
            ordinary(X),
            ensure_all_finite=False,
            ensure_min_samples=least_rows,
            ensure_min_features=least_columns,
        )
    return as_floats(X, dtype)


def targets(y: Any, dtype: str, least_rows: int) -> Floats:
    """A row for each sample, and a column for each output."""
    if y is None:
        raise DataError("StreamModel requires y to be passed, but the target y is None")
    if not is_plain(y, 1):
        y = check_array(
            ordinary(y), ensure_all_finite=False, ensure_2d=False, ensure_min_samples=least_rows
        )
    return as_floats(y[:, None] if y.ndim == 1 else y, dtype)


def reports(flat: Floats, outputs: int) -> list[Floats]:
    """The predictions, their deviations and the standardised errors."""
    rows = flat.reshape(-1, 3) if outputs == 1 else flat.reshape(-1, outputs, 3)
    return [rows[..., part].copy() for part in range(3)]


def target_names(y: Any) -> list[str] | None:
    if hasattr(y, "columns"):
        return input_names(y)
    name = getattr(y, "name", None)
    return [name] if name and isinstance(name, str) else None


def check_target_names(given: list[str] | None, known: list[Any] | None) -> None:
    if given and known and len(known) > 1 and given != known:
        raise DataError(f"y has the columns {given}, but the model predicts {known}")


def sample_names(sample: Any) -> list[Any] | None:
    """A mapping's keys may be of any kind, as in river."""
    return list(sample) if isinstance(sample, Mapping) else input_names(sample)


def values_of(sample: Any, names: Sequence[Any] | None) -> Any:
    """A dictionary, in which a name may be missing, or else the values in order."""
    if sample is None:
        return ()
    if names is not None and isinstance(sample, Mapping):
        return dict(sample)
    return in_order(sample, None if names is None else list(names))


def targets_of(y: Any, names: list[Any] | None) -> Any:
    """One number, or a sequence of several. `None` and a name that is left out are missing."""
    if names is not None and isinstance(y, Mapping):
        if unknown := [name for name in y if name not in names]:
            raise DataError(f"y has {unknown}, but the model predicts only {names}")
        y = [y.get(name) for name in names]
    elif isinstance(y, Mapping) or input_names(y):
        y = in_order(y, names)
    if np.ndim(y) == 0:
        return np.nan if y is None else y
    values = [np.nan if value is None else value for value in y]
    return values[0] if len(values) == 1 else values
