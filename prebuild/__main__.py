"""Builds everything, or only the `images` or the `kit`."""

import sys

from prebuild import kit
from prebuild.cargo import ROOT
from prebuild.images import image
from prebuild.sources import sources_hash

FOLDER = ROOT / "python/kafedge/edge/images"
VARIANTS = {"predict": False, "learn": True}


def build_images(stamp: bytes) -> None:
    for name, learns in VARIANTS.items():
        (FOLDER / f"{name}.elf").write_bytes(image(learns))
    (FOLDER / "sources.sha256").write_bytes(stamp)


def build_kit(stamp: bytes) -> None:
    contents = {"sources.sha256": stamp}
    for variant, learns in VARIANTS.items():
        contents |= {f"{variant}/{name}": data for name, data in kit.files(learns).items()}
    (FOLDER / "kit.tar.xz").write_bytes(kit.packed(contents))


PARTS = {"images": build_images, "kit": build_kit}
for part in sys.argv[1:] or PARTS:
    PARTS[part](f"{sources_hash()}\n".encode())
