"""What `predict` and `replay` do with a stream model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from kafedge import format
from kafedge.data.signals import Signals, read_signals
from kafedge.errors import DataError, SettingError
from kafedge.format.container import unpack

_FOR_FLEETS = ("all_readings", "within", "failure_cost", "state", "truth", "all_failed")


def is_stream_model(path: Path) -> bool:
    data = format.read_bytes(path)
    with format.reading(path):
        return unpack(data).kind == "stream"


def signals_for(names: Mapping[str, Any], data: Sequence[str], sheet: str | None) -> Signals:
    """The columns of a model's `inputs`, and of its `targets` if the table has them."""
    context = click.get_current_context()
    for option in context.params:
        for_fleets = option in _FOR_FLEETS or (
            option.startswith("column_") and option != "column_sheet"
        )
        if for_fleets and context.get_parameter_source(option) is ParameterSource.COMMANDLINE:
            raise SettingError(f"`{option}` is for remaining life, and this is a stream model")
    inputs, targets = names.get("inputs"), names.get("targets")
    if not isinstance(inputs, list):
        raise DataError("the model's inputs have no names to find in a table")
    targets = targets if isinstance(targets, list) else []
    return read_signals(data, targets, inputs, sheet=sheet, needs_targets=False)
