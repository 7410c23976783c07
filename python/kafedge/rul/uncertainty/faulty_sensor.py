"""What the second opinion learns about faulty sensors: how to make them, and a line to go by."""

import numpy as np

from kafedge import arrays
from kafedge.arrays import Floats, Mask
from kafedge.pipeline import UNLIMITED, Pipeline
from kafedge.rul.config import Fallback, Sensors
from kafedge.rul.features.averages import CONSTANT
from kafedge.rul.features.metric import standardised
from kafedge.rul.preprocessing.cleaning import Cleaning
from kafedge.rul.preprocessing.encoding import Encoding
from kafedge.rul.preprocessing.scaling import Scaling
from kafedge.rul.samples.examples import Examples
from kafedge.rul.samples.histories import Histories
from kafedge.rul.samples.mishaps import shifted
from kafedge.rul.timescale import Timescale


def with_faults(
    pipeline: Pipeline,
    histories: Histories,
    importance: Floats,
    time: Timescale,
    rng: np.random.Generator,
) -> tuple[Histories, Mask]:
    """The histories with shifts, most often in the sensors that matter, and the shifted rows."""
    cleaning, encoding = pipeline[Cleaning], pipeline.get(Encoding)
    scaled = (cleaning.highs - cleaning.lows) / (1 + 2 * Sensors.range_margin)
    ranges = arrays.ratio(scaled, np.median(pipeline[Scaling].scales, axis=0))
    ranges *= (cleaning.rests < UNLIMITED) & (~encoding.indicators if encoding else True)
    # A reading begins with the conditions, which are left alone.
    columns = histories.readings.shape[1]
    places = encoding.column if encoding else np.arange(columns - len(ranges), columns)
    ranges = np.bincount(places, ranges, columns).astype(np.float64)
    # The others are shifted too, or the line would lean on them all the more.
    evenly = (ranges > 0) / max(int(np.count_nonzero(ranges)), 1)
    chances = np.pad(importance, (columns - len(importance), 0)) + evenly
    return shifted(histories, ranges, chances, time, rng)


def fit_line(start: Floats, rows: Examples, cap: float) -> Floats:
    """Weights from the tracks to life, by ridge regression on the inputs that `start` gives."""
    matrix, weight = standardised(start, rows), rows.weight / rows.weight.sum()
    matrix[CONSTANT] -= weight @ rows.tracks @ matrix
    x, life = rows.tracks @ matrix, rows.life.clip(0, cap)
    gram = x.T * weight @ x + np.eye(x.shape[1]) * Fallback.line_penalty / rows.failed_units
    target, solver = life, np.linalg.solve(gram, x.T * weight)
    for _ in range(Fallback.line_rounds):
        slopes, mean = solver @ target, weight @ target
        guess = x @ slopes + mean
        # Answers are held from 0 to the cap, so going beyond either is no error.
        target = np.where(guess.clip(0, cap) == life, guess, life)
    line = matrix @ slopes
    line[CONSTANT] += mean
    return np.asarray(line)
