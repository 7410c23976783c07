"""`kafedge predict`."""

from pathlib import Path
from typing import Any

import click

from kafedge import files
from kafedge.cli import options
from kafedge.cli.inputs import model_and_fleet, protect_inputs
from kafedge.cli.output import write_csv
from kafedge.cli.streams import is_stream_model, signals_for
from kafedge.data import Columns
from kafedge.errors import SettingError
from kafedge.loading import load


@click.command()
@options.model_argument
@options.data_argument
@options.output_option(None, "Write the CSV to this file instead of stdout.")
@click.option("--all-readings", is_flag=True, help="A row for every reading, not only the last.")
@click.option(
    "--state",
    type=options.FILE_PATH,
    metavar="FILE",
    help="Go on from the readings that this file has seen, so that DATA needs only the new ones.",
)
@options.within_option
@options.failure_cost_option
@options.column_options
@options.threads_option
def command(
    model_path: Path,
    data: tuple[str, ...],
    output: Path | None,
    state: Path | None,
    columns: Columns,
    **views: Any,
) -> None:
    """Predict each unit's remaining life, as CSV: unit,time,rul,lower,upper,status.

    Life lies between lower and upper nine times in ten. The status says when to doubt that.
    --within adds p_fail, the probability of failure in that time. --failure-cost then adds the
    action that costs least in the long run: replace or keep.

    A model from `kafedge adapt` gives row,prediction,deviation, and standardized_error if the
    table has its target.
    """
    protect_inputs([output, state], model_path, *data)
    if is_stream_model(model_path):
        from kafedge.streams.evaluation import predict_table  # slow to import

        if state or views["within"] is not None or views["failure_cost"] is not None:
            raise SettingError("--state, --within and --failure-cost are for remaining-life models")
        stream = load(model_path)
        signals = signals_for(stream.summary(), data, columns.sheet)
        return write_csv(predict_table(stream, signals), output)
    model, fleet = model_and_fleet(model_path, data, columns)
    if state is None:
        write_csv(model.predict(fleet, **views), output)
        return
    # Another process waits here, and then goes on from what this one saved.
    with files.locked(state):
        monitor = model.monitor(state)
        write_csv(monitor.predict(fleet, **views), output)
        # Last, so that after any failure the same command gives the same rows.
        monitor.save(state)
