import json
import re
from datetime import datetime

import polars as pl
import pytest

from kafedge import RulModel

QUICK = "--folds 2 --jobs 1 --set budget=40"


def test_the_command_prints_what_python_returns_and_draws_it(run, folder):
    result = run(f"backtest train.csv {QUICK} --within 5 --failure-cost 20 --json -o page.html")
    model = RulModel(params={"budget": 40})
    expected = model.backtest("train.csv", folds=2, within=5, failure_cost=20)
    assert json.loads(result.stdout) == expected
    page = (folder / "page.html").read_text("utf-8")
    assert page.count("<svg") == 3
    assert f"{expected['cost_rate'] / expected['age_cost_rate']:.2f} times" in page
    assert not re.search(r"\b(nan|inf|None)\b", page)


def test_since_takes_a_date(run, refused):
    day = pl.duration(days=30 * pl.col("unit") + pl.col("cycle"))
    table = pl.read_csv("train.csv").with_columns(timestamp=datetime(2024, 1, 1) + day)
    table.drop("cycle").write_csv("dated.csv")
    figures = json.loads(run("backtest dated.csv --since 2024-10-01 --within 5 --json").stdout)
    later = table.filter(pl.col("timestamp") >= datetime(2024, 10, 1))
    assert figures["units"] == figures["caught"] + figures["missed"] == later["unit"].n_unique()
    assert "--since must lie between" in refused("backtest dated.csv --since 2020-01-01")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--since 2024-06-01", "--since needs a clock"),
        ("--since June", "2024-06-01"),
        ("--failure-cost 10", "--failure-cost needs --within"),
        ("--within 5000", "--within must be"),
        ("-o train.csv", "train.csv"),
    ],
)
def test_refusals(options, message, refused):
    assert message in refused(f"backtest train.csv {options}")
