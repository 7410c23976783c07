"""The steps of training, from a fleet to a calibrated model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from kafedge.data import Fleet
from kafedge.errors import TrainingError
from kafedge.pipeline import Pipeline
from kafedge.rul import config, importance
from kafedge.rul.features.health import Health
from kafedge.rul.learning import learning_from
from kafedge.rul.preprocessing.regimes import Regimes
from kafedge.rul.recipes import RECIPES
from kafedge.rul.recipes.base import TrainingSet
from kafedge.rul.recipes.sizing import TooLarge
from kafedge.rul.samples import censoring
from kafedge.rul.samples.histories import Histories, thinned
from kafedge.rul.samples.register import Register, choose_witnesses
from kafedge.rul.selection.choice import Candidate, Choice, Exam, beats_age_alone, examine
from kafedge.rul.selection.folds import Advance
from kafedge.rul.settings import Settings
from kafedge.rul.timescale import Timescale
from kafedge.rul.trained import Trained
from kafedge.rul.uncertainty.finishing import finish


def train(whole: Fleet, settings: Settings, calibrate: bool, advance: Advance) -> Trained:
    """Without `calibrate` there is no cross-validation, which takes most of the time."""
    with learning_from(whole):
        return _train(whole, settings, calibrate, advance)


def _train(whole: Fleet, settings: Settings, calibrate: bool, advance: Advance) -> Trained:
    fleet = thinned(whole)
    if len(fleet.names) > (most := config.Size.most_columns):
        raise TrainingError(f"there are {len(fleet.names)} columns, and a model takes {most}")
    settings = replace(settings, keep=tuple(fleet.find(settings.keep).values()))
    data = TrainingSet(fleet, Histories.of(fleet, fleet.names), settings.keep)
    if data.failed < (fewest := config.Size.fewest_failed):
        raise TrainingError(f"training needs at least {fewest} failed units, and has {data.failed}")
    time = Timescale.of(data.histories, settings.cap, fleet.columns)

    candidates = _candidates(data, settings, time)
    first = next(candidates)
    doubtful = 0 if fleet.states_outcomes or settings.all_failed else _check_end_state(first)
    exam = (
        Exam.of(data.histories, time.cap, np.random.default_rng(settings.seed))
        if calibrate
        else None
    )
    if exam is None:
        choice = Choice(first, -1, first.recipe.least_prior, np.nan, [])
    else:
        choice = _choose(first, candidates, exam, advance)

    recipe, draft, rows, rng = choice.candidate
    fits = recipe.fit(draft, rows, rng)
    # With nothing to go by, the middle of the settings is the safest.
    pipeline, regressor, examples = fits[choice.variant if exam else len(fits) // 2]
    inputs, histories = draft.inputs, draft.histories
    typical = rows.sample(config.Size.probes // 4, rng, rows.real & (rows.history == rows.unit))
    shares = importance.shares(
        importance.effects(recipe, inputs, pipeline, regressor, typical), inputs
    )
    pipeline, calibration, foretells = finish(choice, pipeline, exam, np.array([*shares.values()]))
    advance(1 if exam is None else 1 / 3)

    witnesses = choose_witnesses(fleet, inputs.names or list(fleet.names))
    learned_until = recipe.learned_until(histories.lifetimes.exit)
    probes = regressor.features(pipeline, rows.sample(config.Size.probes, rng, rows.real))
    return Trained(
        settings=settings,
        recipe=recipe.name,
        columns=fleet.columns,
        inputs=inputs,
        time=time,
        pipeline=pipeline,
        regressor=regressor,
        augmentation=recipe.augmentation,
        calibration=calibration,
        register=Register.of(fleet, histories, witnesses, learned_until).failed_only(),
        mean_life=histories.lifetimes.mean_life(),
        foretells=foretells,
        probes=probes.astype(np.float32),
        importance=shares,
        figures={
            "held_out_rmse": exam and choice.error**0.5,
            "age_rmse": exam and exam.error(exam.by_age) ** 0.5,
            "age_weight": choice.prior,
            "units": fleet.n_units,
            "failed_units": data.failed,
            "doubtful_failures": doubtful,
            "readings": whole.n_rows,
            "examples": examples,
            **_describe(pipeline, inputs.conditions),
        },
    )


def _candidates(data: TrainingSet, settings: Settings, time: Timescale) -> Iterator[Candidate]:
    """The recipes that the settings allow and that suit the fleet, each made on demand."""
    names = ("health", "trends", "age") if settings.features == "history" else (settings.features,)
    refusals: list[TrainingError] = []
    for name in names:
        too_large = [error for error in refusals if isinstance(error, TooLarge)]
        if name == "age" and too_large and len(refusals) == len(names) - 1:
            # A model that ignores the sensors is no answer to too few bytes.
            raise min(too_large, key=lambda error: error.least)
        recipe = RECIPES[name](settings, time, config.Augmentation())
        rng = np.random.default_rng(settings.seed)
        try:
            draft = recipe.draft(data, rng)
        except TrainingError as error:
            refusals.append(error)
            continue
        yield Candidate(recipe, draft, recipe.training_examples(draft, rng), rng)
    if len(refusals) == len(names):
        raise refusals[-1]


def _choose(first: Candidate, others: Iterator[Candidate], exam: Exam, advance: Advance) -> Choice:
    """The best on held-out units. Age alone comes last, and is taken unless another beats it."""
    best = examine(first, exam, lambda share: advance(share / 3))
    for candidate in others:
        if candidate.recipe.least_prior:
            if not beats_age_alone(best, exam):
                best = examine(candidate, exam, lambda _: None)
        elif first.recipe.settings.suits_grid:
            # Another filter is the user's choice to try, and may take minutes for each recipe.
            choice = examine(candidate, exam, lambda _: None)
            best = min(
                best,
                choice,
                key=lambda it: it.error * (1 + it.candidate.recipe.handicap / exam.failed),
            )
    advance(1 / 3)
    return best


def _check_end_state(candidate: Candidate) -> int:
    """How many of the units that were taken as failed do not look it."""
    recipe = candidate.recipe
    if (rows := recipe.end_states(candidate.draft)) is None:
        return 0
    # With a stream of its own, so that skipping the check gives the same model.
    left = censoring.life_at_ends(rows, recipe.time, np.random.default_rng(0))
    return censoring.require_end_state(left, recipe.time, allowance=1)


def _describe(pipeline: Pipeline, conditions: list[str]) -> dict[str, Any]:
    regimes, health = pipeline.get(Regimes), pipeline.get(Health)
    factors = np.unique(regimes.terms if regimes else 0).astype(int)
    return {
        "regimes": len(regimes.centers) if regimes else 1,
        "regressed_out": [conditions[at - 1] for at in factors if at],
        "health_directions": health.count if health else 0,
    }
