"""Each command as a whole process, on every core."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from .measure import Timer, duration, print_table, python
from .workloads import samples

# Later ones read what earlier ones write.
COMMANDS = (
    "--help",
    "train FD004 -o model.kaf",
    "train FD001 -o model.kaf",
    "predict model.kaf FD001",
    "evaluate model.kaf FD001",
    "inspect model.kaf",
    "export model.kaf --target edge -o model.bin",
    "export model.kaf --target kit -o kit",
    "replay model.bin FD001",
    "report model.kaf FD001 -o report.html",
    "train FD003 -o both.kaf",
    "update both.kaf FD001 -o updated.kaf",
    "backtest FD001 --within 10",
    "tune FD001 --trials 4 -o tuned.kaf",
    "demo",
    "adapt short.csv --predict y -o stream.kaf",
    "adapt long.csv --predict y --output-lags 2 -o stream.kaf",
    "predict stream.kaf long.csv -o predictions.csv",
    "reproduce",
)
# The rows and inputs of each signal.
SIGNALS = {"short.csv": (1_000, 3), "long.csv": (200_000, 16)}


def rows(timer: Timer) -> Iterator[list[str]]:
    def seconds(*arguments: str) -> float:
        return timer.best(lambda: python(*arguments, folder=folder), seconds=1.5)

    with tempfile.TemporaryDirectory() as folder:
        for name, shape in SIGNALS.items():
            X, y = samples(*shape, "float32")
            pl.DataFrame(X).with_columns(y=y).write_csv(Path(folder, name))
        for command in COMMANDS:
            yield [f"`kafedge {command}`", duration(seconds("-m", "kafedge", *command.split()))]
        imports = seconds("-c", "import numpy, polars")
        yield ["Python, importing only polars and NumPy", duration(imports)]


def run(timer: Timer) -> None:
    print_table("Commands", ["Command", "Time"], rows(timer))
