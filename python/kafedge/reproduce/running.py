"""Runs the paper's experiments, and judges the results."""

import multiprocessing
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from multiprocessing.pool import ThreadPool
from typing import Any, NamedTuple

import numpy as np

from kafedge import _native, metrics
from kafedge.arrays import Floats, Indexes
from kafedge.reproduce.protocol import fleets, paper_data, truth
from kafedge.reproduce.published import Figures, Run
from kafedge.rul import RulModel


@dataclass(frozen=True)
class Outcome:
    run: Run
    ours: Figures
    predicted: Floats
    """The life of each test engine."""
    centers: Floats

    @property
    def admissions(self) -> Indexes:
        """The training rows that became centres. In a dictionary that only grows, that is when."""
        kept = {center.tobytes() for center in self.centers}
        rows = paper_data(self.run.scaling, self.run.order).inputs
        return np.flatnonzero([row.tobytes() in kept for row in rows])

    @property
    def matches(self) -> bool:
        return self.ours.matches(self.run.paper)

    @property
    def verdict(self) -> str:
        return "match" if self.matches else self.run.caveat or "MISMATCH"

    def to_json(self) -> dict[str, Any]:
        return {
            **asdict(self.run),
            "ours": asdict(self.ours),
            "reproducible": self.run.caveat is None,
            "matches": self.matches,
        }


def rerun(run: Run) -> Outcome:
    """Like the paper's, our time is that of training."""
    data = paper_data(run.scaling, run.order)
    start = time.perf_counter()
    learner = _native.Filter(run.filter, data.inputs.shape[1], "float64", run.params)
    learner.fit(data.inputs, data.labels)
    seconds = time.perf_counter() - start
    predicted, centers = learner.predict(data.test_inputs), learner.centers
    return Outcome(run, _figures(predicted, len(centers), seconds), predicted, centers)


class DefaultModel(NamedTuple):
    """What `kafedge train FD001` makes, on the paper's test."""

    ours: Figures
    predicted: Floats


def run_default_model() -> DefaultModel:
    """Its time includes the cross-validation that chooses its recipe."""
    train, test = fleets()
    start = time.perf_counter()
    model = RulModel().fit(train)
    seconds = time.perf_counter() - start
    predicted = model.predict(test)["rul"].to_numpy()
    return DefaultModel(_figures(predicted, len(model.filter.centers), seconds), predicted)


def _figures(predicted: Floats, centers: int, seconds: float) -> Figures:
    pair = predicted, truth()
    scores = metrics.rmse(*pair), metrics.score(*pair), *metrics.timeliness(*pair)
    return Figures(centers, *scores, seconds)


def rerun_all(runs: Sequence[Run], workers: int, advance: Callable[[float], None]) -> list[Outcome]:
    """The outcomes in the order of `runs`. `advance` is told each finished run's `effort`."""
    for run in runs:
        paper_data(run.scaling, run.order)  # cached here, so that no two threads download it
    # Longest first, so that the workers finish together.
    queue = sorted(range(len(runs)), key=lambda index: -effort(runs[index]))
    outcomes: dict[int, Outcome] = {}
    # Unlike an executor's, this pool's threads do not hold up Ctrl-C.
    with ThreadPool(workers) as pool:
        finished = pool.imap_unordered(lambda index: (index, rerun(runs[index])), queue)
        while len(outcomes) < len(runs):
            # Under the signal handler that polars installs, Ctrl-C does not end an untimed wait.
            with suppress(multiprocessing.TimeoutError):
                index, outcome = finished.next(timeout=0.1)
                outcomes[index] = outcome
                advance(effort(outcome.run))
    return [outcomes[index] for index in range(len(runs))]


def effort(run: Run) -> float:
    """Roughly in proportion to the run's time here."""
    centers = run.paper.centers
    passes = {"fb-krls": 2, "ans-qkrls": 2, "qald-krls": 2, "ald-krls": 1}.get(run.filter, 0)
    return centers * (50 + passes * centers)
