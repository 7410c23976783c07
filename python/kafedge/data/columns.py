"""The role of each column of a table, the table's shape, and where lives end."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from kafedge.errors import SettingError

ORIGINS = ("zero", "first-reading")
SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}
EPOCHS = {"seconds": 1.0, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
CHOICES = {
    "origin": ORIGINS,
    "time_unit": tuple(SECONDS),
    "epoch": tuple(EPOCHS),
    "date_order": ("dmy", "mdy", "ymd"),
    "unit_from": ("file", "folder"),
}
IN_A_FRAME = "<a data frame>"
"""What a model remembers of a maintenance log that was not a file."""

_EVENT_WORDS = ("failure_events", "replacement_events", "ignore_events")
_INHERITED = ("events", *_EVENT_WORDS, "fail_at", "summarise", "sheet", "unit_from", "date_order")


@dataclass(frozen=True)
class Columns:
    """Which column holds what, the table's shape, and where lives end.

    Whatever is left as None is found from the table. A model remembers the result.

    Parameters
    ----------
    unit : str, optional
        The column with the id of the machine or part.
    time : str, optional
        The column with a cycle count, an hour meter or a timestamp.
    target : str, optional
        The column with the remaining life at each reading.
    failed : str, optional
        The column that is 1 if the unit has failed and 0 if it still runs. A 0 after a 1 starts a
        new life.
    start : str, optional
        The column with the time at which the unit was new.
    conditions : sequence of str, optional
        Operating conditions, such as load: they move the sensors but are not wear.
    ignore : sequence of str, default=()
        Columns to leave out.
    origin : {"zero", "first-reading"}, optional
        Where age counts from, without `start`.
    time_unit : {"weeks", "days", "hours", "minutes", "seconds"}, optional
        The unit of age and life, if time is a timestamp.
    text : sequence of str, default=()
        Columns of levels, such as a make. Name one if its levels look like numbers.
    site : str, optional
        The column that tells apart units with one id. An id is then "site/unit".
    unit_from : {"file", "folder"}, optional
        What a unit is, without a unit column.
    date_order : {"dmy", "mdy", "ymd"}, optional
        For dates that can be read in several ways.
    epoch : {"seconds", "milliseconds", "microseconds", "nanoseconds"}, optional
        The unit of age and life, if time is Unix time.
    events : path or data frame, optional
        A maintenance log of unit, time and event. "" is no log.
    failure_events : sequence of str, default=()
        The words for a failure in the log or, without a log, in `failed`.
    replacement_events : sequence of str, default=()
        The words for a replacement before failure.
    ignore_events : sequence of str, default=()
        The log's words for events that end no life.
    fail_at : str, optional
        A limit that defines failure, such as "capacity<=0.88".
    tag : str, optional
        In a table with a row for each tag, the column that names the sensor.
    value : str, optional
        In such a table, the column of values.
    summarise : bool, default=False
        Take the rows of one time as one reading: each sensor's mean, standard deviation, least
        and greatest.
    sheet : str, optional
        The sheet to read from each workbook.

    Examples
    --------
    >>> import polars as pl
    >>> from kafedge import Columns, read_fleet
    >>> table = pl.DataFrame({"cell": ["a"] * 3, "n": [1, 2, 3], "capacity": [1.0, 0.9, 0.8]})
    >>> fleet = read_fleet(table, columns=Columns(unit="cell", time="n", fail_at="capacity<0.85"))
    >>> fleet.failed.tolist()
    [True]
    """

    unit: str | None = None
    time: str | None = None
    target: str | None = None
    failed: str | None = None
    start: str | None = None
    conditions: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    origin: str | None = None
    time_unit: str | None = None
    text: tuple[str, ...] = ()
    site: str | None = None
    unit_from: str | None = None
    date_order: str | None = None
    epoch: str | None = None
    events: Any = None
    failure_events: tuple[str, ...] = ()
    replacement_events: tuple[str, ...] = ()
    ignore_events: tuple[str, ...] = ()
    fail_at: str | None = None
    tag: str | None = None
    value: str | None = None
    summarise: bool = False
    sheet: str | None = None

    def __post_init__(self) -> None:
        for field, allowed in CHOICES.items():
            if (value := getattr(self, field)) not in (None, *allowed):
                raise SettingError(
                    f"`Columns.{field}` must be one of {', '.join(allowed)}, not {value!r}"
                )
        for field in ("conditions", "ignore", "text", *_EVENT_WORDS):
            if (value := getattr(self, field)) is not None:
                several = (value,) if isinstance(value, str | int) else value
                object.__setattr__(self, field, (*map(str, several),))
        if isinstance(self.events, os.PathLike):
            object.__setattr__(self, "events", os.fspath(self.events))

    @property
    def has_log(self) -> bool:
        return bool(self.events) if isinstance(self.events, str) else self.events is not None

    @property
    def maps_failed(self) -> bool:
        """Whether the words for events are those of the failed column."""
        return bool(self.failure_events) and self.events is None

    def inheriting(self, like: "Columns") -> Self:
        """With the settings of `like` that name no column, wherever these have none."""
        unset = (name for name in _INHERITED if self._is_default(name))
        return replace(self, **{name: getattr(like, name) for name in unset})

    def to_json(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        return {f.name: getattr(self, f.name) for f in fields(self) if not self._is_default(f.name)}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        """The inverse of `to_json`. Fields from a later release are skipped."""
        return cls(**{f.name: saved[f.name] for f in fields(cls) if f.name in saved})

    def _is_default(self, name: str) -> bool:
        value, default = getattr(self, name), getattr(Columns, name)
        return value is None if default is None else bool(value == default)
