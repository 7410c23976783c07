"""Adds the stages after the filter to the model that was chosen, from its held-out fits."""

import numpy as np

from kafedge.arrays import Floats, Mask
from kafedge.pipeline import Pipeline
from kafedge.rul import config
from kafedge.rul.answers import Answers
from kafedge.rul.preprocessing.cleaning import Cleaning
from kafedge.rul.preprocessing.clock import Clock
from kafedge.rul.samples.examples import observed, sampled, time_weights
from kafedge.rul.selection.age_alone import AgePrior
from kafedge.rul.selection.choice import Choice, Exam
from kafedge.rul.uncertainty.calibration import Calibration
from kafedge.rul.uncertainty.fallback import Sound, add_fallback
from kafedge.rul.uncertainty.held_out import with_errors
from kafedge.rul.uncertainty.ratchet import Ratchet
from kafedge.rul.uncertainty.repair import Repair


def finish(
    choice: Choice, pipeline: Pipeline, exam: Exam | None, importance: Floats
) -> tuple[Pipeline, Calibration, bool]:
    """The whole pipeline, its errors, and whether it foretells failure.

    With no `exam`, nothing is known of its errors: it doubts nothing, and every interval is all.
    """
    recipe, draft, rows, _ = choice.candidate
    histories, plan, time = draft.histories, draft.plan, recipe.time
    lifetimes, failed = histories.lifetimes, int(histories.failed.sum())
    rng = np.random.default_rng([recipe.settings.seed, 2])
    ratchet = Ratchet.fit(time.cap) if recipe.remembers else None
    calibration = Calibration.empty(recipe.kinds, plan.knots, time.cap)

    def completed(pipeline: Pipeline, learned: Mask) -> Pipeline:
        prior = AgePrior.fit(lifetimes[learned], time.cap, choice.prior, plan.age_knots)
        return pipeline.with_stages(prior, ratchet)

    pipeline = completed(pipeline, np.ones(len(histories), bool))
    if exam is None:
        return (
            pipeline.with_stages(
                calibration.distribution(plan.probabilities, failed, lifetimes.survivors)
            ),
            calibration,
            True,
        )

    pipeline = recipe.guarded(draft, pipeline, importance)
    # The last readings show whether it foretells failure, and the others how it judges sound ones.
    checked = sampled(time_weights(histories, time), config.Fallback.rows, rng) > 0
    checked[histories.last] = True
    levels, fits = np.zeros(len(histories.age)), iter(choice.held_out)

    def hold_out(units: Mask) -> None:
        nonlocal calibration
        fit, held = next(fits), histories.take(np.flatnonzero(units))
        guarded = fit.pipeline.with_stages(pipeline[Clock], pipeline[Cleaning])
        model, own = fit.regressor.behind(completed(guarded, ~units)), units[histories.owner]
        weighted = [(held, time_weights(held, time)), *recipe.truncated(pipeline, held, rng)]
        calibration = with_errors(calibration, model, weighted, rng)
        levels[own & checked] = Answers(model.run(held.rows(checked[own]))[0]).rul

    exam.folds.map(hold_out)
    pipeline = pipeline.with_stages(
        calibration.distribution(plan.probabilities, failed, lifetimes.survivors)
    )
    ends = histories.last[histories.failed]
    missed = (
        levels[ends] - np.nan_to_num(histories.life[ends])
        > config.Censoring.still_running * time.cycle
    )
    foretells = bool(missed.mean() < config.Censoring.most_running / 2)
    if not (recipe.remembers and plan.fallback_centers):
        return pipeline, calibration, foretells

    if foretells:
        pipeline = pipeline.with_stages(Repair.fit(rows[rows.history == rows.unit], time.cap))
    longer = recipe.past_failure(pipeline, histories.sample(config.Fallback.history_rows))
    sound = Sound(
        observed(pipeline, histories, 1.0 * checked), histories.age[checked], levels[checked]
    )
    return (
        add_fallback(
            pipeline, longer, sound, lifetimes.survivors, importance, exam.folds, time, plan, rng
        ),
        calibration,
        foretells,
    )
