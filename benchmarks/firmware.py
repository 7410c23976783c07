"""The figures of docs/edge.md: `python benchmarks/firmware.py`, or with the names of some tables.

All but the last column of `default` are counts in a simulator, so no machine changes them.
"""

import sys
import time
from collections.abc import Callable, Iterable, Iterator

import numpy as np

import kafedge
from kafedge import _native
from kafedge.edge import export, firmware, replay
from kafedge.filters import FILTERS

Table = Iterator[Iterable[object]]
SUM_SIZES = [(64, 17), (160, 17), (160, 32)]


def default() -> Table:
    """The default model on each test set."""
    keys = ["model_bytes", "ram_bytes", "stack_bytes", "most_instructions", "readings"]
    keys += ["mismatches", "rmse"]
    yield ["subset", *keys, "seconds"]
    for subset in ("FD001", "FD002", "FD003", "FD004"):
        exported = export(kafedge.RulModel().fit(kafedge.read_fleet(subset)))
        started = time.perf_counter()
        figures = replay(exported, subset).figures
        yield [subset, *(figures[key] for key in keys), time.perf_counter() - started]


def images() -> Table:
    yield ["image", "flash", "runtime"]
    for image in map(firmware.image, (False, True)):
        yield [image.path.name, len(image.flash), image.runtime_bytes]


def sums() -> Table:
    """One Gaussian kernel sum, on random centres."""
    yield ["precision", *(f"{centres} × {inputs}" for centres, inputs in SUM_SIZES)]
    for precision in ("int16", "int8", "f32"):
        row: list[object] = [precision]
        for centres, inputs in SUM_SIZES:
            x = np.random.default_rng(0).standard_normal((1000, inputs))
            filter_ = kafedge.NystromKRLS(budget=centres).fit(x, x[:, 0])
            figures = replay(export(filter_, precision=precision), x[:50]).figures
            row.append(figures["most_instructions"])
        yield row


def learning() -> Table:
    """One sample of 8 inputs, as a filter fills its 64 centres and then goes on."""
    x = np.random.default_rng(0).standard_normal((400, 8))
    y = np.sin(x).sum(axis=1)
    yield ["filter", "ram_bytes", "stack_bytes", "most_instructions", "mismatches"]
    for name, defaults in _native.filter_defaults().items():
        filter_ = FILTERS[name](**({"budget": 64} if "budget" in defaults else {}))
        rows = slice(1, filter_.partial_fit(x[:1], y[:1]).native_.capacity)
        figures = replay(export(filter_, learn=True), x[rows], y[rows]).figures
        keys = ["ram_bytes", "stack_bytes", "most_instructions", "mismatches"]
        yield [name, *(figures[key] for key in keys)]


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def print_tables(*makers: Callable[[], Table]) -> None:
    """All of them, or those that the command line names."""
    tables = {table.__name__: table for table in makers}
    for name in sys.argv[1:] or tables:
        for row in tables[name]():
            print("|", " | ".join(map(cell, row)), "|", flush=True)
        print()


if __name__ == "__main__":
    print_tables(images, default, sums, learning)
