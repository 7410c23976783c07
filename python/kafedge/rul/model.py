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

    Its methods take a `Fleet`, or whatever `read_fleet` does. A name such as "FD001" is the
    training file to `fit`, `update` and `backtest`, and otherwise the test file.

    Parameters
    ----------
    filter : str, default="nystrom-krls"
        The name of any of the filters, such as "ans-qkrls".
    params : mapping, optional
        The filter's parameters.
    features : {"history", "health", "trends", "age", "raw"}, default="history"
        "history" chooses among the next three recipes by cross-validation. "raw" gives the filter
        one scaled reading.
    scaling : {"zscore", "minmax"}, default="zscore"
        For raw features.
    order : {"natural", "shuffled", "ascending", "descending"}, optional
        The order of the units in training; the last two go by length. By default raw features are
        natural, and the others shuffled.
    cap : float, optional
        The horizon, in the unit of time. By default it is scaled to the fleet's lives.
    dtype : {"float64", "float32"}, default="float64"
        The filter's precision in training.
    max_bytes : int, optional
        The most that the exported `model.bin` may take.
    seed : int, default=0
        Of every random choice. Results do not depend on the number of threads.
    all_failed : bool, default=False
        Take every unit as failed even if they show no common end state.
    keep : sequence of str, default=()
        Columns to use as sensors even if they look like leaks or show no wear.

    Examples
    --------
    >>> from kafedge import RulModel, simulate_fleet, simulate_test_fleet
    >>> model = RulModel(cap=30).fit(simulate_fleet(8, life=60))
    >>> today = simulate_test_fleet(3, life=60)
    >>> model.predict(today, within=5, failure_cost=10).columns
    ['unit', 'time', 'rul', 'lower', 'upper', 'status', 'p_fail', 'action']
    >>> model.survival(today, [5, 10]).shape
    (6, 3)
    >>> model.save("pumps.kaf")
    >>> RulModel.load("pumps.kaf").evaluate(today) == model.evaluate(today)
    True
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
        """Train anew.

        Parameters
        ----------
        fleet : Fleet or source of a fleet
            Histories, of which at least two end in failure.
        calibrate : bool, default=True
            Without it there is no cross-validation. That is quicker, takes the first recipe that
            suits the fleet, and leaves every interval from 0 to the cap.
        advance : callable, optional
            Is called with each share of the work as it is done.

        Returns
        -------
        RulModel
            This model.
        """
        # Imported on use, so that predicting starts quickly.
        from kafedge.rul.train import train

        self._state = train(as_fleet(fleet, None, "train"), self.settings, calibrate, advance)
        return self

    def update(self, fleet: Any, *, all_failed: bool = False) -> dict[str, int]:
        """Learn the failed units that it has not seen, without the old data.

        Calls from several threads take turns, so that all of them count.

        Parameters
        ----------
        fleet : Fleet or source of a fleet
            Histories. Those that it has learned already are skipped.
        all_failed : bool, default=False
            Take every unit as failed even if it does not look so.

        Returns
        -------
        dict of str to int
            The count of each kind of unit.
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
        """Give each unit's remaining life, its 90% interval and a status.

        Parameters
        ----------
        fleet : Fleet or source of a fleet
            The readings. A machine with several lives is answered for its current one.
        all_readings : bool, default=False
            Give a row for every reading of every life, and not only for the last.
        within : float, optional
            Add `p_fail`, the probability of failure within this time.
        failure_cost : float, optional
            What a failure costs, in replacements. Add `action`, "replace" or "keep", for a fleet
            that has a chance to replace every `within`.

        Returns
        -------
        polars.DataFrame
            `unit, time, rul, lower, upper, status`, and the columns asked for.
        """
        predict.require_period(within, failure_cost)
        trained, fleet = self._trained, self._to_answer(fleet, all_readings)
        answers = predict.answer(trained, fleet, all_readings)
        table = answers.of_fleet(fleet, all_readings)
        return predict.with_risk(table, trained, answers, within, failure_cost)

    def monitor(self, state: files.PathLike | None = None) -> "Monitor":
        """Follow a fleet from day to day, with only the new readings.

        Parameters
        ----------
        state : path, optional
            A file that `Monitor.save` wrote. If it exists, the monitor goes on from it.

        Returns
        -------
        Monitor
            It answers as `predict` would on the whole history.
        """
        from kafedge.rul.monitor import Monitor

        return Monitor(self._trained, state)

    def survival(self, fleet: Any, times: ArrayLike) -> pl.DataFrame:
        """Give each unit's chance of outlasting some times.

        Parameters
        ----------
        fleet : Fleet or source of a fleet
            The readings.
        times : array-like
            They count from the unit's last reading, and lie from 0 to the cap.

        Returns
        -------
        polars.DataFrame
            `unit, after, survival`, with a row for each unit and time.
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
        """Give the `p_fail` above which `predict` says to replace.

        Parameters
        ----------
        within : float
            The time between chances to replace.
        failure_cost : float
            What a failure costs, in replacements.

        Returns
        -------
        float
            A probability, with which firmware can compare its own.
        """
        return predict.threshold(self._trained, within, failure_cost)

    def evaluate(self, fleet: Any, *, all_readings: bool = False) -> dict[str, Any]:
        """Score the model on units whose remaining life is known.

        Parameters
        ----------
        fleet : Fleet or source of a fleet
            Readings with a truth, a target column or a failed column.
        all_readings : bool, default=False
            Score every reading, and not only each unit's last.

        Returns
        -------
        dict
            What `kafedge evaluate` prints: `rmse`, `score`, `coverage`, `crps` and more.
        """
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

        Parameters
        ----------
        fleet : Fleet or source of a fleet
            Histories, as for `fit`.
        folds : int, default=4
            By unit. A `seed` other than 0 shuffles them.
        since : date, datetime or float, optional
            In place of folds, train on what was known before this time and score the rest.
        within : float, optional
            Also count the failures caught and missed, and the cost of replacing on the model's
            word, with a chance to replace this often.
        failure_cost : float, optional
            What a failure costs, in replacements; 10 by default.
        n_jobs : int, optional
            Folds at once, on whatever backend joblib is set to.
        advance : callable, optional
            Is called with each share of the work as it is done.

        Returns
        -------
        Backtest
            The figures, and the readings behind them.
        """
        from kafedge.rul.selection.backtest import backtest

        fleet = as_fleet(fleet, None, "train")
        return backtest(fleet, self.settings, folds, since, within, failure_cost, n_jobs, advance)

    def with_settings(self, **changes: Any) -> Self:
        """Make an untrained model like this one.

        Parameters
        ----------
        **changes
            Parameters of `RulModel` that are to differ.

        Returns
        -------
        RulModel
            The new model.
        """
        return type(self)(**asdict(self.settings) | changes)

    def save(self, path: files.PathLike) -> None:
        """Write a file that this and every later release opens.

        Parameters
        ----------
        path : path
            The file. It is replaced whole, or not at all.
        """
        files.write_atomically(path, format.pack("model", self._trained.to_sections()))

    @classmethod
    def load(cls, path: files.PathLike) -> Self:
        """Open a saved life model. Unlike `kafedge.load`, refuse anything else.

        Parameters
        ----------
        path : path
            A file that `save` or `kafedge train` wrote.

        Returns
        -------
        RulModel
            The trained model.
        """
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
        """Say what the model is and what training chose.

        Returns
        -------
        dict
            What `kafedge inspect` prints, as plain values.
        """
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
        """Rank the sensors.

        Returns
        -------
        dict of str to float
            Each sensor's share of the model's response to wear, largest first.
        """
        return dict(sorted(self._trained.importance.items(), key=lambda item: -item[1]))

    @property
    def cap(self) -> float:
        """The horizon: a longer life is answered as this one."""
        return self._trained.time.cap

    @property
    def columns(self) -> Columns:
        """The roles of the training table's columns."""
        return self._trained.columns

    @property
    def filter(self) -> _native.Filter:
        """The trained filter, with its `name`, `params` and `centers`."""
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
