"""A fleet's page: what to replace and why, every unit's life curve, and the errors."""

from pathlib import PurePath
from typing import Any

import numpy as np

from kafedge import files, metrics
from kafedge.arrays import Doubles
from kafedge.data import Fleet, as_fleet
from kafedge.report import charts
from kafedge.report.templates import fill
from kafedge.rul import RulModel, config, importance

MAX_UNITS = 1000
"""The most urgent units that a page shows."""
_MAX_SENSORS, _MAX_DRIVERS = 12, 3
_LEAST_LOSS = 0.01
"""In caps: a sensor that takes off less is not named."""


def report(
    model: RulModel,
    fleet: Any,
    path: files.PathLike | None = None,
    *,
    within: float | None = None,
    failure_cost: float | None = None,
) -> str:
    """Make a web page on a fleet: what to replace and why, and each unit's life curve.

    Parameters
    ----------
    model : RulModel
        A model that was fitted with calibration.
    fleet : Fleet or source of a fleet
        The readings. Where life is known, the page also shows the errors.
    path : path, optional
        A file to write the page to.
    within : float, optional
        The time between chances to replace; 8% of the cap by default.
    failure_cost : float, optional
        What a failure costs, in replacements; 10 by default.

    Returns
    -------
    str
        The page. It loads nothing and runs no script.

    Examples
    --------
    >>> import kafedge
    >>> model = kafedge.RulModel().fit(kafedge.simulate_fleet(8, life=60))
    >>> page = kafedge.report(model, kafedge.simulate_test_fleet(3, life=60), "report.html")
    """
    whole, cap = as_fleet(fleet, model.columns, "test"), model.cap
    fleet = whole.current()
    within = float(f"{config.Decision.within * cap:.2g}") if within is None else within
    failure_cost = config.Decision.failure_cost if failure_cost is None else failure_cost
    predictions = model.predict(fleet, all_readings=True, within=within, failure_cost=failure_cost)
    answers = predictions.select("rul", "lower", "upper").to_numpy()
    life = metrics.true_life(fleet)
    true = np.full(fleet.n_rows, np.nan) if life is None else np.minimum(life, cap)
    time_unit = fleet.columns.time_unit or fleet.columns.time
    latest = predictions[fleet.last].with_row_index("index")
    latest = latest.sort("p_fail", "lower", "rul", "index", descending=[True, False, False, False])
    drivers = _drivers(model, fleet, answers[fleet.last, 0])

    def described(unit: dict[str, Any]) -> dict[str, Any]:
        index = unit["index"]
        rows = slice(*fleet.starts[index : index + 2])
        age = fleet.age[rows]
        curve = charts.life_curve(age, answers[rows], true[rows], cap, f"age ({time_unit})")
        flags = [flag.replace("_", " ") for flag in unit["status"].split("+") if flag != "ok"]
        return unit | {"age": age[-1], "flags": flags, "curve": curve, "drivers": drivers[index]}

    page = fill(
        "page.html",
        cap,
        heading=f"Remaining life: {PurePath(fleet.source).name}",
        fleet=fleet,
        within=within,
        failure_cost=failure_cost,
        threshold=model.replacement_threshold(within, failure_cost),
        due=int((latest["action"] == "replace").sum()),
        expected=latest["p_fail"].sum(),
        units=[described(unit) for unit in latest.head(MAX_UNITS).iter_rows(named=True)],
        sensors=list(model.importance().items())[:_MAX_SENSORS],
        accuracy=None if life is None else _accuracy(fleet, answers, cap),
    )
    if path is not None:
        files.write_atomically(path, page.encode(errors="replace"))
    return page


def _drivers(model: RulModel, fleet: Fleet, rul: Doubles) -> list[list[tuple[str, float]]]:
    """For each unit, the sensors whose wear takes the most life off its answer, and how much."""
    trained = model._trained
    # The effects are on the filter, which is only part of an answer that leans on age.
    losses = importance.latest_effects(trained, fleet) * (1 - trained.figures.get("age_weight", 0))
    return [
        [
            (trained.inputs.sensors[at], min(loss[at], room))
            for at in np.argsort(-loss)[:_MAX_DRIVERS]
            if min(loss[at], room) >= _LEAST_LOSS * model.cap
        ]
        for loss, room in zip(losses, model.cap - rul, strict=True)
    ]


def _accuracy(fleet: Fleet, answers: Doubles, cap: float) -> dict[str, Any]:
    rul, lower, upper = answers.T
    rows, life, *_ = metrics.scored_rows(fleet, cap)
    units, true = fleet.units.gather(fleet.unit_index[rows]).to_list(), life.clip(max=cap)
    return metrics.evaluate(fleet, rul, lower, upper, cap) | {
        "scatter": charts.predicted_against_true(rul[rows], true, units, cap),
        "histogram": charts.error_histogram(rul[rows], true, cap),
    }
