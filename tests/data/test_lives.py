"""Where lives end: failed flags, a maintenance log, and a limit on a sensor."""

import json
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from kafedge import DataError, SettingError
from kafedge.data import Columns, as_fleet, read_fleet

N = None


def pump(**columns):
    count = len(next(iter(columns.values())))
    return pl.DataFrame({"pump": "P", "cycle": range(1, count + 1), "wear": 0.5} | columns)


def lives(fleet):
    """Each life's remaining life at its readings, and whether it failed."""
    life, observed = fleet.outcomes
    return list(
        zip((p.tolist() for p in np.split(life, fleet.starts[1:-1])), observed, strict=True)
    )


@pytest.mark.parametrize(
    ("flags", "meant"),
    [
        ([1, 1, 1], [([2, 1, 0], True)]),
        ([N, 1, N, 1], [([3, 2, 1, 0], True)]),
        ([0, 0, 1, 1, 1], [([2, 1, 0], True)]),
        ([N, N, N, 1, 1], [([3, 2, 1, 0], True)]),
        ([0, 1, 0, 0], [([1, 0], True), ([1, 0], False)]),
        ([1, 1, 0, 1], [([1, 0], True), ([1, 0], True)]),
        ([0, 1, 1, 0, 0, 1, 1], [([1, 0], True), ([2, 1, 0], True)]),
        ([N, N, 1, N, N], [([2, 1, 0], True), ([1, 0], False)]),
    ],
)
def test_a_life_ends_where_the_flag_turns(flags, meant):
    assert lives(as_fleet(pump(failed=flags), None, "train")) == meant


def test_readings_after_a_failure_stay_for_prediction():
    fleet = read_fleet(pump(failed=[0, 1, 1, 1]))
    assert lives(fleet) == [([1, 0, 0, 0], True)]
    assert "2 readings come after" in fleet.notes[-1]
    assert lives(fleet.take_rows(fleet.age < 4)) == [([1, 0, 0], True)]
    assert lives(fleet.take_rows(fleet.age < 2)) == [([0], False)]


@pytest.mark.parametrize("cycles", [[1, 2, 3, 4, 5], [1, 2, 3, 1, 2]])
def test_age_starts_again_with_each_life_whether_or_not_the_meter_does(cycles):
    other = pump(failed=[0, 0]).with_columns(pump=pl.lit("Q"))
    fleet = read_fleet(pl.concat([pump(failed=[0, 0, 1, 0, 0], cycle=cycles), other]))
    assert fleet.units.to_list() == ["P#1", "P#2", "Q"]
    assert fleet.age.tolist() == [1, 2, 3, 1, 2, 1, 2]
    now = fleet.current()
    assert (now.units.to_list(), now.time.to_list()[:2]) == (["P", "Q"], cycles[3:])
    again = read_fleet(fleet.to_frame())
    assert (lives(again), again.age.tolist()) == (lives(fleet), fleet.age.tolist())


def test_a_failed_column_may_have_words_of_its_own():
    columns = Columns(failed="status", failure_events="broken", replacement_events="swapped")
    table = pump(status=["ok", "Broken", "ok", "ok", "swapped", "ok"])
    meant = [([1, 0], True), ([2, 1, 0], False), ([0], False)]
    assert lives(read_fleet(table, columns=columns)) == meant
    with pytest.raises(DataError, match=r"row 1.*`Columns\.failure_events`"):
        read_fleet(table, columns=Columns(failed="status"))


@pytest.mark.parametrize("failed", [None, "censored"])
def test_a_flag_of_censoring_is_never_taken_the_wrong_way_round(failed):
    table = pump(censored=[1, 1, 0, 0], pump=["P", "P", "Q", "Q"])
    with pytest.raises(DataError, match="marks a unit that still runs"):
        read_fleet(table, columns=Columns(failed=failed))
    fleet = read_fleet(table, columns=Columns(failed="censored", failure_events=0))
    assert fleet.failed.tolist() == [False, True]


def log(*events, time="cycle"):
    return pl.DataFrame([("P", *event) for event in events], ["pump", time, "event"], orient="row")


SIX = pump(wear=[0.5] * 6)


def test_a_log_ends_lives_and_the_next_reading_starts_one():
    events = log((4.0, "Replaced"), (2.5, "FAILURE"), (2.75, "replacement"))
    fleet = read_fleet(SIX, columns=Columns(events=events))
    assert lives(fleet) == [([1.5, 0.5], True), ([1, 0], False), ([1, 0], False)]
    assert fleet.age.tolist() == [1, 2, 0.25, 1.25, 1, 2]
    assert fleet.machine_ids.to_list() == ["P"] * 3


def test_events_outside_the_readings_give_the_age_and_the_end():
    events = log((2, "failure"), (9, "failure"), (20, "failure"))
    fleet = read_fleet(SIX[3:], columns=Columns(events=events))
    assert (lives(fleet), fleet.age.tolist()) == ([([5, 4, 3], True)], [2, 3, 4])


def test_truth_is_for_the_current_life():
    fleet = read_fleet(SIX, columns=Columns(events=log((2, "failure"), (4, "replaced"))), truth=[7])
    assert lives(fleet) == [([1, 0], True), ([1, 0], False), ([8, 7], True)]


