"""Tables as loggers, cyclers and Windows programs save them."""

from datetime import date, datetime, time

import numpy as np
import pandas as pd
import polars as pl
import pytest

from kafedge import DataError
from kafedge.data import Columns, read_fleet


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", like=None, **columns):
        (tmp_path / "pump.txt").write_text(text, encoding)
        return read_fleet(tmp_path / "pump.txt", columns=Columns(**columns), like=like)

    return read


def stamped(*stamps):
    return "timestamp,v\n" + "".join(f"{stamp},0.5\n" for stamp in stamps)


@pytest.mark.parametrize(
    "spelling",
    [
        "%y/%m/%d %H:%M",
        "%y-%m-%d",
        "%d/%m/%y",
        "%d.%m.%y",
        "%m-%d-%y",
        "%Y%m%d%H%M",
        "%Y%m%d%H%M%S",
    ],
)
def test_short_years_and_compact_stamps(spelling, read):
    days = [date(2024, 1, 30), date(2024, 1, 31), date(2024, 2, 1)]
    assert read(stamped(*(f"{day:{spelling}}" for day in days))).time.to_list() == days


def test_the_order_of_a_date_is_stated_or_remembered_but_not_guessed(read):
    with pytest.raises(DataError, match=r"row 2.*or the year.*`Columns\.date_order`"):
        read(stamped("24/01/15", "24/02/15"))
    assert read(stamped("24/01/15", "24/02/15"), date_order="ymd").time[0] == date(2024, 1, 15)
    learned = read(stamped("30/01/2024", "31/01/2024")).columns
    assert read(stamped("01/02/2024"), like=learned).time[0] == date(2024, 2, 1)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8", "utf-8-sig"])
def test_text_saved_by_windows(encoding, read):
    fleet = read("unit\tcycle\t°C\nÄ\t1\t24.5\nÖ\t1\t24.7\n", encoding)
    assert (fleet.units.to_list(), fleet.names) == (["Ä", "Ö"], ("°C",))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_the_first_accent_may_come_late(encoding, read):
    rows = "".join(f"A,{cycle},0.5\n" for cycle in range(100_000))
    assert read(f"unit,cycle,v\n{rows}Ä,1,0.5\n", encoding).units.to_list() == ["A", "Ä"]


@pytest.mark.parametrize(
    "above",
    [
        "Export\n" + "limit   1.0   2.0   3.0   4.0\n" * 30 + "\ntime/s\tU\n",
        "Logger\t1\tsite\t2\ntime/s\tU\ns\tV\n\tAvg\n",
    ],
)
def test_what_stands_above_the_rows(above, read):
    assert read(above + "1\t4.1\n2\t4.2\n3\t4.3\n").values["U"].tolist() == [4.1, 4.2, 4.3]


def test_a_clock_is_preferred_to_a_step(read):
    assert read("Rec,Step,Test Time (sec),U\n1,1,0,3.6\n2,1,1,3.7\n3,2,2,3.8\n").n_units == 1


@pytest.mark.parametrize("flags", ["00100", "00111", "0" * 300 + "1"])
def test_a_flag_is_no_id(flags, read):
    rows = "".join(f"{flag},{max(row, 1)},0.5\n" for row, flag in enumerate(flags))
    with pytest.raises(DataError, match="'changed' changes, so it may not be the unit"):
        read("changed,time,U\n" + rows)


@pytest.mark.parametrize("space", ["\xa0", "\u200b", "\u202f", "\ufeff"])
def test_an_invisible_character_makes_no_other_unit(space, read):
    assert read(f"unit,cycle,v\n7,1,0.5\n7{space},2,0.5\n").units.to_list() == [7]
    assert read(f"unit,cycle,v\nP 7,1,0.5\nP\xa07{space},2,0.5\n").units.to_list() == ["P 7"]


def test_files_that_lack_the_models_unit_column(tmp_path):
    table = pl.DataFrame(
        {"tower": ["a", "b"], "date": [date(2024, 1, 1), date(2024, 1, 2)], "v": 1}
    )
    learned = read_fleet(table, columns=Columns(unit="tower")).columns
    for name in "xy":
        table.drop("tower").write_csv(tmp_path / f"{name}.csv")
    with pytest.raises(DataError, match=r"no unit column 'tower'.*`Columns\.unit_from`"):
        read_fleet(tmp_path, like=learned)
    by_file = read_fleet(tmp_path, like=learned, columns=Columns(unit_from="file"))
    assert by_file.units.to_list() == ["x", "y"]


@pytest.mark.parametrize(
    "truth",
    [{2: 8, 1: 7}, pd.Series([8, 7], index=[2, 1]), pd.Series([7, 8]), pl.Series([7, 8])],
)
def test_truth_goes_by_its_keys(truth):
    table = pl.DataFrame({"unit": [1, 2], "cycle": 1, "v": 0.5})
    assert read_fleet(table, truth=truth).truth.tolist() == [7, 8]


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (["-inf", 2, "inf"], [np.nan, 2, np.nan]),
        ([-999, 20, -9999], [np.nan, 20, np.nan]),
        ([-999, -998, -1003], [-999, -998, -1003]),
    ],
)
def test_a_loggers_codes_for_no_value(cells, meant, read):
    fleet = read("cycle,v\n" + "".join(f"{row},{cell}\n" for row, cell in enumerate(cells)))
    np.testing.assert_array_equal(fleet.values["v"], meant)
    assert ("missing: 2, in 'v'" in fleet.notes[-1]) == bool(np.isnan(meant).any())


def test_a_time_of_day_completes_a_typed_date():
    days = pd.to_datetime([datetime(2024, 1, 1)] * 2)
    fleet = read_fleet(pd.DataFrame({"date": days, "time": [time(8), time(9, 30)], "v": 0.5}))
    assert fleet.time.to_list() == [datetime(2024, 1, 1, 8), datetime(2024, 1, 1, 9, 30)]


@pytest.mark.parametrize(
    ("name", "units", "rows"),
    [("folder", 3, 6), ("offset-0530.parquet", 2, 4), ("period.parquet", 2, 4)],
)
def test_formats_that_no_test_can_write(name, units, rows, data_folder, capfd):
    fleet = read_fleet(data_folder / "awkward" / name)
    assert (fleet.n_units, fleet.n_rows, capfd.readouterr().err) == (units, rows, "")
