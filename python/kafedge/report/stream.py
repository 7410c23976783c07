"""The page of a stream model's run."""

from collections.abc import Mapping

import numpy as np
from markupsafe import Markup

from kafedge.arrays import spread
from kafedge.report.plot import Plot
from kafedge.report.templates import fill
from kafedge.streams.evaluation import ALARM, INTERVAL, Run

_LATEST_ROWS = 300
_POINTS = 600
_MOST_ALARMS = 200
_SIZE = 1100, 230


def render(title: str, runs: Mapping[str, Run]) -> str:
    """It loads nothing and runs no script."""
    targets = [
        {"name": name, "latest": _latest(name, run), "errors": _errors(run), **run.figures()}
        for name, run in runs.items()
    ]
    return fill("stream.html", heading=f"Stream model: {title}", targets=targets, alarm=ALARM)


def _latest(name: str, run: Run) -> Markup:
    rows = run.scored[-_LATEST_ROWS:]
    target, prediction, half = (
        run.target[rows],
        run.prediction[rows],
        INTERVAL * run.deviation[rows],
    )
    shown = np.append(target, prediction)
    margin = 0.1 * np.ptp(shown)
    levels = shown.min() - margin, shown.max() + margin
    plot = Plot((rows[0] + 1, rows[-1] + 1), levels, "row", name, *_SIZE)
    plot.band(rows + 1, prediction - half, prediction + half, "interval")
    plot.line(rows + 1, target, "true")
    plot.line(rows + 1, prediction, "predicted")
    return plot.svg()


def _errors(run: Run) -> Markup:
    """The range of the errors in each stretch of rows, so that none is hidden."""
    rows = run.scored
    errors, starts = run.standardized_error[rows], spread(len(rows), _POINTS)
    plot = Plot((rows[0] + 1, rows[-1] + 1), (-2 * ALARM, 2 * ALARM), "row", "deviations", *_SIZE)
    plot.band(rows[[0, -1]] + 1, [-ALARM] * 2, [ALARM] * 2, "on-time zone")
    lows, highs = np.minimum.reduceat(errors, starts), np.maximum.reduceat(errors, starts)
    plot.line(np.repeat(rows[starts] + 1, 2), np.column_stack([lows, highs]).ravel(), "predicted")
    for index in np.argsort(-np.abs(errors))[:_MOST_ALARMS]:
        if abs(errors[index]) > ALARM:
            title = f"row {rows[index] + 1}: {errors[index]:.3g} deviations"
            plot.dot(rows[index] + 1, errors[index], "late", title)
    return plot.svg()
