import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from export.kit.platforms import PLATFORMS
from kafedge import LMS, StreamModel
from kafedge.edge import export
from kafedge.edge.c_header import c_header
from kafedge.format.kernel_sum import KernelSum

ROOT = Path(__file__).parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
CHECKS = Path(__file__).with_name("library_checks.c")
CC = ["cc", "-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-I."]


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def headers(model, tmp_path_factory):
    """The models that library_checks.c includes."""
    stream = StreamModel(output_lags=1, max_bytes=10_000)
    exports = {
        "life": export(model),
        "learning_life": export(model, learn=True),
        "learning_filter": export(LMS(step_size=0.5).fit([[1.0]], [1.0]), learn=True),
        "stream": export(stream.partial_fit(None, np.full((20, 2), [7, 9]))),
    }
    folder = tmp_path_factory.mktemp("headers")
    for name, exported in exports.items():
        exported.save_c_header(folder / f"{name}.h", name)
    return folder


@needs("cargo", "cc")
def test_the_library_refuses_what_it_should(headers, tmp_path):
    sources = [f"-I{headers}", f"-I{ROOT}/rust/c/include", CHECKS, TARGET / "debug/libkafedge.a"]
    for features, defines in [([], []), (["--features=learn"], ["-DKAFEDGE_LEARN"])]:
        run(ROOT, "cargo", "build", "--package=kafedge-c", *features)
        run(tmp_path, *CC, *defines, *sources, "-lm", "-o", "checks")
        run(tmp_path, "./checks")


@pytest.mark.parametrize("name", ["native", "linux-i686", "m0plus", "m4f-softfp", "rv32imac"])
def test_so_does_a_kit_with_its_callbacks(name, model, headers, tmp_path):
    platform = PLATFORMS[name].plus(f"-w -Og -DSTRIDE=401 -I{headers}")
    if platform.missing:
        pytest.skip(f"needs {', '.join(platform.missing)}")
    # The portable C that learns takes long to compile.
    export(model, learn=platform.runtime != "portable").save_kit(tmp_path)
    platform.check(tmp_path, tmp_path / "build", [CHECKS])


@needs("cc")
def test_a_model_may_be_named_as_the_library_is(model, tmp_path):
    export(model).save_c_header(tmp_path / "m.h", "kafedge")
    source = '#include "kafedge.h"\n#include "m.h"\nint main(void) { return kafedge[0]; }\n'
    (tmp_path / "main.c").write_text(source)
    run(tmp_path, *CC, f"-I{ROOT}/rust/c/include", "-fsyntax-only", "main.c")


@needs("cc")
def test_column_names_stay_text(model, tmp_path):
    names = ['*/ "; #error', "back\\", "two\nlines", "??/", "温度 %s", "a\x017"]
    frontend = replace(model._trained.frontend, metadata={"inputs": names})
    (tmp_path / "m.h").write_text(c_header(frontend.around(KernelSum.of(model.filter)), "m"))
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "m.h"\n'
        "int main(void) { const char *names[] = M_COLUMN_NAMES;\n"
        f'for (int i = 0; i < {len(names)}; i++) printf("%s|", names[i]); }}\n'
    )
    run(tmp_path, *CC, "main.c", "-o", "names")
    assert run(tmp_path, "./names").split("|")[:-1] == names
