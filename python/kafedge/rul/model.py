"""The public face of the remaining-life model."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from datetime import date
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, DTypeLike

from kafedge import _native, files, format
from kafedge.data import Columns, Fleet, as_fleet
from kafedge.errors import FormatError, NotTrainedError
from kafedge.format import document, version_1
from kafedge.loading import load, loads
from kafedge.rul import config, evaluation, predict
from kafedge.rul.features.averages import Averages
from kafedge.rul.preprocessing.clock import Clock
from kafedge.rul.selection.folds import Advance, unwatched
from kafedge.rul.settings import DEFAULT_FILTER, Settings
from kafedge.rul.trained import Trained

if TYPE_CHECKING:
    from kafedge.rul.monitor import Monitor
    from kafedge.rul.selection.backtest import Backtest


class RulModel:
    """Predicts each unit's remaining life: its mean, its distribution, and a status.

    Its methods take a `Fleet`, or whatever `read_fleet` does. A name such as FD001 is the training
    file to `fit`, `update` and `backtest`, and otherwise the test file.

    Args:
        filter: The name of any of the filters, such as `ans-qkrls`.
        params: The filter's parameters.
        features: `history` chooses among the recipes `health`, `trends` and `age`, which may also
            be named. `raw` gives the filter one scaled reading.
        scaling: For raw features, `zscore` or `minmax`.
        order: The order of the units in training: `natural`, `shuffled`, or `ascending` or
            `descending` in length. By default raw features are natural, and the others shuffled.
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
        self._updating = threading.Lock()

    def __repr__(self) -> str:
        ours, usual = asdict(self.settings), asdict(Settings())
        given = ", ".join(f"{key}={value!r}" for key, value in ours.items() if value != usual[key])
        if (trained := self._state) is None:
            return f"RulModel({given})"
        size = f"{trained.figures['units']} units, {len(trained.inputs.names)} columns"
        return f"<RulModel({given}): {trained.recipe} recipe, {size}, cap {self.cap:g}>"

    def fit(self, fleet: Any, *, calibrate: bool = True, advance: Advance = unwatched) -> Self:
        """Train anew, calling `advance` with each share of the work as it is done.

        Skipping `calibrate` skips cross-validation. That is quicker, takes the first recipe that
        suits the fleet, and leaves every interval from 0 to the cap.
        """
        # Imported on use, so that predicting starts quickly.
        from kafedge.rul.train import train

        self._state = train(as_fleet(fleet, None, "train"), self.settings, calibrate, advance)
        return self

    def update(self, fleet: Any, *, all_failed: bool = False) -> dict[str, int]:
        """Learn the failed units that it has not seen. Returns the count of each kind of unit.

        Calls from several threads take turns, so that all of them count.
        """
        from kafedge.rul.update import update

        fleet = as_fleet(fleet, self.columns, "train")
        with self._updating:
            self._state, counts = update(self._trained, fleet, all_failed)
        return counts

    def predict(
        self,
        fleet: Any,
        *,
        all_readings: bool = False,
        within: float | None = None,
        failure_cost: float | None = None,
    ) -> pl.DataFrame:
        """`unit, time, rul, lower, upper, status` for each unit's last reading, or for all.

        Args:
            fleet: The readings. A machine with several lives is answered for its current one.
            all_readings: Give a row for every reading, of every life.
            within: Add `p_fail`, the probability of failure within this time.
            failure_cost: What a failure costs, in replacements. Add `action`, `replace` or `keep`,
                for a fleet that has a chance to replace every `within`.
        """
        predict.require_period(within, failure_cost)
        trained, fleet = self._trained, self._to_answer(fleet, all_readings)
        answers = predict.answer(trained, fleet, all_readings)
        table = answers.of_fleet(fleet, all_readings)
        return predict.with_risk(table, trained, answers, within, failure_cost)

    def monitor(self, state: files.PathLike | None = None) -> "Monitor":
        """A `Monitor`, which takes only new readings. It goes on from `state`, if that exists."""
        from kafedge.rul.monitor import Monitor

        return Monitor(self._trained, state)

    def survival(self, fleet: Any, times: ArrayLike) -> pl.DataFrame:
        """`unit, after, survival`: each unit's chance of outlasting each of `times`.

        The times count from the unit's last reading, and lie from 0 to the cap.
        """
        trained, fleet = self._trained, self._to_answer(fleet, all_readings=False)
        outlooks = predict.answer(trained, fleet, all_readings=False).outlooks
        risks = predict.failure_probabilities(trained, outlooks, times, "times")
        unit, time = np.indices(risks.shape).reshape(2, -1)
        after = np.atleast_1d(np.asarray(times, np.float64))[time]
        return pl.DataFrame(
            {"unit": fleet.units.gather(unit), "after": after, "survival": 1 - risks.ravel()}
        )

    def replacement_threshold(self, within: float, failure_cost: float) -> float:
        """The `p_fail` above which `predict` says to replace. Firmware can compare with it."""
        return predict.threshold(self._trained, within, failure_cost)

    def evaluate(self, fleet: Any, *, all_readings: bool = False) -> dict[str, Any]:
        """The figures of `kafedge evaluate`, on units whose remaining life is known."""
        fleet = as_fleet(fleet, self.columns, "test")
        answers = predict.answer(self._trained, fleet, all_readings=True)
        return evaluation.evaluate(self._trained.runner, answers, fleet, self.cap, all_readings)

    def backtest(
        self,
        fleet: Any,
        *,
        folds: int = config.Selection.folds,
        since: date | float | None = None,
        within: float | None = None,
        failure_cost: float | None = None,
        n_jobs: int | None = None,
        advance: Advance = unwatched,
    ) -> "Backtest":
        """Repeat the whole of training inside folds, and score it beside age alone.

        This model is left as it is, trained or not.

        Args:
            fleet: Histories, as for `fit`.
            folds: By unit. A `seed` other than 0 shuffles them.
            since: In place of folds, train on what was known before this time and score the rest.
            within: Also count the failures caught and missed, and the cost of replacing on the
                model's word, with a chance to replace this often.
            failure_cost: In replacements; 10 by default.
            n_jobs: Folds at once, on whatever backend joblib is set to.
            advance: Is called with each share of the work as it is done.
        """
        from kafedge.rul.selection.backtest import backtest

        fleet = as_fleet(fleet, None, "train")
        return backtest(fleet, self.settings, folds, since, within, failure_cost, n_jobs, advance)

    def with_settings(self, **changes: Any) -> Self:
        """An untrained model like this one."""
        return type(self)(**asdict(self.settings) | changes)

    def save(self, path: files.PathLike) -> None:
        files.write_atomically(path, format.pack("model", self._trained.to_sections()))

    @classmethod
    def load(cls, path: files.PathLike) -> Self:
        """Like `kafedge.load`, but refuses a file that holds anything else."""
        model = load(path)
        if not isinstance(model, cls):
            kind = "a stream model" if hasattr(model, "output_lags") else "a saved filter"
            raise FormatError(f"Cannot read {path}: it is {kind}, not a trained model")
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        untrained = {"settings": self.settings}
        sections = self._state.to_sections() if self._state else document.to_sections(untrained)
        return loads, (format.pack("model", sections),)

    @classmethod
    def _from_sections(cls, sections: dict[str, bytes]) -> "RulModel":
        """What a pickle of version 1 calls."""
        return from_sections(version_1.model_sections(sections))

    def summary(self) -> dict[str, Any]:
        """What the model is and what training chose, as plain values."""
        trained, filter_ = self._trained, self.filter
        inputs, averages = trained.inputs, trained.pipeline.get(Averages)
        history = averages and {
            "baseline": trained.pipeline[Clock].baseline,
            "lags": [*averages.lags],
        }
        return {
            "recipe": trained.recipe,
            **trained.figures,
            "filter": filter_.name,
            "params": filter_.params,
            "features": self.settings.features,
            "dtype": filter_.dtype,
            "centers": len(filter_.centers),
            "cap": self.cap,
            **(history or {}),
            **{
                field.name: getattr(inputs, field.name)
                for field in fields(inputs)
                if field.name != "offsets"
            },
            "model_bytes": len(trained.model_bin()),
        }

    def importance(self) -> dict[str, float]:
        """Each sensor's share of the model's response to wear, largest first."""
        return dict(sorted(self._trained.importance.items(), key=lambda item: -item[1]))

    @property
    def cap(self) -> float:
        return self._trained.time.cap

    @property
    def columns(self) -> Columns:
        """The roles of the training table's columns."""
        return self._trained.columns

    @property
    def filter(self) -> _native.Filter:
        return self._trained.regressor.filter

    @property
    def _trained(self) -> Trained:
        if self._state is None:
            raise NotTrainedError("the model is not trained yet: call fit first")
        return self._state

    def _to_answer(self, fleet: Any, all_readings: bool) -> Fleet:
        whole = as_fleet(fleet, self.columns, "test")
        return whole if all_readings else whole.current()


def from_sections(sections: Mapping[str, bytes]) -> RulModel:
    trained = Trained.from_sections(sections) if "FILT" in sections else None
    model = RulModel(**document.from_sections(sections)["settings"])
    model._state = trained
    return model
