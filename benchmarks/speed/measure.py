"""Timing, thread counts and Markdown tables."""

import math
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

import kafedge


def cpu_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


@dataclass(frozen=True)
class Timer:
    clock: Callable[[], float]
    least_runs: int = 3

    def best(
        self,
        work: Callable[..., Any],
        setup: Callable[[], Any] | None = None,
        seconds: float = 0.5,
    ) -> float:
        """The least time of the runs made in `seconds`. `work` takes what `setup` makes.

        Long work is steady, and needs no `least_runs`: they may take only twice the time, or 0.5 s.
        """
        least, runs, began = math.inf, 0, self.clock()
        patience = max(2 * seconds, 0.5)
        while (
            (spent := self.clock() - began) + least < seconds
            or runs == 0
            or (runs < self.least_runs and spent < patience)
        ):
            arguments = [setup()] if setup else []
            start = self.clock()
            work(*arguments)
            least, runs = min(least, self.clock() - start), runs + 1
        return least


def python(*arguments: str | Path, folder: str | None = None) -> str:
    # As an installed package does, it may keep its compiled modules.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env=env, cwd=folder)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout


def one_by_one(method: Callable[..., Any], *columns: Iterable[Any]) -> None:
    for arguments in zip(*columns, strict=True):
        method(*arguments)


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Hold kafedge and BLAS to the same number of threads."""
    kafedge.set_threads(count)
    with threadpool_limits(count):
        yield


def figure(value: float) -> str:
    """Three significant digits, or more if they stand before the point."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def duration(seconds: float) -> str:
    units = [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)]
    unit, size = next((pair for pair in units if seconds >= pair[1]), ("ns", 1e-9))
    return f"{figure(seconds / size)} {unit}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"### {title}\n")
    for row in ([header, ["---"] * len(header)], rows):
        for cells in row:
            print("|", " | ".join(map(str, cells)), "|", flush=True)
    print()
