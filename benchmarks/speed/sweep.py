"""Every filter through every interface, at several sizes, beside its peer. One thread."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from kafedge.filters import AdaptiveFilter

from .measure import Timer, duration, figure, one_by_one, print_table, threads
from .peers import batch_peer, streaming_peer
from .workloads import samples, sized

INTERFACES = ("fit", "partial_fit", "adapt", "learn_one", "predict", "predict_one")
KEEP_EVERY_SAMPLE = ("krls", "ex-krls")
SECONDS = 0.02  # of repeats, for each figure
PEER_ROWS = 3_000  # a row-by-row peer is timed on this many, and scaled to the rest
BATCH_PEER_ROWS = 100_000  # likewise, but for SWKRLS, whose time does not grow with the rows
WORST = 10


class Size(NamedTuple):
    centres: int
    inputs: int
    rows: int  # for `fit`
    call_rows: int  # for each later call
    dtype: str

    def __str__(self) -> str:
        return f"{self.centres:,} × {self.inputs}, {self.rows:,} rows, {self.dtype}"


SIZES = (
    Size(20, 1, 100, 100, "float64"),
    Size(20, 4, 1_000_000, 2_000, "float32"),
    Size(64, 17, 20_000, 1_000, "float64"),
    Size(64, 17, 20_000, 1_000, "float32"),
    Size(500, 200, 3_000, 200, "float32"),
    Size(2_000, 8, 2_400, 100, "float64"),
)


class Result(NamedTuple):
    """Seconds a row, by interface."""

    name: str
    is_linear: bool
    size: Size
    ours: dict[str, float]
    peer: dict[str, float]

    def ratio(self, interface: str) -> float:
        return self.peer[interface] / self.ours[interface]

    def cell(self, interface: str) -> str:
        versus = f" ({figure(self.ratio(interface))}×)" if interface in self.peer else ""
        return duration(self.ours[interface]) + versus


def time_ours(timer: Timer, ours: AdaptiveFilter, first: Any, later: Any) -> dict[str, float]:
    X, y = later
    rows, targets = list(X), y.tolist()
    times = {"fit": timer.best(lambda: ours.fit(*first), seconds=SECONDS) / len(first[1])}
    learning = {
        "partial_fit": lambda f: f.partial_fit(X, y),
        "adapt": lambda f: f.adapt(X, y),
        "learn_one": lambda f: one_by_one(f.learn_one, rows, targets),
    }
    for interface, work in learning.items():
        times[interface] = timer.best(work, lambda: deepcopy(ours), SECONDS) / len(X)
    times["predict"] = timer.best(lambda: ours.predict(X), seconds=SECONDS) / len(X)
    times["predict_one"] = timer.best(lambda: one_by_one(ours.predict_one, rows), None, SECONDS)
    times["predict_one"] /= len(X)
    return times


def time_peer(
    timer: Timer, ours: AdaptiveFilter, first: Any, later: Any, dtype: str
) -> dict[str, float] | None:
    """None if the peer, in this precision, does not learn as well as we do."""
    name, params = type(ours).__name__, ours.native_.params
    (X, y), later = ([array.astype(dtype, copy=False) for array in pair] for pair in (first, later))
    latest = {}

    def fit_time(cls: Any, rows: int) -> float:
        def fit() -> None:
            latest[cls] = cls(X.shape[1], params, dtype)
            latest[cls].fit(X[:rows], y[:rows])

        return timer.best(fit, seconds=SECONDS) / len(X[:rows])

    streaming, batch = streaming_peer(name), batch_peer(name)
    times = {"fit": fit_time(streaming, PEER_ROWS)}
    peer = latest[streaming]
    if batch:
        rows = len(X) if name == "SWKRLS" else BATCH_PEER_ROWS
        times["fit"] = min(times["fit"], fit_time(batch, rows))
    times["adapt"] = timer.best(lambda f: f.adapt(*later), lambda: deepcopy(peer), SECONDS)
    times["predict"] = timer.best(lambda: peer.predict(later[0]), seconds=SECONDS)
    times["adapt"] /= len(later[0])
    times["predict"] /= len(later[0])

    twin = type(ours)(**ours.get_params()).partial_fit(X[:PEER_ROWS], y[:PEER_ROWS])
    errors = [np.std(f.predict(later[0]) - later[1]) for f in (twin, peer)]
    return times if np.isclose(*errors, rtol=0.1) else None


def measure(timer: Timer, cls: type[AdaptiveFilter], size: Size) -> Result:
    ours = sized(cls, size.centres, size.inputs, size.dtype)
    rows, call_rows = size.rows, size.call_rows
    if cls.name in KEEP_EVERY_SAMPLE:
        rows, call_rows = size.centres, min(call_rows, 100)
        ours.set_params(budget=rows + call_rows)
    X, y = samples(rows + call_rows, size.inputs, size.dtype)
    data = (X[:rows], y[:rows]), (X[rows:], y[rows:])
    times = time_ours(timer, ours, *data)
    with np.errstate(all="ignore"):
        peer = time_peer(timer, ours, *data, size.dtype) or time_peer(timer, ours, *data, "float64")
    if peer is None:
        raise SystemExit(f"{cls.__name__} and its peer disagree at {size}")
    return Result(cls.__name__, not hasattr(cls, "kernel"), size, times, peer)


def time_ranges(results: list[Result]) -> Iterator[list[object]]:
    for size in SIZES:
        kernel = [result.ours for result in results if result.size == size and not result.is_linear]
        spans = [sorted(times[interface] for times in kernel) for interface in INTERFACES]
        if kernel:
            yield [size, *(f"{duration(span[0])} to {duration(span[-1])}" for span in spans)]


def ratio_ranges(results: list[Result]) -> Iterator[list[object]]:
    kernel = [result for result in results if not result.is_linear]
    groups = {
        "`fit`": [result.ratio("fit") for result in results],
        "`adapt`": [result.ratio("adapt") for result in results],
        "`predict`, with a kernel": [result.ratio("predict") for result in kernel],
        "The same, at 200 inputs": [it.ratio("predict") for it in kernel if it.size.inputs == 200],
        "`predict`, linear": [result.ratio("predict") for result in results if result.is_linear],
    }
    for name, ratios in groups.items():
        if ratios:
            spread = (f"{figure(ratio)}×" for ratio in np.quantile(ratios, [0, 0.5, 1]))
            yield [
                name,
                len(ratios),
                *spread,
                *(sum(r < limit for r in ratios) for limit in (1, 2)),
            ]


def worst(results: list[Result]) -> Iterator[list[object]]:
    cells = [(result, interface) for result in results for interface in ("fit", "adapt")]
    for result, interface in sorted(cells, key=lambda cell: cell[0].ratio(cell[1]))[:WORST]:
        times = (duration(side[interface]) for side in (result.ours, result.peer))
        ratio = f"{figure(result.ratio(interface))}×"
        yield [f"{result.name} `{interface}`", result.size, *times, ratio]


def run(timer: Timer, classes: Sequence[type[AdaptiveFilter]], every_cell: bool) -> None:
    with threads(1):
        results = [measure(timer, cls, size) for size in SIZES for cls in classes]
    calls = [f"`{name}`" for name in INTERFACES]
    for size in SIZES if every_cell else ():
        cells = ([it.name, *map(it.cell, INTERFACES)] for it in results if it.size == size)
        print_table(str(size), ["Filter", *calls], cells)
    header = ["Centres × inputs", *calls]
    print_table(
        "A row, from the fastest kernel filter to the slowest", header, time_ranges(results)
    )
    header = ["Call", "Cells", "Least", "Median", "Most", "Under 1×", "Under 2×"]
    print_table("Times faster than the peer", header, ratio_ranges(results))
    header = ["Call", "Size", "A row", "Peer", "Times faster"]
    print_table("The worst cells of `fit` and `adapt`", header, worst(results))
