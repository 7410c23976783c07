"""Text columns as indicators."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kafedge.arrays import Floats, Indexes, Mask
from kafedge.pipeline import Stage
from kafedge.rul.config import Sensors
from kafedge.rul.samples.histories import Histories


@dataclass(frozen=True)
class Encoding(Stage):
    name = "encoding"

    level_counts: Indexes
    """For each column of a reading; 0 for one of numbers."""
    column: Indexes
    """For each sensor, like `level`, which is -1 for a number."""
    level: Indexes

    @classmethod
    def fit(cls, histories: Histories, level_counts: list[int], conditions: int) -> Self:
        """Each text column after the conditions gets an indicator for each of its common levels."""
        sources = []
        for column, count in list(enumerate(level_counts))[conditions:]:
            codes = histories.readings[:, column]
            if count:
                rows = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=count)
                common = np.argsort(-rows, kind="stable")[: min(count, Sensors.most_levels)]
                # Of two levels, one indicator says all.
                sources += [
                    (column, level) for level in np.sort(common[: 1 if count == 2 else None])
                ]
            else:
                sources.append((column, -1))
        return cls(np.array(level_counts, np.int64), *np.array(sources, np.int64).reshape(-1, 2).T)

    @property
    def indicators(self) -> Mask:
        return np.asarray(self.level >= 0)

    def if_needed(self) -> Self | None:
        return self if self.level_counts.any() else None

    def design(self, histories: Histories, conditions: int) -> Histories:
        """The conditions and then the sensors, for the later stages to be fitted on."""
        if not self.indicators.any():
            return histories
        codes: Floats = histories.readings[:, self.column]
        values = np.where(self.indicators & ~np.isnan(codes), codes == self.level, codes)
        return replace(histories, readings=np.hstack([histories.readings[:, :conditions], values]))
