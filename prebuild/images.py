"""Builds the two firmware images that `replay` runs."""

from prebuild.cargo import ROOT, cargo

FOLDER = ROOT / "firmware-sim"
TARGET = "thumbv7em-none-eabihf"


def image(learns: bool) -> bytes:
    features = f"--features={'learn' * learns}"
    profile = "release" if learns else "smallest"
    cargo(TARGET, "build", f"--profile={profile}", features, folder=FOLDER)
    return (FOLDER / "target" / TARGET / profile / "kafedge-firmware").read_bytes()
