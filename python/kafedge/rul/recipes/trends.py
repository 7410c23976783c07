"""For a few telling sensors among any others, with heavy tails, attributes and censoring."""

import math
from dataclasses import dataclass, replace

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats, Singles
from kafedge.pipeline import Pipeline
from kafedge.rul import config
from kafedge.rul.features.averages import AGE, PARTS, Averages, by_signal, track_matrix
from kafedge.rul.features.passage import Passage
from kafedge.rul.features.trends import LEVEL_AND_TRENDS, PASSAGE_TIMES, fit_trend_metric, mean_life
from kafedge.rul.preprocessing.cleaning import Cleaning
from kafedge.rul.preprocessing.clock import Clock
from kafedge.rul.preprocessing.cross_check import cross_checked, loosened
from kafedge.rul.preprocessing.encoding import Encoding
from kafedge.rul.preprocessing.scaling import fit_scaling, robust
from kafedge.rul.preprocessing.screening import Inputs
from kafedge.rul.recipes.base import Draft, Fit, Recipe, TrainingSet
from kafedge.rul.recipes.sizing import Plan, Shape, choose_plan
from kafedge.rul.regressors.base import Output
from kafedge.rul.regressors.on_grid import OnGrid, spread_centers
from kafedge.rul.samples.examples import Examples, observed, sampled, time_weights
from kafedge.rul.samples.histories import Histories


