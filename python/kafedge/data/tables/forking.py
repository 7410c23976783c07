"""A process that was forked after polars started its threads would wait for them for ever."""

import os
import sys
from functools import cache
from threading import Thread

import polars as pl

from kafedge.errors import SettingError

_IMPORTED_BY = os.getpid()
_PATIENCE_SECONDS = 2


def check_not_forked() -> None:
    """Refuse to go on in such a process. One that was forked before polars ran is fine."""
    workers = sys.modules.get("multiprocessing")
    is_worker = workers and workers.parent_process() and workers.get_start_method(True) == "fork"
    if (is_worker or os.getpid() != _IMPORTED_BY) and not _polars_answers(os.getpid()):
        raise SettingError(
            "cannot read a table here: this process was forked after polars had started its "
            'threads. Start workers with multiprocessing.get_context("spawn").'
        )


@cache
def _polars_answers(process: int) -> bool:
    probe = Thread(target=lambda: pl.read_csv(b"a\n1\n").lazy().sort("a").collect(), daemon=True)
    probe.start()
    probe.join(_PATIENCE_SECONDS)
    return not probe.is_alive()
