"""For many noisy sensors that share a few ways of wearing, as on C-MAPSS."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kafedge.arrays import Floats, Mask, Singles
from kafedge.errors import TrainingError
from kafedge.pipeline import Pipeline
from kafedge.rul import config
from kafedge.rul.features.averages import AGE, PARTS, SEEN, Averages, by_signal, track_matrix
from kafedge.rul.features.delayed_entry import fit_delayed_entry
from kafedge.rul.features.health import Health
from kafedge.rul.features.metric import Metric, learn_metric
from kafedge.rul.features.pilot import Pilot
from kafedge.rul.preprocessing.cleaning import Cleaning
from kafedge.rul.preprocessing.clock import Clock
from kafedge.rul.preprocessing.cross_check import cross_checked
from kafedge.rul.preprocessing.encoding import Encoding
from kafedge.rul.preprocessing.scaling import fit_scaling
from kafedge.rul.preprocessing.screening import Inputs
from kafedge.rul.preprocessing.wear import goes_with_lifetime, is_fixed, wears
from kafedge.rul.recipes.base import Draft, Fit, Recipe, TrainingSet
from kafedge.rul.recipes.sizing import Plan, Shape, choose_plan
from kafedge.rul.regressors.base import Output, Regressor
from kafedge.rul.regressors.on_grid import OnGrid, spread_centers
from kafedge.rul.samples import censoring
from kafedge.rul.samples.augmentation import Augmenter
from kafedge.rul.samples.examples import Examples, observed, time_weights
from kafedge.rul.samples.histories import Histories


@dataclass(frozen=True)
class HealthRecipe(Recipe):
    """Tracks a few health indexes, and learns whole and late histories side by side."""

    name = "health"
    handicap = config.Selection.upset

    def draft(self, data: TrainingSet, rng: np.random.Generator) -> Draft:
        if data.failed < config.Health.fewest_failed:
            raise TrainingError(
                f"health indexes need {config.Health.fewest_failed} failed units, not {data.failed}"
            )
        inputs, wearing = self._wearing(data)
        count, sample = len(inputs.conditions), data.of(inputs.names, data.sample)
        encoding = Encoding.fit(sample, inputs.level_counts, count)
        design = encoding.design(sample, count)
        columns = list(range(design.readings.shape[1]))
        regimes, scaling, scaled = fit_scaling(design, columns[:count], columns[count:])
        averages = Averages.fit(self.time, config.Health.lags)
        cleaning = Cleaning.fit(scaled, design.columns(columns[count:]), self.time, averages.lags)
        clock = Clock.fit(self.time, averages.lags)
        front = Pipeline().with_stages(
            clock, encoding.if_needed(), regimes, scaling, cleaning, averages
        )
        attributes = ~wearing[encoding.column - count]

        def shape(plan: Plan) -> Shape:
            most = min(plan.indexes, 2 + data.failed // config.Health.units_per_index)
            health = Health.fit(scaled, design, most, attributes)
            width = min(plan.width + int(attributes.sum()), 1 + PARTS * health.count)
            features = (width + 1) * (1 if self.settings.is_gaussian else 2)
            return Shape(
                front.with_stages(health), replace(plan, width=width), features, matrices=2
            )

        pipeline, plan = choose_plan(shape, inputs, data.fleet.columns, self, config.Health.centers)
        pipeline = pipeline.with_stages(cleaning.gated(pipeline, sample, scaled))
        histories, delayed_entry = data.of(inputs.names).less(None), None
        if not self.time.knows_age:
            delayed_entry = fit_delayed_entry(pipeline, histories, self._augmenter(pipeline), rng)
            # Until there is a metric, one that gives nothing carries the row.
            nothing = np.zeros((1, 1, PARTS * (1 + pipeline[Health].count)))
            pipeline = pipeline.with_stages(Metric.unbounded(nothing, delayed_entry))
        return Draft(inputs, pipeline, histories, plan, delayed_entry)

    def _wearing(self, data: TrainingSet) -> tuple[Inputs, Mask]:
        """The sensors that wear and the attributes that matter, and which of them wear."""
        inputs = data.conditioned
        count, sample = len(inputs.conditions), data.of(inputs.names, data.sample)
        columns = list(range(len(inputs.names)))
        scaled = fit_scaling(sample, columns[:count], columns[count:]).scaled
        is_text = np.array(inputs.level_counts[count:]) > 0
        fixed = is_fixed(sample)[count:]
        wearing = ~is_text & ~fixed & (wears(scaled, sample) | np.isin(inputs.sensors, data.keep))
        useful = wearing | is_text | fixed & goes_with_lifetime(scaled, sample)
        useful |= np.isin(inputs.sensors, data.keep)

        def only(kept: Mask) -> Inputs:
            unused = (name for name, used in zip(inputs.sensors, kept, strict=True) if not used)
            return inputs.without(dict.fromkeys(unused, "shows no wear"))

        only(wearing).require_sensors()
        return only(useful), wearing[useful]

    def examples(
        self, pipeline: Pipeline, histories: Histories, weight: Floats, rng: np.random.Generator
    ) -> Examples:
        # The augmentation weighs rows in its own way, so a unit's weight is all that is kept.
        labelled = replace(histories, life=np.where(weight > 0, histories.life, np.nan))
        rows = self._augmenter(pipeline).examples(labelled, rng)
        counts = np.add.reduceat(weight > 0, histories.first, dtype=np.int64).clip(1)
        by_unit = np.add.reduceat(weight, histories.first) / counts
        return replace(rows, weight=rows.weight * by_unit[rows.unit])

    def training_examples(self, draft: Draft, rng: np.random.Generator) -> Examples:
        rows = self._augmenter(draft.pipeline).examples(draft.histories, rng)
        return censoring.impute(rows, self.time.cap, lambda late: _start(rows, late), rng)

    def learned_until(self, last_ages: Floats) -> Floats:
        return last_ages

    def fit(self, draft: Draft, rows: Examples, rng: np.random.Generator) -> list[Fit]:
        cap, plan = self.time.cap, draft.plan
        parts = [self._matrix(rows, late, plan.width, rng) for late in (False, True)]
        # Targets are not centred, so that far from every centre the answer falls to the safe side.
        pipeline = draft.pipeline.with_stages(
            Metric.unbounded(self._side_by_side(parts, draft), draft.delayed_entry),
            Output(cap, cap, self.gain),
        )
        regressor: Regressor
        if self.settings.suits_grid:
            params = self._params(draft)
            centers = spread_centers(pipeline, rows, params["budget"], params["bandwidth"], rng)
            regressor = OnGrid.start(centers, params, self.settings.dtype, two_sided=True)
        else:
            regressor = self.online(pipeline[Metric].matrices.shape[1], plan)
        return [Fit(pipeline, regressor, regressor.learn(pipeline, rows, rng))]

    def _params(self, draft: Draft) -> dict[str, Any]:
        caution = max(config.Health.enough_units / draft.histories.failed.sum(), 1)
        bandwidth = (
            config.Health.bandwidth
            * caution**config.Health.smoothing
            * math.sqrt(draft.plan.width + 1)
        )
        params = {"bandwidth": bandwidth, "regularization": config.Health.regularization * caution}
        return {**params, **self.settings.params, "budget": draft.plan.budget}

    def _matrix(self, rows: Examples, late: bool, width: int, rng: np.random.Generator) -> Floats:
        group = rows.real & (rows.late == late)
        if not group.any():
            return np.zeros((width, rows.tracks.shape[1]))

        def gradients(matrix: Floats) -> tuple[Examples, Floats]:
            known = rows.sample(config.Metric.pilot_rows, rng, group)
            x = known.tracks @ matrix
            return known, Pilot(x, known.life.clip(0, self.time.cap), known.weight, rng).gradients(
                x
            )

        return learn_metric(
            _start(rows, late), gradients, (width + config.Metric.spare_axes, width)
        )

    def _side_by_side(self, parts: list[Floats], draft: Draft) -> Floats:
        """Lays out two matrices so that one filter learns a separate function for each."""
        width, columns = parts[0].shape
        constant = np.eye(1, columns)
        if not self.settings.is_gaussian:
            # Other kernels reach everywhere, so each group gets its own inputs and intercept.
            whole, late = (np.vstack([part, constant]) for part in parts)
            return np.stack([np.vstack([whole, 0 * late]), np.vstack([0 * whole, late])])
        on_grid = self.settings.suits_grid
        params = (
            self._params(draft) if on_grid else self.online(width + 1, draft.plan).filter.params
        )
        apart = config.Health.apart * max(params.get("bandwidths") or [params["bandwidth"]])
        return np.stack(
            [np.vstack([parts[0], -apart * constant]), np.vstack([parts[1], apart * constant])]
        )

    def truncated(
        self, pipeline: Pipeline, histories: Histories, rng: np.random.Generator
    ) -> list[tuple[Histories, Floats]]:
        augmenter = self._augmenter(pipeline)
        late = augmenter.left_truncated(histories, rng)
        if not len(late):
            return []
        share = augmenter.late_weights(late, len(histories)) * self.augmentation.unnoticed_weight
        return [(late, share * time_weights(late, self.time))]

    def past_failure(self, pipeline: Pipeline, histories: Histories) -> Histories:
        return self._augmenter(pipeline).run_on(histories)

    def end_states(self, draft: Draft) -> Examples:
        histories = draft.histories.sample(config.Size.checked_rows)
        rows = observed(draft.pipeline, histories, time_weights(histories, self.time))
        means = by_signal(rows.tracks)
        baselines = np.where(rows.late[:, None], 0, means[:, :, -1])
        return replace(rows, tracks=np.hstack([means[:, :, 0], baselines]))

    def guarded(self, draft: Draft, pipeline: Pipeline, importance: Floats) -> Pipeline:
        clock = pipeline[Clock].guarded(draft.histories, self.time, late_joiners=True)
        # In service a first reading is taken as it comes: a unit that is seen once may be spent.
        cleaning, health = replace(pipeline[Cleaning], first_gate=1e6), pipeline[Health]
        pipeline = pipeline.with_stages(cleaning)
        if draft.plan.cross_checks:
            cleaning = cross_checked(pipeline, draft.histories)
        # To stand in for a sensor that strays, there must be two more than the indexes explain.
        if len(health.weights) >= health.count + 2:
            cleaning = replace(
                cleaning, near_worst=config.Sensors.near_worst, most_odd=config.Sensors.most_odd
            )
        return pipeline.with_stages(clock, cleaning)

    def without_wear(self, pipeline: Pipeline, tracks: Singles, sensor: int) -> Floats:
        health, changed = pipeline[Health], tracks.astype(np.float64)
        means = by_signal(changed)
        # An attribute never leaves its baseline, so it goes to the fleet's mean instead.
        baselines = np.where(np.ptp(means, axis=2, keepdims=True) > 1e-5, means[:, :, -1:], 0)
        wear = health.loadings[sensor] @ (means - baselines)
        means -= health.weights[sensor][:, None] * wear[:, None]
        return changed

    def _augmenter(self, pipeline: Pipeline) -> Augmenter:
        return Augmenter(pipeline, self.time, self.augmentation)


def _start(rows: Examples, late: bool) -> Floats:
    """To the clock, each average's distance from the baseline, and the baseline."""
    track = np.eye(PARTS)
    track[-1, :-1] = -1
    clock = {AGE: config.Health.age_weight, SEEN: config.Health.seen_weight * late}
    return track_matrix(clock, [track] * by_signal(rows.tracks).shape[1])
