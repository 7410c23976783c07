from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kafedge.cli import options
from kafedge.cli.model_options import assignments, describe_data, describe_model, model_options
from kafedge.cli.output import note, protect_inputs, show
from kafedge.columns import Columns
from kafedge.progress import progress

if TYPE_CHECKING:
    from kafedge.rul import RulModel


@click.command("tune")
@options.data_argument
@options.output_option("model.kaf")
@click.option(
    "--search",
    metavar="NAME=A,B",
    multiple=True,
    callback=assignments,
    help="Values to try; repeat it for a grid. By default, random values about the defaults.",
)
@click.option("--trials", type=int, default=12, show_default=True, help="Of a random search.")
@click.option("--folds", type=click.IntRange(2), default=4, show_default=True, help="By unit.")
@click.option("--jobs", type=click.IntRange(1), help="Fits at once; the default is every core.")
@click.option("--dask", metavar="ADDRESS", help="Run on the Dask scheduler at this address.")
@model_options
@options.truth_option
@options.column_options
@options.threads_option
@options.json_option
def command(
    data: tuple[str, ...],
    output: Path,
    search: dict[str, Any],
    trials: int,
    folds: int,
    jobs: int | None,
    dask: str | None,
    model: RulModel,
    truth: Path | None,
    columns: Columns,
    as_json: bool,
) -> None:
    """Search a filter's parameters by cross-validation on DATA, and save the best model."""
    from kafedge.data import read_fleet
    from kafedge.rul.tuning import tune

    protect_inputs(output, *data, truth)
    fleet = read_fleet(data, columns=columns, truth=truth, split="train")
    grid = {name: found if isinstance(found, list) else [found] for name, found in search.items()}
    with _backend(dask), progress("Tuning", 1) as advance:
        tuned = tune(
            fleet, model, grid, trials=trials, folds=folds, n_jobs=jobs or -1, advance=advance
        )
    describe_data(fleet)
    summary = describe_model(tuned.model)
    tuned.model.save(output)
    if as_json:
        tried: dict[str, Any] = {"trials": [asdict(trial) for trial in tuned.trials]}
    else:
        tried = {
            f"rank {rank}": {"rmse": trial.error or trial.rmse, **trial.params}
            for rank, trial in enumerate(tuned.trials, 1)
        }
    show({**summary, "cv_rmse": tuned.trials[0].rmse, **tried}, as_json)
    note(f"Saved {output}")


@contextmanager
def _backend(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--dask needs Dask: pip install 'dask[distributed]'") from None
    with Client(address), parallel_config(backend="dask"):  # type: ignore[no-untyped-call]
        yield
