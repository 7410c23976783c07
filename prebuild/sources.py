"""A hash of what the prebuilt files are made from, by which a test tells that they are stale."""

import hashlib
import json

from prebuild.cargo import ROOT

SOURCES = (
    "Cargo.toml",
    "firmware-sim/.cargo/config.toml",
    "firmware-sim/Cargo.*",
    "firmware-sim/*.x",
    "firmware-sim/src/**/*.rs",
    "prebuild/*.*",
    "rust/builtins/Cargo.toml",
    "rust/builtins/src/**/*.*",
    "rust/c/Cargo.toml",
    "rust/c/include/*.h",
    "rust/c/src/**/*.rs",
    "rust/core/Cargo.toml",
    "rust/core/build.rs",
    "rust/core/src/**/*.rs",
    "rust/core/src/**/*.s",
)


def sources_hash() -> str:
    names = (path.relative_to(ROOT).as_posix() for glob in SOURCES for path in ROOT.glob(glob))
    # Read as text, so that a checkout's line endings do not count.
    texts = [(name, (ROOT / name).read_text("utf-8")) for name in sorted(names)]
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()
