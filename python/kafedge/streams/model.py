"""The estimator for raw signals."""

import json
from collections.abc import Mapping
from dataclasses import field
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from kafedge import _native, files, format
from kafedge.arrays import Floats
from kafedge.errors import DataError, SettingError
from kafedge.filters.estimator import count_outputs, with_parameters
from kafedge.filters.inputs import SEQUENCES, as_weights, dtype_name, input_names
from kafedge.loading import loads
from kafedge.streams import arrays
from kafedge.streams.recipe import Recipe, expert_names
from kafedge.streams.river import RiverRegressor


@with_parameters
class StreamModel(RiverRegressor):
    """Predicts a signal from raw columns, and learns as it goes, in fixed memory.

    It scales the columns, fills their gaps (NaN), adds their past values, and mixes a small bank
    of filters by their recent errors. docs/streams.md has the stages and their figures.

    Parameters
    ----------
    input_lags : int, default=0
        The earlier rows of inputs that a prediction sees beside the present one.
    output_lags : int, default=0
        The earlier targets that it sees. With any, it needs no inputs: pass `X=None`.
    max_bytes : int, optional
        The most RAM that it may take on a device, with the firmware's own.
    dtype : {"float64", "float32"}, optional
        By default float64, or with `max_bytes` float32, as on a device.

    Attributes
    ----------
    standardized_error_ : float or ndarray
        Each target's error in deviations, from the last `learn_one`, `adapt` or `partial_fit`.
    tuned_ : dict or None
        The settings that `fit` chose for the tuned expert.
    n_features_in_, n_outputs_ : int
        The numbers of inputs and of targets.
    feature_names_in_ : ndarray of str
        The names of the inputs, if the data had them.

    Examples
    --------
    >>> import numpy as np
    >>> from kafedge import StreamModel
    >>> wave = 300 + 20 * np.sin(np.arange(400) / 5)
    >>> model = StreamModel(output_lags=2).fit(None, wave[:390])
    >>> bool(np.abs(model.forecast(10) - wave[390:]).max() < 0.01)
    True
    """

    several_outputs = True

    input_lags: int = 0
    output_lags: int = 0
    max_bytes: int | None = None
    dtype: DTypeLike | None = None

    _stream: _native.Stream | None = field(default=None, init=False)
    # The same model, for as long as it is known to obey the parameters.
    _learner: _native.Stream | None = field(default=None, init=False)

    def fit(self, X: ArrayLike | None, y: ArrayLike) -> Self:
        """Start again, and tune on the rows. If this fails or is interrupted, nothing changes.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features) or None
            Raw inputs, in the order of time. NaN is missing. With `output_lags` it may be None.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets. One that is NaN is not learned.

        Returns
        -------
        self
            This model.
        """
        from kafedge.streams import tuning

        rows, targets = self._table(X, y, self._settings()["dtype"], 1)
        if np.isnan(targets).all(axis=0).any():
            raise DataError("every value of a target is NaN: there is nothing to learn")
        recipe = self._recipe(rows.shape[1], targets.shape[1])
        stream, tuned = tuning.fit(recipe, self.max_bytes, rows, targets)
        self._adopt(stream, input_names(X), arrays.target_names(y), tuned)
        self._keep_probes(rows, targets)
        return self

    def partial_fit(
        self, X: ArrayLike | None, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Go on learning, from these rows in order.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features) or None
            Raw inputs, in the order of time. NaN is missing. With `output_lags` it may be None.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets. One that is NaN is not learned.
        sample_weight : array-like of shape (n_samples,), optional
            How much each row counts. A row of weight 0 is not learned.

        Returns
        -------
        self
            This model.
        """
        self._learn_rows(X, y, sample_weight, 1)
        return self

    def adapt(
        self,
        X: ArrayLike | None,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        return_std: bool = False,
    ) -> Any:
        """Go on learning, and predict each row before it is learned.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features) or None
            Raw inputs, in the order of time. NaN is missing. With `output_lags` it may be None.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets. One that is NaN is not learned.
        sample_weight : array-like of shape (n_samples,), optional
            How much each row counts. A row of weight 0 is not learned.
        return_std : bool, default=False
            Also return the standard deviations.

        Returns
        -------
        prediction : ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The predictions.
        deviation : ndarray
            Their standard deviations, if `return_std`.
        """
        prediction, deviation, _ = self._learn_rows(X, y, sample_weight, 0)
        return (prediction, deviation) if return_std else prediction

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """Predict each row. With lags, the rows follow the last one learned, as in `forecast`.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The inputs.
        return_std : bool, default=False
            Also return the standard deviations.

        Returns
        -------
        prediction : ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The predictions.
        deviation : ndarray
            Their standard deviations, if `return_std`.
        """
        return self.simulate(X, return_std=return_std)

    def forecast(self, steps: int | ArrayLike, return_std: bool = False) -> Any:
        """Run on from the last row learned, feeding the outputs back. This changes nothing.

        Parameters
        ----------
        steps : int or array-like of shape (n_samples, n_features)
            The coming rows of inputs, or their number if they are unknown or there are none.
        return_std : bool, default=False
            Also return the standard deviations.

        Returns
        -------
        prediction : ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The predictions.
        deviation : ndarray
            Their standard deviations, if `return_std`.
        """
        inputs = self.native_.n_inputs
        if isinstance(steps, Integral):
            unknown = np.full((_count("steps", steps), inputs), np.nan, self.native_.dtype)
            return self._free_run(unknown, None, return_std)
        return self.simulate(steps, return_std=return_std)

    def simulate(
        self, X: ArrayLike, y_start: ArrayLike | None = None, return_std: bool = False
    ) -> Any:
        """Run over the rows, feeding the outputs back. This changes nothing.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The inputs.
        y_start : array-like, optional
            The targets of the first rows, which then start a sequence of their own.
        return_std : bool, default=False
            Also return the standard deviations.

        Returns
        -------
        prediction : ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The predictions.
        deviation : ndarray
            Their standard deviations, if `return_std`.
        """
        return self._free_run(self._inputs(X), y_start, return_std)

    def learn_one(self, x: Any, y: Any, sample_weight: float | None = None) -> Any:
        """Learn one sample, as `adapt` would, to the bit.

        Parameters
        ----------
        x : sequence, dict or None
            The inputs. In a dict, None or a name left out is missing.
        y : float, sequence or dict
            The target, or one for each output.
        sample_weight : float, optional
            How much the sample counts.

        Returns
        -------
        float, sequence or dict
            The prediction made before it was learned.
        """
        stream = self._learner
        if stream is not None and type(x) is dict and type(y) is float and self._names:
            prediction, _, error = stream.step(x, self._names, y, sample_weight)
            self.__dict__["standardized_error_"] = error
            return prediction
        if self._stream is not None:
            stream, targets = self._unchanged(), arrays.targets_of(y, self._target_names)
            report = stream.step(self._values(x), self._names, targets, sample_weight)
        else:
            names, target_names = arrays.sample_names(x), arrays.sample_names(y)
            values, targets = arrays.values_of(x, names), arrays.targets_of(y, target_names)
            stream = self._blank(len(values) if names else np.size(values), np.size(targets))
            report = stream.step(values, names and tuple(names), targets, sample_weight)
            self._adopt(stream, names, target_names, None)
        self.__dict__["standardized_error_"] = report[2]
        return self._by_name(report[0])

    def predict_one(self, x: Any = None, return_std: bool = False) -> Any:
        """Predict the next sample. This changes nothing. A new model predicts 0.

        Parameters
        ----------
        x : sequence or dict, optional
            The inputs, if there are any.
        return_std : bool, default=False
            Also return the standard deviation.

        Returns
        -------
        prediction : float, sequence or dict
            One for each output.
        deviation : float, sequence or dict
            Its standard deviation, if `return_std`.
        """
        stream = self._stream
        if stream is None:
            return (0.0, np.inf) if return_std else 0.0
        prediction, deviation, _ = stream.step(
            x if type(x) is dict and self._names else self._values(x), self._names
        )
        if type(prediction) is not float:
            prediction, deviation = self._by_name(prediction), self._by_name(deviation)
        return (prediction, deviation) if return_std else prediction

    def end_sequence(self) -> Self:
        """Forget the past rows and keep what was learned, to start an unrelated sequence.

        Returns
        -------
        self
            This model.
        """
        if self._stream is not None:
            self._stream.end_sequence()
        return self

    def memory_bytes(self, n_features: int, n_outputs: int = 1) -> int:
        """Give the exact size of the model's one buffer. `fit` adds an expert, within `max_bytes`.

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
        stream, shape = self._stream, (n_features, n_outputs)
        is_own = stream and self._settings() == self._learned_with
        if stream and is_own and (stream.n_inputs, stream.n_outputs) == shape:
            return stream.memory_bytes
        return _native.Stream.bytes_for(self._recipe(n_features, n_outputs).within(self.max_bytes))

    def save(self, path: files.PathLike) -> None:
        """Write a file that `kafedge.load` reads, with all that learning needs to go on.

        Parameters
        ----------
        path : path
            The file. It is replaced whole, or not at all.
        """
        check_is_fitted(self)
        files.write_atomically(path, self._to_bytes())

    def summary(self) -> dict[str, Any]:
        """Say what the model is.

        Returns
        -------
        dict
            What `kafedge inspect` prints, as plain values.
        """
        return {
            "inputs": list(self._names) if self._names is not None else self.n_features_in_,
            "targets": self._target_names or self.n_outputs_,
            **self._learned_with,
            "memory_bytes": self.native_.memory_bytes,
            "shares": self.shares_,
            "tuned": self.tuned_,
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds a file, and names no module but `kafedge`."""
        return loads, (self._to_bytes(),)

    def _to_bytes(self) -> bytes:
        params = self._parameters() | {
            "dtype": None if self.dtype is None else np.dtype(self.dtype).name
        }
        metadata: dict[str, Any] = {"params": params}
        sections = {}
        if self._stream is not None:
            metadata |= {"learned_with": self._learned_with, "tuned": self.tuned_}
            metadata |= {"inputs": self._names, "targets": self._target_names}
            sections = {
                "STRM": self._stream.to_bytes(),
                "PROB": self.probes_.astype("<f8").tobytes(),
            }
        return format.pack(
            "stream", {"META": json.dumps(metadata, default=int).encode(), **sections}
        )

    @property
    def shares_(self) -> dict[str, Any]:
        """Each expert's present share of the prediction."""
        shares = np.transpose([self.native_.shares(output) for output in range(self.n_outputs_)])
        names = expert_names(len(shares), self._learned_with["output_lags"])
        return {name: share.squeeze().tolist() for name, share in zip(names, shares, strict=True)}

    @property
    def native_(self) -> _native.Stream:
        """The model in the extension."""
        if self._stream is None:
            raise NotFittedError("This StreamModel is not fitted yet: call fit or adapt first.")
        return self._stream

    def __sklearn_is_fitted__(self) -> bool:
        return self._stream is not None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _settings(self) -> dict[str, Any]:
        automatic = "float64" if self.max_bytes is None else "float32"
        return {
            "input_lags": _count("input_lags", self.input_lags),
            "output_lags": _count("output_lags", self.output_lags),
            "max_bytes": None if self.max_bytes is None else _count("max_bytes", self.max_bytes),
            "dtype": dtype_name(automatic if self.dtype is None else self.dtype),
        }

    def _recipe(self, inputs: int, outputs: int) -> Recipe:
        settings = self._settings()
        del settings["max_bytes"]
        return Recipe(inputs, outputs, **settings)

    def _blank(self, inputs: int, outputs: int) -> _native.Stream:
        return _native.Stream(self._recipe(inputs, outputs).within(self.max_bytes))

    def _adopt(
        self,
        stream: _native.Stream,
        names: list[Any] | None,
        target_names: list[Any] | None,
        tuned: dict[str, Any] | None,
    ) -> None:
        self._name_inputs(stream.n_inputs, input_names(dict.fromkeys(names or ())))
        self._stream, self._learned_with = stream, self._settings()
        self._names = tuple(names) if names else None if stream.n_inputs else ()
        self._target_names, self.n_outputs_, self.tuned_ = target_names, stream.n_outputs, tuned
        self.probes_: Floats = np.empty((0, stream.n_inputs + stream.n_outputs), stream.dtype)
        self.__dict__.pop("standardized_error_", None)
        self._unchanged()

    @property
    def target_names_(self) -> list[Any] | None:
        """The names of the targets, if the data had them."""
        return self._target_names

    def _unchanged(self) -> _native.Stream:
        """The model, unless a parameter now says something that it would not obey."""
        if not self._obeys:
            self._check_unchanged(self._learned_with, self._settings())
            self.__dict__.update(_learner=self._stream, _obeys=True)
        return self.native_

    def _keep_probes(self, rows: Floats, targets: Floats) -> None:
        """Keep the latest rows, on which `export` measures its error."""
        latest = np.hstack([rows[-arrays.PROBES :], targets[-arrays.PROBES :]])
        self.probes_ = np.concatenate([self.probes_, latest])[-arrays.PROBES :]

    def _table(self, X: Any, y: Any, dtype: str, least_rows: int) -> tuple[Floats, Floats]:
        targets = arrays.targets(y, dtype, least_rows)
        if X is None:
            return np.empty((len(targets), 0), dtype), targets
        rows = arrays.table(X, dtype, least_rows, int(not self.output_lags))
        if len(rows) != len(targets):
            raise DataError(f"X has {len(rows)} rows, but y has {len(targets)}")
        return rows, targets

    def _inputs(self, X: Any) -> Floats:
        if X is None:
            raise DataError("X is None: without inputs, give `forecast` the number of steps")
        rows = arrays.table(X, self.native_.dtype, 1, int(self.n_features_in_ > 0))
        self._check_columns(X)
        return rows

    def _learn_rows(self, X: Any, y: Any, weights: Any, least_rows: int) -> list[Floats]:
        dtype, is_new = self._settings()["dtype"], self._stream is None
        rows, targets = self._table(X, y, dtype, least_rows)
        stream = self._blank(rows.shape[1], targets.shape[1]) if is_new else self._unchanged()
        if not is_new:
            self._check_columns(rows if X is None else X)
            count_outputs(targets, stream.n_outputs)
            arrays.check_target_names(arrays.target_names(y), self._target_names)
        weights = as_weights(weights, len(rows), dtype)
        flat = stream.adapt(rows, targets, None if weights is None else weights.copy())
        if is_new:
            self._adopt(stream, input_names(X), arrays.target_names(y), None)
        self._keep_probes(rows, targets)
        reports = arrays.reports(flat, stream.n_outputs)
        self.__dict__["standardized_error_"] = reports[2]
        return reports

    def _free_run(self, rows: Floats, y_start: Any, return_std: bool) -> Any:
        stream = self.native_
        start = np.empty((0, stream.n_outputs), stream.dtype)
        if y_start is not None:
            start = arrays.targets(y_start, stream.dtype, 1)
            count_outputs(start, stream.n_outputs)
            if len(start) > len(rows):
                raise DataError(f"`y_start` has {len(start)} rows, but X has only {len(rows)}")
        prediction, deviation, _ = arrays.reports(
            stream.simulate(rows, start, return_std), stream.n_outputs
        )
        given = start.reshape(prediction[: len(start)].shape)
        np.copyto(prediction[: len(start)], given, where=~np.isnan(given))
        return (prediction, deviation) if return_std else prediction

    def _values(self, x: Any) -> Any:
        return x if type(x) in SEQUENCES else arrays.values_of(x, self._names)

    def _by_name(self, outputs: Any) -> Any:
        if self.n_outputs_ == 1 or self._target_names is None:
            return outputs
        return dict(zip(self._target_names, outputs.tolist(), strict=True))


def from_sections(sections: Mapping[str, bytes]) -> StreamModel:
    metadata = json.loads(sections["META"])
    if "STRM" not in sections:
        return StreamModel(**metadata["params"])
    stream, model = (
        _native.Stream.from_bytes(sections["STRM"]),
        StreamModel(**metadata["learned_with"]),
    )
    model._adopt(stream, metadata["inputs"], metadata["targets"], metadata["tuned"])
    probes = np.frombuffer(sections["PROB"], "<f8").astype(stream.dtype)
    model.probes_ = probes.reshape(-1, stream.n_inputs + stream.n_outputs)
    model.set_params(**metadata["params"])
    return model


def _count(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 0:
        raise SettingError(f"`{name}` must be a whole number from 0, not {value!r}")
    return int(value)
