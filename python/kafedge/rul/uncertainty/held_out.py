"""Gathers a model's errors on units that it has not learned, by the route that ships."""

import numpy as np

from kafedge import _native
from kafedge.arrays import Floats
from kafedge.rul.answers import Answers
from kafedge.rul.config import Selection
from kafedge.rul.samples.examples import sampled
from kafedge.rul.samples.histories import Histories
from kafedge.rul.uncertainty.calibration import Calibration


def with_errors(
    calibration: Calibration,
    model: _native.Pipeline,
    weighted: list[tuple[Histories, Floats]],
    rng: np.random.Generator,
) -> Calibration:
    """`weighted` has histories, each with a weight for every row. Censored rows count as bounds."""
    for histories, weight in weighted:
        weight = sampled(weight, Selection.scored_rows, rng)
        if (rows := weight > 0).any():
            answers = Answers(model.run(histories.rows(rows))[0])
            kind, level = answers.outlook("kind"), answers.outlook("level")
            exact = histories.failed[histories.owner[rows]]
            calibration = calibration.add(kind, level, histories.life[rows], exact, weight[rows])
    return calibration
