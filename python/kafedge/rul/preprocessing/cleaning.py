"""The limits within which each sensor is believed."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats, Indexes
from kafedge.pipeline import UNLIMITED, Pipeline, Stage
from kafedge.rul.config import Sensors, Time
from kafedge.rul.preprocessing.wear import is_fixed
from kafedge.rul.samples.histories import Histories
from kafedge.rul.timescale import Timescale


def _nothing() -> Floats:
    return np.zeros(0)


@dataclass(frozen=True)
class Cleaning(Stage):
    name = "cleaning"

    lows: Floats
    highs: Floats
    gates: Floats
    rests: Floats
    rises: Floats
    falls: Floats
    step: float
    gate_gap: float
    restless: float
    fault_memory: float
    residual_gain: float
    first_gate: float = 1
    patience: float = Sensors.patience
    near_worst: float = UNLIMITED
    most_odd: float = -1
    intercepts: Floats = field(default_factory=_nothing)
    """These come from `cross_check.py`."""
    scales: Floats = field(default_factory=_nothing)
    anchors: Floats = field(default_factory=_nothing)
    reversals: Floats = field(default_factory=_nothing)
    witnesses: Floats | Indexes = field(default_factory=_nothing)
    weights: Floats = field(default_factory=_nothing)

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
            rises=unlimited,
            falls=unlimited,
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


def beyond_sound(values: Floats, histories: Histories) -> Floats:
    """For each column, a value that a sound unit seldom reaches in its whole life."""
    largest = histories.largest(values)
    # A training unit may have had a faulty sensor too.
    largest = np.minimum(largest, np.quantile(largest, 1 - Sensors.faulty_share, axis=0))
    usual = largest.mean(axis=0) + Sensors.tolerance * largest.std(axis=0)
    caution = 1 + (Sensors.few_units / max(histories.failed.sum(), 1)) ** 2
    return np.asarray(caution * np.maximum(usual, Sensors.beyond * largest.max(axis=0)))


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
