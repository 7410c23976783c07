"""Builds the two firmware images that `replay` runs."""

from prebuild.cargo import ROOT, cargo

FOLDER = ROOT / "firmware-sim"
TARGET = "thumbv7em-none-eabihf"


def image(learns: bool) -> bytes:
    features = f"--features={'learn' * learns}"
    cargo(TARGET, "build", "--release", features, folder=FOLDER)
    return (FOLDER / "target" / TARGET / "release/kafedge-firmware").read_bytes()
