"""Opens a `model.bin` on the host."""

import os
from dataclasses import dataclass
from typing import Self, SupportsBytes

from kafedge import _native, files, format
from kafedge.data import Columns
from kafedge.errors import FormatError, SettingError
from kafedge.format.device_model import metadata

ModelSource = files.PathLike | SupportsBytes


@dataclass(frozen=True)
class Inputs:
    """How a remaining-life model reads a fleet."""

    names: list[str]
    """The columns of a reading, in order."""
    columns: Columns
    cap: float
    levels: dict[str, list[str]]
    """Of each text column. A level's code is its place."""


@dataclass(frozen=True)
class ModelFile:
    data: bytes
    host: _native.EdgeModel
    """The device's runtime, on the host."""
    inputs: Inputs | None
    """A plain filter has none."""

    @classmethod
    def open(cls, source: ModelSource) -> Self:
        """From a path, from bytes, or from what `export` returned. An old one is converted."""
        if isinstance(source, str | os.PathLike):
            name, data = os.fspath(source), format.read_bytes(source)
        elif isinstance(source, SupportsBytes | bytearray):
            name, data = "the model", bytes(source)
        else:
            raise SettingError(f"Expected a model.bin or the result of export(), not {source!r}")
        with format.reading(name):
            data = format.current(data, "edge")
            host = _native.EdgeModel(data)
            return cls(data, host, _inputs(data) if host.has_life else None)


def _inputs(data: bytes) -> Inputs:
    try:
        found = metadata(data)
        columns = Columns.from_json(found["columns"])
        return Inputs(list(found["inputs"]), columns, found["cap"], found.get("levels", {}))
    except (KeyError, TypeError):
        raise FormatError("it does not name its columns") from None
