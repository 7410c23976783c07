"""`kafedge evaluate`."""

from pathlib import Path

import click

from kafedge.cli import options
from kafedge.cli.inputs import model_and_fleet
from kafedge.cli.output import show
from kafedge.data import Columns


@click.command()
@options.model_argument
@options.data_argument
@options.truth_option
@options.all_failed_option
@click.option("--all-readings", is_flag=True, help="Score every reading, not only the last.")
@options.column_options
@options.threads_option
@options.json_option
def command(
    model_path: Path,
    data: tuple[str, ...],
    truth: Path | None,
    all_failed: bool,
    all_readings: bool,
    columns: Columns,
    as_json: bool,
) -> None:
    """Score a model on units whose remaining life is known.

    That life comes from --truth, from a target column, or from the units having failed. A name
    such as FD001 means the test file with its truth.
    """
    model, fleet = model_and_fleet(model_path, data, columns, truth, all_failed)
    show(model.evaluate(fleet, all_readings=all_readings), as_json)
