"""What the filters and the stream model share as scikit-learn estimators."""

from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, TypeVar, dataclass_transform

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_X_y, column_or_1d, validate_data

from kafedge.arrays import Floats
from kafedge.errors import DataError, SettingError
from kafedge.filters.inputs import as_floats, in_order, is_plain, ordinary

_Class = TypeVar("_Class")


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def with_parameters(cls: type[_Class]) -> type[_Class]:
    """Give a class the keyword constructor that scikit-learn expects, from its annotated fields."""
    return dataclass(kw_only=True, repr=False, eq=False)(cls)


@with_parameters
class OnlineEstimator(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Turns tables and samples into arrays, and holds them to the columns learned from."""

    several_outputs: ClassVar[bool] = False
    # Whether what has been learned is known to obey the parameters.
    _obeys: bool = field(default=False, init=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = self.several_outputs
        return tags

    def __setattr__(self, name: str, value: Any) -> None:
        # Comparing the parameters at every sample would cost more than learning it.
        if name in self.__dataclass_fields__:
            self.__dict__.update(_learner=None, _obeys=False)
        object.__setattr__(self, name, value)

    def _parameters(self) -> dict[str, Any]:
        return {spec.name: getattr(self, spec.name) for spec in fields(self) if spec.init}

    @staticmethod
    def _check_unchanged(before: dict[str, Any], now: dict[str, Any]) -> None:
        for name, value in now.items():
            if value != before[name]:
                raise SettingError(
                    f"{name} changed from {before[name]!r} to {value!r} after learning began: "
                    "set it back to go on, or call fit to start again"
                )

    def _name_inputs(self, count: int, names: list[str] | None) -> None:
        self.__dict__.pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)
        self.n_features_in_ = count

    def _pairs(self, X: Any, y: Any, dtype: str, least_rows: int) -> tuple[Floats, Floats]:
        """Targets have a second axis only if there are several."""
        if not (is_plain(X, 2) and is_plain(y, 1) and len(X) == len(y)):
            X, y = check_X_y(
                ordinary(X),
                ordinary(y),
                ensure_all_finite=False,
                ensure_min_samples=least_rows,
                multi_output=self.several_outputs and np.asarray(y).ndim == 2,
                y_numeric=True,
                estimator=self,
            )
            if y.shape[1:] == (1,):
                y = column_or_1d(y, warn=True)
        return as_floats(X, dtype), as_floats(y, dtype)

    def _rows(self, X: Any, dtype: str) -> Floats:
        rows = X
        if not is_plain(X, 2):
            rows = check_array(X := ordinary(X), ensure_all_finite=False, estimator=self)
        self._check_columns(X)
        return as_floats(rows, dtype)

    def _check_columns(self, X: Any) -> None:
        if type(X) is not np.ndarray or X.shape[1] != self.n_features_in_:
            validate_data(self, ordinary(X), reset=False, skip_check_array=True)

    def _sample(self, x: Any) -> Any:
        names = getattr(self, "feature_names_in_", None)
        return in_order(x, None if names is None else list(names))


def count_outputs(targets: Floats, expected: int | None = None) -> int:
    outputs = 1 if targets.ndim == 1 else targets.shape[1]
    if expected not in (None, outputs):
        raise DataError(f"y has the shape {targets.shape}, but earlier rows had {expected} outputs")
    return outputs