@dataclass(frozen=True)
class TrendsRecipe(Recipe):
    """Tracks every sensor, and leaves it to the labels to say which matter."""

    name = "trends"
    kinds = 2
    """Short histories and full ones. It makes up no late starts to calibrate on."""
    centers = config.Trends.centers

    def draft(self, data: TrainingSet, rng: np.random.Generator) -> Draft:
        inputs = self._inputs(data)
        count, sample = len(inputs.conditions), data.of(inputs.names, data.sample)
        encoding = Encoding.fit(sample, inputs.level_counts, count)
        design = encoding.design(sample, count)
        columns = list(range(design.readings.shape[1]))
        regimes, scaling, scaled = fit_scaling(design, columns[:count], columns[count:], robust)
        averages, sensors = (
            Averages.fit(self.time, config.Trends.lags),
            design.columns(columns[count:]),
        )
        cleaning = Cleaning.fit(scaled, sensors, self.time, averages.lags)
        clock = Clock.fit(self.time, averages.lags)
        front = Pipeline().with_stages(
            clock, encoding.if_needed(), regimes, scaling, cleaning, averages
        )
        compressed = front.observe(sample.rows(), "cleaned")[0]
        front = front.with_stages(Cleaning.fit(compressed, sensors, self.time, averages.lags))
        histories = data.of(inputs.names).less(None)
        front = front.with_stages(Passage.fit(front, histories, self.time.cap))

        def shape(plan: Plan) -> Shape:
            width = min(plan.trend_width, 1 + PARTS * scaled.shape[1])
            return Shape(front, replace(plan, width=width), width, matrices=1)

        pipeline, plan = choose_plan(shape, inputs, data.fleet.columns, self, self.centers)
        return Draft(inputs, pipeline, histories, plan)

    def _inputs(self, data: TrainingSet) -> Inputs:
        """A condition is taken out only if it switches. A lasting one may foretell life."""
        inputs, sample = data.conditioned, data.sample
        conditions = data.of(inputs.conditions, sample).readings
        steps = arrays.mean(np.diff(conditions, axis=0)[sample.continues] ** 2) / 2
        switches = steps > config.Conditions.switching * arrays.variance(conditions)
        constant = np.array(inputs.conditions)[np.equal(*arrays.extremes(conditions))].tolist()
        inputs = inputs.with_conditions(
            np.array(inputs.conditions)[switches].tolist(), data.fleet.names
        )
        inputs = inputs.without(dict.fromkeys(constant, "constant")).require_sensors()
        if len(inputs.sensors) <= config.Trends.most_sensors:
            return inputs
        known = sample.censoring_weights(sample.lifetimes, self.time.cap) > 0
        values, life = data.of(inputs.sensors, sample).readings[known], sample.life[known]
        relevance = _rank_correlation(values, life.clip(0, self.time.cap))
        order = np.argsort(-(relevance + np.isin(inputs.sensors, data.keep)), kind="stable")
        unused = (inputs.sensors[at] for at in order[config.Trends.most_sensors :])
        return inputs.without(dict.fromkeys(unused, "is among the least related to life"))

    def examples(
        self, pipeline: Pipeline, histories: Histories, weight: Floats, rng: np.random.Generator
    ) -> Examples:
        weight = sampled(weight * time_weights(histories, self.time), config.Trends.rows, rng)
        return observed(pipeline, histories, weight).as_one_kind()

    def fit(self, draft: Draft, rows: Examples, rng: np.random.Generator) -> list[Fit]:
        cap, plan, settings = self.time.cap, draft.plan, self.settings
        parts = [LEVEL_AND_TRENDS] * len(draft.pipeline[Cleaning].lows)
        parts += [PASSAGE_TIMES] * bool(draft.pipeline.get(Passage))
        metric = fit_trend_metric(track_matrix({AGE: 1}, parts), rows, cap, plan.width, rng)
        output = Output(cap, cap, self.gain, mean_life(rows, cap))
        pipeline = draft.pipeline.with_stages(metric, output)
        if not settings.suits_grid:
            online = self.online(plan.width, plan)
            return [Fit(pipeline, online, online.learn(pipeline, rows, rng))]
        params = {"bandwidth": config.Trends.bandwidth * math.sqrt(plan.width), **settings.params}
        params["budget"] = plan.budget
        centers = spread_centers(pipeline, rows, params["budget"], params["bandwidth"], rng)
        least, *larger = (share * rows.weight.sum() for share in config.Trends.penalties)
        first = OnGrid.start(centers, {"regularization": least, **params}, settings.dtype)
        examples = first.learn(pipeline, rows, rng)
        others = [] if "regularization" in params else map(first.regularized, larger)
        return [Fit(pipeline, regressor, examples) for regressor in (first, *others)]

    def guarded(self, draft: Draft, pipeline: Pipeline, importance: Floats) -> Pipeline:
        clock, histories = pipeline[Clock], draft.histories
        late = (histories.age[histories.first] > clock.late_age).mean()
        # Age alone holds for a unit whenever it was first seen.
        learned = bool(late >= config.Trends.late_share or self.least_prior)
        cleaning = pipeline[Cleaning]
        if draft.plan.cross_checks:
            encoding, conditions = pipeline.get(Encoding), len(draft.inputs.conditions)
            shares = importance[encoding.column - conditions] if encoding else importance
            matters = (shares / config.Trends.telling_share).clip(config.Trends.telling_share, 1)
            cleaning = loosened(cross_checked(pipeline, histories), 1 / matters)
        # With no stand-in, a sensor that wear has brought back within its limits is still off.
        cleaning = replace(cleaning, fault_memory=config.Trends.fault_memory * self.time.cycle)
        return pipeline.with_stages(clock.guarded(histories, self.time, learned), cleaning)

    def without_wear(self, pipeline: Pipeline, tracks: Singles, sensor: int) -> Floats:
        changed = tracks.copy()
        means = by_signal(changed)
        # An attribute never leaves its baseline, so it goes to the fleet's median instead.
        moves = np.ptp(means[:, sensor], axis=1, keepdims=True) > 1e-5
        means[:, sensor] = np.where(moves, means[:, sensor, -1:], 0)
        if (passage := pipeline.get(Passage)) and passage.signal == sensor:
            means[:, -1, 1:] = 1
        return changed


@dataclass(frozen=True)
class AgeRecipe(TrendsRecipe):
    """For sensors that say nothing. It takes no columns, and its filter has no say."""

    name = "age"
    least_prior = 1.0
    centers = 4

    def _inputs(self, data: TrainingSet) -> Inputs:
        return data.usable.without(dict.fromkeys(data.usable.names, "says no more than age does"))


def _rank_correlation(values: Floats, life: Floats) -> Floats:
    """The size of Spearman's coefficient, for each column."""

    def ranks(column: Floats) -> Floats:
        ordered = np.sort(column)
        both = np.searchsorted(ordered, column) + np.searchsorted(ordered, column, "right")
        centred = arrays.filled(
            np.where(np.isnan(column), np.nan, both) - np.sum(ordered == ordered)
        )
        return arrays.ratio(centred, np.array(np.linalg.norm(centred)))

    return np.asarray(np.abs(np.array([ranks(column) for column in values.T]) @ ranks(life)))
