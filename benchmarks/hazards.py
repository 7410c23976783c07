"""Conditions in the field that could mislead a model: python -m benchmarks.hazards

Each hazard spoils a test fleet, or a training fleet. The tests hold the same ones, on other sizes.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np
import polars as pl
from benchmarks import fleet_faults as faults
from benchmarks import real_fleets

from kafedge import Fleet, RulModel, _native, read_fleet, simulate_fleet, simulate_test_fleet
from kafedge.edge import export
from kafedge.rul import status_text

Case = tuple[str, RulModel, Fleet]
NOTICES = "sensor_fault|unfamiliar|irregular|unusual|repaired|unknown"


def aged(fleet: Fleet, age: np.ndarray) -> Fleet:
    """With these ages, as a device would be given them: the reader is not there to refuse."""
    return replace(fleet, age=age.astype(float))


def to_end(fleet: Fleet) -> np.ndarray:
    """Each row's readings until its unit's last."""
    return fleet.last[fleet.unit_index] - np.arange(fleet.n_rows)


def first_age(fleet: Fleet) -> np.ndarray:
    return fleet.age[fleet.starts[fleet.unit_index]]


def renumbered(fleet: Fleet, readings: int, step: float = 1) -> Fleet:
    late = faults.last_readings(fleet, readings)
    return aged(late, late.age - first_age(late) + step)


def reset(fleet: Fleet, readings: int, step: float = 1) -> Fleet:
    # A meter that had hardly started falls back too little to tell from a reading sent again.
    fleet = fleet.take_units(np.diff(fleet.starts) > readings + 30)
    back = to_end(fleet)
    return aged(fleet, np.where(back < readings, step * (readings - back), fleet.age))


def idle(fleet: Fleet, length: float) -> Fleet:
    return aged(fleet, fleet.age + length * (fleet.age > fleet.time_to_last))


def stray_start(fleet: Fleet, length: float) -> Fleet:
    return aged(fleet, fleet.age + length * (fleet.age > first_age(fleet)))


def after_gap(fleet: Fleet, length: float) -> Fleet:
    back = fleet.time_to_last
    return fleet.take_rows((back == 0) | (back >= length))


def shifted(
    fleet: Fleet, sensor: str, size: np.ndarray | float, over: float, readings: float = 0
) -> Fleet:
    """The sensor moves by `size` over that time, which ends `readings` before the last."""
    share = ((readings + over - fleet.time_to_last) / over).clip(0, 1)
    return faults.changed(fleet, **{sensor: fleet.values[sensor] + size * share})


def repaired(failed: Fleet, test: Fleet) -> Fleet:
    """Each test unit follows a failed one, under its id."""
    count, unit, time = min(failed.n_units, test.n_units), test.columns.unit, test.columns.time
    first, second = (fleet.take_units(np.arange(count)) for fleet in (failed, test))
    later = pl.col(time) + first.age[first.last][second.unit_index]
    ids = first.units.gather(second.unit_index).alias(unit)
    parts = [first.to_frame(), second.to_frame().with_columns(ids, later)]
    return read_fleet(
        pl.concat(parts, how="vertical_relaxed"), like=test.columns, truth=second.truth
    )


def logged_on(fleet: Fleet, rows: int) -> Fleet:
    """With a failed column that turns to 1, and more rows after that."""
    longer = faults.past_failure(fleet, rows, 0)
    return read_fleet(
        longer.to_frame().with_columns(failed=pl.Series(to_end(longer) <= rows).cast(pl.Int8))
    )


def stopped(fleet: Fleet, age: float) -> Fleet:
    return replace(fleet, failed=np.ones(fleet.n_units, bool)).take_rows(fleet.age <= age)


def seasonal(fleet: Fleet, start: float) -> Fleet:
    """A yearly sine in the ambient temperature moves two sensors. Every unit starts on one day."""
    noise = np.random.default_rng(int(start)).normal(0, 1, fleet.n_rows)
    swing = 10 * np.sin(2 * np.pi * (fleet.age + start) / 365) + noise
    moved = {name: fleet.values[name] + 0.3 * swing for name in ("bearing_temp", "winding_temp")}
    table = faults.changed(fleet, **moved, ambient_temp=15 + swing).to_frame()
    return read_fleet(table, truth=fleet.truth)


@lru_cache(1)
def device(model: RulModel) -> _native.EdgeModel:
    return _native.EdgeModel(export(model).data)


def figures(model: RulModel, fleet: Fleet) -> dict[str, float]:
    """At each unit's last reading, by the device's own runtime."""
    inputs, cap = model._trained.inputs, model.cap
    rows = (
        fleet.starts,
        np.float32(fleet.age),
        fleet.matrix(inputs.names, np.float32, inputs.levels),
    )
    rul, lower, upper, status = device(model).run_fleet(*rows)[fleet.last].T
    true = np.minimum(fleet.truth, cap)
    spent, sound = rul[true <= max(0.16 * cap, np.quantile(true, 0.1))], rul[true >= 0.5 * cap]
    return {
        "coverage": np.mean((lower <= true) & (true <= upper)),
        "below": np.mean(true < lower),
        "width": np.mean(upper - lower) / cap,
        "rmse": np.sqrt(np.mean((rul - true) ** 2)),
        "ranked": np.mean(spent[:, None] < sound),
        "noticed": status_text(status.astype(np.uint32)).str.contains(NOTICES).mean(),
    }


def is_miss(it: dict[str, float]) -> bool:
    """Whether answers with these figures are wrong or useless."""
    return it["coverage"] < 0.8 or it["below"] > 0.12 or it["width"] > 2 / 3 or it["ranked"] < 0.8


def healthier(train: Fleet, sensor: str) -> float:
    """One of the sensor's deviations within a regime, in the direction of more life."""
    setting = np.round(train.values[train.conditions[0]]) if train.conditions else 0 * train.age
    values, life = (it[setting == setting[0]] for it in (train.values[sensor], train.time_to_last))
    return np.nanstd(values) * np.sign(np.nanmean(values * (life - life.mean())))


