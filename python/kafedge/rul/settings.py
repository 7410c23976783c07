"""What the user chooses about a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kafedge import _native
from kafedge.errors import SettingError

DEFAULT_FILTER = "nystrom-krls"
CHOICES = {
    "features": ("history", "health", "trends", "age", "raw"),
    "scaling": ("zscore", "minmax"),
    "order": ("natural", "ascending", "descending", "shuffled"),
    "dtype": ("float32", "float64"),
}
_KINDS: dict[str, tuple[Any, str]] = {
    "filter": (str, "a name such as 'qklms'"),
    "cap": (int | float | None, "a positive number"),
    "max_bytes": (int | float | None, "a number"),
    "seed": (int, "a whole number"),
    "all_failed": (int, "True or False"),
}


@dataclass(frozen=True)
class Settings:
    """`RulModel` documents the fields."""

    filter: str = DEFAULT_FILTER
    params: Mapping[str, Any] = field(default_factory=dict)
    features: str = "history"
    scaling: str = "zscore"
    order: str | None = None
    cap: float | None = None
    dtype: str = "float64"
    max_bytes: int | None = None
    seed: int = 0
    all_failed: bool = False
    keep: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, (kind, wanted) in _KINDS.items():
            # As a plain value, because a NumPy scalar could not be saved.
            value = getattr(self, name)
            value = value.item() if isinstance(value, np.generic) else value
            if not isinstance(value, kind):
                raise SettingError(f"{name} must be {wanted}, not {value!r}")
            object.__setattr__(self, name, value)
        for name, allowed in CHOICES.items():
            value = getattr(self, name)
            if value not in allowed and (name, value) != ("order", None):
                raise SettingError(f"{name} must be one of {', '.join(allowed)}, not {value!r}")
        if self.cap is not None and not 1e-30 < self.cap < 1e30:
            raise SettingError(f"cap must be a positive number, not {self.cap!r}")
        if self.seed < 0:
            raise SettingError(f"seed must not be negative, but is {self.seed}")
        # Starting a filter checks its name and parameters before any data is read.
        name = _native.Filter(self.filter, 1, self.dtype, self.params).name
        given = {key: value for key, value in self.params.items() if value is not None}
        plain = {key: np.asarray(value).tolist() for key, value in given.items()}
        object.__setattr__(self, "filter", name)
        object.__setattr__(self, "params", plain)
        object.__setattr__(self, "keep", tuple(self.keep))

    @property
    def filter_params(self) -> dict[str, Any]:
        """The filter's own defaults, overridden by `params`."""
        return {**_native.filter_defaults()[self.filter], **self.params}

    @property
    def is_gaussian(self) -> bool:
        return self.filter_params.get("kernel") == "gaussian"

    @property
    def feeds_back(self) -> bool:
        return "feedback_step_size" in self.filter_params

    @property
    def suits_grid(self) -> bool:
        """Whether the filter takes weights, and centres that were rounded beforehand."""
        return self.filter == "nystrom-krls" and self.is_gaussian
