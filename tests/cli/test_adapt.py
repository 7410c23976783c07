"""`kafedge adapt`, and the commands that take its model."""

import json

import numpy as np
import polars as pl
import pytest

import kafedge
from streams.signals import oscillator, rms


@pytest.fixture
def table(folder):
    u, y = oscillator(300)
    frame = pl.DataFrame({"note": "fine", "drive": u[:, 0], "<height>": 100 * y, "twice": 2 * y})
    frame[7, "drive"] = frame[90, "<height>"] = None
    frame.write_csv(folder / "signal.csv")
    frame.select("drive").tail(40).write_csv(folder / "future.csv")
    return frame


ADAPT = "adapt signal.csv --predict <height> --input-lags 1 --output-lags 2 --ignore-columns twice"


def test_it_scores_the_model_that_it_saves_and_draws(run, table, folder):
    result = run(f"{ADAPT} -o s.kaf --report s.html --json")
    figures, y = json.loads(result.stdout), table["<height>"].to_numpy()
    assert "'note'" in result.stderr
    model = kafedge.StreamModel(input_lags=1, output_lags=2)
    errors = (model.adapt(table[["drive"]], y) - y)[~np.isnan(y)][50:]
    assert figures["rmse"] == pytest.approx(rms(errors))
    assert figures["last_value_rmse"] == pytest.approx(rms(np.diff(y[~np.isnan(y)])[49:]))
    assert max(figures["rmse"], figures["linear_rmse"]) < 0.1 * figures["last_value_rmse"]
    assert kafedge.load("s.kaf").native_.to_bytes() == model.native_.to_bytes()
    page = (folder / "s.html").read_text()
    assert page.count("<svg") == 2 and "<height>" not in page and "nan" not in page


def test_the_other_commands_take_it(run, table):
    run(f"{ADAPT} -o s.kaf --max-bytes 16K")
    assert json.loads(run("inspect s.kaf --json").stdout)["targets"] == ["<height>"]
    ahead = pl.read_csv(run("predict s.kaf signal.csv").stdout_bytes)
    assert (ahead["prediction"] - table["<height>"])[5:].std() < 0.1 * table["<height>"].std()
    assert ahead["standardized_error"].is_null().arg_true().to_list() == [90]
    free = pl.read_csv(run("predict s.kaf future.csv").stdout_bytes)
    expected = kafedge.load("s.kaf").forecast(pl.read_csv("future.csv"))
    assert free["prediction"].to_list() == pytest.approx(expected)

    run("export s.kaf -o s.bin --ram 16K")
    assert json.loads(run("inspect s.bin --json").stdout)["inputs"] == ["drive"]
    for data, rows in (("future.csv", 40), ("signal.csv", 300)):
        figures = json.loads(run(f"replay s.bin {data} --json").stdout)
        assert (figures["readings"], figures["mismatches"]) == (rows, 0)


def test_several_targets(run, table):
    figures = run(
        "adapt signal.csv --predict <height>,twice --output-lags 2 -o s.kaf --json"
    ).stdout
    assert list(json.loads(figures)["rmse"]) == ["<height>", "twice"]
    assert "twice_deviation" in run("predict s.kaf future.csv").stdout


def test_refusals(run, refused, table):
    run(f"{ADAPT} -o s.kaf")
    for line, message in [
        ("adapt signal.csv --predict depth", "no column 'depth'"),
        ("adapt signal.csv --predict note", "row 2, column 'note'"),
        ("adapt signal.csv --predict twice --inputs twice", "--output-lags"),
        ("adapt future.csv --predict drive", "--output-lags"),
        ("adapt signal.csv --predict twice --max-bytes 1K", "--max-bytes"),
        ("adapt signal.csv --predict twice --report signal.csv", "overwritten"),
        ("adapt signal.csv --predict twice -o new --report ./new", "two outputs"),
        ("predict s.kaf signal.csv -o new --state new", "two outputs"),
        ("predict s.kaf train.csv", "no column 'drive'"),
        ("predict s.kaf signal.csv --within 5", "--within"),
        ("evaluate s.kaf test.csv", "stream model"),
        ("export s.kaf --precision int8", "always f32"),
    ]:
        assert message in refused(line)
