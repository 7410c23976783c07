"""The default regressor: a Nyström ridge whose centres are rounded before it learns."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from kafedge import _native
from kafedge.arrays import Floats
from kafedge.format.kernel_sum import Grid
from kafedge.pipeline import Pipeline
from kafedge.rul.config import Centers, Fitting, Metric
from kafedge.rul.features.pilot import choose_centers
from kafedge.rul.regressors.base import Regressor
from kafedge.rul.samples.examples import Examples

FILTER = "nystrom-krls"


@dataclass(frozen=True, kw_only=True)
class OnGrid(Regressor):
    @classmethod
    def start(
        cls,
        centers: Floats,
        params: Mapping[str, Any],
        dtype: str = "float64",
        two_sided: bool = False,
    ) -> Self:
        """On these centres, rounded so that the weights suit the centres that ship."""
        filter_ = _native.Filter(FILTER, centers.shape[1], dtype, params)
        grid = replace(Grid.around(centers, params["bandwidth"], "int8"), two_sided=two_sided)
        filter_.set_centers(np.unique(grid.round(centers), axis=0).astype(dtype))
        return cls(filter=filter_, grid=grid, rules=Fitting())

    def regularized(self, regularization: float) -> Self:
        """As it would be with this larger one, at a small share of the cost of learning again."""
        return replace(self, filter=self.filter.regularized(regularization))

    def learn(self, pipeline: Pipeline, rows: Examples, rng: np.random.Generator) -> int:
        whole = rows.sample(self.rules.rows, rng, ~rows.late)
        rows = Examples.join(whole, rows.sample(self.rules.late_rows, rng, rows.late))
        rows, x, y = self.samples(pipeline, rows)
        self.filter.partial_fit(x, y, rows.weight.astype(x.dtype))
        return len(rows)


def spread_centers(
    pipeline: Pipeline, rows: Examples, budget: int, bandwidth: float, rng: np.random.Generator
) -> Floats:
    """Centres for each kind of example, so that none is crowded out by the commonest."""
    late_share, worn_share = Centers.late_share, Centers.worn_share
    chosen: list[Floats] = []
    for late, real, share in (
        (True, False, late_share * worn_share),
        (False, False, (1 - late_share) * worn_share),
        (True, True, late_share * (1 - worn_share)),
        (False, True, None),
    ):
        count = int(budget * share) if share else budget - sum(map(len, chosen))
        group = (rows.late == late) & (rows.real == real)
        if count and group.any():
            some = rows.sample(max(Metric.candidates, 4 * count), rng, group)
            x = pipeline.project(some.tracks, some.flags)
            chosen.append(choose_centers(x, count, bandwidth, rng))
    return np.concatenate(chosen)
