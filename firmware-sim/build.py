"""Builds the two images into the Python package, with a hash of their sources: `make firmware`."""

import hashlib
import json
import os
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
IMAGES = ROOT / "python/kafedge/edge/images"
TARGET = "thumbv7em-none-eabihf"
FEATURES = {"predict": "", "learn": "learn"}
SOURCES = (
    "Cargo.toml",
    "firmware-sim/.cargo/config.toml",
    "firmware-sim/Cargo.*",
    "firmware-sim/*.x",
    "firmware-sim/src/**/*.rs",
    "rust/core/Cargo.toml",
    "rust/core/build.rs",
    "rust/core/src/**/*.rs",
)


def sources_hash() -> str:
    names = (path.relative_to(ROOT).as_posix() for glob in SOURCES for path in ROOT.glob(glob))
    # Read as text, so that a checkout's line endings do not count.
    texts = [(name, (ROOT / name).read_text("utf-8")) for name in sorted(names)]
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()


def build(features: str) -> Path:
    private = {ROOT: "kafedge", os.environ.get("CARGO_HOME", Path.home() / ".cargo"): "cargo"}
    flags = [f"--remap-path-prefix={path}={name}" for path, name in private.items()]
    command = [str(HERE / "cross.sh"), TARGET, "build", "--release", "--locked"]
    command += ["--features", features, "--target-dir", "target"]
    command += ["--config", f"target.{TARGET}.rustflags={json.dumps(flags)}"]
    # RUSTFLAGS would replace the flags above and those of .cargo/config.toml.
    environment = {name: value for name, value in os.environ.items() if name != "RUSTFLAGS"}
    subprocess.run(command, cwd=HERE, env=environment, check=True)
    return HERE / "target" / TARGET / "release/kafedge-firmware"


if __name__ == "__main__":
    built_from = sources_hash()
    for image, features in FEATURES.items():
        shutil.copyfile(build(features), IMAGES / f"{image}.elf")
    (IMAGES / "sources.sha256").write_text(built_from + "\n")
