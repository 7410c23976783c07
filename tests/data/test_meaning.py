"""Roles, age and truth: what a table means once it is read."""

import json
from datetime import datetime

import numpy as np
import polars as pl
import pytest

from kafedge.data import Columns, read_fleet, simulate_fleet, simulate_test_fleet
from kafedge.data.names import CMAPSS_COLUMNS

FLEET = simulate_fleet(20, life=40)
FRAME = FLEET.to_frame()
NEW_YEAR = pl.lit(datetime(2024, 1, 1))


def test_roles_by_usual_names():
    frame = FRAME.select(
        Vibration="vibration", Load="flow", RUL=1, Hours="cycle", Failed=True, MachineID="unit"
    )
    fleet = read_fleet(frame)
    assert fleet.columns == Columns(
        "MachineID", "Hours", "RUL", "Failed", None, ("Load",), (), "zero"
    )
    assert fleet.sensors == ("Vibration",)
    assert Columns.from_json(json.loads(json.dumps(fleet.columns.to_json()))) == fleet.columns


def test_roles_by_position_only_if_time_rises():
    frame = FRAME.rename({"unit": "Pumpe", "cycle": "Zyklus"})
    assert read_fleet(frame).starts.tolist() == FLEET.starts.tolist()
    with pytest.raises(ValueError, match="no time column"):
        read_fleet(frame.drop("Zyklus"))


def test_a_sensor_in_first_place_is_not_taken_for_the_unit():
    frame = pl.DataFrame({"gear": [1, 1, 2, 2], "cycle": [1, 2, 3, 4], "temp": 0.5})
    assert read_fleet(frame).n_units == 1


def test_what_a_model_remembers_may_be_absent_but_time_may_not():
    frame = FRAME.rename({"cycle": "km"}).with_columns(left=1, junk=2)
    learned = read_fleet(frame, columns=Columns(target="left", ignore=["junk"])).columns
    later = read_fleet(frame.drop("left", "junk").rename(str.upper), like=learned)
    assert (later.columns.time, later.life) == ("KM", None)
    with pytest.raises(ValueError, match="no time column 'km'"):
        read_fleet(frame.rename({"km": "hours"}), like=learned)


@pytest.mark.parametrize(
    "header",
    [
        ["id", "time", "os1", "os2", "os3", *(f"s{n}" for n in range(1, 22))],
        ["UnitNumber", "Cycle", *(f"Op Setting {n}" for n in (1, 2, 3))]
        + [f"Sensor Measurement {n:02}" for n in range(1, 22)],
        ["engine", "cycles", "op_0", "op_1", "op_2", *(f"sensor_{n}" for n in range(21))],
        [f"V{n}" for n in range(1, 27)],
        [str(n) for n in range(26)],
        ["单元", "时间", "高度", "马赫数", "油门", *CMAPSS_COLUMNS[5:]],
    ],
)
def test_spellings_of_the_cmapss_columns_mean_the_same(header, tmp_path):
    values = np.arange(4.0 * 24).reshape(4, 24) + 0.5
    table = np.column_stack([[1, 1, 2, 2], [1, 2, 1, 2], values])
    np.savetxt(tmp_path / "nasa.txt", table)
    np.savetxt(tmp_path / "named.csv", table, "%g", ",", header=",".join(header), comments="")
    nasa, named = read_fleet(tmp_path / "nasa.txt"), read_fleet(tmp_path / "named.csv")
    assert len(named.conditions) == 3
    pairs = [(nasa, "named.csv"), (named, "named.csv"), (named, "nasa.txt")]
    for learned, path in pairs[: 2 if header[0] in ("V1", "单元") else 3]:
        fleet = read_fleet(tmp_path / path, like=learned.columns)
        assert fleet.starts.tolist() == [0, 2, 4]
        np.testing.assert_array_equal(fleet.matrix(learned.names), values)
        some = [1, 4, 10, 23]
        np.testing.assert_array_equal(
            fleet.matrix([learned.names[n] for n in some]), values[:, some]
        )


def test_an_empty_failed_column_says_nothing_unless_it_was_asked_for():
    frame = FRAME.with_columns(failed=None)
    assert read_fleet(frame).failed is None
    with pytest.raises(ValueError, match="neither"):
        read_fleet(frame, columns=Columns(failed="failed"))


def test_an_hour_meter_is_age_even_for_units_that_joined_late():
    frame = FRAME.filter(pl.col("cycle") > pl.col("unit")).rename({"cycle": "hours"})
    assert read_fleet(frame).age.tolist() == frame["hours"].to_list()


@pytest.mark.parametrize("offset", [1_700_000_000, 37 * pl.col("unit"), -100])
def test_a_shared_clock_counts_from_the_first_reading(offset):
    frame = FRAME.with_columns(time=pl.col("cycle") + offset).drop("cycle")
    np.testing.assert_array_equal(read_fleet(frame).age, FLEET.age - 1)


def test_prediction_counts_age_as_training_did():
    hourly = FRAME.with_columns(cycle=NEW_YEAR + pl.duration(hours="cycle"))
    learned = read_fleet(hourly).columns
    daily = hourly.filter(pl.col("cycle").dt.hour() == 1, unit=1)
    assert read_fleet(daily).age.tolist() == [0, 1]
    assert read_fleet(daily, like=learned).age.tolist() == [0, 24]
    assert read_fleet(daily).timed_like(learned).age.tolist() == [0, 24]
    with pytest.raises(ValueError, match="holds numbers, but the model learned time as timestamps"):
        FLEET.timed_like(learned)


def test_timestamps_take_the_unit_of_the_target():
    frame = FRAME.with_columns(
        cycle=NEW_YEAR + pl.duration(days="cycle"), rul=24 * FLEET.time_to_last
    )
    assert read_fleet(frame).columns.time_unit == "hours"


