"""What cannot be read for certain is refused, with the file, row and column."""

import gzip

import polars as pl
import pytest

from kafedge.data import Columns, read_fleet
from kafedge.data.schema import gathering

HEAD = "unit,cycle,temp\n1,1,0.5\n1,2,0.75\n"
FLAGS = "unit,cycle,temp,failed\n1,1,0.5,0\n1,2,0.5,1\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n\n", "is empty"),
        ("unit,cycle,temp\n", "no rows"),
        ("unit,cycle\n1,1\n1,2\n", "no column of numbers"),
        ("unit,temp,flow\n1,0.7,2\n1,0.5,2\n", "no time column.*`Columns.time`"),
        ("unit,cycle,temp,temp\n1,1,2,3\n", "more than one column named 'temp'"),
        (HEAD + "1,3", "row 4: expected 3 columns but found 2.*cut off"),
        (HEAD + "1,3,0,5\n", "row 4: expected 3 columns but found 4"),
        ("unit cycle temp\n1 7 1 0.5\n2 7 2 0.5\n", "row 2: expected 3 columns but found 4"),
        (HEAD + '1,3,"0.5\n1,4,0.5\n', "unclosed quote"),
        (HEAD + "\n1,3,hot\n", "row 5, column 'temp': 'hot' is not a finite number"),
        (HEAD + "1,inf,0.5\n", "row 4, column 'cycle': 'inf'"),
        ("unit,cycle,temp,RUL\n1,1,5,inf\n1,2,5,1\n", "row 2, column 'RUL'.*not finite"),
        (HEAD + "1,3,(0.5)\n", r"row 4, column 'temp': '\(0.5\)'"),
        (HEAD + "1,x,0.5\n", "row 4, column 'cycle': 'x'"),
        (HEAD + "1,,0.5\n", "row 4, column 'cycle' is empty"),
        (HEAD + ",3,0.5\n", "row 4, column 'unit' is empty"),
        (HEAD + "2,1,0.5\n1,1,0.6\n", "row 5, column 'cycle': unit '1' repeats time 1 .*row 2"),
        (HEAD + "Total,3,1.25\n", "row 4, column 'unit'.*totals"),
        ("unit,cycle,a,b\n1,1,2,0.5 bar\n1,2,2,0.6 bar\n", "row 2, column 'b': '0.5 bar'"),
        ("unit;cycle;temp\n1;1;1,234\n1;2;998\n", "row 2, column 'temp': '1,234'"),
        ("unit,date,temp\n1,01/02/2024,5\n1,01/03/2024,5\n", "row 2.*day or the month"),
        ("unit,date,temp\n1,2024-02-28,5\n1,2024-02-30,5\n", "row 3, column 'date': '2024-02-30'"),
        ("unit,cycle,temp,RUL\n1,1,5,0\n1,2,5,-1\n", "row 3, column 'RUL'.*negative"),
        (FLAGS + "2,1,0.5,2\n", "row 4, column 'failed'.*`Columns.failure_events`"),
        (FLAGS + "2,1,0.5,\n", "row 4, column 'failed'.*neither"),
        pytest.param("1," * 3000 + "1\n", "limit is 2,000", id="wide"),
        pytest.param("1" * 2_000_000, "not a table", id="one long line"),
    ],
)
def test_bad_text(content, message, tmp_path):
    path = tmp_path / "fleet.csv"
    path.write_text(content)
    with pytest.raises(ValueError, match=f"fleet.csv.*{message}"):
        read_fleet(path)


def test_utf_16_without_its_mark(tmp_path):
    path = tmp_path / "fleet.csv"
    path.write_text(HEAD.replace("temp", "°C"), "utf-16-le")
    with pytest.raises(ValueError, match=r"fleet\.csv.*UTF-8"):
        read_fleet(path)


@pytest.mark.parametrize("kind", ["gz", "parquet", "xlsx"])
def test_cut_off_binary_files(kind, tmp_path):
    path, frame = tmp_path / f"fleet.{kind}", pl.read_csv(HEAD.encode())
    if kind == "gz":
        path.write_bytes(gzip.compress(HEAD.encode()))
    else:
        (frame.write_parquet if kind == "parquet" else frame.write_excel)(path)
    whole = path.read_bytes()
    for length in (4, len(whole) // 2, len(whole) - 5):
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match=f"fleet.{kind}.*cut.off"):
            read_fleet(path)


def test_a_column_that_one_file_lacks(tmp_path):
    for name, header in ("a", "cycle,x,y"), ("b", "cycle,x,y"), ("c", "cycle,x,z"):
        (tmp_path / f"{name}.csv").write_text(f"{header}\n1,2,3\n2,2,3\n")
    with pytest.raises(ValueError, match=r"c\.csv has no column 'y'"):
        read_fleet(tmp_path)
    fleet = read_fleet(tmp_path, columns=Columns(ignore=["y"]))
    assert fleet.names == ("x",)
    assert "a.csv" in fleet.dropped["z"]
    with pytest.raises(ValueError, match=r"has no column 'z', as other tables do"):
        read_fleet([tmp_path / "c.csv", tmp_path / "a.csv"], columns=Columns(conditions="z"))


def test_errors_name_the_file_among_several(tmp_path):
    (tmp_path / "a.csv").write_text(HEAD)
    (tmp_path / "b.csv").write_text("unit,cycle,temp\n2,1,0.5\n1,2,0.5\n")
    with pytest.raises(ValueError, match=r"b\.csv, row 3.*repeats time 2 of .*a\.csv, row 3"):
        read_fleet(tmp_path)


def test_a_needed_column_that_is_missing_or_text(tmp_path):
    path = tmp_path / "fleet.csv"
    path.write_text("unit,cycle,temp,flow\n1,1,0.5,low\n1,2,0.5,high\n")
    fleet = read_fleet(path)
    with pytest.raises(ValueError, match=r"fleet\.csv has no column 'speed'"):
        fleet.matrix(["temp", "speed"])
    with pytest.raises(
        ValueError, match=r"fleet\.csv.*'flow' holds text, such as 'low' at unit '1'"
    ):
        fleet.matrix(["flow"], levels={})


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (Columns(unit="serial"), "no column 'serial'"),
        (Columns(ignore=["tmep"]), "no column 'tmep'"),
        (Columns(target="temp", conditions=["temp"]), "more than one role"),
        (Columns(failed="temp"), "row 1, column 'temp'.*1 .failed. or 0"),
        (Columns(time_unit="days"), "time holds numbers"),
    ],
)
def test_roles_that_do_not_fit(columns, message):
    with pytest.raises(ValueError, match=message):
        read_fleet(pl.read_csv(HEAD.encode()), columns=columns)


def test_too_many_rows(monkeypatch):
    monkeypatch.setattr(gathering, "MAX_ROWS", 1)
    with pytest.raises(ValueError, match="limit of 1 rows"):
        read_fleet(pl.read_csv(HEAD.encode()))


@pytest.mark.parametrize("source", [None, 3, [], [[1, 2, 3]], pl.DataFrame()])
def test_sources_that_are_not_tables(source):
    with pytest.raises(ValueError, match=r"expected one or more paths|no rows"):
        read_fleet(source)
