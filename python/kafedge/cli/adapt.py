"""`kafedge adapt`."""

from pathlib import Path
from typing import Any

import click

from kafedge import files
from kafedge.cli import options
from kafedge.cli.inputs import protect_inputs
from kafedge.cli.output import note, show
from kafedge.data.signals import read_signals
from kafedge.data.tables.table import listed
from kafedge.errors import SettingError
from kafedge.streams import StreamModel
from kafedge.streams.evaluation import run_down

_LAGS: dict[str, Any] = {"type": click.IntRange(0), "default": 0, "metavar": "N"}


@click.command()
@options.data_argument
@click.option(
    "--predict", "targets", required=True, help="The column or columns to predict.", **options.NAMES
)
@click.option("--input-lags", help="Earlier rows of inputs that a prediction sees.", **_LAGS)
@click.option("--output-lags", help="Earlier targets that it sees.", **_LAGS)
@click.option("--inputs", help="By default, every other column of numbers.", **options.NAMES)
@click.option("--ignore-columns", "ignore", help="Columns to leave out.", **options.NAMES)
@click.option("--sheet", metavar="NAME", help="The sheet to read from each workbook.")
@click.option(
    "--max-bytes", type=options.size, metavar="BYTES", help="The most RAM on a device (K is 1,024)."
)
@options.output_option("model.kaf")
@click.option(
    "--report",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Also draw the run on a web page.",
)
@options.json_option
def command(
    data: tuple[str, ...],
    targets: list[str],
    inputs: list[str] | None,
    ignore: list[str] | None,
    sheet: str | None,
    output: Path,
    report: Path | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Run a stream model down a table: predict each row, and then learn it.

    It prints the model's error beside those of the last value and of a linear filter, and saves
    the model. Columns need no scaling, and cells may be empty.
    """
    if not targets:
        raise SettingError("`targets` needs the name of a column")
    protect_inputs([output, report], *data)
    signals = read_signals(data, targets, inputs, ignore=ignore or (), sheet=sheet)
    model = StreamModel(**settings)
    runs = run_down(model, signals)
    if signals.skipped:
        note(f"Left out, as they hold no numbers: {listed(signals.skipped)}")
    model.save(output)
    if report:
        from kafedge.report.stream import render

        files.write_atomically(report, render(Path(data[0]).name, runs).encode(errors="replace"))

    figures = {name: run.figures() for name, run in runs.items()}
    first = figures[targets[0]]
    if len(targets) > 1:
        first = {key: {name: figures[name][key] for name in targets} for key in first}
    rows = len(runs[targets[0]].target)
    show({"rows": rows, "inputs": model.n_features_in_, **first}, as_json)
    note(f"Saved {output}" + (f" and {report}" if report else ""))
