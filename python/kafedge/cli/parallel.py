"""The options of commands that run folds on joblib."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import click
from joblib import parallel_config

from kafedge.errors import SettingError
from kafedge.rul.config import Selection


def fold_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Pass on `folds` and `n_jobs`, and run the command on the backend that was asked for."""

    @click.option(
        "--folds",
        type=click.IntRange(2),
        default=Selection.folds,
        show_default=True,
        help="By unit.",
    )
    @click.option("--jobs", type=click.IntRange(1), help="Fits at once; the default is every core.")
    @click.option("--dask", metavar="ADDRESS", help="Run on the Dask scheduler at this address.")
    @wraps(command)
    def on_backend(jobs: int | None, dask: str | None, **options: Any) -> Any:
        with _backend(dask):
            return command(n_jobs=jobs or -1, **options)

    return on_backend


@contextmanager
def _backend(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise SettingError("--dask needs Dask: pip install 'dask[distributed]'") from None
    with Client(address), parallel_config(backend="dask"):  # type: ignore[no-untyped-call]
        yield
