"""For each sensor: the few others that explain it best, and how far it may stray or leap."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats, Indexes
from kafedge.pipeline import UNLIMITED, Pipeline
from kafedge.rul.config import Sensors, Size
from kafedge.rul.preprocessing.cleaning import Cleaning, beyond_sound
from kafedge.rul.preprocessing.encoding import Encoding
from kafedge.rul.samples.histories import Histories

_WITNESSES = 3
"""For each sensor, as the core has it. More make no check much tighter."""


class _Checks(NamedTuple):
    """Each field has a row a sensor."""

    witnesses: Indexes
    weights: Floats
    anchors: Floats
    above: Floats
    below: Floats


def with_room_for_checks(cleaning: Cleaning) -> Cleaning:
    """With checks that find nothing."""
    each, terms = np.zeros(len(cleaning.lows)), np.zeros((len(cleaning.lows), _WITNESSES))
    return replace(
        cleaning,
        intercepts=each,
        scales=each,
        anchors=each,
        reversals=each,
        witnesses=terms,
        weights=terms,
    )


def cross_checked(pipeline: Pipeline, histories: Histories) -> Cleaning:
    """The pipeline's cleaning, with the tightest checks that each sensor passes on `histories`."""
    histories = histories.sample(Size.checked_rows)
    cleaning, rows = with_room_for_checks(pipeline[Cleaning]), histories.rows()
    if not len(cleaning.lows):
        return cleaning
    cleaned = pipeline.observe(rows, "cleaned")[0]
    means, ones = arrays.mean(cleaned), np.ones(len(cleaning.lows))
    least = np.maximum(Sensors.least_tolerance * np.sqrt(arrays.variance(cleaned)), 1e-6)

    # A residual is linear in the sensors, so each sensor's own, smoothed by the core, gives all.
    alone = replace(cleaning, intercepts=-means, scales=ones)
    levels, changes = (
        pipeline.with_stages(replace(alone, anchors=anchor * ones)).observe(rows, "residuals")[0]
        for anchor in (0, 1)
    )

    def checks(anchor: float, witnesses: int) -> _Checks:
        smoothed = (1 - anchor) * levels + anchor * changes
        chosen, weights = _regress_on_others(smoothed, min(witnesses, len(ones) - 1))
        mixing = np.eye(len(ones), dtype=np.float32)
        np.subtract.at(mixing, (np.arange(len(ones))[:, None], chosen), weights)
        residuals = smoothed @ mixing.T
        limits = (beyond_sound(sign * residuals, histories) for sign in (1, -1))
        return _Checks(chosen, weights, anchor * ones, *(np.maximum(it, least) for it in limits))

    # Units may be alike, or each have offsets of its own; and a sensor may have no good witness.
    tried = [checks(0, _WITNESSES), checks(Sensors.anchor, _WITNESSES), checks(1, 0)]
    spans = np.log([it.above + it.below for it in tried])
    # Twins must go by the same, or a fault in one could show more in the other.
    spans[spans.sum(axis=1).argmin()] -= np.log(Sensors.own_check)
    tightest = spans.argmin(axis=0), np.arange(len(ones))
    best = _Checks(*(np.array(field)[tightest] for field in zip(*tried, strict=True)))
    scales = (cleaning.rests < UNLIMITED) / best.above
    return replace(
        _with_leaps(cleaning, pipeline.get(Encoding), histories),
        intercepts=scales * ((best.weights * means[best.witnesses]).sum(axis=1) - means),
        scales=scales,
        anchors=best.anchors,
        reversals=-best.above / best.below,
        witnesses=2**23 + best.witnesses,
        weights=-scales[:, None] * best.weights,
    )


def loosened(cleaning: Cleaning, factors: Floats) -> Cleaning:
    """With each sensor free to stray and leap so many times as far."""
    return replace(
        cleaning,
        intercepts=cleaning.intercepts / factors,
        scales=cleaning.scales / factors,
        weights=cleaning.weights / factors[:, None],
        rises=(cleaning.rises * factors).clip(max=UNLIMITED),
        falls=(cleaning.falls * factors).clip(max=UNLIMITED),
    )


def _with_leaps(cleaning: Cleaning, encoding: Encoding | None, histories: Histories) -> Cleaning:
    """With the moves in one step that are beyond wear and noise."""
    values = histories.readings
    values = values[:, encoding.column] if encoding else values[:, -len(cleaning.lows) :]
    steps = np.maximum(np.diff(histories.age, prepend=0) / cleaning.step, 1)
    moves = arrays.filled(np.diff(values.astype(np.float64), axis=0, prepend=0) / steps[:, None])
    moves[histories.first] = 0
    leaps = Sensors.leap * np.array([beyond_sound(sign * moves, histories) for sign in (1, -1)])
    leaps = leaps.clip(Sensors.least_tolerance * leaps.max(axis=0), UNLIMITED)
    rises, falls = np.where((leaps > 0) & (cleaning.rests < UNLIMITED), leaps, UNLIMITED)
    return replace(cleaning, rises=rises, falls=falls)


def _regress_on_others(columns: Floats, count: int) -> tuple[Indexes, Floats]:
    """For each column, `count` others by forward selection, and their least-squares weights."""
    gram = (columns.T @ columns).astype(np.float64)
    gram += np.diag(Sensors.witness_ridge * np.diag(gram) + 1e-9)
    chosen, weights = np.zeros((len(gram), _WITNESSES), np.int64), np.zeros((len(gram), _WITNESSES))
    for column, own in enumerate(chosen):
        moments, norms = gram[column], np.diag(gram)
        for place in range(count):
            gains = moments**2 / norms.clip(1e-12)
            gains[[column, *own[:place]]] = -1
            own[place], taken = gains.argmax(), own[: place + 1]
            solved = np.linalg.solve(gram[np.ix_(taken, taken)], gram[taken])
            moments = gram[column] - solved[:, column] @ gram[taken]
            norms = np.diag(gram) - (solved * gram[taken]).sum(axis=0)
            weights[column, : place + 1] = solved[:, column]
    return chosen, weights
