"""Runs cargo for another processor, so that nothing of this machine shows in the result."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def cargo(target: str, *arguments: str, folder: Path = ROOT) -> None:
    sysroot = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip()
    private = {
        ROOT: "kafedge",
        os.environ.get("CARGO_HOME", Path.home() / ".cargo"): "cargo",
        sysroot: "rust",
    }
    flags = [f"--remap-path-prefix={path}={name}" for path, name in private.items()]
    command = [str(ROOT / "firmware-sim/cross.sh"), target, arguments[0], "--quiet", "--locked"]
    command += ["--target-dir", "target"]
    command += ["--config", f"target.{target}.rustflags={json.dumps(flags)}", *arguments[1:]]
    # RUSTFLAGS would replace the flags above and those of .cargo/config.toml.
    environment = {name: value for name, value in os.environ.items() if name != "RUSTFLAGS"}
    subprocess.run(command, cwd=folder, env=environment, check=True)


def c_library(target: str, learns: bool, *rustc_flags: str) -> Path:
    """Build rust/c."""
    options = ["--profile=device", "--package=kafedge-c", f"--features=sealed{',learn' * learns}"]
    cargo(target, "rustc", *options, "--", *rustc_flags)
    return ROOT / "target" / target / "device/libkafedge.a"
