"""Whole programs on the C and Rust interfaces: in the field, and as the first release had them."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from benchmarks.field_year import SOURCES, compiled, two_models, year

import c_runtime
from export.kit.platforms import PLATFORMS, run
from kafedge import _native
from kafedge.edge import export
from kafedge.edge.device import Command, Device
from kafedge.edge.line import Line

ROOT = c_runtime.ROOT
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
INCLUDE = f"-I{ROOT}/rust/c/include"

pytestmark = pytest.mark.skipif(
    not (shutil.which("cargo") and shutil.which("cc")), reason="needs cargo and cc"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("field")


@pytest.fixture(scope="module")
def models(folder):
    return two_models(folder)


@pytest.fixture(scope="module")
def library():
    return ["-DKAFEDGE_LEARN", INCLUDE, c_runtime.shared_library()]


def test_a_year_with_resets_a_bad_clock_and_an_update(folder, models, library):
    figures = year(compiled("year", folder, library), models, readings_a_day=96)
    assert figures["days_that_differ"] == 0
    assert figures["saves"] == 365 * 24
    assert figures["resets"] > 20
    assert 10 * figures["most_erasures"] < 10_000


@pytest.mark.usefixtures("models")
def test_the_power_may_fail_at_any_write(folder, library):
    cuts = np.loadtxt(run(compiled("power_cuts", folder, library)).splitlines())
    assert cuts.shape == (3, 2)
    assert cuts.min() > 200


def test_a_panic_reaches_the_hook_in_a_process(folder, library):
    assert "overflow" in run(compiled("panic", folder, library))


def test_a_panic_reaches_the_hook_on_a_device(folder):
    board, target = PLATFORMS["m4f-hard"], "thumbv7em-none-eabihf"
    if board.missing:
        pytest.skip(f"needs {', '.join(board.missing)}")
    cargo = [ROOT / "firmware-sim/cross.sh", target, "build", "--package=kafedge-c"]
    subprocess.run(cargo, cwd=ROOT, check=True)
    sources = [SOURCES / "panic.c", *board.board, TARGET / target / "debug/libkafedge.a"]
    options = [*board.flags.split(), *board.link_flags.split(), "-Wl,--gc-sections", INCLUDE]
    run(board.compiler, *options, *sources, "-o", folder / "panic.elf")
    subprocess.run([*board.simulator.split(), folder / "panic.elf"], check=True, timeout=60)


@pytest.fixture(scope="module")
def unit(model_bin, rows):
    """One unit's rows of an age and a reading, and its answers."""
    starts, ages, readings = rows
    answers = _native.EdgeModel(model_bin).run_fleet(starts, ages, readings)
    return np.column_stack([ages, readings])[: starts[1]], answers[: starts[1]]


@pytest.fixture(scope="module")
def in_rust():
    cargo = ["cargo", "build", "--package=kafedge-core", "--example=released"]
    subprocess.run(cargo, cwd=ROOT, check=True)
    return TARGET / "debug/examples/released"


@pytest.mark.parametrize("language", ["c", "rust"])
def test_the_released_example_still_runs(language, model, unit, library, in_rust, tmp_path):
    export(model).save_c_header(tmp_path / "model.h")
    export(model).save(tmp_path / "model.bin")
    program = compiled("released", tmp_path, library) if language == "c" else in_rust
    output = subprocess.check_output([program, tmp_path / "model.bin"], input=unit[0].tobytes())
    assert list(output) == list(unit[1][:, 1] < 20)
    assert set(output) == {0, 1}


def c_blocks(page):
    text = (ROOT / f"docs/{page}.md").read_text("utf-8")
    return "\n".join(re.findall(r"^```c\n(.*?)^```", text, re.MULTILINE | re.DOTALL))


def test_the_manual_s_c_compiles(model, tmp_path):
    export(model).save_c_header(tmp_path / "model.h")
    (tmp_path / "main.c").write_text(c_blocks("embedding") + "void *used = needs_service;")
    run("cc", "-Wall", "-Werror", "-fsyntax-only", INCLUDE, tmp_path / "main.c")


def test_the_manual_s_main_loop_keeps_its_unit_and_takes_updates(model, library, tmp_path):
    export(model).save_c_header(tmp_path / "model.h")
    export(model, precision="int16").save_c_header(tmp_path / "second.h", "second")
    (tmp_path / "manual.h").write_text(c_blocks("flash"))
    run(compiled("manual", tmp_path, library))


class Pipes(Line):
    name = "A port"

    def __init__(self, process):
        self.process = process

    def write(self, data):
        self.process.stdin.write(data)

    def read(self):
        return self.process.stdout.read(1 << 16)


def test_a_port_to_the_released_traits_still_runs(in_rust, model_bin, unit):
    readings = [(Command.READING, row.tobytes()) for row in unit[0]]
    with subprocess.Popen([in_rust], 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        device = Device(Pipes(process))
        device.install(model_bin)
        device.call_all(it for reading in readings[:80] for it in (reading, (Command.SAVE, b"")))
        device.call_all([*readings[80:90], (Command.RESTORE, b"")])
        replies = device.call_all(readings[80:])
    lives = np.frombuffer(b"".join(replies), "<f4").reshape(-1, 5)[:, 1:4]
    np.testing.assert_array_equal(lives, unit[1][80:, :3])