def sensor_faults(
    model: RulModel, train: Fleet, test: Fleet, sensors: Iterable[str], size: float
) -> Iterator[Case]:
    """Each sensor in turn steps back, steps forward and drifts back, by so many deviations."""
    cycle = model.cap / 125
    moves = {
        "steps back": (1, cycle, 30 * cycle),
        "steps forward": (-1, cycle, 30 * cycle),
        "drifts": (1, 200 * cycle),
    }
    for sensor in sensors:
        for name, (sign, *span) in moves.items():
            move = sign * size * healthier(train, sensor)
            yield f"{sensor} {name}", model, shifted(test, sensor, move, *span)


def each_sensor(name: str, model: RulModel, train: Fleet, test: Fleet, sensors: list[str]) -> None:
    """How many of those faults are missed, of each size."""
    cells = []
    for size in (1, 2, 4):
        found = [figures(*case[1:]) for case in sensor_faults(model, train, test, sensors, size)]
        least = min(it["coverage"] for it in found)
        cells.append(f"{sum(map(is_miss, found))} of {len(found)}; {least:.2f}")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def real_fleet(name: str) -> tuple[RulModel, Fleet, Fleet]:
    """A model, its two thirds of the fleet, and about 100 cuts of the other failed units."""
    fleet, rng = real_fleets.fleet_named(name), np.random.default_rng(0)
    held = np.arange(fleet.n_units) % 3 == 0
    train, whole = fleet.take_units(~held), fleet.take_units(held & fleet.failed)
    model, lives = RulModel(cap=real_fleets.CAPS[name]).fit(train), whole.age[whole.last]
    tables, truth = [], []
    for copy in range(100 // whole.n_units):
        ends = np.maximum(lives * rng.uniform(0.4, 1, len(lives)), whole.age[whole.starts[:-1]])
        cut = whole.take_rows(whole.age <= ends[whole.unit_index])
        ids = pl.Series(cut.unit_index + copy * len(lives))
        tables.append(cut.to_frame().drop("failed", strict=False).with_columns(unit=ids))
        truth.append(lives - cut.age[cut.last])
    return model, train, read_fleet(pl.concat(tables), like=model.columns, truth=np.hstack(truth))


def clock_faults(model: RulModel, test: Fleet) -> Iterator[Case]:
    """The hazards of the clock and of sparse readings, on any fleet's scale of time."""
    cycle, step = model.cap / 125, float(np.median(np.diff(test.age)))
    cases = {
        "Clean": test,
        "Worn, counting from 1": renumbered(test, max(round(30 * cycle / step), 2), step),
        "Idle in mid-life": idle(test, 60 * cycle),
        "The first date is early": stray_start(test, 180 * cycle),
        "Ages are 10 times too large": aged(test, 10 * test.age),
        "One reading": faults.last_readings(test, 1),
        "Sparse readings": faults.every_nth(test, max(round(10 * cycle / step), 2)),
        "The first reading after a gap": after_gap(test, 60 * cycle),
    }
    return ((name, model, fleet) for name, fleet in cases.items())


def in_service(
    model: RulModel, train: Fleet, test: Fleet, sensor: str, size: float = 1
) -> Iterator[Case]:
    """The hazards that come after training. `size` scales each."""
    deviations = 2 * size * healthier(train, sensor)
    readings = round(30 * size)
    cases = {
        "Clean": test,
        f"Worn, counting from 1: the last {readings} readings": renumbered(test, readings),
        f"The meter is reset {readings} readings before the end": reset(test, readings),
        f"Idle for {60 * size:g} in mid-life": idle(test, 60 * size),
        f"The first date is {180 * size:g} early": stray_start(test, 180 * size),
        f"Ages are {10 * size:g} times too large": aged(test, 10 * size * test.age),
        f"A sensor steps back by {2 * size:g} deviations": shifted(test, sensor, deviations, 1, 30),
        "It drifts back as far over 200": shifted(test, sensor, deviations, 200),
        "It steps forward as far": shifted(test, sensor, -deviations, 1, 30),
        "One reading": faults.last_readings(test, 1),
        **{
            f"Every {n}th reading": faults.every_nth(test, n)
            for n in (round(5 * size), round(10 * size), round(20 * size))
        },
        **{
            f"The first reading after a gap of {n:g}": after_gap(test, n)
            for n in (30 * size, 60 * size)
        },
        "Repaired under the same id": repaired(train, test),
    }
    return ((name, model, fleet) for name, fleet in cases.items())


def in_training(train: Fleet, test: Fleet, cap: float) -> Iterator[Case]:
    young = float(np.quantile(train.age[train.last], 0.16))
    yield "Logging goes on for 30 after failure", RulModel(cap=cap).fit(logged_on(train, 30)), test
    yield (
        "A young fleet, of which 16% have failed",
        RulModel(cap=cap).fit(stopped(train, young)),
        test,
    )
    yield "Only the last 60 of each life", RulModel().fit(faults.last_readings(train, 60)), test


def simulated(seed: int = 0) -> Iterator[Case]:
    train, test = simulate_fleet(seed=seed), simulate_test_fleet(200, seed=seed + 1)
    yield (
        "Pumps, half a year out of season",
        RulModel().fit(seasonal(train, 0)),
        seasonal(test, 182),
    )
    yield (
        "Pumps that wear twice as fast",
        RulModel().fit(train),
        simulate_test_fleet(200, seed=seed + 1, life=100),
    )


def table(title: str, cases: Callable[[], Iterator[Case]]) -> None:
    print(f"\n| {title} | Coverage | Below | Width / cap | RMSE | Spent rank first | Noticed |")
    print("| --- " * 7 + "|")
    for name, model, fleet in cases():
        cells = (
            f"{value:.{1 if key == 'rmse' else 2}f}" for key, value in figures(model, fleet).items()
        )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def on_engines(name: str, size: float) -> Iterator[Case]:
    train, test = read_fleet(name), read_fleet(name, split="test")
    model = RulModel().fit(train)
    yield from in_service(model, train, test, "sensor_11", size)
    yield from in_training(train, test, model.cap)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subsets", nargs="*", default=["FD001", "FD002", "FD003", "FD004"])
    parser.add_argument("--size", type=float, default=1, help="Scales each hazard.")
    arguments = parser.parse_args()
    for subset in arguments.subsets:
        table(subset, lambda subset=subset: on_engines(subset, arguments.size))
    table("Simulated", simulated)
    real = {name: real_fleet(name) for name in ("cells-mit", "cells-hust", "amplifiers")}
    for name, (model, _, test) in real.items():
        table(name, lambda model=model, test=test: clock_faults(model, test))

    print("\n| Misses; least coverage | 1 deviation | 2 | 4 |\n" + "| --- " * 4 + "|")
    splits = {it: (read_fleet(it), read_fleet(it, split="test")) for it in arguments.subsets}
    for name, (train, test) in (
        splits | {"Pumps": (simulate_fleet(), simulate_test_fleet(200))}
    ).items():
        model = RulModel().fit(train)
        each_sensor(name, model, train, test, model.summary()["sensors"])
    for name, (model, train, test) in real.items():
        foremost = [it for it in model.importance() if it != "celsius"][:3]
        each_sensor(f"`{name}`", model, train, test, foremost)
