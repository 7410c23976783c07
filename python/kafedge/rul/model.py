"""The public face of the remaining-life model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import DTypeLike

from kafedge import _native, files, storage
from kafedge.data import Columns, Fleet, as_fleet
from kafedge.errors import FormatError, NotTrainedError
from kafedge.rul import prediction
from kafedge.rul.settings import DEFAULT_FILTER, Settings
from kafedge.rul.trained import Trained


class RulModel:
    """Predicts each unit's remaining life, with a 90% interval and a status.

    Its methods take a `Fleet`, or whatever `read_fleet` does. A name such as FD001 is the test file
    to `predict`, and otherwise the training file.

    Args:
        filter: The name of any of the filters, such as `ans-qkrls`.
        params: The filter's parameters.
        features: `history` tracks each unit; `raw` gives the filter one scaled reading.
        scaling: For raw features, `zscore` or `minmax`.
        order: The order of the units in training: `natural`, `shuffled`, or `ascending` or
            `descending` in length. By default raw features are natural, and history shuffled.
        cap: The horizon, in the unit of time. By default it is scaled to the fleet.
        dtype: The filter's precision in training.
        max_bytes: The most that the exported model may take.
        seed: Of every random choice. Results do not depend on the number of threads.
        all_failed: Take every unit as failed even if they show no common end state.
        keep: Columns to use as sensors even if they look like leaks or show no wear.
    """

    def __init__(
        self,
        filter: str = DEFAULT_FILTER,
        params: Mapping[str, Any] | None = None,
        *,
        features: str = "history",
        scaling: str = "zscore",
        order: str | None = None,
        cap: float | None = None,
        dtype: DTypeLike = "float64",
        max_bytes: int | None = None,
        seed: int = 0,
        all_failed: bool = False,
        keep: Sequence[str] = (),
    ) -> None:
        self.settings = Settings(
            filter=filter,
            params=params or {},
            features=features,
            scaling=scaling,
            order=order,
            cap=cap,
            dtype=dtype if isinstance(dtype, str) else np.dtype(dtype).name,
            max_bytes=max_bytes,
            seed=seed,
            all_failed=all_failed,
            keep=(keep,) if isinstance(keep, str) else tuple(keep),
        )
        self._state: Trained | None = None

    def fit(
        self,
        fleet: Any,
        *,
        calibrate: bool = True,
        advance: Callable[[float], None] = lambda _: None,
    ) -> Self:
        """Train anew, calling `advance` with each share of the work as it is done.

        Skipping `calibrate` is quicker, and leaves every interval from 0 to the cap.
        """
        # Imported on use, so that predicting starts quickly.
        from kafedge.rul import training

        fleet = as_fleet(fleet, None, "train")
        with _learning_from(fleet):
            self._state = training.train(fleet, self.settings, calibrate, advance)
        return self

    def update(self, fleet: Any, *, all_failed: bool = False) -> dict[str, int]:
        """Learn the failed units that it has not seen. Returns the count of each kind of unit."""
        from kafedge.rul import updating

        fleet = as_fleet(fleet, self.columns, "train")
        with _learning_from(fleet):
            self._state, counts = updating.update(self._trained, fleet, all_failed)
        return counts

    def predict(self, fleet: Any, *, all_readings: bool = False) -> pl.DataFrame:
        """`unit, time, rul, lower, upper, status` for each unit's last reading, or for all."""
        fleet = as_fleet(fleet, self.columns, "test")
        return prediction.predict(self._trained, fleet, all_readings)

    def with_settings(self, **changes: Any) -> Self:
        """An untrained model like this one."""
        return type(self)(**asdict(self.settings) | changes)

    def save(self, path: files.PathLike) -> None:
        files.write_atomically(path, storage.pack("model", self._trained.to_sections()))

    @classmethod
    def load(cls, path: files.PathLike) -> Self:
        """Like `kafedge.load`, but refuses a file that holds a plain filter."""
        model = storage.load(path)
        if not isinstance(model, cls):
            raise FormatError(f"Cannot read {path}: it is a saved filter, not a trained model")
        return model

    @classmethod
    def _from_sections(cls, sections: Mapping[str, bytes]) -> Self:
        trained = Trained.from_sections(sections)
        model = cls(**asdict(trained.learner.settings))
        model._state = trained
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        if self._state is None:
            return RulModel, (), {"settings": self.settings}
        return RulModel._from_sections, (self._state.to_sections(),)

    def summary(self) -> dict[str, Any]:
        """What the model is and what training chose, as plain values."""
        trained, filter_ = self._trained, self.filter
        history = self.settings.tracks_history
        return {
            "filter": filter_.name,
            "params": filter_.params,
            "features": self.settings.features,
            "dtype": filter_.dtype,
            "centers": len(filter_.centers),
            "cap": self.cap,
            **({"baseline": trained.timescale.baseline} if history else {}),
            **({"lags": list(trained.timescale.lags)} if history else {}),
            **trained.figures,
            **asdict(trained.selection),
            "model_bytes": len(trained.model_bin()),
        }

    def importance(self) -> dict[str, float]:
        """Each sensor's share of the model's response to wear, largest first."""
        return dict(sorted(self._trained.importance.items(), key=lambda item: -item[1]))

    @property
    def cap(self) -> float:
        return self._trained.timescale.cap

    @property
    def columns(self) -> Columns:
        """The roles of the training table's columns."""
        return self._trained.columns

    @property
    def filter(self) -> _native.Filter:
        return self._trained.learner.filter

    @property
    def _trained(self) -> Trained:
        if self._state is None:
            raise NotTrainedError("the model is not trained yet: call fit first")
        return self._state


@contextmanager
def _learning_from(fleet: Fleet) -> Iterator[None]:
    """Names the data in any refusal, and keeps NumPy's sums in one order on every machine."""
    from threadpoolctl import threadpool_limits

    try:
        with threadpool_limits(1, "blas"):
            yield
    except ValueError as error:
        if fleet.source in str(error):
            raise
        raise type(error)(f"Cannot learn from {fleet.source}: {error}") from error
