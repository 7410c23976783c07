"""Histories as the field spoils them: cut, thinned, idle, on another clock, or wearing faster."""

from dataclasses import replace

import numpy as np

from kafedge.arrays import Floats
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
