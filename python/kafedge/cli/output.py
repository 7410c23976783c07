"""Results go to stdout, and remarks to stderr."""

import json
import shutil
from collections.abc import Mapping
from typing import Any

import click

_WIDEST = 100


def note(text: str) -> None:
    click.echo(text, err=True)


def show(figures: Mapping[str, Any], as_json: bool) -> None:
    """Print named figures, as JSON or a line each."""
    if as_json:
        click.echo(json.dumps(figures, indent=2))
        return
    width = max(map(len, figures), default=0)
    room = min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST) - width - 2
    for name, value in figures.items():
        lines = _lines(value, room)
        click.echo(f"{name:<{width}}  " + f"\n{'':<{width}}  ".join(lines))


def _lines(value: Any, room: int) -> list[str]:
    """A value in lines that fit `room`, broken only between its items."""
    lines: list[str] = []
    for item in _items(value):
        if lines and len(f"{lines[-1]}, {item},") <= room:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    return [*(f"{line}," for line in lines[:-1]), lines[-1]]


def _items(value: Any) -> list[str]:
    match value:
        case Mapping():
            return [f"{_readable(k)}: {_readable(v)}" for k, v in value.items()] or ["none"]
        case list() | tuple():
            return [*map(_readable, value)] or ["none"]
    return [_readable(value)]


def _readable(value: Any) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.2f}" if 1 <= abs(value) < 1e9 else f"{value:.3g}"
        case Mapping() | list() | tuple():
            return ", ".join(_items(value))
        case None:
            return "none"
    text = str(value)
    return text if text.isprintable() else repr(text)
