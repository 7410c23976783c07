"""The charts of a life model's predictions."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from kafedge import metrics
from kafedge.arrays import Doubles, Floats, spread
from kafedge.report.plot import Plot

_CURVE_POINTS = 80
_DOTS = 1500
_BAND_STYLES = ("early", "on-time", "late")


def life_curve(age: Doubles, answers: Doubles, true: Doubles, cap: float, age_label: str) -> Markup:
    """One unit's predictions, with their intervals. `answers` has rul, lower and upper."""
    rows = spread(len(age), _CURVE_POINTS)
    age, (rul, lower, upper), true = age[rows], answers[rows].T, true[rows]
    plot = Plot((age[0], age[-1]), (0, cap), age_label, "remaining life", width=280, height=170)
    plot.band(age, lower, upper, "interval")
    if (known := ~np.isnan(true)).any():
        plot.line(age[known], true[known], "true")
    plot.line(age, rul, "predicted")
    plot.dot(age[-1], rul[-1], "now", "the last reading")
    return plot.svg()


def predicted_against_true(
    rul: Doubles, true: Doubles, units: Sequence[object], cap: float
) -> Markup:
    scale = metrics.band_scale(cap)
    early, late = metrics.EARLY * scale, metrics.LATE * scale
    plot = Plot((0, cap), (0, cap), "true life", "predicted life")
    corners = np.sort(np.clip([0, early, cap - late, cap], 0, cap))
    plot.band(corners, corners - early, corners + late, "on-time zone")
    plot.line([0, cap], [0, cap], "true")
    bands = metrics.bands(rul, true, scale)
    for row in spread(len(rul), _DOTS):
        title = f"unit {units[row]}: predicted {rul[row]:.4g}, true {true[row]:.4g}"
        plot.dot(true[row], rul[row], _BAND_STYLES[bands[row]], title)
    return plot.svg()


def error_histogram(rul: Doubles, true: Doubles, cap: float) -> Markup:
    """Errors in bins that end where the bands do. The outermost bins take all that lies beyond."""
    scale = metrics.band_scale(cap)
    early, late = -metrics.EARLY * scale, metrics.LATE * scale
    edges = early + (late - early) / 6 * np.arange(-7, 15)
    counts, _ = np.histogram(np.clip(rul - true, edges[0], edges[-1]), edges)
    top = max(5.0, 1.1 * counts.max())
    plot = Plot((edges[0], edges[-1]), (0, top), "predicted − true", "count")
    limits = [edges[0], early, late, edges[-1]]
    for style, left, right in zip(_BAND_STYLES, limits[:-1], limits[1:], strict=True):
        plot.band([left, right], [0, 0], [top, top], f"{style} zone")
    bands = metrics.bands(edges[:-1] + edges[1:], np.zeros(len(counts)), 2 * scale)
    for band, left, right, count in zip(bands, edges[:-1], edges[1:], counts, strict=True):
        plot.band([left, right], [0, 0], [count, count], f"{_BAND_STYLES[band]} bar")
    return plot.svg()


def comparison(points: Doubles, labels: tuple[str, str], diagonal: bool = False) -> Markup:
    """A figure of the model's and the same of age alone's, along one axis: a column of each."""
    x, model, age = points.T
    top = float(max(x.max() if diagonal else 0, model.max(), age.max()))
    plot = Plot((0, float(x.max())), (0, 1.05 * top), *labels)
    if diagonal:
        plot.line([0, top], [0, top], "true")
    plot.line(x, age, "age")
    plot.line(x, model, "predicted")
    return plot.svg()


def score_by_unit(rul: Floats, true: Floats, top: float) -> Markup:
    """What each unit adds to the Score, up to `top`, in the colour of its band."""
    plot = Plot((0.5, len(rul) + 0.5), (0, top), "test engine", "its part of the Score")
    parts = zip(metrics.penalties(rul, true), metrics.bands(rul, true), strict=True)
    for unit, (part, band) in enumerate(parts, 1):
        plot.band([unit - 0.4, unit + 0.4], [0, 0], [part, part], _BAND_STYLES[band])
    return plot.svg()
