import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from kafedge import LMS, StreamModel
from kafedge.edge import export
from kafedge.edge.c_header import c_header
from kafedge.format.kernel_sum import KernelSum

ROOT = Path(__file__).parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
CC = ["cc", "-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-I."]


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stderr
    return done.stdout


@needs("cargo", "cc")
def test_the_library_refuses_what_it_should(model, tmp_path):
    export(model).save_c_header(tmp_path / "life.h", "life")
    export(model, learn=True).save_c_header(tmp_path / "learning_life.h", "learning_life")
    lms = export(LMS(step_size=0.5).fit([[1.0]], [1.0]), learn=True)
    lms.save_c_header(tmp_path / "learning_filter.h", "learning_filter")

    stream = StreamModel(output_lags=1, max_bytes=10_000).partial_fit(
        None, np.full((20, 2), [7, 9])
    )
    export(stream).save_c_header(tmp_path / "stream.h", "stream")

    sources = [Path(__file__).with_name("library_checks.c"), TARGET / "debug/libkafedge.a"]
    for features, defines in [([], []), (["--features=learn"], ["-DKAFEDGE_LEARN"])]:
        run(ROOT, "cargo", "build", "--package=kafedge-c", *features)
        run(tmp_path, *CC, *defines, f"-I{ROOT}/rust/c/include", *sources, "-lm", "-o", "checks")
        run(tmp_path, "./checks")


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
