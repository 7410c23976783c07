from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from kafedge.cli import options
from kafedge.cli.model_options import describe_data, describe_model, model_options
from kafedge.cli.output import note, protect_inputs, show
from kafedge.columns import Columns
from kafedge.progress import progress

if TYPE_CHECKING:
    from kafedge.rul import RulModel


@click.command("train")
@options.data_argument
@options.output_option("model.kaf")
@model_options
@options.truth_option
@options.column_options
@options.threads_option
@options.json_option
def command(
    data: tuple[str, ...],
    output: Path,
    model: RulModel,
    truth: Path | None,
    columns: Columns,
    as_json: bool,
) -> None:
    """Train a remaining-life model on DATA: table files, or a name such as FD001."""
    from kafedge.data import read_fleet

    protect_inputs(output, *data, truth)
    fleet = read_fleet(data, columns=columns, truth=truth, split="train")
    with progress("Training", 1) as advance:
        model.fit(fleet, advance=advance)
    describe_data(fleet)
    summary = describe_model(model)
    model.save(output)
    show(summary, as_json)
    note(f"Saved {output}")
