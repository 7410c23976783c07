"""Exports a stream model, and replays rows through it."""

from typing import Any

import numpy as np

from kafedge import _native
from kafedge.arrays import Doubles, Floats
from kafedge.edge.device import Command
from kafedge.edge.scripts import Script, as_rows, requests_of
from kafedge.errors import DataError, ExportError
from kafedge.format.device_model import Frontend

_TEST_ROWS = 4
_MADE_UP_PROBES = 16
# Rounding to float32 may move the predictions by this share of their deviation.
_MOST_ERROR = 0.5
_LARGEST = 1e15


def exported(model: Any) -> tuple[bytes, Doubles]:
    """The `model.bin`, and how far its predictions stray from the original's as both learn."""
    stream: _native.Stream = model.native_
    x, y = _probes(model)
    original = _native.Stream.from_bytes(stream.to_bytes()).adapt(x, y).reshape(len(y), -1, 3)
    if max(np.nanmax(np.abs(part), initial=0) for part in (x, y)) > _LARGEST:
        raise ExportError(f"A device takes no value beyond ±{_LARGEST:g}: change the units.")
    x, y = x.astype(np.float32), y.astype(np.float32)

    test_rows = np.hstack([y, x])[-_TEST_ROWS:]
    # A gap takes the path of missing values.
    test_rows[-1, -1] = np.nan
    names = {"inputs": model.summary()["inputs"], "targets": model.target_names_}
    metadata = {
        key: list(map(str, value)) for key, value in names.items() if isinstance(value, list)
    }
    # An empty LERN section tells firmware that only predicts that the model learns.
    data = Frontend({}, metadata, test_rows).sealed(
        {"LERN": b"", "STRM": stream.for_device().to_bytes()}
    )

    device = _native.EdgeModel(data).run_stream(x, y).reshape(original.shape)
    errors = np.abs(device[..., 0] - original[..., 0], dtype=float)
    rounding = 4 * np.finfo(np.float32).eps * np.abs(original[..., 0])
    if (
        stream.dtype == "float64"
        and np.median(errors / (original[..., 1] + rounding), axis=0).max() > _MOST_ERROR
    ):
        raise ExportError(
            f"In float32 the predictions move by up to {errors.max():.3g}, which is large beside "
            "their deviation. Fit the model again with `dtype` float32."
        )
    return data, errors


def _probes(model: Any) -> tuple[Floats, Floats]:
    """The latest rows. A model that only saw single samples has none, and runs on by itself."""
    inputs, rows = model.n_features_in_, model.probes_
    if len(rows) < _MADE_UP_PROBES:
        outputs = model.forecast(_MADE_UP_PROBES).reshape(_MADE_UP_PROBES, -1)
        rows = np.vstack(
            [rows, np.hstack([np.full((len(outputs), inputs), np.nan, rows.dtype), outputs])]
        )
    return rows[:, :inputs].copy(), rows[:, inputs:].copy()


def script(model: _native.EdgeModel, x: Any, y: Any) -> Script:
    """Row by row. With no targets at all, the model runs on its own outputs."""
    if x is None and y is None:
        raise DataError("there are no rows to replay")
    x = as_rows("X", np.empty((len(y), 0)) if x is None else x, model.columns)
    y = np.full((len(x), model.outputs), np.nan) if y is None else np.asarray(y)
    y = as_rows("y", y[:, None] if y.ndim == 1 else y, model.outputs)
    if len(x) != len(y):
        raise DataError(f"X has {len(x)} rows, but y has {len(y)}")
    others = [(Command.REPORT, output.to_bytes(4, "little")) for output in range(1, model.outputs)]
    requests = [request for row in requests_of(Command.STREAM, y, x) for request in (row, *others)]
    expected = model.run_stream(x, y).view(np.uint32).reshape(len(x), -1)
    return Script(requests, Command.STREAM, expected, model.outputs)
