"""One scaled reading at a time, as in Karatzinis, Boutalis and Van Vaerenbergh."""

from dataclasses import dataclass, replace

import numpy as np

from kafedge.arrays import Floats, Singles
from kafedge.pipeline import UNLIMITED, Pipeline
from kafedge.rul import config
from kafedge.rul.preprocessing.cleaning import Cleaning
from kafedge.rul.preprocessing.clock import Clock
from kafedge.rul.preprocessing.scaling import fit_scaling, minmax, zscore
from kafedge.rul.recipes.base import Draft, Fit, Recipe, TrainingSet
from kafedge.rul.recipes.sizing import Shape, choose_plan
from kafedge.rul.regressors.base import Output
from kafedge.rul.samples import censoring
from kafedge.rul.samples.examples import Examples, observed, time_weights
from kafedge.rul.samples.histories import Histories


@dataclass(frozen=True)
class RawRecipe(Recipe):
    name = "raw"
    kinds = 1
    remembers = False

    def draft(self, data: TrainingSet, rng: np.random.Generator) -> Draft:
        inputs = data.usable.with_conditions([], data.fleet.names)
        constant = (name for name in inputs.names if not np.ptp(_present(data.fleet.values[name])))
        unused = dict.fromkeys(constant, "constant") | dict.fromkeys(inputs.levels, "text")
        inputs = inputs.without(unused).require_sensors()
        sample, columns = data.of(inputs.names, data.sample), list(range(len(inputs.names)))
        standard = minmax if self.settings.scaling == "minmax" else zscore
        _, scaling, scaled = fit_scaling(sample, [], columns, standard)
        inputs = replace(inputs, offsets=scaling.means[0].tolist())
        front = Pipeline().with_stages(
            Clock.trusting(self.time),
            replace(scaling, means=0 * scaling.means),
            Cleaning.fit(scaled, sample, self.time, (0, 0, self.time.cap / 2)),
        )
        pipeline, plan = choose_plan(
            lambda plan: Shape(front, plan, len(columns), matrices=0),
            inputs,
            data.fleet.columns,
            self,
        )
        return Draft(inputs, pipeline, data.of(inputs.names).less(inputs.offsets), plan)

    def examples(
        self, pipeline: Pipeline, histories: Histories, weight: Floats, rng: np.random.Generator
    ) -> Examples:
        return observed(
            pipeline, histories, weight * time_weights(histories, self.time), "features"
        )

    def training_examples(self, draft: Draft, rng: np.random.Generator) -> Examples:
        rows = self.examples(
            draft.pipeline, draft.histories, np.ones(len(draft.histories.age)), rng
        )
        return censoring.impute(rows, self.time.cap, lambda _: np.eye(rows.tracks.shape[1]), rng)

    def learned_until(self, last_ages: Floats) -> Floats:
        return last_ages

    def fit(self, draft: Draft, rows: Examples, rng: np.random.Generator) -> list[Fit]:
        # Kernel sums must fall to zero, the safe side. A line on centred sensors needs lifting.
        is_linear = self.settings.filter_params.get("kernel", "linear") == "linear"
        intercept = float(rows.life.clip(0, self.time.cap).mean()) if is_linear else 0.0
        pipeline = draft.pipeline.with_stages(
            Output(self.time.cap, UNLIMITED, self.gain, intercept)
        )
        regressor = self.online(rows.tracks.shape[1], draft.plan)
        return [Fit(pipeline, regressor, regressor.learn(pipeline, rows, rng))]

    def end_states(self, draft: Draft) -> Examples:
        histories = draft.histories.sample(config.Size.checked_rows)
        return observed(draft.pipeline, histories, time_weights(histories, self.time), "features")

    def without_wear(self, pipeline: Pipeline, tracks: Singles, sensor: int) -> Floats:
        return np.where(np.arange(tracks.shape[1]) == sensor, 0, tracks)


def _present(column: Floats) -> Floats:
    return column[~np.isnan(column)]
