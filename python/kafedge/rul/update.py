"""Learns from newly failed units, without the old data."""

from dataclasses import replace

import numpy as np

from kafedge.arrays import Floats, Indexes, Mask
from kafedge.data import Fleet
from kafedge.errors import TrainingError
from kafedge.rul import config
from kafedge.rul.answers import Answers
from kafedge.rul.learning import learning_from
from kafedge.rul.preprocessing.clock import Clock
from kafedge.rul.recipes import RECIPES
from kafedge.rul.samples import censoring
from kafedge.rul.samples.examples import time_weights
from kafedge.rul.samples.histories import Histories, thinned
from kafedge.rul.samples.register import Register, choose_witnesses
from kafedge.rul.selection.age_alone import AgePrior
from kafedge.rul.trained import Trained
from kafedge.rul.uncertainty import status
from kafedge.rul.uncertainty.calibration import Distribution
from kafedge.rul.uncertainty.held_out import with_errors
from kafedge.rul.uncertainty.reweighing import reweighed


def update(model: Trained, fleet: Fleet, all_failed: bool) -> tuple[Trained, dict[str, int]]:
    """The updated model, and how many units were learned, already known and still running."""
    with learning_from(fleet):
        return _update(model, thinned(fleet), all_failed)


def _update(model: Trained, fleet: Fleet, all_failed: bool) -> tuple[Trained, dict[str, int]]:
    known, time = model.register, model.time
    histories = Histories.of(fleet, model.inputs.names, model.inputs.levels).less(
        model.inputs.offsets
    )
    exits = histories.lifetimes.exit
    witnesses = known.witnesses or choose_witnesses(fleet, model.inputs.names)
    seen = Register.of(fleet, histories, witnesses, exits - time.cap)
    places = known.find(fleet, exits, time.step, time.knows_age)
    until = np.append(known.learned_until, -np.inf)[places]
    known_exits = np.append(known.lifetimes.exit, -np.inf)[places]
    unseen = ~np.isin(seen.fingerprints, known.fingerprints) & (until < np.inf)
    unseen &= ~_repeats(seen, seen.find(fleet, exits, time.step, time.knows_age))
    counts = {
        "learned": int((unseen & histories.failed).sum()),
        "already_known": int((~unseen & histories.failed).sum()),
        "still_running": int((~histories.failed).sum()),
    }
    if not counts["learned"]:
        return model, counts

    # Running units go in with the failed ones, or the model would learn that every unit fails.
    units = np.flatnonzero(unseen & (exits >= known_exits - time.step))
    seen = replace(seen, learned_until=np.maximum(seen.learned_until, until))
    register = known.merged(seen, units, places[units])
    histories = replace(histories.take(units), unit=np.arange(len(units)))
    _check(model, fleet, histories, units, fleet.states_outcomes or all_failed)
    is_new = histories.age > until[units][histories.owner].astype(np.float32)
    weight = is_new * histories.censoring_weights(register.lifetimes, time.cap)
    updated = _learn(model, histories, weight, register.lifetimes.survivors)

    recorded = known_exits[units].astype(np.float32)
    added = {
        "units": int((places[units] < 0).sum()),
        "failed_units": counts["learned"],
        "readings": int((histories.age > recorded[histories.owner]).sum()),
    }
    clock, prior = model.pipeline[Clock], updated.pipeline.get(AgePrior)
    pipeline = updated.pipeline.with_stages(
        replace(clock, oldest=max(clock.oldest, float(histories.age.max()) + time.step)),
        prior and AgePrior.fit(register.lifetimes, time.cap, prior.weight, len(prior.ages)),
    )
    figures = updated.figures | {name: model.figures[name] + n for name, n in added.items()}
    mean_life = register.lifetimes.mean_life()
    return replace(
        updated, pipeline=pipeline, register=register, mean_life=mean_life, figures=figures
    ), counts


def _repeats(seen: Register, places: Indexes) -> Mask:
    """The units that copy an earlier one of their own table, in which they have these `places`."""
    units, failed = np.arange(len(places)), seen.lifetimes.failed
    is_rounded = (places >= 0) & (places < units) & failed & failed[places]
    return is_rounded | ~np.isin(units, np.unique(seen.fingerprints, return_index=True)[1])


def _check(
    model: Trained, fleet: Fleet, histories: Histories, units: Indexes, trusted: bool
) -> None:
    """Refuses units of another kind, and units that were taken as failed and do not look it."""
    answers = Answers(model.runner.run(histories.rows())[0])
    strange = answers.status & (status.UNFAMILIAR_CONDITIONS | status.UNKNOWN_LEVEL) > 0
    faulty = answers.status & status.SENSOR_FAULT > 0
    by_unit = np.add.reduceat(strange, histories.first, dtype=np.int64) / histories.lengths
    if by_unit.max() > config.Censoring.most_strange:
        unit = fleet.units[int(units[by_unit.argmax()])]
        raise TrainingError(
            f"unit {unit!r} ran under conditions, or has a level, that the model never saw, "
            f"in {by_unit.max():.0%} of its readings. Train anew on the old and the new units"
        )
    if faulty.mean() > config.Censoring.most_strange:
        raise TrainingError(
            f"a sensor is stuck or far from what the model learned in {faulty.mean():.0%} of the "
            "readings. If these are another kind of unit, train anew on the old and the new"
        )
    if model.foretells and not trusted:
        censoring.require_end_state(answers.rul[histories.last], model.time)


def _learn(model: Trained, histories: Histories, weight: Floats, survivors: float) -> Trained:
    """Each unit is scored before it is learned. Older errors fade: a poorer model made them."""
    time, pipeline, calibration = model.time, model.pipeline, model.calibration
    recipe = RECIPES[model.recipe](model.settings, time, model.augmentation)
    failed, examples = len(model.register.fingerprints), model.figures["examples"]
    rng, scoring = (
        np.random.default_rng([model.settings.seed, failed, *more]) for more in ([], [1])
    )
    rows = recipe.examples(pipeline, histories, weight, rng)
    # A copy learns, so that a failure leaves the model as it was.
    regressor = model.regressor.copy()
    batches = min(regressor.rules.batches, int(histories.failed.sum()))
    for batch in np.array_split(np.arange(len(histories)), batches):
        held, own = histories.take(batch), weight[np.isin(histories.owner, batch)]
        held = replace(held, life=np.where(own > 0, held.life, np.nan))
        weighted = [
            (held, own * time_weights(held, time)),
            *recipe.truncated(pipeline, held, scoring),
        ]
        kept = failed / (failed := failed + int(held.failed.sum()))
        runner = regressor.behind(pipeline)
        calibration = with_errors(calibration.faded(kept), runner, weighted, scoring)
        pipeline = reweighed(pipeline, Answers(runner.run(held.rows())[0]), held, own, 1 - kept)
        if (part := np.isin(rows.unit, batch)).any():
            examples += regressor.learn(pipeline, rows[part], rng)

    distribution = calibration.distribution(pipeline[Distribution].probabilities, failed, survivors)
    return replace(
        model,
        pipeline=pipeline.with_stages(distribution),
        regressor=regressor,
        calibration=calibration,
        figures=model.figures | {"examples": examples},
    )
