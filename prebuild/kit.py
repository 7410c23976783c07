"""Packs the part of a kit that no model changes, once to predict and once to learn."""

import io
import tarfile
import tempfile
from pathlib import Path

from prebuild import sealed
from prebuild.cargo import ROOT
from prebuild.header import header
from prebuild.portable import portable


def files(learns: bool) -> dict[str, bytes]:
    texts = {
        "kafedge.h": header(learns),
        "kafedge.c": sealed.chooser(learns),
        "portable/portable.h": Path(__file__).with_name("portable.h").read_text("utf-8"),
        **{f"portable/runtime{bits}.h": portable(bits, learns) for bits in (32, 64)},
        **{path.name: path.read_text("utf-8") for path in ROOT.glob("LICENSE-*")},
    }
    with tempfile.TemporaryDirectory() as folder:
        archives = {
            f"lib/{family}/libkafedge.a": sealed.archive(family, learns, Path(folder))
            for family in sealed.BINUTILS
        }
    return {name: text.encode() for name, text in texts.items()} | archives


def packed(contents: dict[str, bytes]) -> bytes:
    """With no owner and no time, so that the same files give the same bytes."""
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:xz") as tar:
        for name, data in sorted(contents.items()):
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return buffer.getvalue()
