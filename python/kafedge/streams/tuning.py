"""`fit`: adds an expert that is tuned on the data at hand.

The evidence proposes Gaussian kernels, polynomials stand beside them, and the last rows choose.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from math import comb
from typing import Any

import numpy as np

from kafedge import _native
from kafedge.arrays import Doubles, Floats
from kafedge.errors import DivergedError
from kafedge.streams.evidence import most_probable
from kafedge.streams.recipe import Part, Recipe, View

# With fewer rows, validation would choose by chance.
_FEWEST_ROWS = 30
_HELD_OUT, _MOST_HELD_OUT = 0.2, 10_000
_MOST_TRIAL_ROWS = 20_000
# The online experts forget all but about this many rows.
_ONLINE_ROWS = 8000
_GAUSSIAN_CENTERS, _MOST_CENTERS = 256, 512
_DEGREES, _PENALTIES = (1, 2, 3), (1e-6, 1e-2, 1.0)
# An outlier is this many median errors off. Cutting outliers must leave this share of the error.
_OUTLIER, _ROBUST_GAIN, _CLEANING_ROUNDS = 5.0, 0.95, 3


@dataclass(frozen=True)
class _Candidate:
    params: dict[str, Any]
    scales: Doubles

    @property
    def part(self) -> Part:
        params = self.params | {"ald_threshold": 1e-6, "fixed_centers": 1}
        return Part("nystrom-krls", len(self.scales), params, View.TUNED)


@dataclass(frozen=True)
class _Trial:
    candidate: _Candidate
    errors: Doubles
    """One step ahead, on the rows held out."""
    score: float


def fit(
    recipe: Recipe, max_bytes: int | None, x: Floats, y: Floats
) -> tuple[_native.Stream, dict[str, Any] | None]:
    """The model, and the settings of its tuned expert if there are rows and room for one."""
    data, most_centers = _Data(recipe, x, y), _most_centers(recipe, max_bytes)
    if (best := _search(data, most_centers)) is None:
        model = _native.Stream(recipe.within(max_bytes))
        model.adapt(x, y)
        return model, None

    if (cleaned := data.without_outliers(best.candidate)) is not None:
        other = _Data(recipe, x, cleaned)
        if second := _search(other, most_centers):
            errors = second.errors + (cleaned - y)[data.held_out]
            if _size(errors, 1) < _ROBUST_GAIN * _size(best.errors, 1):
                data, best = other, second
    chosen = best.candidate
    model = data.frozen(replace(recipe, tuned=chosen.part).within(max_bytes))
    model.adapt(x[-_ONLINE_ROWS:], y[-_ONLINE_ROWS:])
    # This deviation gives the held-out errors' own 90% interval.
    deviations = np.quantile(np.abs(best.errors), 0.9, axis=0) / 1.645
    data.install(model, chosen, data.learned(chosen, data.known), deviations)
    return model, chosen.params | {"scales": chosen.scales.tolist()}


def _search(data: "_Data", most_centers: int) -> _Trial | None:
    trials = []
    if len(data.known) >= _FEWEST_ROWS:
        for candidate in _candidates(data, most_centers):
            with suppress(DivergedError):
                trials.append(data.trial(candidate))
    return min(trials, key=lambda trial: trial.score, default=None)


def _outputs(filters: list[_native.Filter], x: Floats) -> Floats:
    return np.transpose([filter_.predict(x) for filter_ in filters])


def _size(errors: Floats, power: int) -> float:
    """A mean of the errors over rows and outputs, each output in its own unit."""
    means = np.mean(np.abs(errors.astype(float)) ** power, axis=0) ** (1 / power)
    return float(np.exp(np.log(means + np.finfo(float).tiny).mean()))


def _most_centers(recipe: Recipe, max_bytes: int | None) -> int:
    """The tuned expert may take half of the memory that the smallest model leaves."""
    if max_bytes is None:
        return _MOST_CENTERS
    least = replace(recipe, centers=1)
    room = (max_bytes + least.ram()) // 2

    def fits(centers: int) -> bool:
        part = _Candidate({"budget": centers}, np.ones(recipe.features)).part
        return replace(least, tuned=part).ram() <= min(room, max_bytes - 1024 * recipe.outputs)

    return next(filter(fits, range(_MOST_CENTERS, 0, -1)), 0)


def _candidates(data: "_Data", most_centers: int) -> Iterator[_Candidate]:
    features = data.recipe.features
    for degree in _DEGREES:
        # As many centres as monomials span every polynomial.
        if (budget := comb(features + degree, degree)) <= min(most_centers, len(data.training)):
            for penalty in _PENALTIES:
                params = {"kernel": "polynomial", "degree": degree, "regularization": penalty}
                yield _Candidate(
                    params | {"bandwidth": 1.0, "budget": budget}, np.full(features, features**-0.5)
                )
    if budget := min(most_centers, _GAUSSIAN_CENTERS, len(data.known)):
        rows = (
            data.features[data.training].astype(float),
            data.centered[data.training].astype(float),
        )
        for scales, penalty in most_probable(*rows):
            params = {"kernel": "gaussian", "regularization": penalty}
            yield _Candidate(params | {"bandwidth": 1.0, "budget": budget}, scales)


class _Data:
    """The rows as the core's stages present them, and their split."""

    def __init__(self, recipe: Recipe, x: Floats, y: Floats) -> None:
        self.recipe, self.x, self.y = replace(recipe, centers=1), x, y
        model = _native.Stream(self.recipe)
        self.features = model.freeze_scaling(x, y).reshape(len(x), -1)
        self.means = np.array(model.means(), y.dtype)
        self.centered = y - self.means
        self.lags = max(recipe.input_lags, recipe.output_lags)
        self.known = self.lags + np.flatnonzero(~np.isnan(y[self.lags :]).any(axis=1))
        cut = len(self.known) - min(int(_HELD_OUT * len(self.known)), _MOST_HELD_OUT)
        self.training, self.held_out = (
            self.known[: cut : 1 + cut // _MOST_TRIAL_ROWS],
            self.known[cut:],
        )

    def frozen(self, recipe: Recipe) -> _native.Stream:
        model = _native.Stream(recipe)
        model.freeze_scaling(self.x, self.y)
        return model

    def scaled(self, candidate: _Candidate, rows: Any) -> Floats:
        scaled: Floats = self.features[rows] * candidate.scales.astype(self.recipe.dtype)
        return scaled

    def learned(
        self, candidate: _Candidate, rows: Any, y: Floats | None = None
    ) -> list[_native.Filter]:
        """A filter for each output."""
        part, x, filters = candidate.part, self.scaled(candidate, rows), []
        for targets in np.ascontiguousarray((self.centered[rows] if y is None else y).T):
            filters.append(_native.Filter(part.name, part.inputs, self.recipe.dtype, part.params))
            filters[-1].fit(x, targets)
        return filters

    def without_outliers(self, candidate: _Candidate) -> Floats | None:
        """The targets with a fit's values in place of outliers, if those make most of its error."""
        x, raw = self.scaled(candidate, self.known), self.centered[self.known]
        y = raw
        for _ in range(_CLEANING_ROUNDS):
            fitted = _outputs(self.learned(candidate, self.known, y), x)
            sizes = np.abs(raw - fitted)
            y = np.where(sizes > _OUTLIER * np.median(sizes, axis=0), fitted, raw)
            if (np.square(raw - y).sum(axis=0) <= np.square(y - fitted).sum(axis=0)).all():
                return None
        cleaned = self.y.copy()
        cleaned[self.known] = np.where(y == raw, self.y[self.known], y + self.means)
        return cleaned

    def install(
        self,
        model: _native.Stream,
        candidate: _Candidate,
        filters: list[_native.Filter],
        deviations: Any,
    ) -> None:
        for output, (filter_, deviation) in enumerate(zip(filters, deviations, strict=True)):
            model.install(output, candidate.scales, filter_.to_bytes(), deviation)

    def trial(self, candidate: _Candidate) -> _Trial:
        """With past outputs, the errors one step ahead and in a free run count alike."""
        filters, x = self.learned(candidate, self.training), self.scaled(candidate, self.held_out)
        errors = _outputs(filters, x) - self.centered[self.held_out]
        score = _size(errors, 2)
        if self.recipe.output_lags:
            model = self.frozen(replace(self.recipe, tuned=candidate.part))
            self.install(model, candidate, filters, np.ones(len(filters)))
            start = self.held_out[0] - self.lags
            reports = model.simulate(self.x[start:], self.y[start : self.held_out[0]], False)
            outputs = reports.reshape(-1, len(filters), 3)[self.held_out - start, :, 0]
            score *= _size(outputs - self.y[self.held_out], 2)
        return _Trial(candidate, errors.astype(float), score)
