"""The C library, built for this machine."""

import ctypes
import os
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kafedge.edge.exporter import Export

from .measure import Timer

ROOT = Path(__file__).parents[2]


@cache
def library() -> ctypes.CDLL:
    # A folder of its own, since other builds of the library have other features.
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "benchmarks"
    cargo = ["cargo", "build", "--quiet", "--release", "-p", "kafedge-c", "--features", "learn"]
    subprocess.run([*cargo, "--target-dir", target], cwd=ROOT, check=True)
    sources = [Path(__file__).with_name("c_loops.c"), target / "release/libkafedge.a"]
    flags = ["-O2", "-shared", "-fPIC", "-DKAFEDGE_LEARN", f"-I{ROOT / 'rust/c/include'}"]
    subprocess.run(["cc", *flags, *sources, "-o", target / "c_loops.so"], check=True)
    return ctypes.CDLL(str(target / "c_loops.so"))


def call(name: str, *arguments: int | NDArray[np.generic]) -> None:
    passed = (ctypes.c_size_t(it) if isinstance(it, int) else it.ctypes for it in arguments)
    if code := getattr(library(), name)(*passed):
        raise SystemExit(f"{name} failed in C, with the code {code}")


def time_loop(
    timer: Timer, name: str, exported: Export, X: ArrayLike, y: ArrayLike, expected: ArrayLike
) -> float:
    """The seconds that a loop of c_loops.c takes. Its answers must be near the `expected` ones."""
    rows, targets = (np.ascontiguousarray(array, np.float32) for array in (X, y))
    model, answers = np.frombuffer(exported.data, np.uint8).copy(), np.empty_like(targets)
    memory = np.empty(exported.summary()["memory_bytes"] // 4, np.float32)
    seconds = timer.best(
        lambda _: call(name, *rows.shape, rows, targets, answers),
        lambda: call("start", model, len(model), memory, len(memory)),
        seconds=0.2,
    )
    if not np.std(answers - expected) < 0.05 * np.std(np.asarray(expected)):
        raise SystemExit(f"{name} gives other answers in C than in Python")
    return seconds
