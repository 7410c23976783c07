"""Fetch NASA's archive, check it, and unpack it."""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen
from zipfile import ZipFile

from kafedge.files import write_atomically
from kafedge.progress import progress

MAX_BYTES = 100_000_000
TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Mirror:
    url: str
    sha256: str
    inner_archive: str | None = None


MIRRORS = (
    Mirror(
        "https://data.nasa.gov/docs/legacy/CMAPSSData.zip",
        "74bef434a34db25c7bf72e668ea4cd52afe5f2cf8e44367c55a82bfd91a5a34f",
    ),
    Mirror(
        "https://phm-datasets.s3.amazonaws.com/NASA/"
        "6.+Turbofan+Engine+Degradation+Simulation+Data+Set.zip",
        "c9c5dec12a945a82e8bb4446589d7fb3cc057b5e5d81fa1a12e25ee9912ad3b2",
        "6. Turbofan Engine Degradation Simulation Data Set/CMAPSSData.zip",
    ),
)


def download(names: Sequence[str], folder: Path) -> None:
    """Put these files in `folder`, from the first mirror whose archive has the right checksum."""
    failures = []
    for mirror in MIRRORS:
        try:
            archive = _fetch(mirror)
        except (OSError, HTTPException) as error:
            failures.append(f"{urlsplit(mirror.url).hostname}: {getattr(error, 'reason', error)}")
            continue
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            write_atomically(folder / name, archive.read(name))
        return
    raise OSError("; ".join(failures))


def _fetch(mirror: Mirror) -> ZipFile:
    content = io.BytesIO()
    with urlopen(mirror.url, timeout=TIMEOUT_SECONDS) as response:
        label = f"Downloading C-MAPSS from {urlsplit(mirror.url).hostname}"
        with progress(label, response.length) as advance:
            while content.tell() < MAX_BYTES and (part := response.read(1 << 16)):
                advance(content.write(part))
    if hashlib.sha256(content.getbuffer()).hexdigest() != mirror.sha256:
        raise OSError("wrong checksum")
    archive = ZipFile(content)
    return (
        ZipFile(io.BytesIO(archive.read(mirror.inner_archive))) if mirror.inner_archive else archive
    )
