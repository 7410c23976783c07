"""Follows a fleet from day to day: only the new readings, with the answers of the whole history."""

import hashlib
import math
import struct
import threading
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from kafedge import files, format
from kafedge.arrays import Doubles, Singles
from kafedge.data import Fleet, as_fleet
from kafedge.data.age import DAY, time_per_age, time_values, zeros
from kafedge.data.levels import code_of
from kafedge.data.schema.units import rank_units
from kafedge.errors import DataError, FormatError
from kafedge.format import document
from kafedge.pipeline import Rows
from kafedge.rul import predict
from kafedge.rul.answers import ROW_WORDS, Answers
from kafedge.rul.followed import Followed, out_of_order
from kafedge.rul.trained import Trained
from kafedge.rul.uncertainty.status import describe

_ROW = struct.Struct(f"={ROW_WORDS}f")
_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)


class Answer(NamedTuple):
    """One unit's answer, from `Monitor.step`.

    Attributes
    ----------
    rul : float
        The remaining life, in the unit of time.
    lower, upper : float
        The ends of its 90% interval.
    status : str
        "ok", or flags joined by "+".

    Examples
    --------
    >>> from kafedge import RulModel, simulate_fleet
    >>> fleet = simulate_fleet(8, life=60)
    >>> reading = fleet.to_frame().row(0, named=True)
    >>> answer = RulModel().fit(fleet).monitor().step("P1", 1, reading)
    >>> "short_history" in answer.status
    True
    """

    rul: float
    lower: float
    upper: float
    status: str


class _Piece(NamedTuple):
    """New rows of one life, and the life as it was before them."""

    machine: str
    life: Followed
    rows: range
    has_ended: bool


