"""NASA's C-MAPSS turbofan data (Saxena, Goebel, Simon and Eklund, 2008), by name."""

import os
from os import PathLike
from pathlib import Path

SUBSETS = ("FD001", "FD002", "FD003", "FD004")


def subset_named(source: str | PathLike[str]) -> str | None:
    """The subset that `source` names, unless a file or folder of that name exists."""
    is_name = isinstance(source, str) and source.upper() in SUBSETS and not Path(source).exists()
    return str(source).upper() if is_name else None


def file_names(subset: str) -> list[str]:
    return [f"{kind}_{subset}.txt" for kind in ("train", "test", "RUL")]


def folder() -> Path:
    """Where the files are: `KAFEDGE_DATA`, or else the user's cache."""
    return Path(local).expanduser() if (local := os.environ.get("KAFEDGE_DATA")) else _cache()


def locate(name: str) -> Path:
    """One of NASA's files, which is downloaded unless `KAFEDGE_DATA` or the cache has it."""
    if (local := folder() / name).is_file():
        return local
    if not (cached := _cache() / name).is_file():
        from kafedge.data.datasets.download import download

        try:
            download([name for subset in SUBSETS for name in file_names(subset)], _cache())
        except OSError as error:
            raise OSError(
                f"{name} is not in {folder()}, and the download failed ({error}).\n"
                "To use a local copy, set KAFEDGE_DATA to the folder that holds NASA's files."
            ) from None
    return cached


def _cache() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("kafedge") / "cmapss"
