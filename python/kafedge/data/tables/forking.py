"""A process that was forked after polars started its threads would wait for them for ever."""

import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Thread

import polars as pl

from kafedge.errors import SettingError

_IMPORTED_BY = os.getpid()
_PATIENCE_SECONDS = 2
_THREADS = Path("/proc/self/task")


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
    if _THREADS.is_dir():
        # Asking for the pool's size starts its threads, unless the parent had started them.
        # A thread that has only just started has no name yet, so any new one counts.
        before = _threads()
        pl.thread_pool_size()
        now = _threads()
        return bool(now.keys() - before) or "polars-0" in now.values()
    # A system that does not list threads leaves only a trial.
    probe = Thread(target=lambda: pl.read_csv(b"a\n1\n").lazy().sort("a").collect(), daemon=True)
    probe.start()
    probe.join(_PATIENCE_SECONDS)
    return not probe.is_alive()


def _threads() -> dict[str, str]:
    """The name of each of this process's threads, by its id."""
    names = {}
    for thread in _THREADS.iterdir():
        with suppress(OSError):  # It has just ended.
            names[thread.name] = (thread / "comm").read_text(errors="replace").strip()
    return names
