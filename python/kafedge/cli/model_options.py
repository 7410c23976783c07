"""The options that describe a model."""

from functools import wraps
from typing import Any

import click

from kafedge.cli.options import NAMES, Command, all_failed_option, size
from kafedge.rul import RulModel
from kafedge.rul.settings import CHOICES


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
        {"type": click.Choice(CHOICES["features"])},
        "history, the default, takes the best of health, trends and age. raw is one reading alone.",
    ),
    "scaling": ("--scaling", {"type": click.Choice(CHOICES["scaling"])}, "For raw features."),
    "order": (
        "--order",
        {"type": click.Choice(CHOICES["order"])},
        "The order of the units in training: by id, by length, or none.",
    ),
    "cap": ("--cap", {"type": float}, "The horizon; by default scaled to the fleet."),
    "dtype": ("--dtype", {"type": click.Choice(CHOICES["dtype"])}, "The filter's precision."),
    "max_bytes": (
        "--max-bytes",
        {"type": size, "metavar": "BYTES"},
        "The most that model.bin may take (K is 1,024).",
    ),
    "seed": ("--seed", {"type": click.IntRange(0)}, "Of every random choice; 0 by default."),
    "keep": (
        "--keep-columns",
        NAMES,
        "Use these as sensors even if they look like leaks or show no wear.",
    ),
}


def model_options(command: Command) -> Command:
    """Add the options of `RulModel`, and pass on an untrained `model`."""

    @wraps(command)
    def with_model(all_failed: bool, **options: Any) -> Any:
        given = {name: value for name in _OPTIONS if (value := options.pop(name)) is not None}
        return command(model=RulModel(all_failed=all_failed, **given), **options)

    decorated: Command = all_failed_option(with_model)
    for name, (flag, settings, text) in reversed(_OPTIONS.items()):
        decorated = click.option(flag, name, help=text, **settings)(decorated)
    return decorated
