"""`kafedge inspect`."""

from pathlib import Path
from typing import Any

import click

from kafedge import format
from kafedge.cli import options
from kafedge.cli.output import show
from kafedge.edge.needs import describe
from kafedge.format.container import unpack
from kafedge.format.device_model import metadata
from kafedge.loading import load


@click.command()
@options.model_argument
@options.json_option
def command(model_path: Path, as_json: bool) -> None:
    """Check a file from `train`, `adapt`, `export` or a filter's `save`, and say what it holds."""
    data = format.read_bytes(model_path)
    with format.reading(model_path):
        sections = unpack(data, "model", "filter", "stream", "edge")
        kind = sections.kind
        figures = _device_model(format.current(data)) if kind == "edge" else {}
    if kind == "model":
        model = load(model_path)
        roles = model.columns.to_json()
        figures = model.summary() | {"roles": roles, "importance": model.importance()}
    elif kind == "stream":
        figures = load(model_path).summary()
    elif kind == "filter":
        figures = _filter(load(model_path).native_)
    show(
        {"kind": kind, "format_version": sections.version, "file_bytes": len(data), **figures},
        as_json,
    )


def _device_model(data: bytes) -> dict[str, Any]:
    found = metadata(data)
    roles = {"roles": found.pop("columns")} if "columns" in found else {}
    return describe(data) | found | roles


def _filter(native: Any) -> dict[str, Any]:
    return {
        "filter": native.name,
        "params": native.params,
        "dtype": native.dtype,
        "inputs": native.n_features,
        "centers": len(native.centers),
        "memory_bytes": native.memory_bytes,
    }