class Monitor:
    """Remembers each unit, and so needs only new readings. `RulModel.monitor` makes one.

    A refusal changes nothing, and threads take turns.

    Examples
    --------
    >>> import polars as pl
    >>> from kafedge import RulModel, simulate_fleet, simulate_test_fleet
    >>> model = RulModel().fit(simulate_fleet(8, life=60))
    >>> rows = simulate_test_fleet(3, life=60).to_frame()
    >>> monitor = model.monitor()
    >>> yesterday = monitor.predict(rows.filter(pl.col("cycle") <= 10))
    >>> monitor.save("pumps.state")
    >>> today = model.monitor("pumps.state").predict(rows.filter(pl.col("cycle") > 10))
    >>> today.equals(model.predict(rows))
    True
    """

    def __init__(self, model: Trained, path: files.PathLike | None = None) -> None:
        self._model, self._lock = model, threading.Lock()
        self._blank = bytes(4 * model.runner.state_words)
        self._names, self._reading = (
            model.inputs.names,
            struct.Struct(f"={len(model.inputs.names)}f"),
        )
        self._per_age = time_per_age(pl.Series(), model.columns)
        self._machines: dict[str, Followed] = {}
        self._has_fractions = False
        """Whether any time so far was other than a whole number, or a date."""
        if path is not None and Path(path).exists():
            self._restore(path)

    def __repr__(self) -> str:
        return f"<Monitor of {len(self._machines)} units>"

    def step(
        self, unit: object, time: float | date, reading: Mapping[str, Any] | Sequence[Any]
    ) -> Answer:
        """Take one reading. One that was taken before changes nothing.

        Parameters
        ----------
        unit : object
            The machine's id.
        time : float, date or datetime
            As in the training table.
        reading : mapping or sequence
            A value for each of the model's columns, by name or in order. None or NaN is missing.

        Returns
        -------
        Answer
            The unit's latest answer.
        """
        moment, packed = self._moment(time), self._packed(reading)
        with self._lock:
            life = self._machines.get(key := str(unit)) or self._first_life(moment)
            if moment > life.last:
                age = (moment - life.zero) / self._per_age
                life.state, life.answer = self._model.runner.step(life.state, age, packed)
                life.mark(moment, packed)
                self._machines[key] = life
                self._has_fractions |= bool(moment % (DAY if isinstance(time, date) else 1))
            elif not life.has_seen(moment, packed):
                raise out_of_order(unit, time)
            rul, lower, upper, status, *_ = _ROW.unpack(life.answer)
        return Answer(rul, lower, upper, describe(int(status)))

    def renew(self, unit: object, time: float | date) -> None:
        """Start a new life for `step`.

        Parameters
        ----------
        unit : object
            The machine's id.
        time : float, date or datetime
            When it was repaired, fitted or replaced.
        """
        columns, moment = self._model.columns, self._moment(time)
        with self._lock:
            self._machines.pop(str(unit), None)
            if columns.start or columns.origin != "first-reading":
                self._machines[str(unit)] = Followed(moment, self._blank)

    def predict(
        self,
        readings: Any = None,
        *,
        all_readings: bool = False,
        within: float | None = None,
        failure_cost: float | None = None,
    ) -> pl.DataFrame:
        """Take any new readings, and answer for every unit so far.

        Parameters
        ----------
        readings : Fleet or source of a fleet, optional
            The new readings. Any that were taken before change nothing.
        all_readings : bool, default=False
            Give a row for each new reading, and for no other.
        within, failure_cost : float, optional
            As in `RulModel.predict`.

        Returns
        -------
        polars.DataFrame
            What `RulModel.predict` would give for the whole history.
        """
        predict.require_period(within, failure_cost)
        if within is not None:
            predict.require_horizon(within, self._model.time.cap, "within")
        fleet = None if readings is None else as_fleet(readings, self._model.columns, "test")
        with self._lock:
            if fleet is not None:
                rows, answers = self._take(fleet)
            if fleet is not None and all_readings:
                table = answers.table(
                    fleet.machine_ids.gather(fleet.unit_index[rows]), fleet.time.gather(rows)
                )
            else:
                answers, table = self._latest()
        return predict.with_risk(table, self._model, answers, within, failure_cost)

    def save(self, path: files.PathLike) -> None:
        """Write the state, for `RulModel.monitor` to go on from.

        Parameters
        ----------
        path : path
            The file. It is replaced whole, or not at all.
        """
        with self._lock:
            saved = {"machines": list(self._machines.items()), "has_fractions": self._has_fractions}
            sections = document.to_sections(saved | {"per_age": self._per_age})
        files.write_atomically(path, format.pack("state", sections | {"MDID": self._model_id()}))

    def _restore(self, path: files.PathLike) -> None:
        data = format.read_bytes(path)
        with format.reading(path):
            sections = format.read(data, "state")
            if sections["MDID"] != self._model_id():
                raise FormatError(
                    "it was saved by another model, or by this one before an update. "
                    "Start a new state from the whole history"
                )
            saved = document.from_sections(sections)
            self._machines = {name: Followed(**life) for name, life in saved["machines"]}
            self._has_fractions, self._per_age = saved["has_fractions"], saved["per_age"]

    def _model_id(self) -> bytes:
        sections = self._model.frontend.sections
        return hashlib.sha256(
            b"".join([*sections.values(), self._model.regressor.filter.to_bytes()])
        ).digest()

    def _take(self, fleet: Fleet) -> tuple[list[int], Answers]:
        """Runs the fleet's new rows. Returns them, and their answers."""
        per_age = time_per_age(fleet.time, fleet.columns)
        if self._machines and per_age != self._per_age:
            raise DataError(f"{fleet.source} counts time in another unit than the earlier readings")
        times, readings = time_values(fleet.time), self._model.inputs.readings(fleet)
        machines, starts_at = (
            fleet.machine_ids.cast(pl.String).to_list(),
            zeros(fleet.time, fleet.starts, fleet.new_at, fleet.renewed_at, fleet.columns),
        )
        pieces = [
            piece
            for machine, units in groupby(range(fleet.n_units), machines.__getitem__)
            for piece in self._new_pieces(fleet, machine, list(units), times, readings, starts_at)
        ]
        rows = [row for piece in pieces for row in piece.rows]
        if not rows:
            return rows, Answers(np.zeros((0, ROW_WORDS), np.float32))
        starts = np.cumsum([0, *(len(piece.rows) for piece in pieces)])
        zero = np.repeat([piece.life.zero for piece in pieces], np.diff(starts))
        states = np.array([np.frombuffer(piece.life.state, np.float32) for piece in pieces])
        new = Rows(starts, (times[rows] - zero) / per_age, readings[rows])
        answers, states = self._model.runner.run(new, states)

        for (machine, life, own, has_ended), end, state in zip(
            pieces, starts[1:], states, strict=True
        ):
            marks = life.marked(times[own.start : own.stop], readings[own.start : own.stop])
            self._machines[machine] = Followed(
                life.zero, state.tobytes(), answers[end - 1].tobytes(), has_ended, marks
            )
        self._has_fractions |= fleet.time.dtype in (pl.Float64, pl.Datetime)
        self._per_age = per_age
        return rows, Answers(answers)

    def _new_pieces(
        self,
        fleet: Fleet,
        machine: str,
        units: list[int],
        times: Doubles,
        readings: Singles,
        starts_at: Doubles,
    ) -> list[_Piece]:
        """The machine's rows that are new, life by life."""
        first, end = int(fleet.starts[units[0]]), int(fleet.starts[units[-1] + 1])
        known = self._machines.get(machine)
        pieces: list[_Piece] = []
        resumed = (
            known.resumes_at(times[first:end], readings[first:end])
            if known and known.marks
            else None
        )
        for unit in units:
            rows = range(int(fleet.starts[unit]), int(fleet.starts[unit + 1]))
            life: Followed | None = Followed(float(starts_at[unit]), self._blank)
            if known and resumed is not None and rows.start < first + resumed:
                life, rows = known, range(first + resumed, rows.stop)
            elif known and known.marks and resumed is None and not pieces:
                life, rows = self._follow_on(
                    known, fleet, unit, rows, times, readings, float(starts_at[unit])
                )
            if life and rows:
                ended_at = np.nan if fleet.ended_at is None else fleet.ended_at[unit]
                is_flagged = bool(fleet.columns.failed and ended_at <= times[rows[-1]])
                pieces.append(_Piece(machine, life, rows, is_flagged))
        return pieces

    def _follow_on(
        self,
        known: Followed,
        fleet: Fleet,
        unit: int,
        rows: range,
        times: Doubles,
        readings: Singles,
        zero: float,
    ) -> tuple[Followed, range]:
        """For rows that lack the known life's last: the life they belong to, and the new ones."""
        machine, first = fleet.machine_ids[unit], float(times[rows[0]])
        renewed = math.nan if fleet.renewed_at is None else float(fleet.renewed_at[unit])
        if renewed >= known.first and renewed > known.zero and first > known.last:
            # A log that gives only the day leaves that day's readings to the old life.
            if known.last - renewed > (
                DAY if fleet.time.dtype.is_temporal() and not renewed % DAY else 0
            ):
                raise DataError(
                    f"the log ends a life of unit {machine!r} before readings that were taken "
                    "already. Start a new state from the whole history"
                )
            return Followed(zero, self._blank), rows

        stale = [row for row in rows if times[row] <= known.last]
        unseen = [row for row in stale if not known.has_seen(times[row], readings[row])]
        still_flagged = fleet.ended_at is not None and fleet.ended_at[unit] == times[rows[-1]]
        if known.has_ended and not still_flagged and (unseen or not stale):
            # A meter that runs on counts from the old life's end. One that starts again is the age.
            runs_on = not stale and (
                fleet.new_at is not None or fleet.columns.origin != "first-reading"
            )
            return Followed(max(zero, known.last) if runs_on else zero, self._blank), rows
        if unseen:
            raise out_of_order(machine, fleet.time[unseen[0]])
        return known, rows[len(stale) :]

    def _latest(self) -> tuple[Answers, pl.DataFrame]:
        lives = {name: life for name, life in self._machines.items() if life.marks}
        units, rank = pl.Series("unit", [], pl.String), np.zeros(0, int)
        if lives:
            units, rank = rank_units(pl.Series(list(lives), dtype=pl.Categorical))
        ordered = [
            life
            for _, life in sorted(
                zip(rank.tolist(), lives.values(), strict=True), key=lambda pair: pair[0]
            )
        ]
        rows = np.frombuffer(b"".join(life.answer for life in ordered), np.float32)
        answers, time = (
            Answers(rows.reshape(-1, ROW_WORDS)),
            pl.Series([life.last for life in ordered], dtype=pl.Float64),
        )
        if self._model.columns.time_unit:
            time = time.cast(pl.Int64).cast(pl.Datetime("us"))
        if not self._has_fractions:
            time = time.cast(pl.Date if self._model.columns.time_unit else pl.Int64)
        return answers, answers.table(units, time)

    def _first_life(self, moment: float) -> Followed:
        columns = self._model.columns
        if columns.start:
            raise DataError("the model counts age from a start: give it to `renew` first")
        return Followed(moment if columns.origin == "first-reading" else 0.0, self._blank)

    def _moment(self, time: float | date) -> float:
        if isinstance(time, date) != bool(self._model.columns.time_unit):
            learned = "timestamps" if self._model.columns.time_unit else "numbers"
            raise DataError(f"the model learned time as {learned}, and this is {time!r}")
        if not isinstance(time, date):
            return float(time)
        if not isinstance(time, datetime):
            time = datetime(time.year, time.month, time.day)
        elif time.tzinfo:
            time = time.astimezone(UTC).replace(tzinfo=None)
        return (time - _EPOCH) / _MICROSECOND

    def _packed(self, reading: Mapping[str, Any] | Sequence[Any]) -> bytes:
        inputs = self._model.inputs
        try:
            values: Any = reading
            if hasattr(reading, "keys"):
                values = [values[name] for name in self._names]
            if inputs.levels or inputs.offsets or None in values:
                values = self._as_numbers(values)
            return self._reading.pack(*values)
        except (KeyError, ValueError, TypeError, OverflowError, struct.error) as error:
            raise DataError(f"a reading needs a value for each of {self._names}: {error}") from None

    def _as_numbers(self, values: Any) -> list[float]:
        inputs = self._model.inputs
        return [
            math.nan
            if value is None or value != value
            else code_of(str(value), inputs.levels[name])
            if name in inputs.levels
            else value - offset
            for name, value, offset in zip(
                self._names, values, inputs.offsets or [0] * len(self._names), strict=True
            )
        ]
