"""The kit's runtimes give the host's bits. `.ci/installed` runs the example on every platform."""

import re
import signal
import subprocess
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

import kafedge
from export.kit.platforms import PLATFORMS, Platform, run
from filters.support import CLASSES, make, samples
from kafedge.edge import export
from kafedge.edge.kit.known_answers import known_answers

RECKLESS = "-Ofast -ffp-contract=fast -fsingle-precision-constant -flto"
CLANG = Platform("clang", "-Ofast -march=native")


def usable(platform):
    if platform.missing:
        pytest.skip(f"needs {', '.join(platform.missing)}")
    return platform


@pytest.fixture(scope="module")
def predicting(model, rows):
    """Exports, each with rows to run. The fleet's readings get gaps, and a stretch of nonsense."""
    readings = rows[2][:150].copy()
    readings[::7, -1] = np.nan
    readings[100:110] *= 50
    x, y = samples(60)
    table = np.column_stack([y, x * np.geomspace(0.1, 30, 60)[:, None]]).astype(np.float32)
    return [
        *((export(model, precision=it), readings) for it in ("int8", "int16", "f32")),
        (export(kafedge.KLMS().fit(x, y), precision="int16"), table),
        (export(kafedge.KRLST(kernel="polynomial").fit(x, y), precision="f32"), table),
        (export(kafedge.RLS().fit(x, y)), table),
    ]


@pytest.fixture(scope="module")
def learning(model, predicting):
    x, y = samples(100)
    table = np.column_stack([y, x])[40:].astype(np.float32)
    filters = [make(cls, budget=16).fit(x[:40], y[:40]) for cls in CLASSES]
    stream = kafedge.StreamModel(output_lags=2, max_bytes=30_000).fit(x, y)
    return [
        (export(model, learn=True), predicting[0][1]),
        (export(stream), table),
        *((export(filter_, learn=True), table) for filter_ in filters),
        *predicting[:1],
    ]


def program(cases, folder):
    """A kit, and the sources of one program that runs the examples of all these cases with it."""
    sources = [folder / "all.c"]
    for place, (exported, rows) in enumerate(cases):
        exported.save_kit(kit := folder / f"kit{place}")
        (kit / "example/known.h").write_text(known_answers(exported.data, rows))
        (kit / "model.h").rename(kit / "example/model.h")
        sources += [kit / f"case{place}.c"]
        sources[-1].write_text(f'#define main case{place}\n#include "example/main.c"\n')
    calls = [f"case{place}" for place in range(len(cases))]
    sources[0].write_text(
        "".join(f"int {call}(void);\n" for call in calls)
        + f"int main(void) {{ return {' || '.join(f'{call}()' for call in calls)}; }}\n"
    )
    return folder / "kit0", sources


@pytest.fixture(scope="module")
def predicting_program(predicting, tmp_path_factory):
    return program(predicting, tmp_path_factory.mktemp("predicting"))


@pytest.fixture(scope="module")
def learning_program(learning, tmp_path_factory):
    return program(learning, tmp_path_factory.mktemp("learning"))


def check(platform, program, folder):
    kit, sources = program
    assert usable(platform).check(kit, folder, sources).endswith("answers are the host's")


@pytest.mark.parametrize("name", ["m0plus", "m3", "m4f-softfp", "rv32imac", "linux-i686", "native"])
def test_every_filter_learns_as_on_the_host(name, learning_program, tmp_path):
    # Optimising all the portable C takes long, and other tests do it for a part.
    check(PLATFORMS[name].plus("-Og"), learning_program, tmp_path)


@pytest.mark.parametrize(
    "platform",
    [
        pytest.param(
            PLATFORMS["native"].plus("-O0 -fsanitize=address,undefined -fno-sanitize-recover"),
            id="sanitized",
        ),
        pytest.param(PLATFORMS["native"].plus(f"{RECKLESS} -march=native"), id="gcc"),
        pytest.param(CLANG, id="clang"),
        pytest.param(PLATFORMS["linux-i686"].plus(f"{RECKLESS} -mfpmath=387"), id="x87"),
        pytest.param(PLATFORMS["m33-nodsp"].plus(RECKLESS), id="fused"),
        pytest.param(
            PLATFORMS["m0plus"].plus("-DKAFEDGE_PORTABLE", runtime="portable"), id="aligned"
        ),
        pytest.param(PLATFORMS["m0plus"].plus("-fshort-enums -flto"), id="m0plus"),
        pytest.param(PLATFORMS["m3"].plus("-O0"), id="m3"),
        pytest.param(PLATFORMS["m7-softfp"].plus(RECKLESS), id="m7"),
        pytest.param(PLATFORMS["m33-hard"].plus("-std=c99 -Wno-pedantic"), id="m33"),
        pytest.param(PLATFORMS["rv32imac"].plus("-fshort-enums -flto"), id="rv32imac"),
    ],
)
def test_no_flag_changes_a_bit(platform, predicting_program, tmp_path):
    check(platform, predicting_program, tmp_path)


