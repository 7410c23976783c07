"""`kafedge report`."""

from pathlib import Path

import click

from kafedge import files
from kafedge.cli import options
from kafedge.cli.inputs import model_and_fleet, protect_inputs
from kafedge.cli.output import note
from kafedge.data import Columns
from kafedge.report import render


@click.command()
@options.model_argument
@options.data_argument
@options.output_option("report.html")
@options.truth_option
@options.all_failed_option
@options.column_options
@options.threads_option
def command(
    model_path: Path,
    data: tuple[str, ...],
    output: Path,
    truth: Path | None,
    all_failed: bool,
    columns: Columns,
) -> None:
    """Write one self-contained web page: the units by urgency, and each one's life curve.

    Where remaining life is known, the page also shows how good the predictions were.
    """
    protect_inputs(output, model_path, truth, *data)
    model, fleet = model_and_fleet(model_path, data, columns, truth, all_failed)
    page = render(fleet, model.predict(fleet, all_readings=True), model.cap, model.importance())
    files.write_atomically(output, page.encode(errors="replace"))
    note(f"Saved {output}")
