"""A stream model's errors down a table, beside those of two simple rivals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from kafedge import _native
from kafedge.arrays import Doubles, Floats
from kafedge.data.signals import Signals
from kafedge.errors import DataError
from kafedge.streams.model import StreamModel
from kafedge.streams.recipe import Recipe

WARM_UP = 50
"""The first rows, which are not scored."""
INTERVAL = 1.645
"""Half the 90% interval, in deviations."""
ALARM = 5.0
"""The standardised error that counts as an alarm."""


@dataclass(frozen=True)
class Run:
    """One target, with each prediction made before its row was learned."""

    target: Doubles
    prediction: Doubles
    deviation: Doubles
    last_value: Doubles
    linear: Doubles

    @property
    def scored(self) -> Any:
        """The rows that count: those with a target, once the model has had a few."""
        known = np.flatnonzero(~np.isnan(self.target))
        return known[min(WARM_UP, len(known) // 2) :]

    @property
    def standardized_error(self) -> Doubles:
        return (self.target - self.prediction) / self.deviation

    def figures(self) -> dict[str, Any]:
        rows = self.scored
        sizes = np.abs(self.standardized_error[rows])

        def rmse(predictions: Doubles) -> float:
            return float(np.sqrt(np.square(self.target - predictions)[rows].mean()))

        return {
            "rmse": rmse(self.prediction),
            "last_value_rmse": rmse(self.last_value),
            "linear_rmse": rmse(self.linear),
            "target_deviation": float(self.target[rows].std()),
            "coverage": float((sizes <= INTERVAL).mean()),
            "alarms": int((sizes > ALARM).sum()),
        }


def run_down(model: StreamModel, signals: Signals) -> dict[str, Run]:
    """Predict and then learn every row in turn."""
    inputs, frame = signals.inputs, signals.targets
    assert frame is not None
    if few := [column.name for column in frame if column.count() < 2]:
        raise DataError(
            f"the column {few[0]!r} has fewer than 2 values: there is nothing to predict"
        )
    x, y = signals.arrays("float64", frame.width)
    ours = (part.reshape(y.shape) for part in model.adapt(inputs, frame, return_std=True))
    last = frame.select(pl.all().forward_fill().shift()).to_numpy()
    columns = (part.astype(float).T for part in (y, *ours, last, _linear(model, x, y)))
    return {name: Run(*parts) for name, *parts in zip(frame.columns, *columns, strict=True)}


def _linear(model: StreamModel, x: Floats, y: Floats) -> Doubles:
    """The model's linear expert alone, on the same features and with the whole table's scaling."""
    recipe = Recipe(x.shape[1], y.shape[1], model.input_lags, model.output_lags, "float64")
    stream, part = _native.Stream(recipe), recipe.linear
    features = np.c_[stream.freeze_scaling(x, y).reshape(len(y), -1), np.ones(len(y))]
    outputs = []
    for target, mean in zip(y.T, stream.means(), strict=True):
        rival = _native.Filter(part.name, part.inputs, "float64", part.params)
        weights = (~np.isnan(target)).astype(float)
        outputs.append(mean + rival.adapt(features, np.nan_to_num(target - mean), weights))
    return np.transpose(outputs)


def predict_table(model: StreamModel, signals: Signals) -> pl.DataFrame:
    """Each row's prediction with no learning: one step ahead if the table has the targets, and
    otherwise in a free run on from the last row learned."""
    frame, stream = signals.targets, model.native_
    x, y = signals.arrays(stream.dtype, stream.n_outputs)
    reports = stream.simulate(x, y, True).reshape(len(x), stream.n_outputs, -1)
    columns: dict[str, Any] = {"row": np.arange(1, len(x) + 1)}
    for output, name in enumerate(model.target_names_ or range(stream.n_outputs)):
        prefix, (prediction, deviation, _) = (
            f"{name}_" * (stream.n_outputs > 1),
            reports[:, output].T,
        )
        columns |= {f"{prefix}prediction": prediction, f"{prefix}deviation": deviation}
        if frame is not None:
            columns[f"{prefix}standardized_error"] = (y[:, output] - prediction) / deviation
    return pl.DataFrame(columns, nan_to_null=True)
