"""What a stream model is made of, and how large each part is."""

import math
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, NamedTuple, Self

from kafedge import _native
from kafedge.errors import SettingError
from kafedge.format.device_model import STREAM_RAM

# More centres gain about 1% on the benchmark's signals, and cost time with their square.
_CENTERS, _FEWEST_CENTERS = 36, 4
# The recent samples kept at the full size: ten days of hourly data.
_NEIGHBORS, _TILE = 256, 16
_PAST_ERRORS = 2
# The least that a frame on the serial line has room for.
_FRAME_WORDS = 16


class View(IntEnum):
    """What an expert sees of the standardised features."""

    PLAIN = 0
    LEARNED = 1
    TUNED = 2


class Part(NamedTuple):
    """One filter of the model."""

    name: str
    inputs: int
    params: dict[str, Any]
    view: View = View.PLAIN


@dataclass(frozen=True)
class Rules:
    """The constants of the stages. A model's file keeps its own."""

    scaling_growth: float = 0.25
    """Under 1, so that the first rows fade: a logger's first readings are often wild."""
    scaling_memory: float = 10_000
    """Rows. The scaling must move much more slowly than the filters forget."""
    scaling_slack: float = 0.06
    """Deviations. About the statistics' own noise, after a few thousand rows."""
    feature_limit: float = 8.0
    """Deviations. Beyond real excursions, so that only glitches are cut."""
    error_limit: float = 4.0
    """Deviations. Gaussian noise passes it once in 16,000 samples."""
    loss_decay: float = 0.98
    """The experts are judged on about their last 50 errors."""
    metric_step: float = 0.2
    metric_patience: float = 300
    """The metric finds its inputs within a few hundred samples, and then settles."""
    calibration_step: float = 0.05
    """The deviation's calibration follows about the last 200 errors."""


@dataclass(frozen=True)
class Recipe:
    """All that the extension needs to build a model."""

    inputs: int
    outputs: int
    input_lags: int
    output_lags: int
    dtype: str
    centers: int = _CENTERS
    tuned: Part | None = None
    rules: Rules = field(default_factory=Rules)

    def __post_init__(self) -> None:
        if not 1 <= self.features <= _native.MAX_STREAM_FEATURES:
            raise SettingError(
                f"{self.inputs} inputs with `input_lags` {self.input_lags} and `output_lags` "
                f"{self.output_lags} make {self.features} features; a stream model takes from 1 "
                f"to {_native.MAX_STREAM_FEATURES}"
            )
        if not 1 <= self.outputs <= _native.MAX_OUTPUTS:
            raise SettingError(
                f"a stream model has from 1 to {_native.MAX_OUTPUTS} outputs, not {self.outputs}"
            )

    @property
    def features(self) -> int:
        return self.inputs * (1 + self.input_lags) + self.outputs * self.output_lags

    @property
    def neighbors(self) -> int:
        return _TILE * math.ceil(_NEIGHBORS * self.centers / (_CENTERS * _TILE))

    @property
    def linear(self) -> Part:
        """Its last input is a constant."""
        return Part("rls", self.features + 1, {"forgetting": 0.995, "regularization": 1.0})

    @property
    def filters(self) -> list[Part]:
        """The experts, and then the stacker."""
        tracker = {"budget": self.centers, "bandwidth": 2 * self.features**0.5}
        experts = [
            Part(
                "krls-t",
                self.features,
                tracker | {"forgetting": 0.99, "regularization": 0.001},
                View.LEARNED,
            ),
            Part(
                "krls-t", self.features, tracker | {"forgetting": 0.9995, "regularization": 0.003}
            ),
            self.linear,
            *([self.tuned] if self.tuned else []),
        ]
        stacked = len(experts) + 1 + (1 + _PAST_ERRORS if self.output_lags else 0)
        return [*experts, Part("rls", stacked, {"forgetting": 0.999, "regularization": 30.0})]

    def ram(self) -> int:
        """The model's buffer, and what the firmware needs beside it."""
        return (
            _native.Stream.bytes_for(self)
            + STREAM_RAM
            + 4 * (self.inputs + self.outputs + _FRAME_WORDS)
        )

    def within(self, max_bytes: int | None) -> Self:
        """The same, with the most centres that fit."""
        for centers in range(self.centers, _FEWEST_CENTERS - 1, -1):
            recipe = replace(self, centers=centers)
            if max_bytes is None or recipe.ram() <= max_bytes:
                return recipe
        raise SettingError(
            f"`max_bytes` is {max_bytes:,}, but the smallest model of {self.features} features "
            f"needs {recipe.ram():,} with its firmware. Raise it, or use fewer inputs or lags."
        )


def expert_names(count: int, output_lags: int) -> list[str]:
    """Of a model's `count` opinions, in the extension's order."""
    last = ["neighbors", "last value"] if output_lags else ["neighbors"]
    return ["fast", "slow", "linear", "tuned"][: count - len(last)] + last
