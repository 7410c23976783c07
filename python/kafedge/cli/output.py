"""Results go to stdout, and remarks to stderr."""

import json
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kafedge import files

if TYPE_CHECKING:
    import polars as pl

_WIDEST = 100
_ROWS_AT_ONCE = 200_000
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def printable(text: str) -> str:
    """The text with each control character spelled out, so that a terminal does not obey it."""
    return _CONTROL.sub(lambda control: f"\\x{ord(control[0]):02x}", text)


def write_csv(table: "pl.DataFrame", path: Path | None) -> None:
    """Write a table in UTF-8 to a file, or to stdout. Every row is written, or OSError raised."""
    if path is None:
        sys.stdout.flush()
        for part in _csv_parts(table):
            left = memoryview(part)
            while left:
                # An unbuffered stream may take only some of the bytes.
                left = left[sys.stdout.buffer.write(left) or 0 :]
        sys.stdout.buffer.flush()
    else:
        with files.replacing(path) as draft, draft.open("wb") as file:
            file.writelines(_csv_parts(table))


def _csv_parts(table: "pl.DataFrame") -> Iterator[bytes]:
    import polars as pl

    # A spreadsheet would run text such as =A1 as a formula. The apostrophe keeps it text.
    formula = r"^([=+\-@])"
    header = [re.sub(formula, r"'\1", name) for name in table.columns]
    for start in range(0, max(table.height, 1), _ROWS_AT_ONCE):
        rows = table.slice(start, _ROWS_AT_ONCE)
        rows = rows.with_columns(pl.col(pl.String).str.replace(formula, "'$1"))
        rows.columns = header
        text = rows.write_csv(include_header=start == 0, datetime_format="%Y-%m-%dT%H:%M:%S%.f")
        words = pl.any_horizontal(False, pl.col(pl.String).str.contains(_CONTROL.pattern).any())
        is_plain = not rows.select(words).item() and "".join(header).isprintable()
        yield (text if is_plain else printable(text)).encode()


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