def test_a_log_of_days_leaves_that_days_readings_out_of_both_lives():
    stamps = [datetime(2024, 3, 1, 6) + timedelta(hours=12 * n) for n in range(6)]
    events = log((date(2024, 3, 2), "failure"), time="date")
    fleet = read_fleet(pump(cycle=stamps), columns=Columns(events=events, time_unit="hours"))
    assert lives(fleet.until_failure()) == [([18, 6], True), ([12, 0], False)]


def test_the_logs_own_words_are_mapped_and_never_guessed():
    events = log((2, "Ausfall"), (3, "Ölwechsel"), (4, "failure"))
    with pytest.raises(DataError, match=r"row 1, column 'event'.*'Ausfall', 'Ölwechsel'"):
        read_fleet(SIX, columns=Columns(events=events))
    words = {"failure_events": "ausfall", "ignore_events": ["Ölwechsel", "failure"]}
    assert read_fleet(SIX, columns=Columns(events=events, **words)).starts.tolist() == [0, 2, 6]


@pytest.mark.parametrize(
    "content",
    [
        "Asset;Date;Type;Cost;Remark\np;02.03.2024;failure;12,5;seal gone\n",
        "pump,cycle,event\nP,2024-03-02,failure\nZ,2024-03-02,whatever\n",
        "Work orders\n\npump\tday\twhat\nP\t2 Mar 2024\tbreakdown\n",
    ],
)
def test_forms_of_a_log(content, tmp_path):
    (tmp_path / "log.csv").write_text(content)
    pump(cycle=[date(2024, 3, day) for day in (1, 2, 3)]).write_csv(tmp_path / "readings.csv")
    fleet = read_fleet(tmp_path, columns=Columns(events=tmp_path / "log.csv", date_order="dmy"))
    assert lives(fleet) == [([1, 0], True), ([0], False)]


def test_a_model_remembers_its_log(tmp_path):
    path = tmp_path / "log.csv"
    log((2, "kaputt")).write_csv(path)
    learned = read_fleet(SIX, columns=Columns(events=path, failure_events="kaputt")).columns
    learned = Columns.from_json(json.loads(json.dumps(learned.to_json())))
    log((2, "kaputt"), (5, "kaputt")).write_csv(path)
    assert read_fleet(SIX, like=learned).current().age.tolist() == [1]
    path.write_text("pump,cycle,event\n")
    assert read_fleet(SIX, like=learned).n_units == 1
    path.unlink()
    with pytest.raises(DataError, match=r"log\.csv, which is not here"):
        read_fleet(SIX, like=learned)
    assert read_fleet(SIX, like=learned, columns=Columns(events="")).n_units == 1


@pytest.mark.parametrize(
    ("events", "message"),
    [
        (log((2, "failure")).with_columns(pump=pl.lit("Z")), "names the units 'Z'"),
        (log((date(2024, 1, 1), "failure")), "both be dates or both be numbers"),
        (log((2, "failure")).drop("event"), "no event column"),
        (log((2, "failure"), (None, "failure")), "row 2, column 'cycle' is empty"),
        (log((2, "failure"), (3, None)), "row 2, column 'event'"),
    ],
)
def test_bad_logs(events, message):
    with pytest.raises(DataError, match=message):
        read_fleet(SIX, columns=Columns(events=events))


@pytest.mark.parametrize(
    ("capacity", "meant"),
    [
        ([1, 0.88, 0.9, 0.88, N, 0.8], ([3, 2, 1, 0], True)),
        ([1, 0.5, 0.9], ([2, 1, 0], False)),
        (pl.Series([1, 0.88], dtype=pl.Float32), ([1, 0], True)),
    ],
)
def test_a_life_ends_where_a_sensor_passes_its_limit_for_good(capacity, meant):
    table = pump(Capacity=pl.Series(capacity, strict=False, dtype=pl.Float64))
    columns = Columns(fail_at="capacity <= 0.88", ignore="Capacity")
    fleet = read_fleet(table, columns=columns)
    assert (lives(fleet.until_failure()), fleet.names) == ([meant], ("wear",))
    assert lives(read_fleet(table, like=fleet.columns)) == lives(fleet)


def test_a_limit_applies_to_each_life_of_a_log():
    columns = Columns(events=log((3, "replaced")), fail_at="wear>2")
    fleet = read_fleet(pump(wear=[1, 3, 4, 1, 2]), columns=columns).until_failure()
    assert lives(fleet) == [([1, 0], True), ([1, 0], False)]


@pytest.mark.parametrize(
    ("limit", "error", "message"),
    [
        ("wear", SettingError, "such as"),
        ("wear > print(1)", SettingError, "such as"),
        ("wear < 1 or wear > 2", SettingError, "such as"),
        ("tear > 1", DataError, "no column of numbers 'tear'"),
        ("wear < 1", DataError, "wrong way round"),
    ],
)
def test_bad_limits(limit, error, message):
    with pytest.raises(error, match=message):
        read_fleet(SIX, columns=Columns(fail_at=limit))
