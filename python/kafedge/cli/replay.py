"""`kafedge replay`."""

from pathlib import Path
from typing import Any

import click

from kafedge.arrays import Floats
from kafedge.cli import options
from kafedge.cli.inputs import fleet_to_predict
from kafedge.cli.output import show
from kafedge.cli.streams import signals_for
from kafedge.data import Columns, Fleet
from kafedge.edge.connection import BAUD, SIMULATORS
from kafedge.edge.model_file import ModelFile
from kafedge.edge.replayer import replay
from kafedge.errors import DeviceError, SettingError
from kafedge.format.device_model import metadata
from kafedge.progress import progress


@click.command()
@options.model_argument
@options.data_argument
@options.truth_option
@options.all_failed_option
@click.option(
    "--simulator",
    type=click.Choice(SIMULATORS, case_sensitive=False),
    help="Unicorn, the default, comes with kafedge. QEMU models the whole board, and is slower.",
)
@click.option("--port", metavar="PORT", help="A board's serial port. MODEL replaces its model.")
@click.option("--baud", type=click.IntRange(1), default=BAUD, show_default=True, help="Of PORT.")
@options.column_options
@options.json_option
def command(
    model_path: Path,
    data: tuple[str, ...],
    truth: Path | None,
    all_failed: bool,
    columns: Columns,
    as_json: bool,
    **device: Any,
) -> None:
    """Run every reading through Cortex-M4F firmware, and compare each answer with the host's.

    MODEL is a file from `kafedge export`. Flash and RAM are the whole firmware's, with the model
    and the stack. If any answer differs by a bit, the exit status is 1.
    """
    file = ModelFile.open(model_path)
    if file.host.is_stream:
        signals = signals_for(metadata(file.data), data, columns.sheet)
        x, y = signals.arrays("float32", file.host.outputs)
        return show_replay(file.data, x, {}, as_json, y=y if len(y) else None, **device)
    if file.inputs is None:
        raise SettingError(f"{model_path} is a plain filter: replay it with kafedge.edge.replay().")
    fleet = fleet_to_predict(data, columns, file.inputs.columns, truth, all_failed)
    show_replay(file.data, fleet, {}, as_json, **device)


def show_replay(
    model_bin: bytes, data: Fleet | Floats, heading: dict[str, Any], as_json: bool, **device: Any
) -> None:
    """Print `heading` and the replay's figures, and then fail if any answer differed."""
    rows = data.n_rows if isinstance(data, Fleet) else len(data)
    with progress(f"Replaying {rows:,} readings", 1) as advance:
        figures = replay(model_bin, data, advance=advance, **device).figures
    show(heading | figures, as_json)
    if figures["mismatches"]:
        raise DeviceError(f"{figures['mismatches']:,} answers differ from the host's.")
