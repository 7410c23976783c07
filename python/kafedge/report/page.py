"""Fill the report's template."""

import math
from collections.abc import Mapping
from importlib.resources import files
from pathlib import PurePath
from typing import Any

import jinja2
import numpy as np
import polars as pl
from numpy.typing import NDArray

from kafedge import metrics
from kafedge.data import Fleet
from kafedge.report import charts

MAX_UNITS = 1000
"""The most urgent units that a page shows."""
_MAX_SENSORS = 12


def render(
    fleet: Fleet, predictions: pl.DataFrame, cap: float, importance: Mapping[str, float]
) -> str:
    """The page, from a prediction for every reading. It loads nothing and runs no script."""
    answers = predictions.select("rul", "lower", "upper").to_numpy()
    life = metrics.true_life(fleet)
    true = np.full(fleet.n_rows, np.nan) if life is None else np.minimum(life, cap)
    time_unit = fleet.columns.time_unit or fleet.columns.time
    latest = predictions[fleet.last].with_row_index("index").sort("lower", "rul", "index")

    def described(unit: dict[str, Any]) -> dict[str, Any]:
        rows = slice(*fleet.starts[unit["index"] : unit["index"] + 2])
        age = fleet.age[rows]
        curve = charts.life_curve(age, answers[rows], true[rows], cap, f"age ({time_unit})")
        flags = [flag.replace("_", " ") for flag in unit["status"].split("+") if flag != "ok"]
        return unit | {"age": age[-1], "flags": flags, "curve": curve}

    decimals = max(0, 2 - math.floor(math.log10(cap)))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["life"] = lambda value: f"{value:,.{decimals}f}"
    environment.filters["percent"] = lambda share: f"{100 * share:.1f}%"
    template = environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
    return template.render(
        title=PurePath(fleet.source).name,
        fleet=fleet,
        cap=cap,
        time_unit=time_unit,
        soon=cap / 5,
        due=int((latest["lower"] <= cap / 5).sum()),
        units=[described(unit) for unit in latest.head(MAX_UNITS).iter_rows(named=True)],
        sensors=sorted(importance.items(), key=lambda item: -item[1])[:_MAX_SENSORS],
        accuracy=None if life is None else _accuracy(fleet, answers, true, cap),
    )


def _accuracy(
    fleet: Fleet, answers: NDArray[np.float64], true: NDArray[np.float64], cap: float
) -> dict[str, Any]:
    rul, lower, upper = answers.T
    rows, _ = metrics.scored_rows(fleet)
    units = fleet.units.gather(fleet.unit_index[rows]).to_list()
    return metrics.evaluate(fleet, rul, lower, upper, cap) | {
        "scatter": charts.predicted_against_true(rul[rows], true[rows], units, cap),
        "histogram": charts.error_histogram(rul[rows], true[rows], cap),
    }
