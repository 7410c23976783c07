"""Reads and writes kafedge's files. docs/format.md is the specification."""

import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from kafedge import _native

Kind = Literal["model", "filter", "edge", "state"]
PathLike = str | os.PathLike[str]

_DESCRIPTIONS = {
    "model": "a trained model (from `kafedge train`)",
    "filter": "a saved filter",
    "edge": "a device model (from `kafedge export`)",
    "state": "a device's saved state",
}


class Sections(dict[str, bytes]):
    """A file's sections by tag. Asking for one that it lacks is a ValueError."""

    def __missing__(self, tag: str) -> bytes:
        raise ValueError(f"it has no {tag} section")


def pack(kind: Kind, sections: Mapping[str, bytes]) -> bytes:
    """A whole file. Tags are four ASCII characters."""
    return _native.pack(kind, [(tag.encode("ascii"), data) for tag, data in sections.items()])


def unpack(data: bytes, *kinds: Kind) -> tuple[str, Sections]:
    """The kind and sections of a file, which must be of one of `kinds` if any are given."""
    kind, sections = _native.unpack(data)
    if kinds and kind not in kinds:
        raise ValueError(f"it is {_DESCRIPTIONS[kind]}, not {_DESCRIPTIONS[kinds[0]]}")
    return kind, Sections((tag.decode("latin-1"), data) for tag, data in reversed(sections))


def read_bytes(path: PathLike) -> bytes:
    """The bytes of a file. One that does not start as ours do is refused without reading on."""
    with reading(path), Path(path).open("rb") as file:
        header = file.read(_native.HEADER_BYTES)
        if not header:
            raise ValueError("it is empty")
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
            raise ValueError(f"its contents are not valid ({error!r})") from error


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Name the file in any ValueError raised inside."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"Cannot read {os.fspath(path)}: {error}") from error


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A path to write to, whose contents replace `path` whole, or on any failure not at all."""
    if Path(path).exists() and not Path(path).is_file():
        # Renaming over /dev/stdout or a pipe would destroy it. A folder fails when it is opened.
        yield Path(path)
        return
    target = Path(path).resolve()
    draft = target.with_name(f".kafedge-{secrets.token_hex(8)}.tmp")
    try:
        draft.touch(exist_ok=False)
        try:
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        if error.errno is None or error.filename not in (None, os.fspath(draft)):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error


def write_atomically(path: PathLike, data: bytes) -> None:
    """Replace `path` with `data`. If that fails, whatever was there stays."""
    with replacing(path) as draft:
        draft.write_bytes(data)
