import json
import os
import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import kafedge
from kafedge.cli import main
from kafedge.edge import firmware, port, qemu, replay, scripts


@pytest.fixture
def run(tmp_path, monkeypatch, life_models, life_bins, plain_bin, fleet):
    monkeypatch.chdir(tmp_path)
    life_models[0].save("model.kaf")
    (tmp_path / "model.bin").write_bytes(life_bins[0])
    (tmp_path / "cut.bin").write_bytes(life_bins[0][:-9])
    (tmp_path / "plain.bin").write_bytes(plain_bin)
    (tmp_path / "empty.bin").touch()
    fleet.to_frame().write_csv("test.csv")
    np.savetxt("truth.txt", fleet.truth)
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


def test_replay_prints_what_evaluate_does_and_the_device_figures(run, fleet, life_bins):
    evaluated = json.loads(run("evaluate model.kaf test.csv --truth truth.txt --json").stdout)
    replayed = json.loads(run("replay model.bin test.csv --truth truth.txt --json").stdout)
    assert replayed.items() >= evaluated.items()
    assert (replayed["readings"], replayed["mismatches"]) == (fleet.n_rows, 0)
    assert replayed["flash_bytes"] == len(firmware.image().flash) + len(life_bins[0])


def test_replay_needs_no_truth(run):
    figures = json.loads(run("replay model.bin test.csv --json").stdout)
    assert (figures["units"], figures["mismatches"]) == (3, 0)
    assert "rmse" not in figures


def test_missing_and_wild_values_give_the_same_bits(life_bins, fleet):
    rng = np.random.default_rng(0)
    oddities = [np.nan, 0.0, -1e30, 3e38, 1e-42]
    values = {
        name: np.where(rng.random(len(column)) < 0.2, rng.choice(oddities, len(column)), column)
        for name, column in fleet.values.items()
    }
    assert replay(life_bins[0], replace(fleet, values=values)).figures["mismatches"] == 0


def test_one_differing_bit_is_a_mismatch_and_a_failure(run, monkeypatch):
    honest = scripts.for_fleet

    def one_bit_off(*arguments):
        script = honest(*arguments)
        script.expected[7, 2] ^= 1
        return script

    monkeypatch.setattr(scripts, "for_fleet", one_bit_off)
    result = run("replay model.bin test.csv --json")
    assert (result.exit_code, json.loads(result.stdout)["mismatches"]) == (1, 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.bin test.csv", "absent.bin: No such file"),
        ("empty.bin test.csv", "empty.bin: it is empty"),
        ("cut.bin test.csv", "cut.bin: it is cut off"),
        ("model.kaf test.csv", "model.kaf: it is a trained model"),
        ("plain.bin test.csv", "plain.bin is a plain filter"),
        ("model.bin test.csv --port absent", "Cannot use absent as a serial port"),
        ("model.bin test.csv --port test.csv", "Cannot use test.csv as a serial port"),
        ("model.bin test.csv --port absent --simulator qemu", "not both"),
    ],
)
def test_a_refusal_names_its_cause(run, arguments, message):
    result = run(f"replay {arguments}")
    assert result.exit_code == 1
    assert message in result.stderr


def test_a_missing_qemu_is_named(run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "qemu-system-arm is not" in run("replay model.bin test.csv --simulator qemu").stderr


def test_rows_that_do_not_suit_the_filter_are_refused(plain_bin, learning_bin, stream):
    x, y = stream
    for arguments, message in [
        ((plain_bin, x[:, :2]), "rows of 3 values"),
        ((plain_bin, x[:0]), "rows of 3 values"),
        ((plain_bin, x * np.nan), "not finite"),
        ((plain_bin, x, y), "only predicts"),
        ((learning_bin, x, y[1:]), "each of 120 rows"),
        ((3, x), "Expected a model.bin"),
    ]:
        with pytest.raises(ValueError, match=message):
            replay(*arguments)


def test_a_port_that_stays_silent_is_given_up(run, monkeypatch):
    monkeypatch.setattr(port._Port, "patience", 0.01)
    ours, theirs = os.openpty()
    with os.fdopen(ours), os.fdopen(theirs):
        result = run(f"replay model.bin test.csv --port {os.ttyname(theirs)}")
    assert "does not answer" in result.stderr


def test_replay_through_a_port(needs_qemu, run, fleet):
    arguments = qemu.command(firmware.image(), "-serial", "pty")
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as board:
        try:
            name = re.search(r"/dev/\S+", board.stdout.readline().decode())[0]
            # The second run meets a board that has a model and a history.
            results = [run(f"replay model.bin test.csv --port {name} --json") for _ in range(2)]
        finally:
            board.kill()
    for figures in (json.loads(result.stdout) for result in results):
        assert (figures["readings"], figures["mismatches"]) == (fleet.n_rows, 0)
        assert figures["ticks_per_reading"] > 1000


def test_simulators_that_share_a_fleet_answer_as_one_does(monkeypatch):
    exported = kafedge.export(kafedge.RulModel().fit(kafedge.simulate_fleet(10), calibrate=False))
    fleet, shares = kafedge.simulate_test_fleet(6), []
    alone = kafedge.replay(exported, fleet)
    monkeypatch.setattr("kafedge.edge.replayer._ROWS_FOR_ONE", 50)
    together = kafedge.replay(exported, fleet, advance=shares.append)
    assert together.predictions.equals(alone.predictions)
    assert (together.figures["mismatches"], sum(shares)) == (0, pytest.approx(1))
    assert together.figures["stack_bytes"] == alone.figures["stack_bytes"]
