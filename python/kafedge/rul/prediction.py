"""Runs a trained model over a fleet."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import polars as pl

from kafedge import _native
from kafedge.arrays import Flags, Indexes, Singles, singles
from kafedge.data import Fleet
from kafedge.rul.learner import outputs
from kafedge.rul.status import status_text
from kafedge.rul.trained import Trained

Answers = tuple[Singles, Singles, Singles, Flags]

_CHUNK_ROWS = 500_000


def predict(model: Trained, fleet: Fleet, all_readings: bool) -> pl.DataFrame:
    readings = fleet.matrix(model.selection.inputs, np.float64 if model.offsets else np.float32)
    starts = fleet.starts
    run, parts = _runner(model), []
    cuts = np.unique(np.searchsorted(starts, [*range(0, fleet.n_rows, _CHUNK_ROWS), fleet.n_rows]))
    for first, end in pairwise(cuts):
        rows, within = slice(starts[first], starts[end]), starts[first : end + 1] - starts[first]
        answers = run(within, singles(fleet.age[rows]), singles(readings[rows], model.offsets))
        parts.append([column if all_readings else column[within[1:] - 1] for column in answers])
    del readings

    rul, lower, upper, status = map(np.concatenate, zip(*parts, strict=True))
    return answer_table(fleet, (rul, lower, upper, status), all_readings)


def answer_table(fleet: Fleet, answers: Answers, all_readings: bool) -> pl.DataFrame:
    """The answers to every reading, or to each unit's last, beside their units and times."""
    rul, lower, upper, status = answers
    return pl.DataFrame(
        {
            "unit": fleet.units.gather(fleet.unit_index) if all_readings else fleet.units,
            "time": fleet.time if all_readings else fleet.time.gather(fleet.last),
            "rul": rul,
            "lower": lower,
            "upper": upper,
            "status": status_text(status),
        }
    )


def _runner(model: Trained) -> Callable[[Indexes, Singles, Singles], Answers]:
    """The device's runtime for a model that was trained on its grid, else the filter itself."""
    if model.learner.grid is not None:
        return _native.EdgeModel(model.model_bin()).run_fleet
    life = _native.Life(model.frontend.life or b"")
    observer = _native.Life(model.tracker) if model.offsets else life

    def run(starts: Indexes, ages: Singles, readings: Singles) -> Answers:
        features, flags = observer.observe(starts, ages, readings)
        return life.answer(starts, flags, outputs(model.learner.filter, features, starts))

    return run
