"""The commands on a log of readings and a log of repairs."""

import io
import json
from datetime import datetime

import numpy as np
import polars as pl
import pytest

from kafedge import read_fleet

UNIT, CYCLE = pl.col("unit"), pl.col("cycle")


def as_logs(table, lives, jitter):
    """Units end to end on machines, a day a cycle: a row for each tag, and the failures."""
    day = pl.int_range(pl.len()).over("machine")
    table = table.with_columns(machine=pl.format("M{}", (UNIT - 1) // lives + 1))
    table = table.with_columns(timestamp=datetime(2020, 1, 1, 6) + pl.duration(days=day))
    ends = table.filter(CYCLE.max().over("unit") == CYCLE)
    failures = ends.select(
        "machine", pl.col("timestamp") + pl.duration(hours=1), event=pl.lit("failure")
    )
    tags = table.drop("unit", "cycle").unpivot(index=["machine", "timestamp"], variable_name="tag")
    late = pl.Series(np.random.default_rng(0).integers(0, jitter + 1, tags.height))
    return tags.with_columns(pl.col("timestamp") + pl.duration(seconds=late)), failures


@pytest.mark.parametrize("jitter", [0, 1800])
def test_fd001_as_twenty_machines(jitter, cmapss, run):
    test = read_fleet("FD001", split="test")
    readings, failures = as_logs(read_fleet("FD001").to_frame(), 5, jitter)
    readings.write_parquet("readings.parquet")
    failures.write_csv("repairs.csv")
    today = as_logs(test.to_frame(), 1, jitter)[0].with_columns(machine="T" + pl.col("machine"))
    today.write_parquet("today.parquet")
    pl.DataFrame({"rul": test.truth}).write_csv("truth.csv")

    trained = run("train readings.parquet --tag-column tag --events repairs.csv --cap 125")
    assert "20 units have 100 lives: 100 ended in failure" in trained.stderr
    scores = json.loads(run("evaluate model.kaf today.parquet --truth truth.csv --json").stdout)
    assert scores["rmse"] <= 10


@pytest.fixture
def plant(run):
    """A model of three machines with four lives each, of which the last goes on."""
    readings, failures = as_logs(pl.read_csv("train.csv"), 4, 60)
    readings.write_csv("readings.csv")
    failures.filter(~pl.col("machine").is_last_distinct()).write_csv("repairs.csv")
    run("train readings.csv --tag-column tag --events repairs.csv --max-bytes 4K")
    return readings, failures


def table_of(result):
    return pl.read_csv(io.StringIO(result.stdout))


def test_a_machine_is_answered_for_its_current_life(plant, run):
    readings, _ = plant
    renewed = pl.read_csv("repairs.csv", try_parse_dates=True).group_by("machine").last()
    latest = readings.join(renewed, on="machine").filter(
        pl.col("timestamp") > pl.col("timestamp_right")
    )
    latest.select(readings.columns).write_csv("latest.csv")
    answers = table_of(run("predict model.kaf readings.csv"))
    assert answers["unit"].to_list() == ["M1", "M2", "M3"]
    assert answers.equals(table_of(run("predict model.kaf latest.csv --events ''")))
    every = table_of(run("predict model.kaf readings.csv --all-readings"))
    assert (every["unit"].n_unique(), every.height) == (3, pl.read_csv("train.csv").height)


def test_predict_says_which_answers_are_for_a_life_that_has_ended(plant, run):
    assert run("predict model.kaf readings.csv").stderr.count("ended") == 0
    plant[1].filter(pl.col("machine") == "M2").write_csv("repairs.csv")
    assert "no reading since: 'M2'" in run("predict model.kaf readings.csv").stderr


def test_update_learns_the_lives_that_the_log_has_since_ended(plant, run):
    plant[1].write_csv("repairs.csv")
    assert "Saved" in run("update model.kaf readings.csv").stderr
    assert "Nothing new" in run("update model.kaf readings.csv").stderr


@pytest.mark.parametrize(
    "line",
    [
        "train readings.csv --tag-column tag --events repairs.csv -o repairs.csv",
        "predict model.kaf readings.csv -o repairs.csv",
        "update model.kaf readings.csv -o repairs.csv",
    ],
)
def test_the_log_is_never_overwritten(line, plant, refused):
    assert "is also an input" in refused(line)


def test_refusals_name_the_options(plant, refused):
    assert "--tag-column" in refused("train readings.csv")
    assert "--fail-at must be" in refused("train train.csv --fail-at vibration")


def test_readings_after_a_failure_are_answered_but_not_learned(folder, run):
    table = pl.read_csv("train.csv").with_columns(failed=CYCLE.max().over("unit") == CYCLE)
    table.write_csv("clean.csv")
    later = table.filter("failed").with_columns(CYCLE + 30)
    pl.concat([table, later]).write_csv("longer.csv")
    for name in ("clean", "longer"):
        run(f"train {name}.csv --max-bytes 4K -o {name}.kaf")
    answers = [table_of(run(f"predict {name}.kaf longer.csv")) for name in ("clean", "longer")]
    assert answers[0].equals(answers[1])
    assert answers[0]["time"].equals(later["cycle"], check_names=False)


def test_predict_names_what_it_skipped(folder, run):
    (folder / "today").mkdir()
    (folder / "test.csv").rename(folder / "today" / "a.csv")
    (folder / "today" / "b.001").touch()
    assert "b.001" in run("predict model.kaf today").stderr
