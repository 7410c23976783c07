"""Chooses a model's columns, and learns how to read them."""

from dataclasses import replace

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats
from kafedge.errors import TrainingError
from kafedge.rul.conditions import find_conditions
from kafedge.rul.histories import Histories
from kafedge.rul.leaks import find_leaks
from kafedge.rul.life import CLOCK, MEANS, UNLIMITED, Life, observe
from kafedge.rul.scaling import fit_scaling
from kafedge.rul.settings import Settings
from kafedge.rul.timescale import Timescale
from kafedge.rul.trained import Selection
from kafedge.rul.wear import health_directions, wears

MOST_COLUMNS = 1000
MOST_DIRECTIONS = 4
_SAMPLE_VALUES = 1_600_000
_RANGE_MARGIN = 0.3


def fit_sensing(
    histories: Histories,
    names: list[str],
    declared: list[str],
    timescale: Timescale,
    settings: Settings,
) -> tuple[Selection, Life]:
    """`histories` has the columns `names`, of which `declared` are known to be conditions."""
    if len(names) > MOST_COLUMNS:
        raise TrainingError(f"there are {len(names)} columns, and a model takes {MOST_COLUMNS}")
    sample = histories.sample(_SAMPLE_VALUES // max(len(names), 16))
    declared = declared if settings.tracks_history else []
    dropped, suspect = _screen(sample, names, declared, settings.keep)
    usable = [at for at, name in enumerate(names) if name not in dropped]
    conditions = [at for at in usable if names[at] in declared]
    _require_sensors(len(usable) - len(conditions), dropped)
    sample, names = sample.columns(usable), [names[at] for at in usable]
    conditions = [usable.index(at) for at in conditions]
    if settings.tracks_history:
        found = find_conditions(sample, conditions)
        conditions = [at for at in found if at in conditions or names[at] not in settings.keep]

    sensors = [at for at in range(len(names)) if at not in conditions]
    kind = "zscore" if settings.tracks_history else settings.scaling
    scaling, scaled = fit_scaling(sample, conditions, sensors, kind)
    weights: Floats = np.zeros((len(sensors), 0))
    loadings = weights
    if settings.tracks_history:
        useful = wears(scaled, sample) | np.array([names[at] in settings.keep for at in sensors])
        dropped |= {names[sensors[at]]: "shows no wear" for at in np.flatnonzero(~useful)}
        _require_sensors(useful.sum(), dropped)
        kept = np.flatnonzero(useful).tolist()
        sensors = [sensors[at] for at in kept]
        scaling, scaled = scaling.sensors(kept), scaled[:, kept]
        weights, loadings = health_directions(scaled, sample, MOST_DIRECTIONS)

    low, high = arrays.extremes(scaled)
    margin = _RANGE_MARGIN * (high - low)
    rests = timescale.step * _longest_rests(sample.columns(sensors))
    limits = np.column_stack([low - margin, high + margin, np.full(len(low), UNLIMITED), rests])
    used = [names[at] for at in sensors]
    suspect = [name for name in suspect if name in used]
    selection = Selection([names[at] for at in conditions], used, dropped, suspect)
    life = Life(timescale, scaling, limits, weights, loadings)
    return selection, _with_gates(life, sample.columns(conditions + sensors), scaled)


def _screen(
    histories: Histories, names: list[str], declared: list[str], keep: tuple[str, ...]
) -> tuple[dict[str, str], list[str]]:
    """The columns that cannot serve, with reasons, and the suspect ones."""
    leaks, suspect = find_leaks(histories)
    low, high = arrays.extremes(histories.readings)
    dropped = {}
    for at, name in enumerate(names):
        if np.isnan(histories.readings[:, at]).all():
            dropped[name] = "empty"
        elif name in declared:
            continue
        elif low[at] == high[at]:
            dropped[name] = "constant"
        elif high[at] - low[at] < 5e-7 * abs(high[at]):
            dropped[name] = "varies too little for single precision; subtract its usual value"
        elif at in leaks and name not in keep:
            dropped[name] = leaks[at]
    return dropped, [names[at] for at in suspect]


def _require_sensors(count: int, dropped: dict[str, str]) -> None:
    if not count:
        reasons = "; ".join(f"{name!r} {why}" for name, why in list(dropped.items())[:6])
        hint = f" ({reasons}). `keep` overrules that" if dropped else ""
        raise TrainingError(f"no column is left to learn from{hint}")


def _longest_rests(histories: Histories) -> Floats:
    """For each sensor, how many readings without a new value mean that it is stuck."""
    values = histories.readings
    fresh = ~np.isnan(values)
    fresh[1:] &= values[1:] != values[:-1]
    fresh[histories.first] = True
    rows = np.arange(len(values))[:, None]
    rests = rows - np.maximum.accumulate(np.where(fresh, rows, 0))
    # Not the very longest, as a training unit may have had a stuck sensor too.
    usual = np.quantile(np.maximum.reduceat(rests, histories.first), 0.9, axis=0)
    return np.asarray(2 * usual + 5.5)


def _with_gates(life: Life, histories: Histories, scaled: Floats) -> Life:
    """Sets how far a value may be from what the unit's recent health leads one to expect."""
    if not life.directions:
        return life
    recent = observe(life.to_bytes(), histories)[0][:, CLOCK::MEANS]
    expected = np.roll(recent, 1, axis=0) @ life.loadings.T
    expected[histories.first] = 0
    limits = life.limits.copy()
    limits[:, 2] = np.maximum(1.6 * arrays.quantiles(np.abs(scaled - expected), 0.995)[0], 0.05)
    return replace(life, limits=limits)
