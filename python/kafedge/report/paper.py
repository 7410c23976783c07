"""The page of `reproduce`: the paper's comparisons from our runs, beside the default model."""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from markupsafe import Markup

from kafedge import metrics
from kafedge.arrays import spread
from kafedge.report import charts
from kafedge.report.plot import Plot
from kafedge.report.templates import fill
from kafedge.reproduce import PROTOCOL, DefaultModel, Outcome, paper_data, truth

_SCALINGS = {"minmax": "Min-max", "zscore": "Z-score"}
_ORDERS = ("natural", "descending", "ascending")
_CURVE_POINTS = 150
_WORST_ENGINES = 5

Panels = list[tuple[str, Markup]]
_score = attrgetter("ours.score")


def render(outcomes: Sequence[Outcome], default: DefaultModel) -> str:
    return fill(
        "paper.html",
        heading="Kernel adaptive filters on C-MAPSS FD001",
        protocol=PROTOCOL,
        verdicts=Counter(outcome.verdict for outcome in outcomes),
        filters=list(_grouped(outcomes, "filter")),
        orders=[order for order in _ORDERS if order in _grouped(outcomes, "order")],
        best=min(outcomes, key=_score),
        default=default,
        growth=_growth(outcomes, default),
        by_size=_score_against(outcomes, default, "centers", "centres"),
        by_time=_score_against(outcomes, default, "seconds", "training time, s"),
        engines=_engines(outcomes, default),
        worst_engines=_WORST_ENGINES,
        spreads=_spreads(outcomes, default),
        preparations=[
            *(_summary(name, runs) for name, runs in _preparations(outcomes).items()),
            _summary("The default model", [default]),
        ],
    )


def _growth(outcomes: Sequence[Outcome], default: DefaultModel) -> Panels:
    """For each filter, the settings that end nearest to the default model's size, in each order."""
    growing, size = [it for it in outcomes if it.run.grows], default.ours.centers
    panels = []
    for name, runs in _grouped(growing, "filter").items():
        scaling, runs = next(iter(_grouped(runs, "scaling").items()))
        nearest = min(runs, key=lambda it: abs(np.log(it.ours.centers / size)))
        chosen = [it for it in runs if it.run.params == nearest.run.params]
        count = len(paper_data(scaling, "natural").labels)
        top = 1.05 * max(size, *(it.ours.centers for it in chosen))
        plot = Plot((0, count), (0, top), "training rows", "centres")
        plot.level(size, "true")
        rows = spread(count, _CURVE_POINTS)
        for it in chosen:
            plot.line(rows + 1, np.searchsorted(it.admissions, rows, "right"), it.run.order)
        panels.append((f"{name.upper()}, {_SCALINGS[scaling].lower()}", plot.svg()))
    return panels


def _score_against(
    outcomes: Sequence[Outcome], default: DefaultModel, figure: str, label: str
) -> Panels:
    """A panel for each scaling and order, all on the same axes."""
    x = attrgetter(f"ours.{figure}")
    ranges = _range(map(x, [*outcomes, default])), _range(map(_score, [*outcomes, default]))
    panels = []
    for heading, runs in _preparations(outcomes).items():
        plot = Plot(*ranges, label, "Score", log_x=True, log_y=True)
        for name, group in _grouped(sorted(runs, key=x), "filter").items():
            plot.line([*map(x, group)], [*map(_score, group)], f"{name} faint")
        for it in runs:
            plot.dot(x(it), _score(it), it.run.filter, _described(it))
        plot.dot(x(default), _score(default), "default", _described(default))
        panels.append((heading, plot.svg()))
    return panels


def _engines(outcomes: Sequence[Outcome], default: DefaultModel) -> list[dict[str, Any]]:
    """The best run under each scaling, and the default model, on the same axes."""
    best = [min(runs, key=_score) for runs in _grouped(outcomes, "scaling").values()]
    shown: list[Outcome | DefaultModel] = [*best, default]
    parts = [np.sort(metrics.penalties(it.predicted, truth())) for it in shown]
    return [
        {
            "heading": _described(it),
            "figures": it.ours,
            "worst_share": own[-_WORST_ENGINES:].sum() / own.sum(),
            "chart": charts.score_by_unit(it.predicted, truth(), 1.05 * np.max(parts)),
        }
        for it, own in zip(shown, parts, strict=True)
    ]


def _spreads(outcomes: Sequence[Outcome], default: DefaultModel) -> Panels:
    """A panel for each scaling, in which each filter has a column of Scores for each order."""
    names = list(_grouped(outcomes, "filter"))
    ranges = (-0.5, len(names) - 0.5), _range(map(_score, [*outcomes, default]))
    panels = []
    for scaling, runs in _grouped(outcomes, "scaling").items():
        labels = [name.upper() for name in names]
        plot = Plot(*ranges, "filter", "Score", 560, 300, log_y=True, x_names=labels)
        plot.level(_score(default), "true")
        for it in runs:
            place = names.index(it.run.filter) + (_ORDERS.index(it.run.order) - 1) / 4
            plot.dot(place, _score(it), it.run.order, _described(it))
        panels.append((_SCALINGS[scaling], plot.svg()))
    return panels


def _summary(name: str, runs: Sequence[Outcome | DefaultModel]) -> dict[str, Any]:
    scores = [*map(_score, runs)]
    means = {
        band: np.mean([getattr(it.ours, band) for it in runs])
        for band in ("early", "on_time", "late")
    }
    return {
        "name": name,
        "runs": len(runs),
        "best": min(scores),
        "median": np.median(scores),
        **means,
    }


def _preparations(outcomes: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    return {
        f"{_SCALINGS[scaling]}, {order} order": by_order[order]
        for scaling, runs in _grouped(outcomes, "scaling").items()
        for by_order in [_grouped(runs, "order")]
        for order in _ORDERS
        if order in by_order
    }


def _grouped(outcomes: Iterable[Outcome], setting: str) -> dict[str, list[Outcome]]:
    groups: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        groups.setdefault(getattr(outcome.run, setting), []).append(outcome)
    return groups


def _range(values: Iterable[float]) -> tuple[float, float]:
    """With a margin, on a logarithmic axis."""
    ordered = sorted(values)
    return ordered[0] / 1.25, ordered[-1] * 1.25


def _described(result: Outcome | DefaultModel) -> str:
    name = "The default model"
    if isinstance(result, Outcome):
        run = result.run
        name = f"{run.filter.upper()}, {_SCALINGS[run.scaling].lower()}, {run.order}"
    return f"{name}: {result.ours.centers:,} centres, Score {result.ours.score:,.0f}"
