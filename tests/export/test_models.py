"""Remaining-life models, through Python and the command line."""

import json
import re

import numpy as np
import pytest
from click.testing import CliRunner

import kafedge
from kafedge import _native
from kafedge.cli import main
from kafedge.edge import export
from kafedge.format.container import unpack


@pytest.fixture
def run(model, tmp_path, monkeypatch):
    """Run `kafedge export` in a folder that holds model.kaf."""
    monkeypatch.chdir(tmp_path)
    model.save("model.kaf")
    return lambda *arguments: CliRunner().invoke(main, ["export", *map(str, arguments)])


def host_rul(model, fleet, rows):
    return model.predict(fleet, all_readings=True)["rul"].to_numpy()[: len(rows[1])]


def device_rul(model_bin, rows):
    return _native.EdgeModel(model_bin).run_fleet(*rows)[:, 0]


@pytest.mark.parametrize("precision", [None, "int8", "int16"])
def test_the_default_model_exports_exactly(model, fleet, rows, precision):
    exported = export(model, precision=precision)
    assert exported.max_error == 0
    np.testing.assert_array_equal(device_rul(exported.data, rows), host_rul(model, fleet, rows))


@pytest.mark.parametrize("options", [{"precision": "f32"}, {"learn": True}])
def test_other_forms_report_what_they_cost(model, fleet, rows, options):
    exported = export(model, **options)
    errors = np.abs(device_rul(exported.data, rows) - host_rul(model, fleet, rows))
    assert 0 < errors.max() < 2 * exported.max_error < 1


@pytest.mark.parametrize("name", ["rls", "ald-krls", "sf-vlrkaf"])
def test_the_default_costs_under_a_tenth_of_a_cycle(name, fleet, rows):
    model = kafedge.RulModel(filter=name).fit(fleet)
    errors = np.abs(device_rul(export(model).data, rows) - host_rul(model, fleet, rows))
    assert errors.max() <= 0.1


def test_a_device_learns_a_unit_when_told_of_its_failure(model, rows):
    """The same unit runs twice, and fails the first time 40 cycles later than it seemed to."""
    starts, ages, readings = rows
    end = starts[1]
    twice = np.array([0, end, 2 * end]), np.tile(ages[:end], 2), np.tile(readings[:end], (2, 1))
    device = _native.EdgeModel(export(model, learn=True).data)

    untold = device.run_fleet(*twice)[:, 0].reshape(2, -1)
    told = device.run_fleet(*twice, np.float32([ages[end - 1] + 40, np.nan]))[:, 0].reshape(2, -1)
    np.testing.assert_array_equal(untold[0], untold[1])
    np.testing.assert_array_equal(told[0], untold[0])
    assert (told[1] - told[0])[-30:].mean() > 0.1
    with pytest.raises(ValueError, match="age did not increase"):
        device.run_fleet(*twice, np.float32([ages[end - 2], np.nan]))


def test_every_truncation_and_flipped_bit_is_refused(model_bin):
    for length in range(len(model_bin)):
        with pytest.raises(ValueError, match="cut off"):
            _native.EdgeModel(model_bin[:length])
    for bit in range(8 * len(model_bin)):
        damaged = bytearray(model_bin)
        damaged[bit // 8] ^= 1 << bit % 8
        for read in (_native.EdgeModel, unpack):
            with pytest.raises(ValueError):
                read(bytes(damaged))


def test_the_command_writes_the_file_and_prints_its_needs(run, model_bin, tmp_path):
    figures = json.loads(run("model.kaf", "--target", "edge", "--json").stdout)
    assert (tmp_path / "model.bin").read_bytes() == model_bin
    assert figures["model_bytes"] == len(model_bin)
    assert figures["precision"] == "int8"


@pytest.mark.parametrize(("option", "key"), [("--flash", "flash_bytes"), ("--ram", "ram_bytes")])
def test_a_limit_refuses_with_the_figures_and_harms_nothing(run, model, tmp_path, option, key):
    needed = export(model).summary()[key]
    (tmp_path / "model.bin").write_bytes(b"old")
    refusal = run("model.kaf", option, needed - 1)
    assert refusal.exit_code == 1
    assert re.search(f"{needed:,} bytes.*{needed - 1:,}", refusal.stderr)
    assert (tmp_path / "model.bin").read_bytes() == b"old"
    assert run("model.kaf", option, needed).exit_code == 0
    assert run("model.kaf", option, "32KiB").exit_code == 0


@pytest.mark.parametrize(("limit", "key"), [("flash", "model_bytes"), ("ram", "memory_bytes")])
def test_room_for_the_model_but_not_its_firmware_is_refused(model, limit, key):
    own = export(model).summary()[key]
    with pytest.raises(ValueError, match=rf"(?s)\({own:,} for the model\).*firmware alone"):
        export(model, **{limit: own})


def test_a_c_header_holds_the_same_bytes(run, model_bin, tmp_path):
    assert run("model.kaf", "-o", "pump.h", "--name", "pump").exit_code == 0
    header = (tmp_path / "pump.h").read_text()
    assert bytes.fromhex("".join(re.findall(r"0x(..),", header))) == model_bin
    assert "pump[PUMP_BYTES]" in header


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["model.kaf", "-o", "model.kaf"], "also an input"),
        (["model.bin", "-o", "again.bin"], "model.bin: it is a device model"),
        (["model.kaf", "--target", "c", "--name", "a;b"], "not a C identifier"),
        (["model.kaf", "--ram", "lots"], "not a size"),
    ],
)
def test_refusals_are_plain(run, arguments, message):
    run("model.kaf")
    refusal = run(*arguments)
    assert refusal.exit_code != 0
    assert message in refusal.stderr