def test_a_start_column_gives_timestamps_a_true_age():
    frame = FRAME.filter(pl.col("cycle") > 9)
    dated = frame.with_columns(cycle=NEW_YEAR + pl.duration(days="cycle"), fitted=NEW_YEAR)
    fleet = read_fleet(dated, columns=Columns(start="fitted"))
    assert fleet.age.tolist() == frame["cycle"].to_list()
    with pytest.raises(ValueError, match="no start column 'fitted'"):
        read_fleet(dated.drop("fitted"), like=fleet.columns)


THREE = pl.DataFrame({"unit": [10, 10, 2, 1], "cycle": [1, 4, 1, 1], "temp": 0.5})


@pytest.mark.parametrize(
    "content",
    [
        "7 \n8 \n9 \n",
        "RUL\n7\n8\n9\n",
        "0\r\n7\r\n8\r\n9\r\n",
        ",0\n0,7\n1,8\n2,9\n",
        ",RUL\n0,7\n1,8\n2,9\n",
        "rul;Unit\n9,0;10\n7,0;1\n8,0;2\n5;99\n",
        "10 9\n1 7\n2 8\n",
        "RUL,note\n7,ok\n8,ok\n9,ok\n",
    ],
)
def test_forms_of_truth(content, tmp_path):
    (tmp_path / "truth.csv").write_text(content)
    assert read_fleet(THREE, truth=tmp_path / "truth.csv").life.tolist() == [7, 8, 12, 9]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("7\n8\n", "2 values .rows 1 to 2., but the data has 3 units"),
        ("6\n7\n8\n9\n", "4 values"),
        ("RUL\n7\nsoon\n9\n", "row 3, column 'RUL': 'soon'"),
        ("RUL\n7\n-8\n9\n", "row 3, column 'RUL': '-8'"),
        ("unit,rul\n1,7\n2,8\n", "no row for unit '10'"),
        ("unit,rul\n1,7\n2,8\n2,9\n", "row 4, column 'unit'.*more than one"),
        ("unit\n1\n2\n10\n", "not a truth file"),
        (THREE.write_csv(), "not a truth file"),
    ],
)
def test_bad_truth(content, message, tmp_path):
    (tmp_path / "truth.csv").write_text(content)
    with pytest.raises(ValueError, match=f"truth.csv.*{message}"):
        read_fleet(THREE, truth=tmp_path / "truth.csv")


def test_truth_without_ids_needs_a_clear_order():
    named = THREE.with_columns(unit=pl.format("pump {}", "unit"))
    assert read_fleet(named.reverse(), truth=[7, 8, 9]).truth.tolist() == [7, 8, 9]
    with pytest.raises(ValueError, match="either order"):
        read_fleet(named, truth=[7, 8, 9])


def test_taking_rows_keeps_each_life():
    fleet = simulate_test_fleet(5)
    mask = (fleet.age % 7 == 0) & (fleet.unit_index != 2)
    part = fleet.take_rows(mask)
    assert part.units.to_list() == [1, 2, 4, 5]
    np.testing.assert_array_equal(part.life, fleet.life[mask])


def test_the_simulator_is_seeded_and_leaves_units_running():
    assert simulate_fleet(20, life=40).to_frame().equals(FRAME)
    assert not simulate_fleet(20, life=40, seed=1).to_frame().equals(FRAME)
    fleet = simulate_fleet(20, life=40, running=0.25, regimes=3)
    assert fleet.failed.sum() == 15
    np.testing.assert_array_equal(fleet.age[fleet.last] == FLEET.age[FLEET.last], fleet.failed)
    assert len(np.unique(fleet.matrix(fleet.conditions).round(-1))) == 3


def test_a_target_in_whole_days_is_not_taken_for_hours():
    hours = np.arange(100)
    stamps = np.datetime64("2024-01-01", "us") + hours.astype("m8[h]")
    frame = pl.DataFrame({"unit": 1, "when": stamps, "x": hours % 7, "rul": hours[::-1] // 24})
    assert read_fleet(frame).columns.time_unit == "days"


def test_a_target_in_another_unit_than_time_is_refused():
    frame = pl.DataFrame({"unit": 1, "hours": range(5), "x": 1.0, "rul": [150, 150, 120, 60, 0]})
    with pytest.raises(ValueError, match="'rul' falls by 60 as column 'hours' advances by 1"):
        read_fleet(frame)


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ([None, None, None, 0, None, 7, None, None], [3, 2, 1, 0, 8, 7, np.nan, np.nan]),
        ([None, 2, 1, 0, 2, None, 2, 1], [2, 2, 1, 0, 2, 2, 2, 1]),
    ],
)
def test_gaps_in_the_target_are_counted_back_up_to_its_cap(given, meant):
    frame = pl.DataFrame({"unit": [1] * 4 + [2] * 4, "cycle": [1, 2, 3, 4] * 2, "x": 1.0})
    np.testing.assert_equal(read_fleet(frame.with_columns(rul=pl.Series(given))).target, meant)


@pytest.mark.parametrize("name", ["*", "^u.*$"])
def test_a_name_is_never_a_pattern(name, tmp_path):
    frame = pl.DataFrame({"unit": [1, 1], "cycle": [1, 2], name: [0.5, 0.7], "y": [1.0, 2.0]})
    (tmp_path / "table.csv").write_text(f"unit,cycle,{name},y\n1,1,0.5,1\n1,2,0.7,2\n")
    for source in (frame, tmp_path / "table.csv"):
        assert read_fleet(source).matrix([name, "y"]).tolist() == [[0.5, 1], [0.7, 2]]
