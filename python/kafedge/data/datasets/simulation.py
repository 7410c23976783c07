"""A seeded fleet of simulated machines, for the demo and for tests."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from kafedge.data.fleet import Fleet
from kafedge.data.read import read_fleet
from kafedge.errors import SettingError

# Name: value when new, noise, and in units of that noise the shift at failure by each of two
# fault modes and the shift from idle to full load. The last two sensors say nothing of wear.
_SENSORS = {
    "bearing_temp": (68.0, 0.5, 7.0, 2.0, 30.0),
    "winding_temp": (92.0, 0.8, 3.0, 6.0, 40.0),
    "vibration": (2.4, 0.1, 9.0, 3.0, 8.0),
    "current": (41.0, 0.3, 2.0, 7.0, 50.0),
    "flow": (310.0, 2.0, -3.0, -8.0, 35.0),
    "outlet_pressure": (8.6, 0.05, -5.0, -4.0, 20.0),
    "oil_pressure": (3.9, 0.04, -6.0, 1.0, -6.0),
    "noise_level": (74.0, 0.6, 5.0, 5.0, 10.0),
    "supply_voltage": (400.0, 1.5, 0.0, 0.0, -2.0),
    "inlet_pressure": (1.2, 0.02, 0.0, 0.0, 0.0),
}


def simulate_fleet(
    units: int = 60,
    *,
    seed: int = 0,
    life: float = 200.0,
    regimes: int = 1,
    continuous_load: bool = False,
    running: float = 0.0,
) -> Fleet:
    """Simulate pumps whose wear grows exponentially until they fail, read once a cycle.

    Parameters
    ----------
    units : int, default=60
        How many pumps.
    seed : int, default=0
        Fleets with different seeds are different pumps of the same make.
    life : float, default=200
        The median life in cycles.
    regimes : int, default=1
        How many distinct loads a pump switches among.
    continuous_load : bool, default=False
        Let the load take any value instead.
    running : float, default=0
        The share of pumps that have not failed yet. Above 0 there is a failed column.

    Returns
    -------
    Fleet
        Ten sensors, of which eight show wear.

    Examples
    --------
    >>> from kafedge import simulate_fleet
    >>> int(simulate_fleet(10, running=0.2).failed.sum())
    8
    """
    if units < 1 or regimes < 1 or not life >= 10 or not 0 <= running <= 1:
        raise SettingError(
            "need units >= 1, regimes >= 1, life >= 10 and running from 0 to 1, "
            f"not {units}, {regimes}, {life} and {running}"
        )
    random = np.random.default_rng(seed)
    lives = np.ceil(life * random.lognormal(0.0, 0.2, units)).astype(np.int64)
    unit = np.repeat(np.arange(units), lives)
    cycle = np.arange(len(unit)) - np.repeat(np.cumsum(lives) - lives, lives) + 1

    steepness = random.normal(4.5, 0.4, units)[unit]
    wear = np.expm1(steepness * cycle / lives[unit]) / np.expm1(steepness)
    mode = random.beta(2.0, 2.0, units)[unit, None]
    if continuous_load:
        load = random.uniform(0.0, 1.0, len(unit))
    else:
        load = (random.integers(regimes, size=len(unit)) + 0.5) / regimes

    new, noise, first_mode, second_mode, by_load = np.array(list(_SENSORS.values())).T
    shift = (
        wear[:, None] * (mode * first_mode + (1 - mode) * second_mode)
        + (0.7 * load + 0.3 * load**2)[:, None] * by_load
        + random.normal(0.0, 0.7, (units, len(_SENSORS)))[unit]
        + random.normal(size=(len(unit), len(_SENSORS)))
    )
    table: dict[str, Any] = {"unit": unit + 1, "cycle": cycle}
    if continuous_load or regimes > 1:
        table["load"] = (100 * load + random.normal(0.0, 0.02, len(unit))).round(2)
    table |= zip(_SENSORS, (new + noise * shift).round(4).T, strict=True)

    failed = random.permutation(units) >= round(running * units)
    seen = np.where(failed, lives, np.ceil(lives * random.uniform(0.2, 0.9, units)))
    if running:
        table["failed"] = failed[unit].astype(np.int8)
    fleet = read_fleet(pl.DataFrame(table).filter(cycle <= seen[unit]))
    return replace(fleet, source="the simulated fleet")


def simulate_test_fleet(
    units: int = 40,
    *,
    seed: int = 1,
    life: float = 200.0,
    regimes: int = 1,
    continuous_load: bool = False,
) -> Fleet:
    """Simulate pumps as `simulate_fleet` does, and stop each at a random age.

    Parameters
    ----------
    units : int, default=40
        How many pumps.
    seed : int, default=1
        By default, other pumps than those of `simulate_fleet`.
    life : float, default=200
        The median life in cycles.
    regimes : int, default=1
        How many distinct loads a pump switches among.
    continuous_load : bool, default=False
        Let the load take any value instead.

    Returns
    -------
    Fleet
        Its `truth` has the life that each pump had left.

    Examples
    --------
    >>> from kafedge import simulate_test_fleet
    >>> simulate_test_fleet(4).truth.shape
    (4,)
    """
    whole = simulate_fleet(
        units, seed=seed, life=life, regimes=regimes, continuous_load=continuous_load
    )
    stop = np.ceil(
        whole.age[whole.last] * np.random.default_rng([seed, 1]).uniform(0.2, 0.97, units)
    )
    return replace(whole, truth=np.zeros(units)).take_rows(whole.age <= stop[whole.unit_index])
