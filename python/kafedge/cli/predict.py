"""`kafedge predict`."""

import sys
from pathlib import Path
from typing import BinaryIO

import click
import polars as pl

from kafedge import files
from kafedge.cli import options
from kafedge.cli.inputs import model_and_fleet, protect_inputs
from kafedge.data import Columns

_ROWS_AT_ONCE = 200_000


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
    if output is None:
        _write_csv(predictions, sys.stdout.buffer)
    else:
        with files.replacing(output) as draft, draft.open("wb") as file:
            _write_csv(predictions, file)


def _write_csv(predictions: pl.DataFrame, file: BinaryIO) -> None:
    for index, rows in enumerate(predictions.iter_slices(_ROWS_AT_ONCE)):
        if rows["unit"].dtype == pl.String:
            # A spreadsheet would run an id such as =A1 as a formula. The apostrophe keeps it text.
            rows = rows.with_columns(pl.col("unit").str.replace(r"^([=+\-@])", "'$1"))
        text = rows.write_csv(include_header=index == 0, datetime_format="%Y-%m-%dT%H:%M:%S%.f")
        file.write(text.encode())
    file.flush()
