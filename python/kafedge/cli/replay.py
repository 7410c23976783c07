"""`kafedge replay`."""

from pathlib import Path
from typing import Any

import click

from kafedge import runtime
from kafedge.cli.options import (
    column_options,
    data_argument,
    json_option,
    model_argument,
    truth_option,
)
from kafedge.cli.output import show
from kafedge.columns import Columns
from kafedge.data import read_fleet
from kafedge.edge.connection import BAUD, SIMULATORS
from kafedge.edge.replayer import load, replay
from kafedge.progress import progress


@click.command()
@model_argument
@data_argument
@truth_option
@click.option(
    "--simulator",
    type=click.Choice(SIMULATORS, case_sensitive=False),
    help="Unicorn, the default, comes with kafedge. QEMU models the whole board, and is slower.",
)
@click.option("--port", metavar="PORT", help="A board's serial port. MODEL replaces its model.")
@click.option("--baud", type=click.IntRange(1), default=BAUD, show_default=True, help="Of PORT.")
@column_options
@json_option
def command(
    model_path: Path,
    data: tuple[str, ...],
    truth: Path | None,
    columns: Columns,
    as_json: bool,
    **device: Any,
) -> None:
    """Run every reading through Cortex-M4F firmware, and compare each answer with the host's.

    MODEL is a file from `kafedge export`. Flash and RAM are the whole firmware's, with the model
    and the stack. If any answer differs by a bit, the exit status is 1.
    """
    model_bin, host = load(model_path)
    if not host.has_life:
        raise ValueError(f"{model_path} is a plain filter: replay it with kafedge.edge.replay().")
    remembered = Columns.from_json(runtime.metadata(model_bin)["columns"])
    fleet = read_fleet(data, columns=columns, like=remembered, truth=truth, split="test")
    with progress(f"Replaying {fleet.n_rows:,} readings", 1) as advance:
        figures = replay(model_bin, fleet, advance=advance, **device).figures
    show(figures, as_json)
    if figures["mismatches"]:
        raise ValueError(f"{figures['mismatches']:,} answers differ from the host's.")
