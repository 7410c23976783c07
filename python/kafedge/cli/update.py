"""`kafedge update`."""

from pathlib import Path

import click

from kafedge import files
from kafedge.cli import options
from kafedge.cli.inputs import open_fleet, protect_inputs
from kafedge.cli.output import note, show
from kafedge.cli.training import describe_data
from kafedge.data import Columns
from kafedge.rul import RulModel


@click.command()
@options.model_argument
@options.data_argument
@options.output_option(None, "The file to write; MODEL itself by default.")
@options.all_failed_option
@options.truth_option
@options.column_options
@options.threads_option
@options.json_option
def command(
    model_path: Path,
    data: tuple[str, ...],
    output: Path | None,
    all_failed: bool,
    truth: Path | None,
    columns: Columns,
    as_json: bool,
) -> None:
    """Update MODEL with the newly failed units in DATA, without the old data."""
    output = output or model_path
    protect_inputs([output], *data, truth)
    # Another update waits here, and then goes on from what this one saved.
    with files.locked(output):
        model = RulModel.load(model_path)
        fleet = open_fleet(data, columns=columns, like=model.columns, truth=truth, split="train")
        counts = model.update(fleet, all_failed=all_failed)
        describe_data(fleet)
        if counts["learned"] or output != model_path:
            model.save(output)
    show(counts, as_json)
    note(f"Saved {output}" if counts["learned"] else "Nothing new: the model is unchanged.")
