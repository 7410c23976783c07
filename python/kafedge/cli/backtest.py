"""`kafedge backtest`."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from kafedge import files
from kafedge.cli import options
from kafedge.cli.inputs import open_fleet, protect_inputs
from kafedge.cli.model_options import model_options
from kafedge.cli.output import note, show
from kafedge.cli.parallel import fold_options
from kafedge.cli.training import describe_data
from kafedge.data import Columns
from kafedge.progress import progress
from kafedge.rul import RulModel


def moment(text: str) -> datetime | float:
    with suppress(ValueError):
        return float(text)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    raise ValueError(f"{text!r} is neither a date such as 2024-06-01 nor a number")


@click.command()
@options.data_argument
@options.output_option(None, "Also write a web page with pictures.")
@click.option(
    "--since",
    type=moment,
    metavar="DATE",
    help="In place of folds, train on the time before, such as 2024-06-01, and score the rest.",
)
@options.within_option
@options.failure_cost_option
@fold_options
@model_options
@options.truth_option
@options.column_options
@options.threads_option
@options.json_option
def command(
    data: tuple[str, ...],
    output: Path | None,
    model: RulModel,
    truth: Path | None,
    columns: Columns,
    as_json: bool,
    **how: Any,
) -> None:
    """Say whether to trust a model on this fleet: train without some units, and score those.

    Each fold repeats the whole of training, the choice of recipe included. Figures that start with
    age_ are those of ignoring the sensors. --within adds the failures caught and missed, and the
    cost of replacing on the model's word.
    """
    protect_inputs([output], *data, truth)
    fleet = open_fleet(data, columns=columns, truth=truth, split="train")
    with progress("Backtesting", 1) as advance:
        result = model.backtest(fleet, advance=advance, **how)
    describe_data(fleet)
    if output:
        from kafedge.report.backtest import render

        files.write_atomically(output, render(result, fleet).encode(errors="replace"))
    show(result, as_json)
    if output:
        note(f"Saved {output}")
