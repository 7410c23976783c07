"""Recognises a history that was learned before, under any id and in any file."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from kafedge.arrays import Floats
from kafedge.rul.histories import Histories

_CHANGES = 8


def fingerprints(histories: Histories, time_to_last: Floats) -> NDArray[np.uint64]:
    """A hash of each history's last changes, which a copy without its early life shares.

    Their times count too, as units with a coarse sensor all end on the same values.
    """
    digests = []
    for first, end in zip(histories.first, histories.starts[1:], strict=True):
        # Adding zero turns -0 into 0.
        readings = np.nan_to_num(histories.readings[first:end], nan=np.inf) + 0
        changes = 1 + np.flatnonzero((readings[1:] != readings[:-1]).any(axis=1))
        rows = np.append(0, changes)[-_CHANGES:]
        plain = np.column_stack([time_to_last[first + rows], readings[rows]])
        digests.append(hashlib.blake2b(plain.astype("<f4").tobytes(), digest_size=8).digest())
    return np.frombuffer(b"".join(digests), "<u8")
