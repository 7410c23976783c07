"""Writes files into a folder that may hold an earlier kit, and the user's own work."""

import hashlib
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from kafedge import files
from kafedge.errors import ExportError

MANIFEST = "kafedge-kit.txt"
_HEADING = b"What `kafedge export` wrote here. By this it tells which files it may replace.\n"


def _digest(data: bytes) -> str:
    """Git may have changed the line endings."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()


def write(folder: Path, contents: Mapping[str, bytes], editable: Collection[str]) -> None:
    """Replace only what an earlier call wrote and nobody changed since, or else nothing at all.

    An `editable` file that was changed stays, unless there is a new version of it.
    """
    manifest = folder / MANIFEST
    record = manifest.read_bytes() if manifest.is_file() else b""
    written = {
        name: digest for digest, name in re.findall(r"(\w{64}) (\S+)", record.decode("latin-1"))
    }
    digests = {name: _digest(data) for name, data in contents.items()}
    paths = [folder / name for name in contents]
    parents = {parent for path in paths for parent in path.parents}
    in_the_way = [path for path in parents if os.path.lexists(path) and not path.is_dir()]
    if os.path.lexists(manifest) and not record.startswith(_HEADING.strip()):
        in_the_way.append(manifest)

    changes = {}
    for name, path in zip(contents, paths, strict=True):
        found = _digest(path.read_bytes()) if path.is_file() else None
        if not os.path.lexists(path):
            changes[path] = contents[name]
        elif found == digests[name] or (name in editable and written.get(name) == digests[name]):
            continue
        elif found and found == written.get(name):
            changes[path] = contents[name]
        else:
            in_the_way.append(path)
    if in_the_way:
        raise ExportError(
            f"The kit would overwrite what is yours, or what you changed: "
            f"{', '.join(map(str, sorted(in_the_way)))}.\n"
            "Nothing was written. Move that away, or choose another folder."
        )

    lines = "".join(f"{digest} {name}\n" for name, digest in sorted(digests.items()))
    for path, data in {**changes, manifest: _HEADING + lines.encode()}.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        files.write_atomically(path, data)
