"""The limits within which each sensor is believed."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats
from kafedge.pipeline import UNLIMITED, Pipeline, Stage
from kafedge.rul.config import Sensors, Time
from kafedge.rul.preprocessing.clock import Clock
from kafedge.rul.preprocessing.wear import is_fixed
from kafedge.rul.samples.histories import Histories
from kafedge.rul.timescale import Timescale


@dataclass(frozen=True)
class Cleaning(Stage):
    name = "cleaning"

    lows: Floats
    highs: Floats
    gates: Floats
    rests: Floats
    tolerances: Floats
    jumps: Floats
    step: float
    gate_gap: float
    restless: float
    fault_memory: float
    residual_gain: float
    first_gate: float = 1
    patience: float = Sensors.patience
    near_worst: float = Sensors.near_worst
    most_odd: float = -1

    @classmethod
    def fit(
        cls, scaled: Floats, sensors: Histories, time: Timescale, lags: tuple[float, float, float]
    ) -> Self:
        """Ranges and rests, from the `sensors` as they are read and as they are `scaled`."""
        low, high = arrays.extremes(scaled)
        margin, unlimited = Sensors.range_margin * (high - low), np.full(len(low), UNLIMITED)
        return cls(
            low - margin,
            high + margin,
            gates=unlimited,
            rests=np.where(is_fixed(sensors), UNLIMITED, time.step * _longest_rests(sensors)),
            tolerances=unlimited,
            jumps=unlimited,
            step=time.step,
            gate_gap=time.step + lags[0],
            restless=Sensors.restless * time.step,
            fault_memory=lags[2],
            residual_gain=time.step / (time.step + Sensors.residual_lag * time.cycle),
        )

    def gated(self, pipeline: Pipeline, histories: Histories, scaled: Floats) -> Self:
        """With how far a value may be from what the unit's recent health leads one to expect."""
        surprise = np.abs(scaled - pipeline.observe(histories.rows(), "expected")[0])
        gates = Sensors.gate * arrays.quantiles(surprise, Sensors.gate_share)[0]
        gates = np.maximum(gates, Sensors.least_gate)
        return replace(self, gates=np.where(self.rests < UNLIMITED, gates, UNLIMITED))

    def cross_checked(self, pipeline: Pipeline, histories: Histories) -> Self:
        """With how far, and how suddenly, a sensor may stray from what the others imply."""
        residuals = pipeline.observe(histories.rows(), "residuals")[0]
        steps = np.maximum(np.diff(histories.age, prepend=0) / self.step, 1)
        weight = (histories.watched > pipeline[Clock].baseline) / steps
        jumps = _beyond_sound(np.diff(residuals, axis=0, prepend=0) * weight[:, None], histories)
        return replace(
            self,
            tolerances=np.maximum(_beyond_sound(residuals, histories), Sensors.least_tolerance),
            most_odd=Sensors.most_odd,
            jumps=np.where(jumps > 0, jumps, UNLIMITED),
        )


def _beyond_sound(values: Floats, histories: Histories) -> Floats:
    """For each column, a size that a sound unit seldom reaches in its whole life."""
    largest = histories.largest(np.abs(values))
    # A training unit may have had a faulty sensor too.
    largest = np.minimum(largest, np.quantile(largest, 1 - Sensors.faulty_share, axis=0))
    margin = Sensors.tolerance * (1 + Sensors.few_units / len(histories)) * largest.std(axis=0)
    return np.asarray(
        np.maximum(largest.mean(axis=0) + margin, Sensors.beyond * largest.max(axis=0))
    )


def _longest_rests(histories: Histories) -> Floats:
    """For each sensor, how many readings without a new value mean that it is stuck."""
    values = histories.readings
    fresh = ~np.isnan(values)
    fresh[1:] &= values[1:] != values[:-1]
    fresh[histories.first] = True
    rows = np.arange(len(values))[:, None]
    rests = rows - np.maximum.accumulate(np.where(fresh, rows, 0))
    # Not the very longest, as a training unit may have had a stuck sensor too.
    usual = np.quantile(histories.largest(rests), Time.usual_share, axis=0)
    return np.asarray(Sensors.rest_factor * usual + Sensors.rest_slack)
