"""A small SVG plot. Colours and fonts come from the page's style sheet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 14, 8, 36


@dataclass
class Plot:
    """Axes over the given ranges, to draw on in the data's own coordinates."""

    x_range: tuple[float, float]
    y_range: tuple[float, float]
    x_label: str
    y_label: str
    width: int = 340
    height: int = 250
    log_x: bool = False
    log_y: bool = False
    x_names: Sequence[str] = ()
    """In place of numbers along the x axis: the names of the places 0, 1, 2 and so on."""
    _shapes: list[Markup] = field(default_factory=list)

    def line(self, x: ArrayLike, y: ArrayLike, style: str) -> None:
        self._add('<polyline class="{}" points="{}"/>', style, self._points(x, y))

    def band(self, x: ArrayLike, lower: ArrayLike, upper: ArrayLike, style: str) -> None:
        outline = self._points(np.append(x, np.flip(x)), np.append(lower, np.flip(upper)))
        self._add('<polygon class="{}" points="{}"/>', style, outline)

    def level(self, y: float, style: str) -> None:
        """A line across the whole plot."""
        self.line(self.x_range, [y, y], style)

    def dot(self, x: float, y: float, style: str, title: str) -> None:
        shape = '<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="3"><title>{}</title></circle>'
        self._add(shape, style, self._x(x), self._y(y), title)

    def svg(self) -> Markup:
        bottom, right = self.height - _BOTTOM, self.width - _RIGHT
        grid = Markup('<path class="grid" d="M{},{:.1f}H{}"/>')
        across = Markup('<text x="{:.1f}" y="{}">{}</text>')
        up = Markup('<text class="up" x="{}" y="{:.1f}">{}</text>')
        sideways = Markup('<text transform="translate(10 {}) rotate(-90)">{}</text>')
        y_ticks = _ticks(*self.y_range, self.log_y)
        x_ticks = dict(enumerate(self.x_names)) or _ticks(*self.x_range, self.log_x)
        parts = [
            *(grid.format(_LEFT, self._y(y), right) for y in y_ticks),
            *self._shapes,
            *(up.format(_LEFT - 5, self._y(y) + 4, text) for y, text in y_ticks.items()),
            *(across.format(self._x(x), bottom + 15, text) for x, text in x_ticks.items()),
            across.format((_LEFT + right) / 2, self.height - 4, self.x_label),
            sideways.format((_TOP + bottom) / 2, self.y_label),
        ]
        return Markup('<svg viewBox="0 0 {} {}" role="img" aria-label="{} by {}">{}</svg>').format(
            self.width, self.height, self.y_label, self.x_label, Markup().join(parts)
        )

    def _add(self, shape: str, *values: object) -> None:
        self._shapes.append(Markup(shape).format(*values))

    def _points(self, x: ArrayLike, y: ArrayLike) -> str:
        pairs = zip(np.asarray(x).tolist(), np.asarray(y).tolist(), strict=True)
        return " ".join(f"{self._x(x):.1f},{self._y(y):.1f}" for x, y in pairs)

    def _x(self, x: float) -> float:
        return _LEFT + _share(x, *self.x_range, self.log_x) * (self.width - _LEFT - _RIGHT)

    def _y(self, y: float) -> float:
        return _TOP + (1 - _share(y, *self.y_range, self.log_y)) * (self.height - _TOP - _BOTTOM)


def _share(value: float, low: float, high: float, log: bool) -> float:
    if log:
        value, low, high = map(math.log, (value, low, high))
    return min(max((value - low) / (high - low), 0.0), 1.0) if high > low else 0.5


def _ticks(low: float, high: float, log: bool) -> dict[float, str]:
    return {value: _short(value) for value in (_log_steps if log else _even_steps)(low, high)}


def _log_steps(low: float, high: float) -> list[float]:
    """The powers of ten in the range and, if it is narrow, their doubles and halves."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    steps = (n * 10.0**power for power in powers for n in ((1,) if high > 300 * low else (1, 2, 5)))
    return [value for value in steps if low <= value <= high]


def _even_steps(low: float, high: float) -> list[float]:
    """Up to six round values in the range."""
    if high <= low:
        return [low]
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(power * n for n in (1, 2, 5, 10, 20) if (high - low) / (power * n) <= 5.5)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _short(value: float) -> str:
    for size, suffix in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"
