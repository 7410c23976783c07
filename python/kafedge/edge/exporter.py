"""Turns a trained model or a plain filter into a `model.bin`."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from kafedge import _native, files, format
from kafedge.arrays import Doubles
from kafedge.edge import kit, streams
from kafedge.edge.c_header import c_header
from kafedge.edge.needs import check_fit, describe
from kafedge.edge.rounding import Gauge, rounded
from kafedge.errors import ExportError, SettingError
from kafedge.format.device_model import Frontend
from kafedge.format.kernel_sum import Grid, KernelSum
from kafedge.rul import RulModel
from kafedge.rul.regressors.base import Output

PRECISIONS = ("int8", "int16", "f32")
RECORD_ROWS = 64

# The default precision may cost 0.1 cycle of C-MAPSS's 125, and the same share of any other range.
_MOST_ERROR = 0.1
_MOST_RELATIVE_ERROR = _MOST_ERROR / 125
# The probes are only a sample, so rounding must stay well inside the limit on them.
_SAFETY = 0.5
_LEAST_PROBES = 64


@dataclass(frozen=True)
class Export:
    """A model for a microcontroller. `export` makes one.

    Attributes
    ----------
    data : bytes
        The `model.bin`. `bytes(exported)` gives it too.
    max_error, rms_error : float
        How far its answers stray from the original's, on probe rows kept from training.

    Examples
    --------
    >>> import kafedge
    >>> exported = kafedge.export(kafedge.RLS().fit([[1.0], [2.0]], [2.0, 4.0]))
    >>> exported.save("model.bin")
    >>> exported.summary()["model_bytes"] == len(bytes(exported))
    True
    """

    data: bytes
    max_error: float
    rms_error: float

    @classmethod
    def measured(cls, data: bytes, errors: Doubles) -> "Export":
        return cls(data, float(errors.max()), float(np.sqrt(np.square(errors).mean())))

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state, data=format.current(state["data"]))

    def __bytes__(self) -> bytes:
        return self.data

    def __repr__(self) -> str:
        return f"Export({', '.join(f'{key}={value!r}' for key, value in self.summary().items())})"

    def summary(self) -> dict[str, Any]:
        """Say what the model is and what it needs.

        Returns
        -------
        dict
            What `kafedge export` prints: `model_bytes`, `flash_bytes`, `ram_bytes` and more.
        """
        return describe(self.data) | {"max_error": self.max_error, "rms_error": self.rms_error}

    def save(self, path: files.PathLike) -> None:
        """Write the `model.bin`.

        Parameters
        ----------
        path : path
            The file. It is replaced whole, or not at all.
        """
        files.write_atomically(path, self.data)

    def save_c_header(self, path: files.PathLike, name: str = "kafedge_model") -> None:
        """Write the same bytes as a C array, with macros for the sizes and the columns.

        Parameters
        ----------
        path : path
            The header file.
        name : str, default="kafedge_model"
            The array's name and, in capitals, the macros' prefix.
        """
        files.write_atomically(path, c_header(self.data, name).encode("ascii"))

    def save_kit(self, folder: files.PathLike, name: str = "kafedge_model") -> None:
        """Write a folder for a C or C++ project: the model, the runtime and an example.

        Parameters
        ----------
        folder : path
            It is made if need be. If the kit would overwrite a file of yours, or one that you
            changed, nothing is written.
        name : str, default="kafedge_model"
            The array's name in `model.h` and, in capitals, the macros' prefix.
        """
        kit.save(self.data, folder, name)


def export(
    model: Any,
    *,
    precision: str | None = None,
    learn: bool = False,
    record: int = RECORD_ROWS,
    flash: int | None = None,
    ram: int | None = None,
) -> Export:
    """Turn a fitted model into one for a microcontroller.

    Parameters
    ----------
    model : RulModel, StreamModel or filter
        It must be fitted.
    precision : {"int8", "int16", "f32"}, optional
        Of the centres. By default it is the one that the model was trained at, or else int16 if
        that costs well under 0.1 cycle, or else f32.
    learn : bool, default=False
        Let the device go on learning. A stream model always does.
    record : int, default=64
        With `learn`, the readings that a life model keeps of a unit, to learn from at its failure.
    flash, ram : int, optional
        The most bytes that the model may need, with the firmware's code and stack.

    Returns
    -------
    Export
        The model, and its error from rounding.

    Raises
    ------
    ExportError
        The model does not fit, or cannot be stored at that precision.

    Examples
    --------
    >>> import kafedge
    >>> model = kafedge.RulModel().fit(kafedge.simulate_fleet(8, life=60))
    >>> kafedge.export(model, ram=4096).max_error
    0.0
    """
    if precision not in (None, *PRECISIONS):
        raise SettingError(f"precision must be one of {', '.join(PRECISIONS)}, not {precision!r}")
    is_stream = isinstance(getattr(model, "native_", None), _native.Stream)
    if (learn or is_stream) and precision not in (None, "f32"):
        raise SettingError(f"A model that learns is always f32, so it cannot be {precision}.")
    if not 4 <= record <= 65536:
        raise SettingError(f"record must be from 4 to 65536 readings, not {record}")

    if is_stream:
        exported = Export.measured(*streams.exported(model))
    elif learn:
        exported = _Source.of(model).learner(record)
    elif precision:
        exported = _Source.of(model).at(precision)
    else:
        exported = _Source.of(model).faithful()
    check_fit(exported.data, flash, ram)
    return exported


@dataclass(frozen=True)
class _Source:
    """What exporting needs of a model or of a plain filter."""

    gauge: Gauge
    frontend: Frontend
    grid: Grid | None = None
    """The grid that it was trained on, if any."""
    output_scale: float = 1.0
    cap: float | None = None

    @staticmethod
    def of(model: Any) -> "_Source":
        if isinstance(model, RulModel):
            trained = model._trained
            regressor, output = trained.regressor, trained.pipeline[Output]
            gauge = Gauge(regressor.filter, _enough_probes(regressor.filter, trained.probes))
            return _Source(gauge, trained.frontend, regressor.grid, output.gain, output.cap)
        if not hasattr(model, "native_"):
            raise SettingError(f"Only a fitted model or filter can be exported, not {model!r}")
        if model.native_.n_outputs > 1:
            raise ExportError("A filter on a device has one output: use a StreamModel.")
        gauge = Gauge(model.native_, _enough_probes(model.native_, model.probes_))
        return _Source(gauge, gauge.plain_frontend())

    @property
    def is_gaussian(self) -> bool:
        return self.gauge.original.params.get("kernel") == "gaussian"

    def learner(self, record: int) -> Export:
        filter_ = self.gauge.original
        plain = self.gauge.plain_frontend().around_learner(filter_, 0)
        data = plain if self.cap is None else self.frontend.around_learner(filter_, record)
        return self._measured(data, self.gauge.device_outputs(plain))

    def at(self, precision: str) -> Export:
        if self.grid and precision in ("int16", self.grid.precision):
            kernel_sum = self._as_trained().on(self.grid.widened(precision))
        elif self.is_gaussian:
            kernel_sum = rounded(self.gauge, precision)
        elif precision == "f32":
            kernel_sum = self._as_trained()
        else:
            raise ExportError(
                f"Only a Gaussian kernel can have {precision} centres: export "
                f"this {self.gauge.original.name} filter as f32."
            )
        data = self.frontend.around(kernel_sum)
        return self._measured(data, self.gauge.sum_outputs(kernel_sum))

    def faithful(self) -> Export:
        if self.grid:
            return self.at(self.grid.precision)
        span = self.cap or float(np.ptp(np.append(self._reference(), 0.0)))
        limits = [span * _MOST_RELATIVE_ERROR] + ([_MOST_ERROR] if self.cap else [])
        # int8 is no default: its projection holds only for inputs like the probes.
        if self.is_gaussian:
            with suppress(ValueError):  # A kernel can be too narrow for any grid.
                exported = self.at("int16")
                if exported.max_error <= _SAFETY * min(limits):
                    return exported
        exported = self.at("f32")
        if exported.max_error > max(limits):
            raise ExportError(
                f"Even at f32 the answers move by up to {exported.max_error:.3g}. Train with more "
                "regularization or on scaled inputs, or ask for precision f32 to accept that."
            )
        return exported

    def _as_trained(self) -> KernelSum:
        return KernelSum.of(self.gauge.original).on(self.grid)

    def _reference(self) -> Doubles:
        """The original's outputs on the probes. A model with a grid predicts as a device does."""
        if self.grid:
            return self.gauge.sum_outputs(self._as_trained())
        return self.gauge.outputs(self.gauge.probes)

    def _measured(self, data: bytes, outputs: Doubles) -> Export:
        # Feedback adds up an error that persists from one reading to the next.
        gain = self.output_scale / (1 - abs(self.gauge.original.feedback))
        return Export.measured(data, np.abs(outputs - self._reference()) * gain)


def _enough_probes(filter_: _native.Filter, kept: Any) -> Doubles:
    """The rows kept from training. Where they are few, add points about the centres."""
    probes = np.asarray(kept, np.float64).reshape(-1, filter_.n_features)
    if len(probes) >= _LEAST_PROBES:
        return probes
    rng = np.random.default_rng(0)
    known = np.concatenate([probes, filter_.centers.reshape(-1, filter_.n_features)])
    if not len(known):
        known = rng.standard_normal((_LEAST_PROBES, filter_.n_features))
    near, far = rng.choice(known, (2, 4 * _LEAST_PROBES))
    return np.concatenate([probes, near + rng.uniform(0, 0.25, (len(near), 1)) * (far - near)])
