"""What a kit holds, and what writing one may touch."""

import re
import shutil
import subprocess

import polars as pl
import pytest
from click.testing import CliRunner
from prebuild.header import prototypes
from prebuild.sealed import BINUTILS, CORES
from prebuild.sources import sources_hash

import kafedge
from kafedge.cli import main
from kafedge.edge import c_header, export, kit
from kafedge.errors import ExportError


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_the_shipped_runtime_was_built_from_these_sources():
    shipped = kit.prebuilt("")
    assert shipped["sources.sha256"].decode().strip() == sources_hash(), "run `make prebuilt`"


def test_the_shipped_runtime_has_no_build_path():
    paths = re.compile(rb"/(home|root|tmp|work|Users)/|\.cargo|\.rustup")
    assert [name for name, data in kit.prebuilt("").items() if paths.search(data)] == []


@pytest.mark.parametrize("family", BINUTILS)
@pytest.mark.parametrize("learns", [False, True])
def test_a_library_shows_the_headers_functions_and_needs_nothing(family, learns, model, tmp_path):
    if not shutil.which(nm := f"{BINUTILS[family]}nm"):
        pytest.skip(f"needs {nm}")
    export(model, learn=learns).save_kit(tmp_path)
    library = tmp_path / f"lib/{family}/libkafedge.a"
    shown = subprocess.check_output([nm, "--extern-only", "--just-symbols", library], text=True)
    cores = [core for core in CORES if core.family == family]
    assert set(shown.split()) == {core.symbol(it) for core in cores for it in prototypes(learns)}


def test_the_command_writes_what_save_kit_does(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("model.kaf")
    result = CliRunner().invoke(main, ["export", "model.kaf", "--target", "kit", "--name", "pump"])
    assert result.exit_code == 0, result.output
    export(model).save_kit("some/where", "pump")
    assert contents(tmp_path / "kafedge-kit") == contents(tmp_path / "some/where")
    assert "PUMP_COLUMNS" in (tmp_path / "some/where/example/main.c").read_text()


def test_a_new_model_replaces_the_old_and_spares_the_users_work(model, tmp_path):
    export(model).save_kit(old := tmp_path / "old")
    yours = {"notes.txt": b"mine", "lib/arm/mine.a": b"!<arch>", "example/main.c": b"edited"}
    for name, data in yours.items():
        (old / name).write_bytes(data)
    (old / "model.h").write_bytes((old / "model.h").read_bytes().replace(b"\n", b"\r\n"))
    for folder in (old, old, tmp_path / "new"):
        export(model, learn=True).save_kit(folder)
    assert contents(old) == contents(tmp_path / "new") | yours


@pytest.mark.parametrize(
    "name", ["CMakeLists.txt", "README.md", "model.h", "lib", "kafedge.c/mine", "kafedge-kit.txt"]
)
def test_a_file_of_the_users_is_never_overwritten(name, model, tmp_path):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(b"mine")
    with pytest.raises(ExportError, match=name.split("/")[0]):
        export(model).save_kit(tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


@pytest.mark.parametrize("name", ["kafedge.c", "example/main.c"])
def test_an_edit_that_a_new_kit_would_undo_is_refused(name, model, tmp_path):
    export(model).save_kit(tmp_path)
    (tmp_path / name).write_bytes(b"edited")
    before = contents(tmp_path)
    with pytest.raises(ExportError, match=name):
        export(kafedge.LMS().fit([[1.0]], [1.0])).save_kit(tmp_path)
    assert contents(tmp_path) == before


def test_the_input_id_changes_with_what_a_reading_means_and_with_nothing_else():
    frame = kafedge.simulate_fleet(6, life=40).to_frame()
    frame = frame.select("unit", "cycle", "vibration", "flow")

    def input_id(frame, cap=30, **how):
        columns = kafedge.Columns(time=frame.columns[1])
        model = kafedge.RulModel(cap=cap).fit(kafedge.read_fleet(frame, columns=columns))
        return export(model, **how).summary()["input_id"]

    usual = input_id(frame)
    assert input_id(frame, cap=20, learn=True) == usual
    assert input_id(frame.select("unit", "cycle", "flow", "vibration")) != usual
    assert input_id(frame.rename({"cycle": "hours"})) != usual


def test_a_level_that_c_cannot_spell_gets_no_macro():
    header = c_header._levels("M", ["make"], {"make": ["A+", "A-", "acme", "日本"]})
    assert re.findall(r"M_LEVEL_.*", header) == ["M_LEVEL_MAKE_ACME 2"]


HOURLY = pl.datetime(2025, 1, 1) + pl.duration(hours=6 * pl.col("cycle"))
ODD = '*/ "run\\\nhours'


@pytest.mark.skipif(not shutil.which("cc"), reason="needs cc")
@pytest.mark.parametrize(
    ("time", "settings", "expected"),
    [
        (HOURLY.alias("date"), {"time_unit": "hours"}, "hours|first-reading|0|6|90|3600"),
        ((10 * pl.col("cycle")).alias(ODD), {"origin": "zero"}, f"{ODD}|new|10|10|90"),
    ],
)
def test_the_header_says_how_age_counts(time, settings, expected, tmp_path):
    frame = kafedge.simulate_fleet(6, life=40).to_frame().with_columns(time).drop("cycle")
    columns = kafedge.Columns(time=time.meta.output_name(), **settings)
    model = kafedge.RulModel(cap=90).fit(kafedge.read_fleet(frame, columns=columns))
    export(model).save_c_header(tmp_path / "m.h", "m")
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "m.h"\nint main(void) {\n'
        'printf("%s|%s|%g|%g|%g", M_AGE_UNIT, M_AGE_ORIGIN, M_FIRST_AGE, M_USUAL_STEP, M_CAP);\n'
        '#ifdef M_AGE_UNIT_SECONDS\nprintf("|%g", M_AGE_UNIT_SECONDS);\n#endif\n}\n'
    )
    subprocess.run(["cc", "-Wall", "-Werror", "main.c"], cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "a.out"], text=True) == expected
