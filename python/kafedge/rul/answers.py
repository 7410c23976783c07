"""What the core gives for each reading, by name."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kafedge.arrays import Flags, Singles
from kafedge.data import Fleet
from kafedge.rul.uncertainty.status import status_text

OUTLOOK = (
    "level",
    "kind",
    "fallback_level",
    "fallback_kind",
    "fallback_share",
    "tail_share",
    "answered",
)
"""All that the distribution at a reading depends on. It follows the answer in a row."""
ROW_WORDS = 4 + len(OUTLOOK)


@dataclass(frozen=True)
class Answers:
    rows: Singles

    @property
    def rul(self) -> Singles:
        return self.rows[:, 0]

    @property
    def status(self) -> Flags:
        return self.rows[:, 3].astype(np.uint32)

    @property
    def outlooks(self) -> Singles:
        return np.ascontiguousarray(self.rows[:, -len(OUTLOOK) :])

    def outlook(self, name: str) -> Singles:
        return self.rows[:, OUTLOOK.index(name) - len(OUTLOOK)]

    def table(self, units: pl.Series, times: pl.Series) -> pl.DataFrame:
        rul, lower, upper = np.ascontiguousarray(self.rows[:, :3].T)
        answers = {"rul": rul, "lower": lower, "upper": upper, "status": status_text(self.status)}
        return pl.DataFrame({"unit": units, "time": times, **answers})

    def of_fleet(self, fleet: Fleet, all_readings: bool) -> pl.DataFrame:
        """The table for every reading, or for each unit's last."""
        if all_readings:
            return self.table(fleet.machine_ids.gather(fleet.unit_index), fleet.time)
        return self.table(fleet.machine_ids, fleet.time.gather(fleet.last))
