"""`kafedge inspect`."""

from pathlib import Path
from typing import Any

import click

from kafedge import runtime, storage
from kafedge.cli import options
from kafedge.cli.output import show
from kafedge.edge.needs import describe


@click.command()
@options.model_argument
@options.json_option
def command(model_path: Path, as_json: bool) -> None:
    """Check a file from `train`, `export` or a filter's `save`, and say what it holds."""
    data = storage.read_bytes(model_path)
    with storage.reading(model_path):
        kind, _ = storage.unpack(data, "model", "filter", "edge")
        figures = _device_model(data) if kind == "edge" else {}
    if kind == "model":
        model = storage.load(model_path)
        roles = model.columns.to_json()
        figures = model.summary() | {"roles": roles, "importance": model.importance()}
    elif kind == "filter":
        figures = _filter(storage.load(model_path).native_)
    show({"kind": kind, "file_bytes": len(data), **figures}, as_json)


def _device_model(data: bytes) -> dict[str, Any]:
    metadata = runtime.metadata(data)
    roles = {"roles": metadata.pop("columns")} if "columns" in metadata else {}
    return describe(data) | metadata | roles


def _filter(native: Any) -> dict[str, Any]:
    return {
        "filter": native.name,
        "params": native.params,
        "dtype": native.dtype,
        "inputs": native.n_features,
        "centers": len(native.centers),
        "memory_bytes": native.memory_bytes,
    }
