"""A limit on a sensor that defines failure, such as capacity<=0.88."""

import operator
import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from kafedge.arrays import Doubles, Mask
from kafedge.data import names
from kafedge.data.schema.lives import Lives
from kafedge.data.schema.readings import Readings
from kafedge.data.tables.table import listed, quoted
from kafedge.errors import DataError, SettingError

_COMPARISONS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_LIMIT = re.compile(
    r"\s*([^<>]*[^<>\s])\s*([<>]=?)\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*"
)


@dataclass(frozen=True)
class Limit:
    """A sensor's value that defines failure."""

    sensor: str
    comparison: str
    value: float

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (parts := _LIMIT.fullmatch(text.replace("≤", "<=").replace("≥", ">="))):
            raise SettingError(
                f"`Columns.fail_at` must be a column, one of {' '.join(_COMPARISONS)} and a "
                f"number, such as 'capacity<=0.88', not {text!r}"
            )
        return cls(parts[1], parts[2], float(parts[3]))

    def is_passed(self, column: Doubles) -> Mask:
        with np.errstate(over="ignore"):
            # A file may hold 0.45 in single precision, which is a little less than 0.45.
            values = np.where(column == np.float32(self.value), self.value, column)
        return np.asarray(_COMPARISONS[self.comparison](values, self.value))


def lives_by_limit(lives: Lives, in_log: Mask, readings: Readings, is_new: bool) -> Lives:
    """The limit decides which lives failed, beside those whose failure is `in_log`."""
    columns = readings.rows.columns
    limit, source = Limit.parse(str(columns.fail_at)), readings.rows.tables[0].name
    numbers = [name for name in readings.values if name not in readings.levels]
    if not (name := names.match([limit.sensor], numbers).get(limit.sensor)):
        if not is_new and columns.tag:
            return lives  # A slow tag may have no value among a day's rows.
        raise DataError(
            f"{source} has no column of numbers {quoted(limit.sensor)} for `Columns.fail_at`; "
            f"it has {listed(numbers)}"
        )
    column = readings.values[name]
    if name in columns.ignore:
        del readings.values[name]
        readings.rows.dropped[name] = "ignored"
    passed = limit.is_passed(column)
    if is_new and 2 * passed[lives.starts[:-1]].sum() > len(lives.failed):
        raise DataError(
            f"{source}: most units start with {columns.fail_at}, so `Columns.fail_at` would have "
            "them fail when new. Is the comparison the wrong way round?"
        )
    return lives.by_limit(passed, ~np.isnan(column), readings.time_values, keep=in_log)
