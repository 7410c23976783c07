"""Opens what a command reads, and keeps it from being overwritten."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import click
import numpy as np

from kafedge.cli.output import note
from kafedge.data import Columns, Fleet, read_fleet
from kafedge.data.read import input_files
from kafedge.data.tables.table import listed
from kafedge.errors import SettingError
from kafedge.rul import RulModel


def model_and_fleet(
    model_path: Path,
    data: Sequence[str],
    columns: Columns,
    truth: Path | None = None,
    all_failed: bool = False,
) -> tuple[RulModel, Fleet]:
    model = RulModel.load(model_path)
    fleet = fleet_to_predict(data, columns, model.columns, truth, all_failed)
    if fleet.columns.has_log and fleet.ended_at is not None:
        is_over = fleet.machine_ids.is_last_distinct().to_numpy() & ~np.isnan(fleet.ended_at)
        if over := listed(fleet.machine_ids.filter(is_over).to_list()):
            note(f"Answered for a life that has ended, with no reading since: {over}.")
    return model, fleet


def fleet_to_predict(
    data: Sequence[str], columns: Columns, like: Columns, truth: Path | None, all_failed: bool
) -> Fleet:
    fleet = open_fleet(data, columns=columns, like=like, truth=truth, split="test")
    for remark in fleet.remarks:
        note(remark)
    return as_failed(fleet) if all_failed else fleet


def as_failed(fleet: Fleet) -> Fleet:
    if fleet.truth is not None or fleet.failed is not None:
        raise SettingError(f"{fleet.source} says how its units fared; leave out --all-failed")
    return replace(fleet, failed=np.ones(fleet.n_units, bool))


def open_fleet(data: Sequence[str], **how: Any) -> Fleet:
    """`read_fleet`, which finds out the maintenance log: only the model may have named it."""
    fleet = read_fleet(data, **how)
    protect_inputs([click.get_current_context().params.get("output")], fleet.columns.events)
    return fleet


def protect_inputs(outputs: Sequence[Path | None], *inputs: str | PathLike[str] | None) -> None:
    """Refuse an output that is an input or another output, or that cannot be written."""
    written = [output for output in outputs if output]
    for place, output in enumerate(written):
        if output.is_dir():
            raise SettingError(f"{output} is a folder; give the name of a file to write")
        if not output.parent.is_dir():
            raise SettingError(f"cannot write {output}: there is no folder {output.parent}")
        if output.resolve() in (other.resolve() for other in written[:place]):
            raise SettingError(f"{output} is named for two outputs; give each its own file")
        read = (file for source in inputs if source for file in input_files(source))
        if output.exists() and any(file.exists() and file.samefile(output) for file in read):
            raise SettingError(f"{output} is also an input, and would be overwritten")
