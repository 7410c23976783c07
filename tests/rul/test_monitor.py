"""Day by day gives the bits of the whole history."""

import subprocess
import sys
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from kafedge import Columns, DataError, FormatError, RulModel, read_fleet, simulate_fleet

UNIT, CYCLE = pl.col("unit"), pl.col("cycle")
RISK = {"within": 5, "failure_cost": 10}


def machines(lives=3):
    """Four machines with several lives each, and `day`, which counts their readings."""
    rows = simulate_fleet(4 * lives, life=40).to_frame()
    rows = rows.with_columns(
        pump=pl.format("P{}", UNIT % 4 + 8), end=CYCLE.max().over("unit") == CYCLE
    )
    return rows.with_columns(day=pl.int_range(1, pl.len() + 1).over("pump"))


def plain():
    rows = machines(2).with_columns(day=CYCLE, make=(UNIT % 2).cast(str) + "x")
    return rows.drop("pump", "end"), Columns(ignore=["day"])


def dated():
    rows, columns = plain()
    date = datetime(2024, 1, 1, 6) + pl.duration(days=CYCLE + UNIT, minutes=CYCLE % 7)
    return rows.with_columns(timestamp=date, day=CYCLE + UNIT).drop("cycle"), columns


def flagged(meter):
    rows = machines().with_columns(hours=meter, failed=pl.col("end").cast(pl.Int8))
    return rows.drop("unit", "cycle", "end"), Columns(
        unit="pump", time="hours", ignore=["day"], origin="zero"
    )


def logged(time):
    rows = machines().with_columns(time=time(pl.col("day")))
    events = rows.filter("end").select(
        "pump", time=time(pl.col("day") + 0.5), event=pl.lit("failure")
    )
    return rows.drop("unit", "cycle", "end"), Columns(unit="pump", ignore=["day"], events=events)


SHAPES = {
    "cycles": plain,
    "timestamps": dated,
    "a flag, and a meter that runs on": lambda: flagged(10 * pl.col("day")),
    "a flag, and a meter that starts again": lambda: flagged(10 * CYCLE),
    "a log, and a meter": lambda: logged(lambda day: 10 * day),
    "a log, and timestamps": lambda: logged(
        lambda day: datetime(2024, 1, 1) + pl.duration(hours=24 * day)
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_batches_of_any_size_give_the_whole_historys_answers(shape, tmp_path):
    table, columns = SHAPES[shape]()
    model = RulModel(params={"budget": 32}).fit(read_fleet(table, columns=columns))

    def days(first, last):
        rows = table.filter(pl.col("day").is_between(first, last))
        return read_fleet(rows, columns=Columns(events=columns.events), like=model.columns)

    first, rng = 1, np.random.default_rng(0)
    while first <= table["day"].max():
        last = first + rng.choice([1, 2, 9, 50], p=[0.4, 0.3, 0.25, 0.05]) - (first > 1)
        monitor = model.monitor(tmp_path / "state")
        expected = model.predict(days(0, last), **RISK)
        # New readings, alone or after some of the old; then all of them again.
        for start in (first - rng.choice([0, 0, 3]), first, 0):
            assert_frame_equal(
                monitor.predict(days(start, last), **RISK), expected, check_exact=True
            )
        monitor.save(tmp_path / "state")
        first = last + 1


@pytest.mark.parametrize(
    ("shape", "settings"),
    [("cycles", {}), ("timestamps", {}), ("cycles", {"filter": "sf-klms", "features": "raw"})],
)
def test_single_readings_give_them_too(shape, settings):
    table, columns = SHAPES[shape]()
    table = table.with_columns(flow=pl.when(pl.col("day") % 5 > 0).then("flow"))
    model = RulModel(**settings).fit(read_fleet(table, columns=columns))
    monitor, time = model.monitor(), model.columns.time
    answers = [monitor.step(row["unit"], row[time], row) for row in table.iter_rows(named=True)]
    assert answers == model.predict(table, all_readings=True).drop("unit", "time").rows()
    assert_frame_equal(monitor.predict(), model.predict(table), check_exact=True)
    last = table.row(-2, named=True)
    assert monitor.step(last["unit"], last[time], last) == answers[-1]


@pytest.fixture(scope="module")
def trained():
    table = plain()[0].drop("day", "make")
    return table, RulModel(params={"budget": 32}).fit(table)


def test_a_renewed_unit_starts_afresh(trained):
    table, model = trained
    monitor, rows = model.monitor(), table.filter(unit=1).rows(named=True)
    first_life = [monitor.step(1, row["cycle"], row) for row in rows]
    monitor.renew(1, 100)
    assert [monitor.step(1, 100 + row["cycle"], row) for row in rows] == first_life


@pytest.mark.parametrize("stale", [CYCLE == 19, CYCLE == 1], ids=["changed", "reset"])
def test_a_reading_that_cannot_be_taken_back_is_refused_and_changes_nothing(trained, stale):
    table, model = trained
    monitor = model.monitor()
    before = monitor.predict(table.filter(CYCLE <= 20))
    other = table.filter(stale & (UNIT == 3) | (CYCLE == 21) & (UNIT != 3)).with_columns(
        pl.col("flow") + 1
    )
    with pytest.raises(DataError, match=r"unit 3 has a reading at .* not newer"):
        monitor.predict(other)
    assert_frame_equal(monitor.predict(), before)


def test_a_repair_that_is_logged_late_is_refused():
    table, columns = logged(lambda day: 10 * day)
    model = RulModel(params={"budget": 32}).fit(read_fleet(table, columns=columns))
    monitor, day = model.monitor(), pl.col("day")
    monitor.predict(
        read_fleet(table.filter(day <= 60), columns=Columns(events=""), like=model.columns)
    )
    with pytest.raises(DataError, match="before readings that were taken"):
        monitor.predict(read_fleet(table.filter(day == 61), columns=columns, like=model.columns))


def test_another_models_state_is_refused(trained, tmp_path):
    table, model = trained
    model.monitor().save(tmp_path / "state")
    with pytest.raises(FormatError, match="another model"):
        model.with_settings(seed=1).fit(table).monitor(tmp_path / "state")


def test_processes_that_share_a_state_all_count(trained, tmp_path):
    table, model = trained
    model.save(tmp_path / "model.kaf")
    command = [sys.executable, "-m", "kafedge", "predict", "model.kaf", "--state", "state"]
    for unit in (1, 2, 3):
        table.filter(unit=unit).write_csv(tmp_path / f"{unit}.csv")
    runs = [
        subprocess.Popen([*command, f"{unit}.csv"], cwd=tmp_path, stdout=subprocess.PIPE)
        for unit in (1, 2, 3)
    ]
    assert sorted(len(run.communicate()[0].splitlines()) for run in runs) == [2, 3, 4]
    assert_frame_equal(
        model.monitor(tmp_path / "state").predict(), model.predict(table.filter(UNIT <= 3))
    )
