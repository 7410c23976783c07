"""Cross-validation for docs/remaining-life.md, on the readings that a test set would have."""

from dataclasses import asdict

import numpy as np
import polars as pl

from kafedge import Fleet, RulModel
from kafedge.rul.selection.backtest import deal


def held_out(
    fleet: Fleet, model: RulModel, folds: slice = slice(None), **how: bool
) -> list[tuple[RulModel, Fleet]]:
    """For each of four folds by unit, a model that was trained without it, and its units."""
    dealt, settings = deal(fleet, model.with_settings(seed=0).settings, 4)
    alike = RulModel(**asdict(settings) | {"seed": model.settings.seed, "all_failed": True})
    return [
        (alike.with_settings().fit(fleet.take_units(~units), **how), fleet.take_units(units))
        for units in dealt.held_out[folds]
    ]


def scored(model: RulModel, fleet: Fleet) -> pl.DataFrame:
    """The predictions, with the capped `true` life.

    On C-MAPSS these have 6 to 150 cycles left and an age of 20 or more; elsewhere, the same shares
    of the cap.
    """
    (life, failed), time = fleet.outcomes, model._trained.time
    counts = failed[fleet.unit_index] & (fleet.age - time.origin >= 20 * time.cycle)
    counts &= (life >= 0.048 * time.cap) & (life <= 1.2 * time.cap)
    predicted = model.predict(fleet, all_readings=True)
    return predicted.with_columns(true=np.minimum(life, time.cap)).filter(counts)
