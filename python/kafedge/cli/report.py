"""`kafedge report`."""

from pathlib import Path

import click

from kafedge.cli import options
from kafedge.cli.inputs import model_and_fleet, protect_inputs
from kafedge.cli.output import note
from kafedge.data import Columns
from kafedge.report import report


@click.command()
@options.model_argument
@options.data_argument
@options.output_option("report.html")
@options.within_option
@options.failure_cost_option
@options.truth_option
@options.all_failed_option
@options.column_options
@options.threads_option
def command(
    model_path: Path,
    data: tuple[str, ...],
    output: Path,
    within: float | None,
    failure_cost: float | None,
    truth: Path | None,
    all_failed: bool,
    columns: Columns,
) -> None:
    """Write one self-contained web page: what to replace and why, and each unit's life curve.

    Where remaining life is known, the page also shows how good the predictions were.
    """
    protect_inputs([output], model_path, truth, *data)
    model, fleet = model_and_fleet(model_path, data, columns, truth, all_failed)
    report(model, fleet, output, within=within, failure_cost=failure_cost)
    note(f"Saved {output}")
