"""Any of the filters as a regressor. It learns row by row, so their order matters."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from kafedge import arrays
from kafedge.pipeline import Pipeline
from kafedge.rul.regressors.base import Regressor
from kafedge.rul.samples.examples import Examples


@dataclass(frozen=True, kw_only=True)
class Online(Regressor):
    order: str
    resamples: bool
    """Whether it sees rows as often as they weigh, since a filter takes no weights."""

    @property
    def _feeds_back(self) -> bool:
        return "feedback_step_size" in self.filter.params

    def learn(self, pipeline: Pipeline, rows: Examples, rng: np.random.Generator) -> int:
        rows = self._in_order(self._unweighted(rows, rng) if self.resamples else rows, rng)
        rows, x, y = self.samples(pipeline, rows)
        for first, end in pairwise(arrays.runs(rows.history) if self._feeds_back else (0, len(x))):
            self.filter.fit(x[first:end], y[first:end])
            self.filter.end_sequence()
        return len(rows)

    def _unweighted(self, rows: Examples, rng: np.random.Generator) -> Examples:
        if self._feeds_back:
            # Whole sequences: every real history, and a quarter of the left-truncated ones.
            return rows[rows.real & ((rows.history == rows.unit) | (rows.history % 4 == 0))]
        # Only a kernel that falls to zero can leave the rest of its function to real rows.
        rows = rows if self.filter.params.get("kernel") == "gaussian" else rows[rows.real]
        most = self.rules.rows + self.rules.late_rows
        return rows.sample(min(most, int(rows.weight.sum() / rows.weight.max()) + 1), rng)

    def _in_order(self, rows: Examples, rng: np.random.Generator) -> Examples:
        if self.order == "shuffled" and self._feeds_back:
            key = rng.permutation(rows.history.max() + 1)[rows.history]
        elif self.order == "shuffled":
            key = rng.permutation(len(rows))
        else:
            lengths = np.bincount(rows.unit, rows.real & (rows.history == rows.unit))
            direction = {"natural": 0, "ascending": 1, "descending": -1}[self.order]
            key = np.argsort(np.argsort(direction * lengths, kind="stable"))[rows.unit]
        return rows[np.argsort(key, kind="stable")]
