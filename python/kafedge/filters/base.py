"""The scikit-learn estimator that every filter shares."""

from dataclasses import field
from os import PathLike
from typing import Any, ClassVar, Literal, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.exceptions import NotFittedError

from kafedge import _native, files
from kafedge.arrays import Floats
from kafedge.errors import DataError
from kafedge.filters import saving
from kafedge.filters.estimator import OnlineEstimator, count_outputs, with_parameters
from kafedge.filters.inputs import SEQUENCES, as_weights, dtype_name, in_order, input_names
from kafedge.filters.scale_check import StreamCheck, check_fit
from kafedge.loading import loads

_ENOUGH_PROBES = 100
_PROBES_A_BATCH = 512


@with_parameters
class AdaptiveFilter(OnlineEstimator):
    """The base of all 21 filters. Each learns sample by sample, in a fixed amount of memory."""

    name: ClassVar[str]
    dtype: DTypeLike = "float64"
    loss: Literal["squared", "huber", "correntropy"] = "squared"
    loss_scale: float = 0.0

    _filter: _native.Filter | None = field(default=None, init=False)
    # The same filter, for as long as it obeys the parameters and needs no check of scale.
    _learner: _native.Filter | None = field(default=None, init=False)
    _scale_check: StreamCheck | None = field(default=None, init=False)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Start again and learn the rows. If this fails or is interrupted, nothing changes.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Standardised inputs. If they have names, later tables must have the same.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets.

        Returns
        -------
        self
            This filter.
        """
        self._start("fit", X, y, None)
        return self

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Go on learning, from these rows in order, by the fastest route.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The inputs.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets.
        sample_weight : array-like of shape (n_samples,), optional
            How much each row counts. A row of weight 0 is not learned.

        Returns
        -------
        self
            This filter.
        """
        self._continue("partial_fit", X, y, sample_weight)
        return self

    def adapt(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Floats:
        """Go on learning a row at a time, and predict each row before it is learned.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The inputs.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets.
        sample_weight : array-like of shape (n_samples,), optional
            How much each row counts. A row of weight 0 is not learned.

        Returns
        -------
        ndarray
            The predictions, in the shape of `y`.
        """
        predictions: Floats = self._continue("adapt", X, y, sample_weight)
        return predictions

    def predict(self, X: ArrayLike) -> Floats:
        """Predict each row. This changes nothing.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The inputs.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The predictions.
        """
        native = self.native_
        return _predictions(native, self._rows(X, native.dtype))

    def learn_one(self, x: Any, y: Any, sample_weight: float | None = None) -> Any:
        """Learn one sample, as `adapt` would, to the bit.

        Parameters
        ----------
        x : sequence, dict, named tuple or pandas row
            The inputs. Values with names are placed by name.
        y : float or sequence
            The target, or one for each output.
        sample_weight : float, optional
            How much the sample counts.

        Returns
        -------
        float or sequence
            The prediction made before it was learned.
        """
        native = self._learner
        if native is not None and type(x) in SEQUENCES:
            return native.learn_one(x, y, sample_weight)
        if self._filter is not None:
            values = self._sample(x)
            prediction = self._unchanged().learn_one(values, y, sample_weight)
        else:
            native, values = self._blank_for(x, max(np.size(y), 1))
            prediction = native.learn_one(values, y, sample_weight)
            self._adopt(native, input_names(x))
            self._watch(self._new_check())
        if self._scale_check:
            self._check_scale(*(np.array([part], float) for part in (values, y, prediction)))
        return prediction

    def predict_one(self, x: Any) -> Any:
        """Predict one sample. This changes nothing.

        Parameters
        ----------
        x : sequence, dict, named tuple or pandas row
            The inputs.

        Returns
        -------
        float or sequence
            The prediction. A new filter predicts 0.
        """
        native = self._filter
        if native is not None:
            return native.predict_one(x if type(x) in SEQUENCES else self._sample(x))
        native, values = self._blank_for(x, 1)
        return native.predict_one(values)

    def memory_bytes(self, n_features: int, n_outputs: int = 1) -> int:
        """Give the exact size of the one buffer that the filter lives in, whatever it learns.

        Parameters
        ----------
        n_features : int
            The number of inputs.
        n_outputs : int, default=1
            The number of targets.

        Returns
        -------
        int
            Bytes.
        """
        return _native.memory_bytes(self.name, n_features, *self._settings(), n_outputs)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file that `kafedge.load` reads, with all that learning needs to go on.

        Parameters
        ----------
        path : path
            The file. It is replaced whole, or not at all.
        """
        native, (dtype, params) = self.native_, self._settings()
        names = getattr(self, "feature_names_in_", None)
        metadata = {"params": {**params, "dtype": dtype}, "feature_names": names}
        files.write_atomically(path, saving.to_bytes(metadata, native, self.probes_))

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """A pickle holds a file, which later releases migrate, and names only `kafedge`."""
        if not type(self).__module__.startswith("kafedge."):
            return super().__reduce_ex__(protocol)
        in_file = ("_filter", "_learner", "probes_", "_obeys", "_scale_check")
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
        """A copy of the centres, by row. It is empty in a linear filter."""
        return self.native_.centers

    @property
    def native_(self) -> _native.Filter:
        """The filter in the extension."""
        if self._filter is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        return self._filter

    def __sklearn_is_fitted__(self) -> bool:
        return self._filter is not None

    def _settings(self) -> tuple[str, dict[str, Any]]:
        params = self._parameters()
        return dtype_name(params.pop("dtype")), params

    def _blank(self, n_features: int, n_outputs: int = 1) -> _native.Filter:
        return _native.Filter(self.name, n_features, *self._settings(), n_outputs)

    def _blank_for(self, x: Any, n_outputs: int) -> tuple[_native.Filter, Any]:
        values = in_order(x, input_names(x))
        return self._blank(np.size(values), n_outputs), values

    def _adopt(self, native: _native.Filter, names: list[str] | None) -> None:
        self._name_inputs(native.n_features, names)
        self.__dict__.update(
            _filter=native,
            _learner=native,
            _scale_check=None,
            probes_=np.empty((0, native.n_features), native.dtype),
        )

    def _unchanged(self) -> _native.Filter:
        """The filter, unless a parameter now says something that it would not obey."""
        if not self._obeys:
            native, wanted = self.native_, self._blank(self.n_features_in_)
            self._check_unchanged(*({"dtype": f.dtype, **f.params} for f in (native, wanted)))
            self._watch(self._scale_check)
        return self.native_

    def _new_check(self) -> StreamCheck | None:
        return None

    def _watch(self, check: StreamCheck | None) -> None:
        fast = None if check else self._filter
        self.__dict__.update(_scale_check=check, _learner=fast, _obeys=True)

    def _check_scale(self, rows: Floats, targets: Floats, predictions: Floats) -> None:
        if self._scale_check and self._scale_check.passes(rows, targets, predictions):
            self._watch(None)

    def _start(self, method: str, X: Any, y: Any, weights: Any) -> Any:
        rows, targets = self._pairs(X, y, dtype_name(self.dtype), int(method != "adapt"))
        native, check = self._blank(rows.shape[1], count_outputs(targets)), self._new_check()
        weights = as_weights(weights, len(rows), native.dtype)
        if method == "fit" and weights is not None and not weights.all():
            if not weights.any():
                raise DataError("every `sample_weight` is zero: there is nothing to learn")
            # A row that does not count must not become a centre.
            rows, targets, weights = (part[weights != 0] for part in (rows, targets, weights))
        result = _learn(native, method, rows, targets, weights)
        if check and method != "adapt":
            check_fit(native, rows, targets)
            check = None if method == "fit" else check
        elif check and check.passes(rows, targets, result):
            check = None
        self._adopt(native, input_names(X))
        self._watch(check)
        self._keep_probes(rows)
        return result

    def _continue(self, method: str, X: Any, y: Any, weights: Any) -> Any:
        if self._filter is None:
            return self._start(method, X, y, weights)
        native = self._learner or self._unchanged()
        rows, targets = self._pairs(X, y, native.dtype, int(method != "adapt"))
        self._check_columns(X)
        count_outputs(targets, native.n_outputs)
        weights = as_weights(weights, len(rows), native.dtype)
        before = _predictions(native, rows) if self._scale_check and method != "adapt" else None
        result = _learn(native, method, rows, targets, weights)
        self._keep_probes(rows)
        self._check_scale(rows, targets, result if before is None else before)
        return result

    def _keep_probes(self, rows: Floats) -> None:
        """Keep rows from all over each batch, until there are enough."""
        if len(self.probes_) < _ENOUGH_PROBES and len(rows):
            stride = -(-len(rows) // _PROBES_A_BATCH)
            self.probes_: Floats = np.concatenate([self.probes_, rows[::stride]])


def _learn(
    native: _native.Filter, method: str, rows: Floats, targets: Floats, weights: Floats | None
) -> Any:
    if targets.ndim == 1:
        return getattr(native, method)(rows, targets, weights)
    result = getattr(native, method)(rows, targets.ravel(), weights)
    return None if result is None else result.reshape(targets.shape)


def _predictions(native: _native.Filter, rows: Floats) -> Floats:
    outputs = native.predict(rows)
    return outputs if len(outputs) == len(rows) else outputs.reshape(native.n_outputs, -1).T


@with_parameters
class KernelFilter(AdaptiveFilter):
    """A filter whose output is a weighted sum of kernels on at most `budget` centres."""

    kernel: Literal["gaussian", "polynomial", "linear"] = "gaussian"
    bandwidth: float | None = None
    degree: int = 3
    offset: float = 1.0
    budget: int = 512

    @property
    def dual_coef_(self) -> Floats:
        """A copy of the weights: one a centre, in a row for each output if there are several."""
        return self.native_.coef

    @property
    def coef_(self) -> Floats:
        # scikit-learn's selectors would take a `coef_` for the weights of the inputs.
        raise AttributeError("a kernel filter weighs centres, not inputs: see dual_coef_")

    def _new_check(self) -> StreamCheck | None:
        automatic = self.bandwidth is None and getattr(self, "bandwidths", None) is None
        return StreamCheck() if automatic and self.kernel != "linear" else None


@with_parameters
class SelectiveFilter(KernelFilter):
    """A filter whose centres can be held to a further `criterion`."""

    criterion: Literal["novelty", "surprise", "babel"] | None = None
    thresholds: float | tuple[float, float] | None = None
