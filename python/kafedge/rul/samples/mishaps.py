"""Histories as the field spoils them: cut, thinned, idle, on another clock, wearing faster, or
with a sensor that steps or drifts."""

from dataclasses import replace

import numpy as np

from kafedge.arrays import Floats, Mask
from kafedge.rul.config import Fallback
from kafedge.rul.samples.histories import Histories
from kafedge.rul.timescale import Timescale


def spoilt(
    histories: Histories, time: Timescale, rng: np.random.Generator
) -> tuple[Histories, Floats]:
    """Copies with ages that mean nothing, each with its own mishaps, and how fast each wears."""
    count = 2 * Fallback.history_rows * len(histories) // len(histories.age)
    count = max(min(count, Fallback.most_copies * len(histories)), Fallback.fewest_histories)

    def draw(share: float, most: float) -> Floats:
        """For that share of the copies a factor up to `most`, and 1 for the others."""
        return np.where(rng.random(count) < share, max(most, 1) ** rng.random(count), 1)

    which = np.arange(count) * len(histories) // count
    alive = np.add.reduceat(~(histories.life < 0), histories.first, dtype=np.int64)[which]
    skipped = (rng.random(count) < Fallback.late) * rng.random(count) * alive
    copies = histories.tails(histories.first[which] + skipped.astype(int))
    owner = copies.owner

    speed = draw(Fallback.faster, Fallback.fastest)
    stride = speed * draw(Fallback.sparse, Fallback.sparsest * time.cycle / time.step)
    place = np.arange(len(owner)) - copies.first[owner]
    kept = np.floor(place / stride[owner]) > np.floor((place - 1) / stride[owner])

    # A break is idle time or lost readings, and the clock cannot tell which.
    watched = copies.watched.astype(np.float64)
    begins = (rng.random(count) * watched[copies.last])[owner]
    length = (rng.random(count) < Fallback.broken) * rng.random(count) * Fallback.longest_break
    length, is_idle = length[owner] * time.cycle, (rng.random(count) < 0.5)[owner]
    kept &= is_idle | (watched <= begins) | (watched > begins + length)
    watched += is_idle * (watched > begins) * length

    stretched = watched * (draw(Fallback.stretched, Fallback.most_stretch) / speed)[owner]
    age = (stretched + time.origin + time.step).astype(np.float32)
    # Single precision may no longer tell two ages apart.
    kept[1:] &= (age[1:] > age[:-1]) | (place[1:] == 0)
    return replace(copies, age=age, life=copies.life / speed[owner]).where(kept), speed


def shifted(
    histories: Histories, ranges: Floats, chances: Floats, time: Timescale, rng: np.random.Generator
) -> tuple[Histories, Mask]:
    """With one column moved in some histories, and the rows in which it is.

    Each column has its range, and its odds of being the one.
    """
    count, owner, watched = len(histories), histories.owner, histories.watched
    if not ranges.any():
        return histories, np.zeros(len(owner), bool)
    column = rng.choice(len(ranges), count, p=chances / chances.sum())
    size = rng.choice([-1, 1], count) * rng.uniform(*Fallback.shift, count) * ranges[column]
    size *= rng.random(count) < Fallback.shifted
    drifts = rng.random(count) < 0.5
    over = time.cycle * (1 + drifts * Fallback.longest_drift * rng.random(count))
    begins = rng.random(count) * watched[histories.last] - over / 2
    moves = size[owner] * ((watched - begins[owner]) / over[owner]).clip(0, 1)
    readings = histories.readings.copy()
    readings[np.arange(len(owner)), column[owner]] += moves
    return replace(histories, readings=readings), moves != 0
