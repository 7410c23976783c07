"""Writes files so that a failure never leaves half of one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]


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
