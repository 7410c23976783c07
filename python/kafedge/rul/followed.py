"""What a monitor remembers of one machine, and which of a table's readings are new to it."""

import math
import zlib
from dataclasses import dataclass, field

from kafedge.arrays import Doubles, Singles
from kafedge.errors import DataError

_FIRST_MARKS, _LAST_MARKS = 4, 28


def fingerprint(reading: bytes | Singles) -> int:
    return zlib.crc32(reading)  # type: ignore[arg-type]


@dataclass(slots=True)
class Followed:
    """The machine's current life. Times are as the table has them; timestamps, in microseconds."""

    zero: float
    """The time at which its age was zero."""
    state: bytes
    answer: bytes = b""
    """The core's row for its last reading."""
    has_ended: bool = False
    """Whether a failed column has said so."""
    marks: list[list[float]] = field(default_factory=list)
    """The time and the fingerprint of its first few readings, and of its last."""

    @property
    def first(self) -> float:
        return self.marks[0][0]

    @property
    def last(self) -> float:
        return self.marks[-1][0] if self.marks else -math.inf

    def mark(self, time: float, reading: bytes | Singles) -> None:
        self.marks.append([time, fingerprint(reading)])
        if len(self.marks) > _FIRST_MARKS + _LAST_MARKS:
            del self.marks[_FIRST_MARKS]

    def marked(self, times: Doubles, readings: Singles) -> list[list[float]]:
        """Its marks after these readings too."""
        rows = [
            *range(min(_FIRST_MARKS, len(times))),
            *range(_FIRST_MARKS, len(times))[-_LAST_MARKS:],
        ]
        marks = self.marks + [[float(times[row]), fingerprint(readings[row])] for row in rows]
        return marks[:_FIRST_MARKS] + marks[_FIRST_MARKS:][-_LAST_MARKS:]

    def has_seen(self, time: float, reading: bytes | Singles) -> bool:
        """For a reading that is no later than the last. Between the marks, it is taken on trust."""
        early, late = self.marks[:_FIRST_MARKS], self.marks[_FIRST_MARKS:]
        is_unmarked = len(late) == _LAST_MARKS and early[-1][0] < time < late[0][0]
        return is_unmarked or time < self.zero or [time, fingerprint(reading)] in self.marks

    def resumes_at(self, times: Doubles, readings: Singles) -> int | None:
        """The row after its last reading, if that is among these."""
        for row in (times == self.last).nonzero()[0]:
            if fingerprint(readings[row]) == self.marks[-1][1]:
                return int(row) + 1
        return None


def out_of_order(unit: object, time: object) -> DataError:
    return DataError(
        f"unit {unit!r} has a reading at {time} that is not newer than its last, and is not one "
        "that was taken before. If it came late or changed, or the meter was reset, start a new "
        "state from the whole history"
    )
