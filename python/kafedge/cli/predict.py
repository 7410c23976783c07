"""`kafedge predict`."""

from pathlib import Path

import click

from kafedge.cli import options
from kafedge.cli.inputs import model_and_fleet, protect_inputs
from kafedge.cli.output import write_csv
from kafedge.cli.streams import is_stream_model, signals_for
from kafedge.data import Columns
from kafedge.loading import load


@click.command()
@options.model_argument
@options.data_argument
@options.output_option(None, "Write the CSV to this file instead of stdout.")
@click.option("--all-readings", is_flag=True, help="A row for every reading, not only the last.")
@options.within_option
@options.failure_cost_option
@options.column_options
@options.threads_option
def command(
    model_path: Path,
    data: tuple[str, ...],
    output: Path | None,
    all_readings: bool,
    within: float | None,
    failure_cost: float | None,
    columns: Columns,
) -> None:
    """Predict each unit's remaining life, as CSV: unit,time,rul,lower,upper,status.

    Life lies between lower and upper nine times in ten. The status says when to doubt that.
    --within adds p_fail, the probability of failure in that time. --failure-cost then adds the
    action that costs least in the long run: replace or keep.

    A model from `kafedge adapt` gives row,prediction,deviation, and standardized_error if the
    table has its target.
    """
    protect_inputs(output, model_path, *data)
    if is_stream_model(model_path):
        from kafedge.streams.evaluation import predict_table  # slow to import

        stream = load(model_path)
        return write_csv(
            predict_table(stream, signals_for(stream.summary(), data, columns.sheet)), output
        )
    model, fleet = model_and_fleet(model_path, data, columns)
    predictions = model.predict(
        fleet, all_readings=all_readings, within=within, failure_cost=failure_cost
    )
    write_csv(predictions, output)
