"""`kafedge tune`."""

from dataclasses import asdict
from typing import Any

import click

from kafedge.cli.model_options import assignments
from kafedge.cli.parallel import fold_options
from kafedge.cli.training import Outcome, trains
from kafedge.data import Fleet
from kafedge.progress import progress
from kafedge.rul import RulModel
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
@fold_options
@trains
def command(
    fleet: Fleet,
    model: RulModel,
    search: dict[str, Any],
    trials: int,
    folds: int,
    n_jobs: int,
) -> Outcome:
    """Search a filter's parameters by cross-validation on DATA, and save the best model."""
    grid = {name: found if isinstance(found, list) else [found] for name, found in search.items()}
    with progress("Tuning", 1) as advance:
        tuned = tune(fleet, model, grid, trials=trials, folds=folds, n_jobs=n_jobs, advance=advance)
    if click.get_current_context().params["as_json"]:
        tried: dict[str, Any] = {"trials": [asdict(trial) for trial in tuned.trials]}
    else:
        tried = {
            f"rank {rank}": {"rmse": trial.error or trial.rmse, **trial.params}
            for rank, trial in enumerate(tuned.trials, 1)
        }
    return tuned.model, {"cv_rmse": tuned.trials[0].rmse, **tried}
