"""Refuses unscaled data that the automatic bandwidth does not suit.

Data is refused only if it is plainly not standardised, and the filter also does no better on it
than the mean. Either alone can be right: a narrow signal may be learned well, and noise never is.
"""

from dataclasses import dataclass, field

import numpy as np

from kafedge import _native
from kafedge.arrays import Floats
from kafedge.errors import DataError

# A stream is judged at these numbers of rows. The fewer there are, the plainer the case must be.
_FEW, _SOME, _MANY, _LAST = 50, 250, 1000, 4000
# Deviations and means beyond these are not those of standardised data.
_FLAT, _NARROW, _WIDE = 0.05, 1 / 3, 5.0
# A filter must leave less than this share of the mean's squared error.
_USELESS = 0.9
_HELD_OUT = 0.25


def check_fit(fitted: _native.Filter, x: Floats, y: Floats) -> None:
    """Judge a filter on the rows that it was fitted to, and a twin on rows that it has not seen."""
    if cause := _unscaled(x, y, whole=True):
        cut = len(x) - int(_HELD_OUT * len(x))
        twin = _native.Filter(
            fitted.name, fitted.n_features, fitted.dtype, fitted.params, fitted.n_outputs
        )
        twin.fit(x[:cut], y[:cut].ravel())
        for learner, first in ((twin, cut), (fitted, 0)):
            _judge(cause, y, learner.predict(x[first:]).reshape(*y.shape[1:], -1).T)


@dataclass
class StreamCheck:
    """Follows a filter through its first rows."""

    pieces: list[tuple[Floats, Floats, Floats]] = field(default_factory=list)
    rows: int = 0
    due: int = _FEW

    def passes(self, x: Floats, y: Floats, predictions: Floats) -> bool:
        """Take rows with the predictions made before them, and say whether the check is over."""
        self.rows += len(y)
        self.pieces.append((_thinned(x).copy(), y.copy(), predictions.copy()))
        if self.rows < self.due and len(y) < _FEW:
            return False
        x, y, predictions = map(np.concatenate, zip(*self.pieces, strict=True))
        if cause := _unscaled(x, y, whole=False):
            # Every filter starts from 0, and needs a few rows to leave it.
            _judge(cause, y, predictions[min(_FEW, self.rows // 2) :])
        self.due = max(_SOME, 2 * self.rows)
        return self.rows >= (_LAST if cause else _MANY)


def _thinned(rows: Floats) -> Floats:
    return rows[:: 1 + len(rows) // _MANY]


def _unscaled(x: Floats, y: Floats, whole: bool) -> str | None:
    """What shows that the data is not standardised. A stream's start may be only part of it."""
    rows = len(y)
    if rows < _FEW:
        return None
    spreads = _thinned(x).std(axis=0, dtype=float)
    widest = spreads.max()
    if not widest:
        return None
    if widest > (_WIDE if rows >= _SOME else 2 * _WIDE):
        return f"an input has the deviation {widest:.3g}"
    if rows < _SOME:
        return None
    y = _thinned(y)
    offset, spread = np.abs(y.mean(axis=0, dtype=float)).max(), y.std(axis=0, dtype=float).max()
    representative = whole or rows >= _MANY
    if representative and widest < _NARROW:
        return f"no input has a deviation above {widest:.3g}"
    # A constant input does no harm, and its deviation is only rounding.
    narrowest = spreads[np.ptp(_thinned(x), axis=0) > 0].min(initial=widest)
    if representative and narrowest < _FLAT:
        return f"an input has the deviation {narrowest:.3g}"
    if max(offset, spread) > _WIDE or (representative and offset > spread):
        return f"the target has the mean {offset:.3g} in size and the deviation {spread:.3g}"
    return None


def _judge(cause: str, y: Floats, predictions: Floats) -> None:
    """`predictions` are for the last rows."""
    targets = y[-len(predictions) :].astype(float)
    error, baseline = np.square(targets - predictions).sum(), np.square(targets - y.mean(0)).sum()
    if np.ptp(y) and error > _USELESS * baseline:
        raise DataError(
            f"The filter predicts no better than the mean, and its data is not scaled: {cause}.\n"
            "Standardise the inputs and the target (StandardScaler) and fit again, use "
            "StreamModel, which scales them itself, or set `bandwidth`."
        )
