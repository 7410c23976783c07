"""kafedge's files. docs/format.md is the specification.

`read` gives any released version as the present one, so that no other code knows of versions.
"""

from kafedge import _native
from kafedge.format import version_1
from kafedge.format.container import Kind, Sections, pack, read_bytes, reading, unpack

__all__ = ["Sections", "current", "pack", "read", "read_bytes", "reading"]


def current(data: bytes, *kinds: Kind, device_model: bytes | None = None) -> bytes:
    """The file in the present version. It must be of one of `kinds`, if any are given.

    A device's state needs the `device_model` that saved it, as that was.
    """
    if unpack(data, *kinds).version == _native.FORMAT_VERSION:
        return data
    return version_1.migrate(data, device_model)


def read(data: bytes, *kinds: Kind) -> Sections:
    sections = unpack(data, *kinds)
    return sections if sections.version == _native.FORMAT_VERSION else unpack(current(data))
