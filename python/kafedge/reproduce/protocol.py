"""FD001 as the paper prepares it."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from kafedge.data import Fleet, read_fleet

CAP = 125.0
PROTOCOL = (
    "FD001, one reading at a time, labels and truth capped at 125. As in the paper, min-max "
    "scaling takes its extremes from training and test rows together, which is a leak."
)


@dataclass(frozen=True)
class PaperData:
    """The training rows in the order of learning, and each test engine's last reading."""

    inputs: NDArray[np.float64]
    labels: NDArray[np.float64]
    test_inputs: NDArray[np.float64]


@cache
def fleets() -> tuple[Fleet, Fleet]:
    return read_fleet("FD001", split="train"), read_fleet("FD001", split="test")


def truth() -> NDArray[np.float64]:
    """The life that each test engine had left, up to the cap."""
    return np.asarray(fleets()[1].truth).clip(max=CAP)


@cache
def paper_data(scaling: str, order: str) -> PaperData:
    train, test = fleets()
    varying = [name for name in train.names if np.ptp(train.values[name])]
    inputs, test_inputs = train.matrix(varying), test.matrix(varying)
    if scaling == "zscore":
        center, spread = inputs.mean(axis=0), inputs.std(axis=0, ddof=1)
    else:
        both = np.vstack([inputs, test_inputs])
        center, spread = (both.min(axis=0) + both.max(axis=0)) / 2, np.ptp(both, axis=0) / 2

    direction = {"natural": 0, "ascending": 1, "descending": -1}[order]
    rows = np.argsort(direction * np.diff(train.starts)[train.unit_index], kind="stable")
    return PaperData(
        inputs=(inputs[rows] - center) / spread,
        labels=np.minimum(train.time_to_last[rows], CAP),
        test_inputs=(test_inputs[test.last] - center) / spread,
    )
