"""`kafedge predict`."""

from pathlib import Path

import click

from kafedge.cli import options
from kafedge.cli.inputs import model_and_fleet, protect_inputs
from kafedge.cli.output import write_csv
from kafedge.data import Columns


@click.command()
@options.model_argument
@options.data_argument
@options.output_option(None, "Write the CSV to this file instead of stdout.")
@click.option("--all-readings", is_flag=True, help="A row for every reading, not only the last.")
@options.column_options
@options.threads_option
def command(
    model_path: Path,
    data: tuple[str, ...],
    output: Path | None,
    all_readings: bool,
    columns: Columns,
) -> None:
    """Predict each unit's remaining life, as CSV: unit,time,rul,lower,upper,status.

    Life lies between lower and upper nine times in ten. The status says when to doubt that.
    """
    protect_inputs(output, model_path, *data)
    model, fleet = model_and_fleet(model_path, data, columns)
    predictions = model.predict(fleet, all_readings=all_readings)
    write_csv(predictions, output)
