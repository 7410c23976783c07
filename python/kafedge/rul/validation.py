"""Cross-validation by unit."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from kafedge.arrays import Indexes
from kafedge.data import Fleet
from kafedge.errors import TrainingError
from kafedge.rul.histories import Histories
from kafedge.rul.model import RulModel
from kafedge.rul.timescale import Timescale
from kafedge.rul.training import FEWEST_FAILED, FOLDS, deal


@dataclass(frozen=True)
class Folds:
    """A fleet dealt into folds."""

    fleet: Fleet
    timescale: Timescale
    of_unit: Indexes

    @classmethod
    def of(cls, fleet: Fleet, cap: float | None = None, count: int = FOLDS) -> Self:
        histories = Histories.of(fleet, fleet.names[:1])
        failed = int(histories.failed.sum())
        if not 2 <= count <= failed or failed + -failed // count < FEWEST_FAILED:
            raise TrainingError(
                f"{fleet.source} has {failed} failed units: too few for {count} folds, "
                f"each of which must hold one out and train on {FEWEST_FAILED}"
            )
        return cls(
            fleet, Timescale.of(histories, cap, fleet.columns), deal(histories.failed, count)
        )

    def __len__(self) -> int:
        return int(self.of_unit.max()) + 1

    def fit(self, model: RulModel, fold: int, calibrate: bool = True) -> RulModel:
        """A model like `model`, trained without one fold."""
        alike = model.with_settings(cap=self.timescale.cap, all_failed=True)
        return alike.fit(self.fleet.take_units(self.of_unit != fold), calibrate=calibrate)

    def held_out(self, fold: int) -> Fleet:
        return self.fleet.take_units(self.of_unit == fold)

    def scored(self, model: RulModel, fleet: Fleet) -> pl.DataFrame:
        """The model's predictions, with the capped `true` life, on the readings that count.

        On C-MAPSS those have 6 to 150 cycles left and an age of 20 or more; elsewhere, the same
        shares of the cap.
        """
        histories, time = Histories.of(fleet, fleet.names[:1]), self.timescale
        life = histories.life
        counts = histories.failed[histories.owner] & (fleet.age - time.origin >= 20 * time.tick)
        counts &= (life >= 0.048 * time.cap) & (life <= 1.2 * time.cap)
        predicted = model.predict(fleet, all_readings=True)
        return predicted.with_columns(true=np.minimum(life, time.cap)).filter(counts)

    def run(self, model: RulModel, fold: int, calibrate: bool = True) -> pl.DataFrame:
        return self.scored(self.fit(model, fold, calibrate), self.held_out(fold))
