"""`kafedge tune`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import click
from joblib import parallel_config

from kafedge.cli.model_options import assignments
from kafedge.cli.training import Outcome, trains
from kafedge.data import Fleet
from kafedge.errors import SettingError
from kafedge.progress import progress
from kafedge.rul import RulModel
from kafedge.rul.training import FOLDS
from kafedge.rul.tuning import TRIALS, tune


@click.command()
@click.option(
    "--search",
    metavar="NAME=A,B",
    multiple=True,
    callback=assignments,
    help="Values to try; repeat it for a grid. By default, random values about the defaults.",
)
@click.option("--trials", type=int, default=TRIALS, show_default=True, help="Of a random search.")
@click.option("--folds", type=click.IntRange(2), default=FOLDS, show_default=True, help="By unit.")
@click.option("--jobs", type=click.IntRange(1), help="Fits at once; the default is every core.")
@click.option("--dask", metavar="ADDRESS", help="Run on the Dask scheduler at this address.")
@trains
def command(
    fleet: Fleet,
    model: RulModel,
    search: dict[str, Any],
    trials: int,
    folds: int,
    jobs: int | None,
    dask: str | None,
) -> Outcome:
    """Search a filter's parameters by cross-validation on DATA, and save the best model."""
    grid = {name: found if isinstance(found, list) else [found] for name, found in search.items()}
    with _backend(dask), progress("Tuning", 1) as advance:
        tuned = tune(
            fleet, model, grid, trials=trials, folds=folds, n_jobs=jobs or -1, advance=advance
        )
    if click.get_current_context().params["as_json"]:
        tried: dict[str, Any] = {"trials": [asdict(trial) for trial in tuned.trials]}
    else:
        tried = {
            f"rank {rank}": {"rmse": trial.error or trial.rmse, **trial.params}
            for rank, trial in enumerate(tuned.trials, 1)
        }
    return tuned.model, {"cv_rmse": tuned.trials[0].rmse, **tried}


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
