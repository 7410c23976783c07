"""A metric over levels and trends, for tracks of which only a few may matter."""

import numpy as np

from kafedge.arrays import Floats
from kafedge.rul import config
from kafedge.rul.features.averages import PARTS
from kafedge.rul.features.metric import Metric, learn_metric, standardised
from kafedge.rul.features.pilot import Pilot
from kafedge.rul.samples.examples import Examples

LEVEL_AND_TRENDS = np.vstack([np.ones(PARTS), -np.eye(PARTS)[1:]])
"""From a track to its shortest average, and that average's distance from each other part."""
PASSAGE_TIMES = np.eye(PARTS)[:, 1:]
"""From the first passage's track to its times. Its distance is a level already."""


def mean_life(rows: Examples, cap: float) -> float:
    return float(np.average(rows.life.clip(0, cap), weights=rows.weight))


def fit_trend_metric(
    start: Floats, rows: Examples, cap: float, width: int, rng: np.random.Generator
) -> Metric:
    """`start` takes the tracks to the inputs that it may use."""
    known = rows.sample(config.Trends.pilot_rows, rng)
    life = known.life.clip(0, cap) - mean_life(known, cap)
    penalty = config.Trends.pilot_penalty / rows.failed_units * known.weight.sum()

    def gradients(matrix: Floats) -> tuple[Examples, Floats]:
        x = known.tracks @ matrix
        pilot = Pilot(x, life, known.weight, rng, config.Trends.pilot_centers, penalty)
        return known, pilot.gradients(x)

    start = standardised(start, known)
    return Metric.bounded(
        learn_metric(start, gradients, [width], config.Trends.scaling_rounds), rows
    )
