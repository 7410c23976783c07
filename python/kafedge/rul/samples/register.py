"""The units that a model has learned, so that none counts twice: under any id and in any file."""

import hashlib
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kafedge.arrays import Doubles, Floats, Indexes
from kafedge.data import Fleet
from kafedge.rul.samples.histories import Histories
from kafedge.survival import Lifetimes

_CHANGES = 8
_WITNESSES = 4


@dataclass(frozen=True)
class Register:
    fingerprints: NDArray[np.uint64]
    """Of the failed units, to know an exact copy."""
    witnesses: list[str]
    """The few columns by which to know a rounded copy, or a unit that has run on since."""
    lifetimes: Lifetimes
    learned_until: Doubles
    """The age up to which each unit's readings have been learned."""
    ages: Doubles
    """Of each unit's last changes of reading."""
    values: Doubles
    """The witnesses' values at those ages."""

    @classmethod
    def of(
        cls, fleet: Fleet, histories: Histories, witnesses: list[str], learned_until: Floats
    ) -> Self:
        """`histories` has the model's inputs, if it takes any."""
        values = fleet.matrix(witnesses)
        readings = histories.readings if histories.readings.shape[1] else values
        # Adding zero turns -0 into 0. Times count too: coarse sensors all end on one value.
        readings = np.nan_to_num(readings, nan=np.inf) + 0
        is_change = np.append(True, (readings[1:] != readings[:-1]).any(axis=1))
        is_change[histories.first] = True
        changes = np.flatnonzero(is_change)
        plain = np.column_stack([fleet.time_to_last[changes], readings[changes]]).astype("<f4")
        bounds = np.searchsorted(changes, histories.starts)
        firsts, ends = np.maximum(bounds[:-1], bounds[1:] - _CHANGES), bounds[1:]
        digests = (
            hashlib.blake2b(plain[first:end].tobytes(), digest_size=8).digest()
            for first, end in zip(firsts, ends, strict=True)
        )
        marks = changes[np.maximum(ends[:, None] - np.arange(_CHANGES - 1, 0, -2), firsts[:, None])]
        until = np.where(histories.failed, np.inf, learned_until)
        prints = np.frombuffer(b"".join(digests), "<u8")
        return cls(prints, witnesses, histories.lifetimes, until, fleet.age[marks], values[marks])

    def failed_only(self) -> Self:
        """Without the fingerprints of censored units, which may yet fail at that very reading."""
        return replace(self, fingerprints=self.fingerprints[self.lifetimes.failed])

    def find(self, fleet: Fleet, exits: Doubles, step: float, knows_age: bool) -> Indexes:
        """The place here of each unit of the fleet, or -1. `exits` are their ages at the end."""
        places = np.full(fleet.n_units, -1)
        if not len(self.ages) or not self.witnesses:
            return places
        values, failed = fleet.matrix(self.witnesses), self.lifetimes.failed
        slack, own_slack = _rounding(values), _rounding(self.values)
        free = np.ones(len(failed), bool)
        for unit, (first, last) in enumerate(zip(fleet.starts, fleet.last, strict=False)):
            age, later = fleet.age[first : last + 1], exits[unit] - self.lifetimes.exit
            # A failed unit ends where it did. Where ages are unknown, a copy may start later.
            shift = np.where(failed & ~np.bool_(knows_age), later, 0)
            alike = np.flatnonzero(np.where(failed, np.abs(later - shift) < step / 4, free))
            for mark in reversed(range(self.ages.shape[1])):
                wanted = self.ages[alike, mark] + shift[alike]
                rows = np.searchsorted((age[1:] + age[:-1]) / 2, wanted)
                near = np.minimum(_rounding(age[rows]) + _rounding(wanted), step / 4)
                ours, theirs = self.values[alike, mark], values[first + rows]
                differs = np.abs(ours - theirs) > np.fmax(
                    own_slack[alike, mark], slack[first + rows]
                )
                same = ~(differs | (np.isnan(ours) != np.isnan(theirs))).any(axis=1)
                alike = alike[same & (np.abs(age[rows] - wanted) <= near)]
                if not len(alike):
                    break
            else:
                places[unit], free[alike[0]] = alike[0], False
        return places

    def merged(self, newer: Self, units: Indexes, replaced: Indexes) -> Self:
        """With these `units` of the newer register, in place of the `replaced` ones of this."""
        kept = np.setdiff1d(np.arange(len(self.ages)), replaced)

        def both(old: Floats, new: Floats) -> Doubles:
            return np.concatenate([old[kept].reshape(len(kept), *new.shape[1:]), new[units]])

        failed = units[newer.lifetimes.failed[units]]
        return type(self)(
            np.append(self.fingerprints, newer.fingerprints[failed]),
            newer.witnesses,
            self.lifetimes[kept] + newer.lifetimes[units],
            both(self.learned_until, newer.learned_until),
            both(self.ages, newer.ages),
            both(self.values, newer.values),
        )


def choose_witnesses(fleet: Fleet, names: list[str]) -> list[str]:
    """Those of the columns of numbers that take the most values."""
    found = fleet.find(names)
    numbers = [name for name in names if found[name] not in fleet.levels]
    return sorted(numbers, key=lambda name: -len(np.unique(fleet.values[found[name]][:5000])))[
        :_WITNESSES
    ]


def _rounding(values: Doubles) -> Doubles:
    """How far rounding may have moved each value: to decimals, or to single precision."""
    slack = np.zeros(values.shape)
    for decimals in range(7, -1, -1):
        is_round = np.abs(values - values.round(decimals)) <= 1.2e-7 * np.abs(values)
        slack = np.where(is_round, 0.5 * 10.0**-decimals, slack)
    return np.asarray(slack + 2.4e-7 * np.abs(values))
