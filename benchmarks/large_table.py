"""CPU time and peak memory of the command line on two large tables of CSV.

`predict --all-readings` gets 10 million rows: FD004's training engines again and again, with text
ids, timestamps and the units out of order, which is the costliest form to read. `train` gets five
simulated pumps of a million readings each. It needs 3 GB of disk, and Linux for the memory figure.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

import polars as pl

from kafedge.data import read_fleet, simulate_fleet
from kafedge.rul import RulModel

ROWS = 10_000_000
LONG_HISTORY = 1_000_000


def write_engines(table: Path, model: Path) -> None:
    stamp = pl.lit(datetime(2020, 1, 1)) + pl.duration(hours="cycle", seconds="unit")
    engines = read_fleet("FD004").to_frame().with_columns(timestamp=stamp).drop("cycle")
    RulModel().fit(read_fleet(engines)).save(model)
    with table.open("wb") as file:
        for copy in range(-(-ROWS // engines.height)):
            renamed = engines.with_columns(unit=pl.format(f"engine-{{}}-of-fleet-{copy}", "unit"))
            renamed.write_csv(file, include_header=copy == 0)


def write_pumps(table: Path) -> None:
    with table.open("wb") as file:
        for pump in range(5):
            rows = simulate_fleet(1, seed=pump, life=LONG_HISTORY).to_frame()
            rows.with_columns(unit=pump).write_csv(file, include_header=pump == 0)


def prepare(write: Callable[..., None], *paths: Path) -> None:
    """In a process of its own, as a child's peak memory starts from that of its parent."""
    worker = multiprocessing.get_context("spawn").Process(target=write, args=paths)
    worker.start()
    worker.join()


def measure(table: Path, *command: str | Path) -> None:
    line = [sys.executable, "-m", "kafedge", *command]
    _, status, usage = os.wait4(subprocess.Popen(line, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    with table.open("rb") as file:
        rows = sum(1 for _ in file) - 1
    seconds, peak = usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss
    print(f"{command[0]}: {rows:,} rows, {table.stat().st_size / 1e9:.1f} GB of CSV")
    print(f"{seconds:.0f} s of CPU, peak memory {peak / 1e9:.2f} GB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        model, table, output = (Path(folder, name) for name in ("model.kaf", "in.csv", "out.csv"))
        prepare(write_pumps, table)
        measure(table, "train", table, "-o", model)
        prepare(write_engines, table, model)
        measure(table, "predict", model, table, "--all-readings", "-o", output)


if __name__ == "__main__":
    main()
