"""The flags that say when to doubt a prediction."""

import polars as pl

from kafedge import _native
from kafedge.arrays import Flags

SHORT_HISTORY = 1 << _native.STATUS_NAMES.index("short_history")
JOINED_LATE = 1 << _native.STATUS_NAMES.index("joined_late")


def status_text(status: Flags) -> pl.Series:
    """`ok`, or the names of the raised flags joined by `+`."""
    names = _native.STATUS_NAMES
    texts = [
        "+".join(name for bit, name in enumerate(names) if flags >> bit & 1) or "ok"
        for flags in range(1 << len(names))
    ]
    return pl.Series("status", texts).gather(status)
