"""Reads and writes kafedge's files. docs/format.md is the specification."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from kafedge import _native
from kafedge.errors import FormatError
from kafedge.files import PathLike

Kind = Literal["model", "filter", "edge", "state"]

_DESCRIPTIONS = {
    "model": "a trained model (from `kafedge train`)",
    "filter": "a saved filter",
    "edge": "a device model (from `kafedge export`)",
    "state": "a device's saved state",
}


class Sections(dict[str, bytes]):
    """A file's sections by tag. Asking for one that it lacks is a ValueError."""

    def __missing__(self, tag: str) -> bytes:
        raise FormatError(f"it has no {tag} section")


def pack(kind: Kind, sections: Mapping[str, bytes]) -> bytes:
    """A whole file. Tags are four ASCII characters."""
    return _native.pack(kind, [(tag.encode("ascii"), data) for tag, data in sections.items()])


def unpack(data: bytes, *kinds: Kind) -> tuple[str, Sections]:
    """The kind and sections of a file, which must be of one of `kinds` if any are given."""
    kind, sections = _native.unpack(data)
    if kinds and kind not in kinds:
        raise FormatError(f"it is {_DESCRIPTIONS[kind]}, not {_DESCRIPTIONS[kinds[0]]}")
    return kind, Sections((tag.decode("latin-1"), data) for tag, data in reversed(sections))


def read_bytes(path: PathLike) -> bytes:
    """The bytes of a file. One that does not start as ours do is refused without reading on."""
    with reading(path), Path(path).open("rb") as file:
        header = file.read(_native.HEADER_BYTES)
        if not header:
            raise FormatError("it is empty")
        _native.declared_length(header)
        return header + file.read()


def load(path: PathLike) -> Any:
    """The remaining-life model or the filter that was saved at `path`."""
    data = read_bytes(path)
    with reading(path):
        kind, sections = unpack(data, "model", "filter")
        try:
            # Imported here since both build on this module, and filters bring in scikit-learn.
            if kind == "model":
                return import_module("kafedge.rul").RulModel._from_sections(sections)
            return import_module("kafedge.filters.saving").restore(sections)
        except (LookupError, TypeError, AttributeError) as error:
            raise FormatError(f"its contents are not valid ({error!r})") from error


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Name the file in any ValueError raised inside."""
    try:
        yield
    except ValueError as error:
        raise FormatError(f"Cannot read {os.fspath(path)}: {error}") from error
