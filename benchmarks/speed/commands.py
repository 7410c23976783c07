"""Each command as a whole process, on every core."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator

from .measure import Timer, duration, print_table

# A command and the seconds it may take. Later ones read what earlier ones write.
COMMANDS = {
    "--help": 0.15,
    "train FD004 -o model.kaf": 8,
    "train FD001 -o model.kaf": 4,
    "predict model.kaf FD001": 0.25,
    "evaluate model.kaf FD001": None,
    "inspect model.kaf": None,
    "export model.kaf --target edge -o model.bin": None,
    "replay model.bin FD001": 20,
    "report model.kaf FD001 -o report.html": None,
    "train FD003 -o both.kaf": None,
    "update both.kaf FD001 -o updated.kaf": None,
    "backtest FD001 --within 10": None,
    "tune FD001 --trials 4 -o tuned.kaf": None,
    "demo": None,
}


def rows(timer: Timer, commands: dict[str, float | None]) -> Iterator[list[str]]:
    def seconds(*arguments: str) -> float:
        def run() -> None:
            done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True)
            if done.returncode:
                raise SystemExit(f"{' '.join(arguments)} failed:\n{done.stderr.decode()}")

        # `predict` is a difference of two times, so each must be close to its true least.
        return timer.best(run, seconds=8)

    with tempfile.TemporaryDirectory() as folder:
        for command, limit in commands.items():
            label, taken = f"`kafedge {command}`", seconds("-m", "kafedge", *command.split())
            if command.startswith("predict"):
                imports = seconds("-c", "import numpy, polars")
                label += f", less {duration(imports)} to import polars and NumPy"
                taken -= imports
            target = [f"{limit} s", "yes" if taken < limit else "**no**"] if limit else ["", ""]
            yield [label, duration(taken), *target]


def run(timer: Timer, commands: dict[str, float | None] = COMMANDS) -> None:
    print_table("Commands", ["Command", "Time", "Target", "Met"], rows(timer, commands))
