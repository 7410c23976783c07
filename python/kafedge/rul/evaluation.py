"""Scores a model's answers on units whose lives are known."""

from typing import Any

import numpy as np

from kafedge import _native, metrics
from kafedge.arrays import Doubles, Singles, spread
from kafedge.data import Fleet
from kafedge.rul.answers import Answers

MOST_DISTRIBUTIONS = 50_000
"""Of more readings, an even spread stands for all in the scores of the distribution."""


def evaluate(
    model: _native.Pipeline, answers: Answers, fleet: Fleet, cap: float, all_readings: bool = False
) -> dict[str, Any]:
    """From the answer to every reading."""
    rul, lower, upper = answers.rows[:, :3].T
    figures = metrics.evaluate(fleet, rul, lower, upper, cap, all_readings=all_readings)
    scored = metrics.scored_rows(fleet, cap, all_readings)
    some = spread(len(scored.rows), MOST_DISTRIBUTIONS)
    quantiles = even_quantiles(model, answers.outlooks[scored.rows[some]], cap)
    scores = metrics.distribution_scores(
        quantiles, scored.life[some].clip(max=cap), scored.weight[some]
    )
    protocol = figures.pop("protocol")
    return figures | scores | {"protocol": protocol}


def even_quantiles(model: _native.Pipeline, outlooks: Singles, cap: float) -> Doubles:
    """The quantiles of min(life, cap) at `metrics.LEVELS`, a row for each outlook."""
    known = model.probabilities
    between = np.array([np.interp(metrics.LEVELS, known, one) for one in np.eye(len(known))])
    return np.asarray((model.quantiles(outlooks).reshape(-1, len(known)) @ between).clip(0, cap))
