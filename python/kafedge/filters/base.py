"""The scikit-learn estimator that every filter shares."""

from dataclasses import dataclass, field, fields
from os import PathLike
from typing import Any, ClassVar, Literal, Self, SupportsIndex, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_array, check_X_y, validate_data

from kafedge import _native, files
from kafedge.arrays import Floats
from kafedge.errors import SettingError
from kafedge.filters import saving
from kafedge.filters.inputs import as_floats, dtype_name, in_order, input_names, is_plain, ordinary
from kafedge.loading import loads

_ENOUGH_PROBES = 100
_PROBES_A_BATCH = 512
_SEQUENCES = frozenset({np.ndarray, list, tuple})


_Class = TypeVar("_Class")


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def with_parameters(cls: type[_Class]) -> type[_Class]:
    """Give a class the keyword constructor that scikit-learn expects, from its annotated fields."""
    return dataclass(kw_only=True, repr=False, eq=False)(cls)


@with_parameters
class AdaptiveFilter(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """A filter that learns sample by sample, in memory fixed by its parameters.

    Once it has learned, it also has `n_features_in_`, `feature_names_in_` (if the inputs had
    names) and `probes_`, a few of the rows on which `export` measures its error.
    """

    name: ClassVar[str]
    dtype: DTypeLike = "float64"

    _filter: _native.Filter | None = field(default=None, init=False)
    # The same filter, for as long as it is known to obey the parameters.
    _learner: _native.Filter | None = field(default=None, init=False)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Start again and learn the rows. If this fails or is interrupted, nothing changes."""
        self._start("fit", X, y)
        return self

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Go on learning, from these rows in order."""
        self._continue("partial_fit", X, y)
        return self

    def adapt(self, X: ArrayLike, y: ArrayLike) -> Floats:
        """Go on learning, and return each row's prediction made before that row was learned."""
        predictions: Floats = self._continue("adapt", X, y)
        return predictions

    def predict(self, X: ArrayLike) -> Floats:
        """Predict each row. This changes nothing."""
        return self.native_.predict(self._rows(X))

    def learn_one(self, x: Any, y: float) -> float:
        """Learn one sample (a sequence, or a mapping by name); return the prediction before it."""
        native = self._learner
        if native is not None and type(x) in _SEQUENCES:
            return native.learn_one(x, y)
        if self._filter is not None:
            return self._unchanged().learn_one(self._sample(x), y)
        native, values = self._blank_for(x)
        prediction = native.learn_one(values, y)
        self._adopt(native, input_names(x))
        return prediction

    def predict_one(self, x: Any) -> float:
        """Predict one sample. This changes nothing. A new filter predicts 0."""
        native = self._filter
        if native is not None:
            return native.predict_one(x if type(x) in _SEQUENCES else self._sample(x))
        native, values = self._blank_for(x)
        return native.predict_one(values)

    def memory_bytes(self, n_features: int) -> int:
        """The exact size of the one buffer that the filter lives in, whatever it learns."""
        return _native.memory_bytes(self.name, n_features, *self._settings())

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file that `kafedge.load` reads, with all that learning needs to go on."""
        native, (dtype, params) = self.native_, self._settings()
        names = getattr(self, "feature_names_in_", None)
        metadata = {"params": {**params, "dtype": dtype}, "feature_names": names}
        files.write_atomically(path, saving.to_bytes(metadata, native, self.probes_))

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """A pickle holds a file, which later releases migrate, and names only `kafedge`."""
        if not type(self).__module__.startswith("kafedge."):
            return super().__reduce_ex__(protocol)
        in_file = ("_filter", "_learner", "probes_")
        whole: Any = self.__getstate__()
        state = {key: value for key, value in whole.items() if key not in in_file}
        metadata: dict[str, Any] = {"filter": self.name, "params": {}, "feature_names": None}
        return (
            loads,
            (saving.to_bytes(metadata, self._filter, getattr(self, "probes_", None)),),
            state,
        )

    @property
    def centers_(self) -> Floats:
        """A copy of the centres, by row. A linear filter has none."""
        return self.native_.centers

    @property
    def coef_(self) -> Floats:
        """A copy of the weights: one a centre, or one an input in a linear filter."""
        return self.native_.coef

    @property
    def native_(self) -> _native.Filter:
        """The filter in the extension."""
        if self._filter is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        return self._filter

    def __sklearn_is_fitted__(self) -> bool:
        return self._filter is not None

    def __setattr__(self, name: str, value: Any) -> None:
        # Comparing the parameters at every sample would cost more than learning it.
        if name in self.__dataclass_fields__:
            self.__dict__.pop("_learner", None)
        object.__setattr__(self, name, value)

    def _settings(self) -> tuple[str, dict[str, Any]]:
        params = {spec.name: getattr(self, spec.name) for spec in fields(self) if spec.init}
        return dtype_name(params.pop("dtype")), params

    def _blank(self, n_features: int) -> _native.Filter:
        return _native.Filter(self.name, n_features, *self._settings())

    def _blank_for(self, x: Any) -> tuple[_native.Filter, Any]:
        values = in_order(x, input_names(x))
        return self._blank(np.size(values)), values

    def _adopt(self, native: _native.Filter, names: list[str] | None) -> None:
        self.__dict__.pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)
        self.__dict__.update(
            _filter=native,
            _learner=native,
            n_features_in_=native.n_features,
            probes_=np.empty((0, native.n_features), native.dtype),
        )

    def _unchanged(self) -> _native.Filter:
        """The filter, unless a parameter now says something that it would not obey."""
        if self._learner is None:
            native, wanted = self.native_, self._blank(self.n_features_in_)
            before, now = ({"dtype": f.dtype, **f.params} for f in (native, wanted))
            for name, value in now.items():
                if value != before[name]:
                    raise SettingError(
                        f"{name} changed from {before[name]!r} to {value!r} after learning began: "
                        "set it back to go on, or call fit to start again"
                    )
            self.__dict__["_learner"] = native
        return self.native_

    def _start(self, method: str, X: Any, y: Any) -> Any:
        rows, targets = self._pairs(method, X, y, dtype_name(self.dtype))
        native = self._blank(rows.shape[1])
        result = getattr(native, method)(rows, targets)
        self._adopt(native, input_names(X))
        self._keep_probes(rows)
        return result

    def _continue(self, method: str, X: Any, y: Any) -> Any:
        if self._filter is None:
            return self._start(method, X, y)
        native = self._learner or self._unchanged()
        rows, targets = self._pairs(method, X, y, native.dtype)
        self._check_columns(X)
        result = getattr(native, method)(rows, targets)
        self._keep_probes(rows)
        return result

    def _keep_probes(self, rows: Floats) -> None:
        """Keep rows from all over each batch, until there are enough."""
        if len(self.probes_) < _ENOUGH_PROBES and len(rows):
            stride = -(-len(rows) // _PROBES_A_BATCH)
            self.probes_: Floats = np.concatenate([self.probes_, rows[::stride]])

    def _pairs(self, method: str, X: Any, y: Any, dtype: str) -> tuple[Floats, Floats]:
        if not (is_plain(X, 2) and is_plain(y, 1) and len(X) == len(y)):
            X, y = check_X_y(
                ordinary(X),
                ordinary(y),
                ensure_all_finite=False,
                ensure_min_samples=0 if method == "adapt" else 1,
                y_numeric=True,
                estimator=self,
            )
        return as_floats(X, dtype), as_floats(y, dtype)

    def _rows(self, X: Any) -> Floats:
        rows = (
            X
            if is_plain(X, 2)
            else check_array(ordinary(X), ensure_all_finite=False, estimator=self)
        )
        self._check_columns(X)
        return as_floats(rows, self.native_.dtype)

    def _check_columns(self, X: Any) -> None:
        if type(X) is not np.ndarray or X.shape[1] != self.n_features_in_:
            validate_data(self, X, reset=False, skip_check_array=True)

    def _sample(self, x: Any) -> Any:
        names = getattr(self, "feature_names_in_", None)
        return in_order(x, None if names is None else list(names))


@with_parameters
class KernelFilter(AdaptiveFilter):
    """A filter whose output is a weighted sum of kernels on at most `budget` centres.

    With h the `bandwidth`, `kernel` is "gaussian", exp(−‖x − c‖²/2h²); "polynomial",
    (x·c/h² + `offset`)^`degree`; or "linear", x·c. A `bandwidth` of None suits standardised inputs:
    it is the root of their number, or half that for KNLMS, MKNLMS and the feedback filters.
    """

    kernel: Literal["gaussian", "polynomial", "linear"] = "gaussian"
    bandwidth: float | None = None
    degree: int = 3
    offset: float = 1.0
    budget: int = 512
