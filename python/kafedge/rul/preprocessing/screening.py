"""Which columns a model may use, and which it does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from kafedge import arrays
from kafedge.arrays import Indexes, Singles, singles
from kafedge.data import Columns, Fleet
from kafedge.errors import TrainingError
from kafedge.rul.preprocessing.leaks import find_leaks
from kafedge.rul.samples.histories import Histories


@dataclass(frozen=True)
class Inputs:
    """Columns by name. A reading is the conditions, then the sensors."""

    conditions: list[str]
    sensors: list[str]
    dropped: dict[str, str]
    suspect: list[str]
    """Sensors that follow the remaining life so closely that they may have been made from it."""
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Of each text column. A level's code is its place."""
    offsets: list[float] | None = None
    """What the host subtracts from a reading, where a device's scaling would.

    Done in double precision, this spares a sensor such as 2388.04 the rounding of a single.
    """

    @classmethod
    def screen(cls, fleet: Fleet, histories: Histories, keep: Sequence[str]) -> Self:
        """All that can serve, with the declared conditions. `histories` has every column."""
        leaks, suspect = find_leaks(histories)
        low, high = arrays.extremes(histories.readings)
        dropped = dict(fleet.dropped)
        for at, name in enumerate(fleet.names):
            if np.isnan(histories.readings[:, at]).all():
                dropped[name] = "empty"
            elif name in fleet.conditions:
                continue
            elif low[at] == high[at]:
                dropped[name] = "constant"
            elif high[at] - low[at] < 5e-7 * abs(high[at]):
                dropped[name] = "varies too little for single precision; subtract its usual value"
            elif at in leaks and name not in keep:
                dropped[name] = leaks[at]
        suspects = [fleet.names[at] for at in suspect]
        usable = cls(list(fleet.conditions), list(fleet.sensors), {}, suspects, fleet.levels)
        return usable.without(dropped)

    @property
    def names(self) -> list[str]:
        return self.conditions + self.sensors

    @property
    def level_counts(self) -> list[int]:
        return [len(self.levels.get(name, ())) for name in self.names]

    def without(self, dropped: Mapping[str, str]) -> Self:
        """Less these columns, each with its reason."""
        conditions, sensors, suspect = (
            [name for name in names if name not in dropped]
            for names in (self.conditions, self.sensors, self.suspect)
        )
        levels = {
            name: list(it) for name, it in self.levels.items() if name in conditions + sensors
        }
        return type(self)(conditions, sensors, self.dropped | dict(dropped), suspect, levels)

    def with_conditions(self, conditions: Sequence[str], order: Sequence[str]) -> Self:
        """With these as the conditions and the rest as sensors, each in the table's `order`."""
        used = [name for name in order if name in set(self.names)]
        sensors = [name for name in used if name not in conditions]
        return replace(self, conditions=[n for n in used if n in conditions], sensors=sensors)

    def require_sensors(self) -> Self:
        if not self.sensors:
            reasons = "; ".join(f"{name!r} {why}" for name, why in list(self.dropped.items())[:6])
            hint = f" ({reasons}). `keep` overrules that" if self.dropped else ""
            raise TrainingError(f"no column is left to learn from{hint}")
        return self

    def for_device(self, columns: Columns, cap: float) -> dict[str, Any]:
        """What a device model keeps for the host."""
        levels = {"levels": self.levels} if self.levels else {}
        return {"inputs": self.names, "columns": columns.to_json(), "cap": cap, **levels}

    def readings(self, fleet: Fleet, rows: slice | Indexes = slice(None)) -> Singles:
        """A fleet's readings as the host's pipeline takes them."""
        dtype = np.float64 if self.offsets else np.float32
        return singles(fleet.matrix(self.names, dtype, self.levels, rows), self.offsets)
