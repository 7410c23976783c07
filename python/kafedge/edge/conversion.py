"""Brings what a device holds up to the format of this release's firmware, without retraining."""

import os
import re
from pathlib import Path

from kafedge import files, format
from kafedge.edge.c_header import c_header
from kafedge.errors import FormatError

_ARRAY = re.compile(r"static const uint8_t (\w+)\[\w+\] = \{([^}]*)\}")


def convert(
    source: files.PathLike, target: files.PathLike, *, model: files.PathLike | None = None
) -> None:
    """Write a `model.bin`, a C header or a device's saved state in the present format.

    A state belongs to one `model`: give the file that the device ran when it saved the state. The
    new state belongs to what that file converts to.
    """
    old_model = None if model is None else _read(model)[0]
    data, name = _read(source)
    with format.reading(source):
        data = format.current(data, device_model=old_model)
    files.write_atomically(target, c_header(data, name).encode("ascii") if name else data)


def _read(path: files.PathLike) -> tuple[bytes, str | None]:
    """A file's bytes or, from a C header, those of its array and the array's name."""
    if Path(path).suffix != ".h":
        return format.read_bytes(path), None
    with format.reading(path):
        if not (array := _ARRAY.search(Path(path).read_text("latin-1"))):
            raise FormatError(f"{os.fspath(path)} holds no model")
        return bytes(int(byte, 16) for byte in array[2].replace(",", " ").split()), array[1]
