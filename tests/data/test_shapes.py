"""A row for each tag, many rows a cycle, sheets, and folders of folders."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from kafedge import DataError
from kafedge.data import Columns, read_fleet, simulate_fleet

FLEET = simulate_fleet(3, life=30, regimes=2, running=0.4)
WIDE = FLEET.to_frame().with_columns(stamp=datetime(2024, 1, 1) + pl.duration(hours="cycle"))
LONG = WIDE.drop("cycle").unpivot(index=["unit", "stamp"], variable_name="tag")
TAGS = Columns(tag="tag")
RANDOM = np.random.default_rng(0)


def late_by(seconds):
    return LONG.with_columns(pl.col("stamp") + pl.duration(seconds=seconds))


@pytest.mark.parametrize(
    "table",
    [
        LONG,
        LONG.sample(fraction=1, shuffle=True, seed=1),
        pl.concat([LONG, LONG[40:90]]),
        late_by(pl.Series(RANDOM.integers(-60, 60, LONG.height))),
        late_by(pl.Series(RANDOM.integers(0, 1500, LONG.height))),
        late_by(300 * pl.col("tag").rank("dense")),
        LONG.with_columns(quality=pl.lit("Good"), measured_in=pl.col("tag").str.head(1)),
    ],
    ids=["tidy", "shuffled", "resent", "jitter", "scattered", "in turn", "described"],
)
def test_a_row_for_each_tag(table):
    fleet = read_fleet(table, columns=TAGS)
    assert (sorted(fleet.names), fleet.conditions) == (sorted(FLEET.names), ("load",))
    np.testing.assert_array_equal(fleet.matrix(FLEET.names), FLEET.matrix(FLEET.names))
    np.testing.assert_array_equal(fleet.failed, FLEET.failed)
    np.testing.assert_allclose(fleet.age, FLEET.age - 1, atol=0.25)


def test_tags_that_are_logged_less_often_are_missing_in_between():
    table = late_by(pl.Series(RANDOM.integers(0, 60, LONG.height)))
    slow = (pl.col("tag") == "flow") & (pl.col("stamp").dt.hour() % 4 > 0)
    fleet = read_fleet(table.filter(~slow), columns=TAGS)
    meant = np.where(FLEET.age % 4 > 0, np.nan, FLEET.values["flow"])
    np.testing.assert_array_equal(fleet.values["flow"], meant)
    today = read_fleet(table.filter(pl.col("tag") != "flow"), like=fleet.columns)
    np.testing.assert_array_equal(
        today.matrix(["flow", "current"])[0], [np.nan, FLEET.values["current"][0]]
    )


def test_a_model_of_tags_also_takes_a_wide_table():
    learned = read_fleet(LONG, columns=Columns(tag="tag", ignore="flow")).columns
    for table in LONG, WIDE.drop("cycle"):
        assert sorted(read_fleet(table, like=learned).names) == sorted({*FLEET.names} - {"flow"})


HISTORIAN = """Tag;Stamp;Value
T;31.01.2024 11:00;11,5
Mode;31.01.2024 11:00;fast
T;31.01.2024 12:00;{}
Mode;31.01.2024 12:00;slow
"""


def test_a_tag_may_hold_text(tmp_path):
    (tmp_path / "pump.csv").write_text(HISTORIAN.format("12,5"))
    fleet = read_fleet(tmp_path / "pump.csv", columns=TAGS)
    assert (fleet.units.to_list(), fleet.levels) == (["pump"], {"Mode": ("fast", "slow")})
    assert fleet.values["T"].tolist() == [11.5, 12.5]
    (tmp_path / "pump.csv").write_text(HISTORIAN.format("I/O Timeout"))
    with pytest.raises(DataError, match=r"pump\.csv, row 4, column 'T': 'I/O Timeout'"):
        read_fleet(tmp_path / "pump.csv", columns=TAGS)


@pytest.mark.parametrize(
    "table",
    [
        LONG,
        late_by(pl.col("tag").rank("dense")),
        LONG.filter(unit=1).select("tag", "stamp", "value"),
        late_by(pl.col("tag").rank("dense")).sort("stamp").rename({"tag": "Was", "value": "Wert"}),
    ],
)
def test_a_row_for_each_tag_is_refused_unless_it_is_named(table):
    with pytest.raises(DataError, match=r"`Columns\.tag`"):
        read_fleet(table)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pl.concat([LONG, LONG[:1].with_columns(value=7.0)]), f"row {LONG.height + 1}.*repeats"),
        (LONG.with_columns(tag=pl.format("{}.{}", "unit", "tag")), "no two units"),
        (LONG.rename({"value": "a"}).with_columns(b=1), "no value column"),
    ],
)
def test_bad_tags(table, message):
    with pytest.raises(DataError, match=message):
        read_fleet(table, columns=TAGS)


CYCLER = pl.DataFrame(
    {"cell": 1, "cycle": [1, 1, 1, 2, 2], "volts": [1, 1, 4, None, 5], "load": [1, 2, 3, 4, 4]}
).with_columns(failed=pl.Series([0, 0, 0, 0, 1]))


@pytest.mark.parametrize("tag", [None, "variable"])
def test_many_rows_a_cycle(tag):
    table = CYCLER.unpivot(index=["cell", "cycle"]) if tag else CYCLER
    fleet = read_fleet(table, columns=Columns(summarise=True, tag=tag))
    names = ["volts_mean", "volts_std", "volts_min", "volts_max", "load"]
    meant = [[2, 2**0.5, 1, 4, 2], [5, 0, 5, 5, 4]]
    assert (sorted(fleet.names), fleet.failed.tolist()) == (sorted(names), [True])
    for again in table, fleet.to_frame():
        np.testing.assert_allclose(read_fleet(again, like=fleet.columns).matrix(names), meant)
    with pytest.raises(DataError, match=r"`Columns\.summarise`"):
        read_fleet(table, columns=Columns(tag=tag))


def workbook(path, edit=lambda book, sheet: None, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number + 1, 1, row)
        edit(book, sheet)
    return path


def test_a_sheet_is_chosen_and_remembered(tmp_path):
    raw, summary = [["secs", "v"], [1, 2], [2, 3]], [["cycle", "q"], [1, 5], [2, 6]]
    path = workbook(tmp_path / "cell.xlsx", Raw=raw, Summary=summary)
    with pytest.raises(DataError, match=r"'Raw', 'Summary'.*`Columns\.sheet`"):
        read_fleet(path)
    with pytest.raises(DataError, match="no sheet 'Sum'"):
        read_fleet(path, columns=Columns(sheet="Sum"))
    learned = read_fleet(path, columns=Columns(sheet="summary")).columns
    for source in path, workbook(tmp_path / "today.xlsx", Sheet1=summary):
        assert read_fleet(source, like=learned).values["q"].tolist() == [5, 6]


def test_cells_keep_their_types(tmp_path):
    def edit(book, sheet):
        sheet.merge_range("B3:B4", "a")
        elapsed = book.add_format({"num_format": "[h]:mm:ss"})
        sheet.write_column("C3", [timedelta(hours=12), timedelta(hours=36)], elapsed)
        sheet.write("B9000", " ")

    rows = [["unit", "hours", "v", "temp"], ["", 0, 1.125, "20,5"], ["", 0, 2.125, 21.125]]
    fleet = read_fleet(workbook(tmp_path / "pump.xlsx", edit, Sheet=rows))
    assert (fleet.units.to_list(), fleet.age.tolist()) == (["a"], [43_200, 129_600])
    assert fleet.matrix(["v", "temp"]).tolist() == [[1.125, 20.5], [2.125, 21.125]]


def tree(folder, files):
    for name, times in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("time,v\n" + "".join(f"{time},0.5\n" for time in times))
    return folder


JANUARY, MARCH = ["2024-01-01", "2024-01-02"], ["2024-03-01", "2024-03-02"]


@pytest.mark.parametrize(
    ("files", "units"),
    [
        ({"x/a.csv": [1, 2], "x/b.csv": [1, 2], "y/z/c.csv": [1, 2]}, ["a", "b", "c"]),
        ({"x/a.csv": [1, 2], "y/a.csv": [1, 2]}, ["x/a.csv", "y/a.csv"]),
        ({"x/a.csv": [1, 2], "x/b.csv": [3, 4], "y/c.csv": [1, 2]}, ["x", "y"]),
        ({"x/1.csv": JANUARY, "x/3.csv": MARCH, "y/1.csv": JANUARY}, ["x", "y"]),
    ],
)
def test_folders_of_folders(files, units, tmp_path):
    assert read_fleet(tree(tmp_path, files)).units.to_list() == units


def test_whether_a_file_or_a_folder_is_a_unit_may_need_saying(tmp_path):
    tree(tmp_path, {"x/a.csv": JANUARY, "x/b.csv": MARCH, "y/c.csv": JANUARY})
    with pytest.raises(DataError, match=r"`Columns\.unit_from`"):
        read_fleet(tmp_path)
    learned = read_fleet(tmp_path, columns=Columns(unit_from="folder")).columns
    assert read_fleet(tmp_path / "x", like=learned).units.to_list() == ["x"]


def test_no_file_is_skipped_without_being_named(tmp_path):
    tree(tmp_path, {"a.csv": [1, 2], "deep/b.001": [1, 2], ".git/c.csv": [1, 2]})
    fleet = read_fleet(tmp_path)
    assert fleet.units.to_list() == ["a"]
    assert "b.001" in fleet.notes[-1]
