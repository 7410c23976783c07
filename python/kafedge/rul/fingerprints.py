"""Recognises a history that was learned before, under any id and in any file."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from kafedge.rul.histories import Histories

_READINGS = 8


def fingerprints(histories: Histories) -> NDArray[np.uint64]:
    """A hash of each history's last readings, which a copy without its early life shares."""
    digests = []
    for first, end in zip(histories.first, histories.starts[1:], strict=True):
        readings = histories.readings[max(first, end - _READINGS) : end]
        # Adding zero turns -0 into 0.
        plain = np.nan_to_num(readings, nan=np.inf) + 0
        digests.append(hashlib.blake2b(plain.astype("<f4").tobytes(), digest_size=8).digest())
    return np.frombuffer(b"".join(digests), "<u8")
