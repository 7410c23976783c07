"""The figures of docs/remaining-life.md: python -m benchmarks.remaining_life [PART ...]"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from benchmarks import fleet_faults as faults
from benchmarks.cross_validation import held_out, scored

from kafedge import Fleet, RulModel, metrics, read_fleet

SUBSETS = ("FD001", "FD002", "FD003", "FD004")
SEEDS = range(5)
SIZES = (2048, 2560, 3072, 4096, 6144, 8192, 12288)
PICTURE = Path(__file__).parent.parent / "docs/images/size-accuracy.svg"

Figures = dict[str, float]


@cache
def fleets(name: str) -> tuple[Fleet, Fleet]:
    return read_fleet(name, split="train"), read_fleet(name, split="test")


@cache
def trained(name: str, seed: int) -> RulModel:
    return RulModel(seed=seed).fit(fleets(name)[0])


def scores(answers: pl.DataFrame, true: np.ndarray | pl.Series) -> Figures:
    return {
        "RMSE": metrics.rmse(answers["rul"], true),
        "coverage": metrics.coverage(answers["lower"], answers["upper"], true),
        "width": float(np.mean((answers["upper"] - answers["lower"]).to_numpy())),
    }


def tested(model: RulModel, test: Fleet) -> Figures:
    return scores(model.predict(test), np.minimum(test.life[test.last], model.cap))


def table(title: str, measure: Callable[[str, int], Figures]) -> None:
    """Prints the mean, least and greatest of each figure over the seeds."""
    columns = [[measure(name, seed) for seed in SEEDS] for name in SUBSETS]
    print(f"\n| {title} | {' | '.join(SUBSETS)} |\n{'| --- ' * 5}|")
    for key in columns[0][0]:
        values = np.array([[figures[key] for figures in column] for column in columns])
        digits = 0 if values.max() > 100 else 2
        cells = (
            f"{v.mean():.{digits}f} ({v.min():.{digits}f}–{v.max():.{digits}f})" for v in values
        )
        print(f"| {key} | {' | '.join(cells)} |", flush=True)


def cross_validation(name: str, seed: int) -> Figures:
    models = held_out(fleets(name)[0], RulModel(seed=seed))
    answers = pl.concat(scored(*pair) for pair in models)
    near = answers.filter(pl.col("true") <= 30)
    return scores(answers, answers["true"]) | {
        "coverage, 30 or less left": scores(near, near["true"])["coverage"],
        "largest rise after failure": max(faults.largest_rise(*pair) for pair in models),
    }


def test_set(name: str, seed: int) -> Figures:
    model, test = trained(name, seed), fleets(name)[1]
    rul = model.predict(test)["rul"]
    return tested(model, test) | {
        "Score": metrics.score(rul, np.minimum(test.truth, model.cap)),
        "RMSE, uncapped": metrics.rmse(rul, test.truth),
        "Score, uncapped": metrics.score(rul, test.truth),
        "bytes": model.summary()["model_bytes"],
    }


def trust(name: str, seed: int) -> Figures:
    model, (train, test) = trained(name, seed), fleets(name)
    ageless = train.timed_like(replace(train.columns, origin="first-reading"))
    without_age = RulModel(seed=seed).fit(ageless)
    rng = np.random.default_rng(seed)
    ten, rest = np.split(rng.permutation(train.n_units), [10])
    small = RulModel(seed=seed, cap=125).fit(train.take_units(ten))
    dead = np.where(test.age > 30, np.nan, test.values["sensor_11"])
    cases = {
        "last 30 readings": tested(model, faults.last_readings(test, 30)),
        "gaps and spikes": tested(model, faults.dirty(test, 0.05, 0.001, seed)),
        "every third reading": tested(model, faults.every_nth(test, 3)),
        "ten readings a cycle": tested(model, faults.repeated(test, 10)),
        "sensor 11 dead": tested(model, faults.changed(test, sensor_11=dead)),
        "age unknown": tested(without_age, test),
        "age unknown, last 30 readings": tested(without_age, faults.last_readings(test, 30)),
        "ten training units": tested(small, test),
    }
    small.update(train.take_units(rest))
    cases["ten, then updated with the rest"] = tested(small, test)
    return {f"{case}: {key}": cases[case][key] for case in cases for key in ("RMSE", "coverage")}


def sized(name: str, limit: int) -> tuple[int, float] | None:
    """The bytes and mean test RMSE of the best model within `limit`, if there is one."""
    train, test = fleets(name)
    try:
        models = [RulModel(max_bytes=limit, seed=s).fit(train) for s in range(3)]
    except ValueError:
        return None
    size = max(model.summary()["model_bytes"] for model in models)
    return size, float(np.mean([tested(model, test)["RMSE"] for model in models]))


def plot_sizes() -> None:
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "kafedge"})
    figure, axes = plt.subplots(figsize=(6.4, 3.6), layout="constrained")
    for name in SUBSETS:
        points = [point for limit in SIZES if (point := sized(name, limit))]
        print(name, ", ".join(f"{size}: {rmse:.2f}" for size, rmse in points), flush=True)
        axes.plot(*(np.array(points) / [1024, 1]).T, "o-", markersize=4, label=name)
    axes.set(xlabel="model.bin, KiB", ylabel="Test RMSE in cycles, mean of three seeds")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    figure.savefig(PICTURE, metadata={"Date": None, "Creator": None})


PARTS: dict[str, Callable[[], None]] = {
    "cv": lambda: table("Cross-validation", cross_validation),
    "test": lambda: table("Test", test_set),
    "trust": lambda: table("Test, in the field", trust),
    "sizes": plot_sizes,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all by default")
    for part in parser.parse_args().parts or PARTS:
        PARTS[part]()
