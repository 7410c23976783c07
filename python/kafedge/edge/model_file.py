"""Opens a `model.bin` on the host."""

import os
from dataclasses import dataclass
from typing import Self, SupportsBytes

from kafedge import _native, files, runtime, storage
from kafedge.data import Columns
from kafedge.errors import FormatError, SettingError

ModelSource = files.PathLike | SupportsBytes


@dataclass(frozen=True)
class Inputs:
    """How a remaining-life model reads a fleet."""

    names: list[str]
    """The columns of a reading, in order."""
    columns: Columns
    cap: float | None


@dataclass(frozen=True)
class ModelFile:
    data: bytes
    host: _native.EdgeModel
    """The device's runtime, on the host."""
    inputs: Inputs | None
    """A plain filter has none."""

    @classmethod
    def open(cls, source: ModelSource) -> Self:
        """From a path, from bytes, or from what `export` returned."""
        if isinstance(source, str | os.PathLike):
            name, data = os.fspath(source), storage.read_bytes(source)
        elif isinstance(source, SupportsBytes | bytearray):
            name, data = "the model", bytes(source)
        else:
            raise SettingError(f"Expected a model.bin or the result of export(), not {source!r}")
        with storage.reading(name):
            storage.unpack(data, "edge")
            host = _native.EdgeModel(data)
            return cls(data, host, _inputs(data) if host.has_life else None)


def _inputs(data: bytes) -> Inputs:
    try:
        found = runtime.metadata(data)
        return Inputs(list(found["inputs"]), Columns.from_json(found["columns"]), found["cap"])
    except (KeyError, TypeError):
        raise FormatError("it does not name its columns") from None
