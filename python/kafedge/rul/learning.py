"""What surrounds any learning from a fleet."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

from kafedge.data import Fleet
from kafedge.errors import KafedgeError, TrainingError


class _OneBlasThread:
    """Keeps NumPy's sums in one order, from the first learner in to the last out."""

    def __init__(self) -> None:
        self._lock, self._learners, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._learners:
                self._limit.enter_context(threadpool_limits(1, "blas"))
            self._learners += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._learners -= 1
            if not self._learners:
                self._limit.close()


_ONE_BLAS_THREAD = _OneBlasThread()


@contextmanager
def learning_from(fleet: Fleet) -> Iterator[None]:
    """Also names the data in any refusal."""
    try:
        with _ONE_BLAS_THREAD:
            yield
    except KafedgeError as error:
        if fleet.source in str(error):
            raise
        kind = TrainingError if isinstance(error, TrainingError) else type(error)
        raise kind(f"Cannot learn from {fleet.source}: {error}") from error
