"""The rows that a filter learns from: real histories, late starts, and wear beyond failure."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from kafedge import arrays
from kafedge.arrays import Flags, Floats, Indexes, Mask, Singles
from kafedge.rul.histories import Histories
from kafedge.rul.life import CLOCK, MEANS, observe
from kafedge.rul.status import JOINED_LATE
from kafedge.rul.timescale import Timescale

FAR_WEIGHT = 0.3
"""Of rows well beyond the cap, which are many and all teach the same thing."""
RUN_ON_WEIGHT = 0.5
"""Of each reading after failure."""
UNNOTICED_WEIGHT = 0.3
"""Of late starts that look new. They teach that a steep trend means wear at any age."""
_OVERDUE = 40
"""Ticks of life below zero for each e-fold of wear beyond failure."""
_FROZEN = 0.93
_ENDED = 5
"""Ticks of life within which a reading shows the state at failure."""
_RUN_ON_READINGS = 40
_LATE_STARTS = 12
"""How often each unit is told again from mid-life, as far as `_LATE_ROWS` allows."""
_LATE_ROWS = 200_000


@dataclass(frozen=True)
class Examples:
    """Each field has a row an example. A history's rows are together, in the order of time."""

    tracks: Singles
    """What the projection takes: the clock and the tracks or, without those, the sensors."""
    flags: Flags
    life: Floats
    exact: Mask
    """Whether the unit's failure was seen. If not, `life` is a lower bound or an estimate."""
    real: Mask
    """False for wear beyond failure, which is made up."""
    weight: Floats
    unit: Indexes
    history: Indexes

    def __len__(self) -> int:
        return len(self.life)

    def __getitem__(self, rows: Mask | Indexes | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def join(cls, *parts: Self) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    @property
    def late(self) -> Mask:
        return np.asarray(self.flags & JOINED_LATE > 0)

    def sample(self, count: int, rng: np.random.Generator, among: Mask | None = None) -> Self:
        """At most about `count` rows, evenly spread by weight, reweighted to stand for all."""
        rows = np.arange(len(self)) if among is None else np.flatnonzero(among)
        if len(rows) <= count:
            return self[rows]
        weight = self.weight[rows]
        chance = np.minimum(weight * count / weight.sum(), 1)
        taken = np.diff(np.floor(np.cumsum(chance) + rng.random()), prepend=0) > 0
        return replace(self[rows[taken]], weight=weight[taken] / chance[taken])


def observed(section: bytes, histories: Histories, timescale: Timescale) -> Examples:
    """The labelled rows of these histories, each weighted by the time that it stands for."""
    tracks, flags = observe(section, histories)
    owner, life = histories.owner, histories.life
    weight = np.full(len(life), timescale.step / timescale.tick)
    exact, real = histories.failed[owner], np.ones(len(life), bool)
    rows = Examples(tracks, flags, life, exact, real, weight, histories.unit[owner], owner)
    return rows if np.isfinite(life).all() else rows[np.isfinite(life)]


def augmented(
    section: bytes, histories: Histories, timescale: Timescale, rng: np.random.Generator
) -> Examples:
    """The histories as they are, again from random starts, and worn beyond failure.

    `section` must show the tracks as they are.
    """
    tick = timescale.tick
    ended = histories.failed & (histories.life[histories.last] <= _ENDED * tick)
    longer = histories.run_on(ended, _RUN_ON_READINGS, max(2 * tick, timescale.step))

    def weighted(told: Histories) -> Examples:
        rows = observed(section, told, timescale)
        real = ~ended[rows.unit] | (rows.life >= histories.life[histories.last][rows.unit])
        weight = rows.weight * np.where(rows.life > 1.2 * timescale.cap, FAR_WEIGHT, 1)
        return replace(rows, real=real, weight=np.where(real, weight, RUN_ON_WEIGHT))

    rows = weighted(longer)
    if len(retold := from_mid_life(longer, timescale, rng)):
        late = weighted(retold)
        # The first readings after joining are the hardest, and what the model is there for.
        seen = (retold.age - retold.age[retold.first][retold.owner])[np.isfinite(retold.life)]
        share = (0.1 + np.exp(-seen / (60 * tick))) * 4 * len(histories) / len(retold)
        weight = late.weight * share * np.where(late.late, 1, UNNOTICED_WEIGHT)
        rows = Examples.join(rows, replace(late, weight=weight, history=late.history + len(longer)))
    return Examples.join(rows, _worn(rows, timescale, rng))


def from_mid_life(
    histories: Histories, timescale: Timescale, rng: np.random.Generator
) -> Histories:
    """The histories as they would be had they first been seen at random later ages."""
    joinable = np.flatnonzero((histories.age > timescale.late_age) & ~(histories.life < 0))
    room = 2 * _LATE_ROWS * len(histories) // len(histories.age) + 20
    count = min(_LATE_STARTS * len(histories), room, len(joinable))
    places = (np.arange(count) + rng.random(count)) * len(joinable) / max(count, 1)
    tails = histories.tails(joinable[places.astype(int)])
    if timescale.knows_age:
        return tails
    return replace(tails, age=tails.age - tails.age[tails.first][tails.owner])


def _worn(rows: Examples, timescale: Timescale, rng: np.random.Generator) -> Examples:
    """Rows at or past failure, with up to 3.5 times their wear. The tracker is linear."""
    worn = rows[rows.exact & (rows.life <= _ENDED * timescale.tick)]
    means = worn.tracks[:, CLOCK:].reshape(
        len(worn), (rows.tracks.shape[1] - CLOCK) // MEANS, MEANS
    )
    baselines = rows.tracks[:, CLOCK + MEANS - 1 :: MEANS]
    usual = arrays.mean(baselines[~rows.late])
    healthy = np.where(worn.late[:, None], usual, means[:, :, -1])[:, :, None]
    # Sensors that freeze at failure may leave the tracks a little short of it.
    least = np.where(worn.real, 1.1, _FROZEN)
    factor = (least * (3.5 / least) ** rng.random(len(worn)))[:, None, None]
    tracks = worn.tracks.copy()
    tracks[:, CLOCK:] = (healthy + factor * (means - healthy)).reshape(tracks[:, CLOCK:].shape)
    life = worn.life - _OVERDUE * timescale.tick * np.log(factor.ravel())
    return replace(worn, tracks=tracks, life=life, real=np.zeros(len(worn), bool))
