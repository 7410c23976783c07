"""Large tables beside polars, and training beside LightGBM."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

import polars as pl
from benchmarks import real_fleets

from kafedge import Columns, RulModel, read_fleet, simulate_fleet

from .measure import Timer, duration, figure, print_table, python, threads

ROWS = 2_000_000
FLEETS = ("FD001", "FD002", "FD003", "FD004", "cells-mit", "cells-hust", "bearings", "drives")

# A child's peak memory starts from that of its parent, so a small process stands between.
PEAK = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def repeated(fleet: pl.DataFrame, rows: int) -> pl.DataFrame:
    """The units again and again, under new ids."""
    copies = range(-(-rows // fleet.height))
    return pl.concat(fleet.with_columns(pl.col("unit") + 1000 * n) for n in copies).head(rows)


def dated(fleet: pl.DataFrame) -> pl.DataFrame:
    stamp = pl.lit(datetime(2020, 1, 1)) + pl.duration(hours="cycle", seconds="unit")
    renamed = fleet.with_columns(unit=pl.format("machine-{}", "unit"), cycle=stamp)
    return renamed.rename({"cycle": "timestamp"})


def shuffled(fleet: pl.DataFrame) -> pl.DataFrame:
    return dated(fleet).sample(fraction=1, shuffle=True, seed=0)


def by_tag(fleet: pl.DataFrame) -> pl.DataFrame:
    tags = dated(fleet).unpivot(index=["unit", "timestamp"], variable_name="tag")
    return tags.sort("timestamp", maintain_order=True)


FORMS: dict[str, Callable[[pl.DataFrame], pl.DataFrame]] = {
    "numbers, in order": lambda fleet: fleet,
    "text ids, timestamps, shuffled": shuffled,
    "a row a tag": by_tag,
}


def peak_memory(*arguments: str | Path) -> str:
    kibibytes = int(python("-c", PEAK, sys.executable, *arguments))
    return f"{kibibytes * 1024 / 1e9:.2f} GB"


def compared(timer: Timer, ours: Callable[[], object], peer: Callable[[], object]) -> list[str]:
    """They take turns, so that a slow spell of the machine falls on both."""
    once = Timer(timer.clock, least_runs=1)
    turns = [[once.best(it, seconds=0) for it in (ours, peer)] for _ in range(timer.least_runs)]
    mine, theirs = map(min, zip(*turns, strict=True))
    return [duration(mine), duration(theirs), f"{figure(mine / theirs)}×"]


def predicting(timer: Timer, table: Path, model: Path) -> Iterator[list[str]]:
    predict = ["-m", "kafedge", "predict", model, table]
    read = ["-c", "import polars, sys; polars.read_csv(sys.argv[1])", table]
    for name, fleet in ("FD004", read_fleet("FD004")), ("Pumps", simulate_fleet(100)):
        frame = fleet.to_frame()
        for form, shape in FORMS.items():
            tag = "tag" if shape is by_tag else None
            RulModel().fit(read_fleet(shape(frame), columns=Columns(tag=tag))).save(model)
            shape(repeated(frame, ROWS // len(fleet.names) if tag else ROWS)).write_csv(table)
            times = compared(timer, partial(python, *predict), partial(python, *read))
            size = f"{table.stat().st_size / 1e6:.0f} MB"
            yield [f"{name}: {form}", size, *times, peak_memory(*predict)]


def training(timer: Timer) -> Iterator[list[str]]:
    for name in FLEETS:
        fleet = real_fleets.fleet_named(name) if name in real_fleets.CAPS else read_fleet(name)
        model = RulModel(cap=real_fleets.CAPS.get(name, 125))
        peer = partial(real_fleets.boosted_trees, fleet, model, num_threads=1)
        with threads(1):
            times = compared(timer, partial(model.fit, fleet), peer)
        yield [f"`{name}`", f"{fleet.n_rows:,} × {len(fleet.names)}", *times]


def long_histories(table: Path, model: Path) -> str:
    pumps = (simulate_fleet(1, seed=pump, life=1_000_000).to_frame() for pump in range(5))
    rows = pl.concat(frame.with_columns(unit=pump) for pump, frame in enumerate(pumps))
    rows.write_csv(table)
    peak = peak_memory("-m", "kafedge", "train", table, "-o", model)
    return f"`train` on five pumps with {rows.height:,} readings in all peaks at {peak}.\n"


def run(timer: Timer) -> None:
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "fleet.csv"), Path(folder, "model.kaf")
        header = ["Table", "Size", "`predict`", "polars", "Ratio", "Peak memory"]
        print_table("Two million rows", header, predicting(timer, *paths))
        header = ["Fleet", "Readings × columns", "kafedge", "LightGBM", "Ratio"]
        print_table("Training", header, training(timer))
        print(long_histories(*paths))
