"""Every kind of file that version 1 could store opens with its answers, and goes on learning.

`every-kind.tar.xz` was written by abc644d, and is never regenerated. It has a folder for each
filter, after the first half of `stream`, and one for each kind of life model, on simulated pumps.
Device states are those of the C library, part of the way through the rest.
"""

import json
import pickle
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import kafedge
from format.test_stored import stream
from kafedge import _native
from kafedge.cli import main
from kafedge.edge import convert, export, replay
from kafedge.edge.connection import connect
from kafedge.edge.device import RefusedError
from kafedge.edge.model_file import ModelFile
from kafedge.filters import FILTERS

ARCHIVE = Path(__file__).parent / "version-1/every-kind.tar.xz"
with tarfile.open(ARCHIVE) as archive:
    FOLDERS = [Path(member.name) for member in archive if member.isdir()]
FILTER_NAMES, LIFE_KINDS = (
    [folder.name for folder in FOLDERS if folder.parent.name == group]
    for group in ("filters", "life")
)
X, Y = (values[12:] for values in stream())


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """From a folder's name to its path and its answers."""
    root = tmp_path_factory.mktemp("version-1")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(root, filter="data")
    return lambda name: (root / name, json.loads((root / name / "answers.json").read_text()))


def unpickled(path):
    return pickle.loads(path.read_bytes())


def assert_same_answers(found, expected, cap, names=("rul", "lower", "upper")):
    for name in names:
        assert_allclose(found[name], expected[name], atol=1e-5 * cap, rtol=1e-5, err_msg=name)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", FILTER_NAMES)
def test_a_filter_and_its_pickle(stored, name, dtype):
    folder, answers = stored(f"filters/{name}")
    table, rounding = pd.DataFrame(X, columns=["a", "b"]), 1e-3 if dtype == "float32" else 1e-7
    for filter_ in kafedge.load(folder / f"{dtype}.kaf"), unpickled(folder / f"{dtype}.pickle"):
        assert (type(filter_), filter_.dtype) == (FILTERS[name], dtype)
        assert_allclose(filter_.predict(table), answers[dtype]["predict"], atol=rounding)
        assert_allclose(filter_.adapt(table, Y), answers[dtype]["adapt"], atol=rounding)
    assert unpickled(folder / "unfitted.pickle").fit(X, Y).n_features_in_ == 2


@pytest.mark.parametrize("name", FILTER_NAMES)
def test_a_filters_exports_and_device_state(stored, name, c_runtime, tmp_path):
    folder, answers = stored(f"filters/{name}")
    for precision in answers.keys() & {"f32", "int16", "int8"}:
        host = ModelFile.open(folder / f"{precision}.bin").host
        assert_allclose(host.predict(np.float32(X)), answers[precision], atol=1e-6)
    assert_allclose(replay(folder / "learn.bin", X, Y).predictions, answers["learn"], atol=1e-4)

    device = converted(c_runtime, folder, "learn.bin", ["learned.state", "unit.state"], tmp_path)
    learned = [device.learn(x, y) for x, y in zip(X[6:], Y[6:], strict=True)]
    assert_allclose(learned, answers["learn"][6:], atol=1e-4)


def converted(c_runtime, folder, model, states, scratch):
    command = ["convert", str(folder / model), "-o", str(scratch / model)]
    assert CliRunner().invoke(main, command).exit_code == 0
    device = c_runtime((scratch / model).read_bytes())
    for state in states:
        convert(folder / state, scratch / state, model=folder / model)
        device.restore((scratch / state).read_bytes())
    return device


@pytest.mark.parametrize("kind", LIFE_KINDS)
def test_a_life_model_and_its_pickle(stored, kind, tmp_path):
    folder, answers = stored(f"life/{kind}")
    models = [kafedge.load(folder / "model.kaf"), *map(unpickled, folder.glob("model.pickle"))]
    models[0].save(tmp_path / "again.kaf")
    for model in *models, kafedge.load(tmp_path / "again.kaf"):
        predicted = model.predict(folder / "readings.csv", all_readings=True)
        assert_same_answers(predicted, answers["predict"], model.cap)
        assert predicted["status"].to_list() == answers["predict"]["status"]
        assert model.importance() == pytest.approx(answers["importance"])
        summary = json.loads(json.dumps(model.summary()))
        for key in answers["summary"].keys() - {"model_bytes", "params", "dropped"}:
            assert summary[key] == pytest.approx(answers["summary"][key]), key
        assert export(model, precision="f32").data

        if answers["counts"] is None:
            with pytest.raises(kafedge.BudgetError):
                model.update(folder / "failures.csv", all_failed=True)
            continue
        assert model.update(folder / "failures.csv", all_failed=True) == answers["counts"]
        if not answers["at_budget"]:
            # The intervals are calibrated anew, which is no part of what was stored.
            updated = model.predict(folder / "readings.csv", all_readings=True)
            assert_same_answers(updated, answers["updated"], 100 * model.cap, ["rul"])
    assert unpickled(folder / "untrained.pickle").with_settings().settings == models[0].settings


