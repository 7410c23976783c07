"""The role of each column of a table."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

from kafedge.errors import SettingError

ORIGINS = ("zero", "first-reading")
SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}


@dataclass(frozen=True)
class Columns:
    """Which column holds what. Whatever is left as None is found from the table.

    Attributes:
        unit: The id of the machine or part that a row describes.
        time: A cycle count, an hour meter or a timestamp.
        target: The remaining life at each reading.
        failed: 1 if the unit has failed, 0 if it is still running.
        start: The time at which the unit was new.
        conditions: Operating conditions, such as load: they move the sensors but are not wear.
        ignore: Columns to leave out.
        origin: Where age counts from without `start`: "zero" or "first-reading".
        time_unit: The unit of age and life if time is a timestamp, such as "hours".
        text: Columns of levels, such as a site. Name one if its levels look like numbers.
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

    def __post_init__(self) -> None:
        for field, allowed in (("origin", ORIGINS), ("time_unit", tuple(SECONDS))):
            if (value := getattr(self, field)) not in (None, *allowed):
                raise SettingError(f"{field} must be one of {', '.join(allowed)}, not {value!r}")
        for field in ("conditions", "ignore", "text"):
            if (value := getattr(self, field)) is not None:
                object.__setattr__(self, field, (value,) if isinstance(value, str) else (*value,))

    def to_json(self) -> dict[str, Any]:
        """The fields that differ from their defaults."""
        defaults = asdict(Columns())
        return {field: value for field, value in asdict(self).items() if value != defaults[field]}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        """The inverse of `to_json`. Fields from a later release are skipped."""
        return cls(**{f.name: saved[f.name] for f in fields(cls) if f.name in saved})
