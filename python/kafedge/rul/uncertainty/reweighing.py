"""As a model learns new units, how far it leans on age alone and on its second opinion."""

from dataclasses import replace

import numpy as np

from kafedge.arrays import Floats
from kafedge.pipeline import UNLIMITED, Pipeline
from kafedge.rul.answers import Answers
from kafedge.rul.regressors.base import Output
from kafedge.rul.samples.histories import Histories
from kafedge.rul.selection.age_alone import AgePrior
from kafedge.rul.uncertainty.fallback import Fallback
from kafedge.rul.uncertainty.status import SHORT_HISTORY


def reweighed(
    pipeline: Pipeline, answers: Answers, units: Histories, weight: Floats, share: float
) -> Pipeline:
    """Moved by `share` towards what would have suited these `answers` to units not yet learned."""
    prior, fallback = pipeline.get(AgePrior), pipeline.get(Fallback)
    known, levels = weight > 0, answers.outlook("level")
    if prior and prior.weight < 1 and known.any():
        towards = (np.interp(units.age, prior.ages, prior.lives) - levels)[known]
        errors = (units.life.clip(0, pipeline[Output].cap) - levels)[known]
        further = np.sum(weight[known] * towards * errors) / (weight[known] @ towards**2 or 1)
        best = float(np.clip(prior.weight + further * (1 - prior.weight), 0, 1))
        pipeline = pipeline.with_stages(replace(prior, weight=_part_way(prior.weight, best, share)))

    settled = answers.status & SHORT_HISTORY == 0
    if fallback and fallback.above < UNLIMITED and settled.any():
        # The second opinion learns nothing. So the two differ more as the model gets better, and
        # it takes more, by the root of the fleet's growth, to overrule the model.
        above, below = fallback.limits(levels[settled], answers.outlook("fallback_level")[settled])
        above, below = max(above, fallback.above), max(below, fallback.below)
        pipeline = pipeline.with_stages(
            replace(
                fallback,
                above=_part_way(fallback.above, above, share),
                below=_part_way(fallback.below, below, share),
                patience=fallback.patience / (1 - share) ** 0.5,
            )
        )
    return pipeline


def _part_way(start: float, end: float, share: float) -> float:
    return start + share * (end - start)
