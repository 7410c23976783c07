"""predict, evaluate, inspect and demo, as a user runs them."""

import csv
import io
import json
import subprocess
import sys
from datetime import datetime

import numpy as np
import polars as pl
import pytest

from kafedge import load
from kafedge.cli import COMMANDS
from kafedge.cli.output import show
from kafedge.data import read_fleet


def table(result):
    return pl.read_csv(result.stdout_bytes)


def test_help_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "kafedge", "--help"]
    result = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {row.split("|")[-1].strip() for row in result.stderr.splitlines()}
    assert "click" in imported
    assert imported.isdisjoint({"numpy", "polars", "rich", "sklearn", "kafedge._native"})
    assert all(name in result.stdout for name in COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help(name, run):
    assert f" {name} [OPTIONS]" in run(f"{name} --help").stdout


def test_predict_prints_what_python_returns(run):
    expected = load("model.kaf").predict(read_fleet("test.csv"))
    printed = table(run("predict model.kaf test.csv"))
    assert printed.columns == ["unit", "time", "rul", "lower", "upper", "status"]
    assert printed.cast(expected.schema).equals(expected)


def test_all_readings_end_in_the_same_answers(run, folder):
    assert run("predict model.kaf test.csv --all-readings -o all.csv").stdout == ""
    every = pl.read_csv("all.csv")
    assert every.height == pl.read_csv("test.csv").height
    last = every.group_by("unit", maintain_order=True).last()
    assert last.equals(table(run("predict model.kaf test.csv")))


def test_a_resaved_file_predicts_the_same(run):
    shuffled = pl.read_csv("test.csv").sample(fraction=1, shuffle=True, seed=0)
    resaved = shuffled.select(reversed(shuffled.columns)).rename(str.upper)
    resaved.write_csv("resaved.csv", separator=";", decimal_comma=True)
    assert run("predict model.kaf resaved.csv").stdout == run("predict model.kaf test.csv").stdout


def test_ids_stay_text(run):
    ids = ["=1+1", "@sum", "+44", "-a", 'say "a,b"', "007", "Größe", "a=b"]
    frame = pl.read_csv("test.csv")
    frame.with_columns(pl.col("unit").replace_strict(range(1, 9), ids)).write_csv("ids.csv")
    rows = csv.DictReader(io.StringIO(run("predict model.kaf ids.csv").stdout))
    assert {row["unit"] for row in rows} == {f"'{text}" for text in ids[:4]} | set(ids[4:])


def test_a_model_remembers_its_columns_and_its_clock(run):
    stamp = pl.lit(datetime(2024, 1, 1)) + pl.duration(hours="cycle", days=7 * pl.col("unit"))
    for name in ("train", "test"):
        frame = pl.read_csv(f"{name}.csv").with_columns(seen=stamp, tag=pl.format("P{}", "unit"))
        frame.drop("unit", "cycle").write_csv(f"{name}-dated.csv")
    trained = run("train train-dated.csv -o dated.kaf --unit-column tag --max-bytes 4096")
    assert "hours" in trained.stderr
    dated = table(run("predict dated.kaf test-dated.csv"))
    counted = table(run("predict model.kaf test.csv"))
    assert dated["unit"].to_list() == [f"P{n}" for n in range(1, 9)]
    assert dated["time"][0].startswith("2024-01-")
    assert (dated["rul"] - counted["rul"]).abs().mean() < 5


def test_evaluate_agrees_with_the_predictions_and_with_replay(run):
    predicted = table(run("predict model.kaf test.csv"))
    cap = json.loads(run("inspect model.kaf --json").stdout)["cap"]
    true = np.minimum(pl.read_csv("truth.csv")["rul"].to_numpy(), cap)
    figures = json.loads(run("evaluate model.kaf test.csv --truth truth.csv --json").stdout)
    errors = predicted["rul"].to_numpy() - true
    assert figures["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)), abs=1e-4)
    assert figures["width"] == pytest.approx((predicted["upper"] - predicted["lower"]).mean())
    assert figures["early"] + figures["on_time"] + figures["late"] == figures["units"] == 8
    replayed = json.loads(run("replay model.bin test.csv --truth truth.csv --json").stdout)
    assert figures.items() <= replayed.items()


def test_evaluate_scores_every_reading_of_failed_units(run):
    assert "every reading of 12 units" in run("evaluate model.kaf train.csv --all-failed").stdout


def test_inspect_describes_both_kinds_of_model(run, folder):
    model, device = (json.loads(run(f"inspect model.{x} --json").stdout) for x in ("kaf", "bin"))
    assert (model["kind"], device["kind"]) == ("model", "edge")
    assert model["model_bytes"] == device["model_bytes"] == (folder / "model.bin").stat().st_size
    assert model["roles"]["time"] == "cycle"
    assert "vibration" in run("inspect model.bin").stdout


def test_a_plain_filter_is_inspected_but_predicts_no_life(run, refused):
    from kafedge import QKLMS

    QKLMS().fit([[0.0, 1.0], [5.0, 5.0]], [1.0, 2.0]).save("filter.kaf")
    figures = json.loads(run("inspect filter.kaf --json").stdout)
    assert (figures["filter"], figures["inputs"], figures["centers"]) == ("qklms", 2, 2)
    assert "filter.kaf" in refused("predict filter.kaf test.csv")


def test_the_demo_says_that_it_is_simulated_and_writes_nothing(run, folder):
    before = set(folder.iterdir())
    result = run("demo --json")
    figures = json.loads(result.stdout)
    assert figures["simulated"] and "simulated" in result.stderr
    assert figures["mismatches"] == 0
    assert figures["rmse"] < 15
    assert set(folder.iterdir()) == before


def test_the_demo_holds_out_units_of_a_table(run):
    figures = json.loads(run("demo train.csv --json").stdout)
    assert (figures["simulated"], figures["units"], figures["mismatches"]) == (False, 2, 0)


def test_long_figures_are_broken_between_their_items(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    show({"cap": 125, "dropped": dict.fromkeys("abc", "no wear"), "suspect": []}, as_json=False)
    assert capsys.readouterr().out.splitlines() == [
        "cap      125",
        "dropped  a: no wear, b: no wear,",
        "         c: no wear",
        "suspect  none",
    ]
