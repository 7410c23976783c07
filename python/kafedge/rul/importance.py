"""How much each sensor matters: how far the answer moves when its wear is taken out."""

from dataclasses import replace

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats
from kafedge.data import Fleet
from kafedge.pipeline import Pipeline
from kafedge.rul.preprocessing.cleaning import Cleaning
from kafedge.rul.preprocessing.encoding import Encoding
from kafedge.rul.preprocessing.screening import Inputs
from kafedge.rul.recipes import RECIPES, Recipe
from kafedge.rul.regressors.base import Output, Regressor
from kafedge.rul.samples.examples import Examples, observed
from kafedge.rul.samples.histories import Histories
from kafedge.rul.trained import Trained


def effects(
    recipe: Recipe, inputs: Inputs, pipeline: Pipeline, regressor: Regressor, rows: Examples
) -> Floats:
    """For each row and sensor, the life that the sensor's wear has taken off the answer."""
    output, encoding = pipeline[Output], pipeline.get(Encoding)

    def life(tracks: Floats) -> Floats:
        x = regressor.features(pipeline, replace(rows, tracks=tracks.astype(np.float32)))
        return np.asarray(
            (output.intercept + output.gain * regressor.filter.predict(x)).clip(0, output.cap)
        )

    before, changes = life(rows.tracks), np.zeros((len(rows), len(inputs.sensors)))
    for sensor in range(len(pipeline[Cleaning].lows)):
        column = encoding.column[sensor] - len(inputs.conditions) if encoding else sensor
        changes[:, column] += life(recipe.without_wear(pipeline, rows.tracks, sensor)) - before
    return changes


def latest_effects(model: Trained, fleet: Fleet) -> Floats:
    """The same at each unit's last reading."""
    inputs, recipe = (
        model.inputs,
        RECIPES[model.recipe](model.settings, model.time, model.augmentation),
    )
    histories = Histories.of(fleet, inputs.names, inputs.levels).less(inputs.offsets)
    weight = np.bincount(fleet.last).astype(float)
    rows = observed(model.pipeline, histories, weight, "tracks" if recipe.remembers else "features")
    return effects(recipe, inputs, model.pipeline, model.regressor, rows)


def shares(changes: Floats, inputs: Inputs) -> dict[str, float]:
    sizes = np.abs(changes).mean(axis=0)
    return dict(zip(inputs.sensors, arrays.ratio(sizes, sizes.sum()).tolist(), strict=True))
