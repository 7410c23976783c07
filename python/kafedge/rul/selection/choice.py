"""Chooses a recipe, its penalty and how far to lean on age alone, on held-out training units."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from kafedge.arrays import Floats, Mask
from kafedge.pipeline import Rows
from kafedge.rul.answers import Answers
from kafedge.rul.config import Selection
from kafedge.rul.recipes.base import Draft, Fit, Recipe
from kafedge.rul.samples.examples import Examples, sampled
from kafedge.rul.samples.histories import Histories
from kafedge.rul.selection.folds import Advance, Folds


@dataclass(frozen=True)
class Exam:
    """The rows on which every recipe is scored, with their labels and the answers of age alone."""

    folds: Folds
    rows: Mask
    weight: Floats
    life: Floats
    by_age: Floats
    failed: int

    @classmethod
    def of(cls, histories: Histories, cap: float, rng: np.random.Generator) -> Self:
        folds, lifetimes = Folds.deal(histories.failed, Selection.folds), histories.lifetimes
        weight = sampled(histories.censoring_weights(lifetimes, cap), Selection.scored_rows, rng)
        rows = weight > 0
        age, unit, by_age = (
            histories.age[rows].astype(float),
            histories.owner[rows],
            weight[rows] * 0,
        )

        def hold_out(units: Mask) -> None:
            if units[unit].any():
                by_age[units[unit]] = lifetimes[~units].residual_life(age[units[unit]], cap)

        folds.map(hold_out)
        life = histories.life[rows].clip(0, cap)
        return cls(folds, rows, weight[rows], life, by_age, int(histories.failed.sum()))

    def error(self, answers: Floats) -> float:
        """The mean square."""
        return float(np.average((answers - self.life) ** 2, weights=self.weight))


class Candidate(NamedTuple):
    recipe: Recipe
    draft: Draft
    rows: Examples
    rng: np.random.Generator
    """Where the draft and the examples left it, for the final fit to go on from."""


class Choice(NamedTuple):
    candidate: Candidate
    variant: int
    prior: float
    """The share of the answer that comes from age alone."""
    error: float
    held_out: list[Fit]
    """The fit of each fold."""


def examine(candidate: Candidate, exam: Exam, advance: Advance) -> Choice:
    """The candidate at its best."""
    recipe, draft, rows = candidate.recipe, candidate.draft, candidate.rows
    histories, rng = draft.histories, np.random.default_rng([recipe.settings.seed, 1])
    owner = histories.owner

    def hold_out(units: Mask) -> tuple[list[Fit], Floats]:
        fits = recipe.fit(draft, rows[~units[rows.unit]], rng)
        held = histories.take(np.flatnonzero(units)).rows(exam.rows[units[owner]])
        levels = np.zeros((len(fits), len(exam.life)))
        if exam.rows[units[owner]].any():
            levels[:, units[owner[exam.rows]]] = _levels(fits, held)
        return fits, levels

    folds = exam.folds.map(hold_out, advance)
    choices = []
    for variant, level in enumerate(sum(levels for _, levels in folds)):  # type: ignore[arg-type]
        prior = _best_prior(level, exam, recipe.least_prior) if recipe.remembers else 0.0
        error = exam.error(level + prior * (exam.by_age - level))
        choices.append(
            Choice(candidate, variant, prior, error, [fits[variant] for fits, _ in folds])
        )
    return min(choices, key=lambda choice: choice.error)


def _levels(fits: list[Fit], rows: Rows) -> list[Floats]:
    """Several fits differ only in their filters, so the stages before those run once."""
    pipeline, regressor, _ = fits[0]
    if len(fits) == 1:
        return [Answers(regressor.behind(pipeline).run(rows)[0]).rul]
    features = pipeline.observe(rows, "features")[0]
    return [fit.regressor.levels(pipeline, features) for fit in fits]


def beats_age_alone(choice: Choice, exam: Exam) -> bool:
    """Whether it does by more than the best of several useless models would."""
    luck = min(Selection.evidence / exam.failed, Selection.most_evidence)
    return choice.error < (1 - luck) * exam.error(exam.by_age)


def _best_prior(level: Floats, exam: Exam, least: float) -> float:
    towards = exam.by_age - level
    reach = np.sum(exam.weight * towards**2)
    prior = float(
        np.clip(np.sum(exam.weight * towards * (exam.life - level)) / (reach or 1), least, 1)
    )
    pays = exam.error(level + prior * towards) < (1 - Selection.least_gain) * exam.error(level)
    return prior if pays else least