@pytest.mark.parametrize("kind", LIFE_KINDS)
def test_a_life_models_exports_and_device_states(stored, kind, c_runtime, tmp_path):
    folder, answers = stored(f"life/{kind}")
    for name in ("model", "learn"):
        file = ModelFile.open(folder / f"{name}.bin")
        fleet = kafedge.read_fleet(folder / "readings.csv", like=file.inputs.columns)
        ages, readings = np.float32(fleet.age), fleet.matrix(file.inputs.names, np.float32)
        *bounds, status = file.host.run_fleet(fleet.starts, ages, readings).T
        found = dict(zip(("rul", "lower", "upper"), bounds, strict=True))
        assert_same_answers(found, answers[name], file.inputs.cap)
        assert status.tolist() == answers[name]["status"]

        device = converted(c_runtime, folder, f"{name}.bin", [f"{name}-unit.state"], tmp_path)
        rest = slice(answers["saved_after"], fleet.starts[1])
        lives = [device.step(*row)[0] for row in zip(ages[rest], readings[rest], strict=True)]
        assert_allclose(lives, answers[name]["rul"][rest], atol=1e-5 * file.inputs.cap)

    # The record of the unit came along too, so its failure teaches what it did.
    assert device.unit_failed(ages[rest][-1]) == answers["failure_code"]
    restored = converted(c_runtime, folder, "learn.bin", ["learned.state"], tmp_path)
    for each in [restored] if answers["at_budget"] else [restored, device]:
        lives = [each.step(*row)[0] for row in zip(ages[: rest.stop], readings, strict=False)]
        assert_allclose(lives, answers["after_failure"], atol=1e-3 * file.inputs.cap)


def test_the_commands_take_an_old_device_model(stored, tmp_path):
    folder, answers = stored("life/regimes")

    def run(*arguments):
        result = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    assert json.loads(run("inspect", folder / "model.bin", "--json"))["format_version"] == 1
    replayed = json.loads(run("replay", folder / "model.bin", folder / "readings.csv", "--json"))
    assert (replayed["mismatches"], replayed["readings"]) == (0, len(answers["model"]["rul"]))

    run("convert", folder / "model.bin", "-o", tmp_path / "new.bin")
    run("convert", folder / "model.h", "-o", tmp_path / "new.h")
    new = (tmp_path / "new.bin").read_bytes()
    assert unpickled(folder / "export.pickle").data == new
    assert f"#define PUMP_BYTES {len(new)}\n" in (tmp_path / "new.h").read_text()


def test_firmware_says_that_an_old_model_needs_converting(stored):
    with connect() as device, pytest.raises(RefusedError, match="earlier format: convert"):
        device.install((stored("life/grid")[0] / "model.bin").read_bytes())


def test_a_state_converts_only_with_its_own_model(stored, tmp_path):
    folder, _ = stored("life/grid")
    for model, reason in (None, "give the `model`"), (folder / "learn.bin", "another model"):
        with pytest.raises(kafedge.FormatError, match=reason):
            convert(folder / "model-unit.state", tmp_path / "new", model=model)


@pytest.mark.parametrize("fitted", [False, True])
def test_a_pickle_names_no_private_module(stored, fitted):
    model = kafedge.load(stored("life/grid")[0] / "model.kaf")
    filter_ = kafedge.QKLMS(budget=7)
    for original in (model, filter_.fit(X, Y)) if fitted else (model.with_settings(), filter_):
        data = pickle.dumps(original)
        assert b"kafedge." not in data
        assert repr(pickle.loads(data)) == repr(original)


def test_a_cut_off_filter_is_not_taken_for_an_old_one():
    saved = kafedge.KRLST(budget=4).fit([[0.0], [1.0]], [0.0, 1.0]).native_.to_bytes()
    as_old = saved[: -8 * (2 + 4)]
    assert _native.Filter.from_bytes(as_old).n_features == 1
    with pytest.raises(kafedge.KafedgeError):
        _native.Filter.parse(as_old)