@pytest.fixture(scope="module")
def kit(model, tmp_path_factory):
    export(model).save_kit(folder := tmp_path_factory.mktemp("a kit"))
    return folder


@pytest.mark.parametrize("name", ["m4f-hard", "rv32imac"])
def test_the_example_fails_on_one_wrong_bit(name, model, tmp_path):
    export(model).save_kit(tmp_path)
    known = tmp_path / "example/known.h"
    before, rul, after = re.split(r"(?<=\},\s)\s*\{([\d.]+)f", known.read_text(), maxsplit=1)
    known.write_text(f"{before}{{{np.nextafter(np.float32(rul), 0):#.9g}f{after}")
    with pytest.raises(RuntimeError, match="23 of 24 answers"):
        usable(PLATFORMS[name]).check(tmp_path, tmp_path / "build")


@pytest.mark.parametrize("flags", ["-fshort-wchar", "-fno-short-enums"])
def test_cpp_links_with_no_libc_whatever_the_size_of_its_types(flags, kit, tmp_path):
    """Debian's newlib would itself warn of these flags."""
    (tmp_path / "main.cpp").write_text(
        '#include "kafedge.h"\n#include "model.h"\n'
        "int main() { kafedge_info info;\n"
        "return kafedge_inspect(kafedge_model, sizeof kafedge_model, &info); }\n"
    )
    platform = usable(PLATFORMS["m4f-softfp"]).plus(
        f"{flags} -fno-exceptions", link_flags="-nostdlib -Wl,--entry=main", board=()
    )
    program = platform.build(kit, tmp_path / "build", [tmp_path / "main.cpp"], "C CXX")
    assert b"kafedge_cortex_m4f_inspect" in program.read_bytes()


def test_runtimes_in_threads_share_nothing(kit, tmp_path):
    """The project knows only C++, so the kit must compile its own C."""
    platform = usable(PLATFORMS["native"]).plus("-pthread")
    sources = [Path(__file__).with_name("threads.cpp")]
    assert platform.check(kit, tmp_path, sources, "CXX") == "0 answers differ"


def test_firmware_in_cpp_alone_is_told_to_list_c(kit, tmp_path):
    """Otherwise kafedge.c would be compiled without the target's flags, for another processor."""
    with pytest.raises(RuntimeError, match="Add C to the languages"):
        usable(PLATFORMS["m4f-hard"]).build(kit, tmp_path, languages="CXX")


@pytest.mark.parametrize(
    ("name", "linked", "refusal"),
    [
        ("other", "other", None),
        ("kafedge", "kafedge", "set.KAFEDGE_TARGET"),
        ("other", "other kafedge", "ONE_KIT_TO_A_PROGRAM"),
    ],
)
def test_a_project_takes_a_kit_for_each_program(name, linked, refusal, kit, tmp_path):
    usable(PLATFORMS["m4f-hard"])
    export(kafedge.LMS().fit([[1.0]], [1.0]), learn=True).save_kit(tmp_path / "other")
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(two C)
        add_subdirectory("{kit.as_posix()}" first)
        set(KAFEDGE_TARGET {name})
        add_subdirectory(other)
        add_executable(one "{kit.as_posix()}/example/main.c")
        add_executable(two other/example/main.c)
        target_link_libraries(one PRIVATE kafedge)
        target_link_libraries(two PRIVATE {linked})
    """)
    configure = ["cmake", "-S", tmp_path, "-B", tmp_path / "build", "-DCMAKE_SYSTEM_NAME=Generic"]
    configure += ["-DCMAKE_C_COMPILER=arm-none-eabi-gcc"]
    configure += ["-DCMAKE_C_FLAGS=-mcpu=cortex-m3 --specs=nosys.specs"]
    with pytest.raises(RuntimeError, match=refusal) if refusal else nullcontext():
        run(*configure)
        run("cmake", "--build", tmp_path / "build")
        assert b"kafedge_cortex_m3_learn" in (tmp_path / "build/two").read_bytes()
        assert b"kafedge_cortex_m3_learn" not in (tmp_path / "build/one").read_bytes()


def test_a_panic_in_the_portable_c_calls_the_hook_and_aborts(learning_program, tmp_path):
    """No input is known to cause one, so this calls the translated code's own entry to it."""
    kit = learning_program[0]
    translated = (kit / "portable/runtime64.h").read_text()
    name, parameters = re.search(r"panic_fmt.*\nstatic void (\w+)\((.*)\)", translated).groups()
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "kafedge.c"\n'
        'static void hook(void) { fputs("hooked", stderr); }\n'
        "int main(void) { kafedge_on_panic(hook);\n"
        f"{name}({', '.join('0' * parameters.count(' v'))}); }}\n"
    )
    usable(PLATFORMS["native"])
    run("gcc", "-Og", "-DKAFEDGE_PORTABLE", f"-I{kit}", tmp_path / "main.c", "-o", tmp_path / "app")
    done = subprocess.run([tmp_path / "app"], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (-signal.SIGABRT, "hooked")
