"""Writes files so that neither a failure nor a second writer leaves half of one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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
                _copy_access(target, draft)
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


def _copy_access(source: Path, draft: Path) -> None:
    """Give the draft the group, owner and mode of `source`, as far as this user may."""
    if hasattr(os, "chown"):
        status = source.stat()
        for owner in (-1, status.st_uid):
            with suppress(OSError):
                os.chown(draft, owner, status.st_gid)
    shutil.copymode(source, draft)


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Wait until no other process or thread is inside such a block for `path`, and keep them out.

    The file need not exist. The lock ends with its process, however that ends.
    """
    from filelock import FileLock

    target = Path(path).resolve()
    marker = target.with_name(f".{target.name[:50]}.lock")
    # Any user who may replace the file must be able to wait for it.
    with FileLock(marker, mode=0o666):
        try:
            yield
        finally:
            # Removed while held: a waiter then sees that its file is gone, and makes another.
            with suppress(OSError):
                marker.unlink()


def write_atomically(path: PathLike, data: bytes) -> None:
    """Replace `path` with `data`. If that fails, whatever was there stays."""
    with replacing(path) as draft:
        draft.write_bytes(data)
