"""The container of every file: a kind, and tagged sections."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from kafedge import _native
from kafedge.errors import FormatError, KafedgeError
from kafedge.files import PathLike

Kind = Literal["model", "filter", "edge", "state", "stream"]

_DESCRIPTIONS = {
    "model": "a trained model (from `kafedge train`)",
    "filter": "a saved filter",
    "edge": "a device model (from `kafedge export`)",
    "stream": "a stream model (from `kafedge adapt`)",
    "state": "a saved state",
}


class Sections(dict[str, bytes]):
    """A file's sections by tag. Asking for one that it lacks is a `FormatError`."""

    kind: str
    version: int

    def __missing__(self, tag: str) -> bytes:
        raise FormatError(f"it has no {tag} section")


def tagged(sections: Mapping[str, bytes]) -> list[tuple[bytes, bytes]]:
    """Tags are four ASCII characters."""
    return [(tag.encode("latin-1"), data) for tag, data in sections.items()]


def pack(kind: Kind, sections: Mapping[str, bytes]) -> bytes:
    """A whole file, in the present version."""
    return _native.pack(kind, tagged(sections))


def unpack(data: bytes, *kinds: Kind) -> Sections:
    """A file as it is. It must be of one of `kinds`, if any are given."""
    version, kind, found = _native.unpack(data)
    if kinds and kind not in kinds:
        raise FormatError(f"it is {_DESCRIPTIONS[kind]}, not {_DESCRIPTIONS[kinds[0]]}")
    sections = Sections()
    sections.kind, sections.version = kind, version
    for tag, payload in found:
        sections.setdefault(tag.decode("latin-1"), payload)
    return sections


def checksum(data: bytes) -> bytes:
    """A file's last four bytes, which also serve as its id."""
    return data[-4:]


def read_bytes(path: PathLike) -> bytes:
    """The bytes of a file. One that does not start as ours do is refused without reading on."""
    with reading(path), Path(path).open("rb") as file:
        header = file.read(_native.HEADER_BYTES)
        if not header:
            raise FormatError("it is empty")
        _native.declared_length(header)
        return header + file.read()


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Name the file in any refusal. Contents that pass the checksum may still make no sense."""
    try:
        yield
    except KafedgeError as error:
        raise FormatError(f"Cannot read {os.fspath(path)}: {error}") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        problem = f"its contents are not valid ({error!r})"
        raise FormatError(f"Cannot read {os.fspath(path)}: {problem}") from error
