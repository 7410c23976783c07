"""Keeps a spent unit spent."""

from dataclasses import dataclass
from typing import Self

from kafedge.pipeline import Stage
from kafedge.rul import config


@dataclass(frozen=True)
class Ratchet(Stage):
    name = "ratchet"

    nearly_spent: float
    largest_rise: float
    recovered: float

    @classmethod
    def fit(cls, cap: float) -> Self:
        shares = config.Ratchet
        return cls(shares.nearly_spent * cap, shares.largest_rise * cap, shares.recovered * cap)
