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
    """Rewrite what an earlier release made for a device, in the present format.

    Parameters
    ----------
    source : path
        A `model.bin`, a C header (`.h`) or a device's saved state.
    target : path
        Where to write the same kind of file.
    model : path, optional
        For a state: the file that the device ran when it saved it. The new state belongs to what
        that file converts to.

    Examples
    --------
    >>> import kafedge
    >>> kafedge.export(kafedge.RLS().fit([[1.0], [2.0]], [2.0, 4.0])).save("old.bin")
    >>> kafedge.edge.convert("old.bin", "new.bin")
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
