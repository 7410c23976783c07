"""Refuses ages in far too large a unit, such as days for hours.

To the clock they are fast readings of a young unit. Only a whole table shows that it has worn.
"""

import numpy as np

from kafedge.arrays import Indexes, Singles
from kafedge.data import Fleet
from kafedge.errors import DataError
from kafedge.pipeline import Rows
from kafedge.rul.answers import Answers
from kafedge.rul.config import TimeUnit
from kafedge.rul.preprocessing.clock import Clock
from kafedge.rul.trained import Trained


def require_time_unit(model: Trained, fleet: Fleet) -> None:
    clock, first, last = model.pipeline[Clock], fleet.starts[:-1], fleet.last
    spans = fleet.age[last] - fleet.age[first]
    is_fast = last - first > TimeUnit.faster * np.maximum(spans / clock.step, 1)
    units = np.flatnonzero(is_fast & (fleet.age[last] - clock.origin < clock.short_history))
    if len(units) <= TimeUnit.share * fleet.n_units:
        return
    ends = first[units], last[units] + 1 - TimeUnit.readings
    before, after = (_glimpsed_life(model, fleet, rows) for rows in ends)
    # Noise makes as many units look mended as worn.
    has_changed = np.abs(before - after) > TimeUnit.wear * model.time.cap
    if np.sign(before - after)[has_changed].sum() > TimeUnit.share * fleet.n_units:
        unit = int(units[(before - after).argmax()])
        raise DataError(
            f"{fleet.source}: unit {fleet.machine_ids[unit]!r} wears out within an age of "
            f"{spans[unit]:g}, up to its last row at {fleet.time[int(last[unit])]}, where training "
            f"had a reading every {clock.step:g}. Give the ages in the same unit as in training"
        )


def _glimpsed_life(model: Trained, fleet: Fleet, firsts: Indexes) -> Singles:
    """By the few readings from each of these rows, of a unit that is first seen in mid-life."""
    clock, places = model.pipeline[Clock], np.arange(TimeUnit.readings)
    readings = model.inputs.readings(fleet, (firsts[:, None] + places).ravel())
    ages = np.tile(clock.origin + clock.half_age + clock.step * places, len(firsts))
    starts = np.arange(len(firsts) + 1) * len(places)
    return Answers(model.runner.run(Rows(starts, ages, readings))[0]).rul[starts[1:] - 1]
