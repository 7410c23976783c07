"""Cross-validation by unit. Every loop over folds is `Folds.map`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from kafedge.arrays import Indexes, Mask

_Result = TypeVar("_Result")
Advance = Callable[[float], None]
"""Is told each share of the work as it is done."""


def unwatched(_: float) -> None:
    """For work whose progress nobody follows."""


@dataclass(frozen=True)
class Folds:
    of_unit: Indexes

    @classmethod
    def deal(cls, failed: Mask, count: int, rng: np.random.Generator | None = None) -> Self:
        """Failed units are dealt first, so that every fold has its share. `rng` shuffles them."""
        order = np.arange(len(failed)) if rng is None else rng.permutation(len(failed))
        return cls(np.argsort(order[np.argsort(~failed[order], kind="stable")]) % count)

    @property
    def held_out(self) -> list[Mask]:
        return [self.of_unit == fold for fold in np.unique(self.of_unit)]

    def map(
        self, work: Callable[[Mask], _Result], advance: Advance = unwatched, n_jobs: int | None = 1
    ) -> list[_Result]:
        """What `work` makes of each fold's held-out units. Other than 1, `n_jobs` is joblib's."""
        return run_all([(work, units) for units in self.held_out], advance, n_jobs)


def run_all(
    tasks: Sequence[tuple[Callable[[Mask], _Result], Mask]], advance: Advance, n_jobs: int | None
) -> list[_Result]:
    """Each task's result, in order."""
    outcomes = (work(units) for work, units in tasks)
    if n_jobs != 1:
        # Imported on use, so that training starts quickly.
        from joblib import Parallel, delayed
        from joblib.parallel import get_active_backend

        streams = get_active_backend()[0].supports_return_generator
        parallel = Parallel(n_jobs, return_as="generator" if streams else "list")
        outcomes = parallel(delayed(work)(units) for work, units in tasks)
    results = []
    for outcome in outcomes:
        results.append(outcome)
        advance(1 / len(tasks))
    return results
