"""The options that describe a model, and the account of what training chose."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from kafedge.cli.options import all_failed_option, names, size
from kafedge.cli.output import note

if TYPE_CHECKING:
    from kafedge.data import Fleet
    from kafedge.rul import RulModel

_Command = Callable[..., Any]


def assignments(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
    """`name=value` pairs. A value with commas is a list."""
    params = {}
    for text in texts:
        name, equals, values = text.partition("=")
        if not (name and equals and values):
            raise click.BadParameter(f"expected NAME=VALUE, not {text!r}")
        parsed = [_value(value) for value in values.strip("[]()").split(",")]
        params[name.strip().replace("-", "_")] = parsed if len(parsed) > 1 else parsed[0]
    return params


def _value(text: str) -> Any:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text.strip()


_OPTIONS: dict[str, tuple[str, dict[str, Any], str]] = {
    "filter": ("--filter", {"metavar": "NAME"}, "Any of the 21; nystrom-krls by default."),
    "params": (
        "--set",
        {"metavar": "NAME=VALUE", "multiple": True, "callback": assignments},
        "A parameter of the filter. Repeat it for more.",
    ),
    "features": (
        "--features",
        {"type": click.Choice(["history", "raw"])},
        "Track each unit (the default), or use one reading alone.",
    ),
    "scaling": ("--scaling", {"type": click.Choice(["zscore", "minmax"])}, "For raw features."),
    "order": (
        "--order",
        {"type": click.Choice(["natural", "ascending", "descending", "shuffled"])},
        "The order of the units in training: by id, by length, or none.",
    ),
    "cap": ("--cap", {"type": float}, "The horizon; by default scaled to the fleet."),
    "dtype": ("--dtype", {"type": click.Choice(["float32", "float64"])}, "The filter's precision."),
    "max_bytes": (
        "--max-bytes",
        {"type": size, "metavar": "BYTES"},
        "The most the export may take (K is 1,024).",
    ),
    "seed": ("--seed", {"type": click.IntRange(0)}, "Of every random choice; 0 by default."),
    "keep": (
        "--keep-columns",
        {"metavar": "A,B", "multiple": True, "callback": names},
        "Use these as sensors even if they look like leaks or show no wear.",
    ),
}


def model_options(command: _Command) -> _Command:
    """Add the options of `RulModel`, and pass on an untrained `model`."""

    @wraps(command)
    def with_model(all_failed: bool, **options: Any) -> Any:
        from kafedge.rul import RulModel

        given = {name: value for name in _OPTIONS if (value := options.pop(name)) is not None}
        return command(model=RulModel(all_failed=all_failed, **given), **options)

    decorated: _Command = all_failed_option(with_model)
    for name, (flag, settings, text) in reversed(_OPTIONS.items()):
        decorated = click.option(flag, name, help=text, **settings)(decorated)
    return decorated


def describe_data(fleet: Fleet) -> None:
    """Say how the table was understood, and where life comes from."""
    from kafedge.rul.training import takes_all_as_failed

    for line in fleet.notes:
        note(line)
    if takes_all_as_failed(fleet):
        note("No target or failed column: every unit is taken as failed at its last reading.")
    elif fleet.columns.target:
        note(f"Life comes from column {fleet.columns.target!r}.")


def describe_model(model: RulModel) -> dict[str, Any]:
    """The model's summary, after a warning for whatever in it needs one."""
    summary = model.summary()
    for name in summary["suspect"]:
        note(
            f"Warning: column {name!r} follows the remaining life very closely. "
            "If it was computed from it, leave it out with --ignore-columns."
        )
    if summary["doubtful_failures"] > max(0.1 * summary["units"], 2):
        note(
            f"Warning: {summary['doubtful_failures']} units do not look failed at their last "
            "reading. If they are still running, say so with --failed-column."
        )
    if summary["examples"] == model.filter.capacity:
        note(
            f"{model.filter.name} keeps every sample, so it learned an evenly spread subset of "
            f"{summary['examples']}. --set budget=N gives it room for more."
        )
    return summary
