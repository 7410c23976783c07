"""Fleets as they go wrong in the field. The tests and `remaining_life.py` share these."""

from dataclasses import replace

import numpy as np
import polars as pl

from kafedge import Fleet, RulModel, read_fleet


def changed(fleet: Fleet, **values: np.ndarray) -> Fleet:
    return replace(fleet, values={**fleet.values, **values})


def more_worn(fleet: Fleet, factor: float) -> Fleet:
    values = {
        name: fleet.values[name] + (factor - 1) * _wear(fleet, name) for name in fleet.sensors
    }
    return changed(fleet, **values)


def past_failure(fleet: Fleet, readings: int, growth: float, last: int = 5) -> Fleet:
    """More readings, which repeat the `last` few while wear grows by `growth` of itself a cycle."""
    unit, beyond = np.divmod(np.arange(fleet.n_units * readings), readings)
    rows, time = fleet.last[unit] - beyond % last, fleet.columns.time
    table = fleet.to_frame()
    more = {time: fleet.time.gather(fleet.last[unit]) + beyond + 1}
    for name in fleet.sensors:
        wear = _wear(fleet, name)[fleet.last[:, None] - np.arange(5)].mean(axis=1)
        more[name] = pl.Series(fleet.values[name][rows] + growth * (beyond + 1) * wear[unit])
    table = pl.concat([table, table[rows].with_columns(**more)], how="vertical_relaxed")
    return read_fleet(table, like=fleet.columns)


def _wear(fleet: Fleet, name: str) -> np.ndarray:
    """A sensor's distance from what the unit's first 30 readings suggest, in C-MAPSS's regimes."""
    early = np.arange(fleet.n_rows) - fleet.starts[fleet.unit_index] < 30
    setting = fleet.values[fleet.conditions[0]] if fleet.conditions else np.zeros(fleet.n_rows)
    wear = fleet.values[name]
    for group in (np.unique(setting.round(), return_inverse=True)[1], fleet.unit_index):
        wear = wear - (np.bincount(group, wear * early) / np.bincount(group, early))[group]
    return wear


def last_readings(fleet: Fleet, count: int) -> Fleet:
    return fleet.take_rows(fleet.last[fleet.unit_index] - np.arange(fleet.n_rows) < count)


def every_nth(fleet: Fleet, stride: int) -> Fleet:
    return fleet.take_rows((fleet.last[fleet.unit_index] - np.arange(fleet.n_rows)) % stride == 0)


def repeated(fleet: Fleet, times: int) -> Fleet:
    """Each reading `times` over, spread across its cycle."""
    time = fleet.columns.time
    table = fleet.to_frame().join(pl.DataFrame({"part": np.arange(times) / times}), how="cross")
    table = table.with_columns(pl.col(time) - pl.col("part")).drop("part")
    return read_fleet(table, like=fleet.columns, truth=fleet.truth)


def dirty(fleet: Fleet, missing: float, spikes: float, seed: int = 0) -> Fleet:
    """These shares of all values, conditions included, are missing or wild."""
    rng, values = np.random.default_rng(seed), {}
    for name, column in fleet.values.items():
        wild = column + rng.choice([-1, 1], len(column)) * column.std() * 10 ** rng.uniform(
            0.7, 3, len(column)
        )
        draw = rng.random(len(column))
        values[name] = np.select([draw < spikes, draw < spikes + missing], [wild, np.nan], column)
    return changed(fleet, **values)


def largest_rise(model: RulModel, failed: Fleet) -> float:
    """The most that any unit's prediction rises above that at failure, with more wear or time."""
    later = [model.predict(more_worn(failed, factor)) for factor in (1.25, 1.5, 2, 3)]
    for growth, last in ((0, 1), (0, 5), (0.005, 5), (0.03, 5)):
        answers = model.predict(past_failure(failed, 300, growth, last), all_readings=True)
        later.append(
            answers.group_by("unit", maintain_order=True).agg(pl.col("rul").tail(300).max())
        )
    at_failure = model.predict(failed)["rul"].to_numpy()
    return float(max((answers["rul"].to_numpy() - at_failure).max() for answers in later))
