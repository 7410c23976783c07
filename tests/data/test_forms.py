"""One small fleet, saved in the ways that people and spreadsheets save tables."""

import csv
import gzip
import io
import random
import re
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kafedge.data import Columns, read_fleet

HEADER = ["unit", "cycle", "temp", "flow"]
ROWS = [
    ["pump-2", "1", "1234.5", "-0.25"],
    ["pump-2", "2", "1235.25", "0.5"],
    ["pump-2", "3", "1236", "1.125"],
    ["pump-10", "1", "998.5", "2.5"],
    ["pump-10", "2", "1001.5", "-3.75"],
]
VALUES = [[float(cell) for cell in row[2:]] for row in ROWS]
FRAME = pl.DataFrame(ROWS, HEADER, orient="row").cast({"cycle": int, "temp": float, "flow": float})


def text(rows=(HEADER, *ROWS), separator=",", **options):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, lineterminator="\n", **options).writerows(rows)
    return file.getvalue()


def respelled(change, separator=";"):
    return text([HEADER, *([*row[:2], *map(change, row[2:])] for row in ROWS)], separator)


def grouped(thousands, decimal):
    return lambda cell: f"{float(cell):,}".translate({ord(","): thousands, ord("."): decimal})


def assert_is_the_fleet(fleet):
    assert fleet.units.to_list() == ["pump-2", "pump-10"]
    assert fleet.starts.tolist() == [0, 3, 5]
    assert fleet.age.tolist() == [1, 2, 3, 1, 2]
    assert len(fleet.names) == 2
    assert fleet.matrix(["temp", "flow"]).tolist() == VALUES


CLEAN = text()
FORMS = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN,
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "blank lines": CLEAN.replace("\n", "\n  \n\n"),
    "rows of separators": CLEAN + ",,,\n,,,\n",
    "semicolons": text(separator=";"),
    "tabs": text(separator="\t"),
    "bars": text(separator="|"),
    "spaces": CLEAN.replace(",", "   ").replace("\n", "  \n "),
    "space after comma": CLEAN.replace(",", ", "),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "quoted and padded": text(quoting=csv.QUOTE_ALL).replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "title": "Pump log, 2024\n\n" + CLEAN,
    "padded details": "Site,Leeds,,\nRows,5,,\n,,,\n" + CLEAN,
    "separator line": "sep=;\n" + text(separator=";"),
    "comment as header": "# " + CLEAN,
    "row of units": text([HEADER, ["", "n", "K", "l/s"], *ROWS]),
    "row of dashes": text([HEADER, ["", "-", "-", "-"], *ROWS]),
    "row of groups": text([["", "", "sensors", "sensors"], HEADER, *ROWS]),
    "capitals": text([[" UNIT", "Cycle ", "TEMP", "Flow"], *ROWS]),
    "columns reversed": text([row[::-1] for row in (HEADER, *ROWS)]),
    "rows reversed": text([HEADER, *ROWS[::-1]]),
    "pandas index": text([["", *HEADER], *([n, *row] for n, row in enumerate(ROWS))]),
    "notes": text([[*HEADER, "note"], *([*row, f'a "b",\n{row[2]}'] for row in ROWS)]),
    "decimal comma": respelled(grouped("", ",")),
    "quoted decimal comma": respelled(grouped("", ","), ","),
    "thousands commas": respelled(grouped(",", "."), ","),
    "thousands points": respelled(grouped(".", ",")),
    "thousands spaces": respelled(grouped("\xa0", ",")),
    "exponents": respelled(lambda cell: f"{float(cell):E}"),
    "typographic minus": respelled(lambda cell: cell.replace("-", "−")),
}


@pytest.mark.parametrize("form", FORMS)
def test_text_forms_read_the_same(form, tmp_path):
    path = tmp_path / "fleet [1].CSV"
    path.write_bytes(FORMS[form].encode())
    assert_is_the_fleet(read_fleet(path))


@pytest.mark.parametrize("form", ["clean", "notes", "blank lines", "title", "decimal comma"])
def test_blocks_may_end_anywhere(form, tmp_path, monkeypatch):
    path = tmp_path / "fleet.csv"
    path.write_text(FORMS[form])
    for size in (1, 7, 30):
        monkeypatch.setattr("kafedge.data.tables.text._BLOCK", size)
        assert_is_the_fleet(read_fleet(path))


@pytest.mark.parametrize(
    "write",
    [
        lambda path: path.write_bytes(gzip.compress(CLEAN.encode())),
        FRAME.write_parquet,
        FRAME.write_excel,
        lambda path: FRAME.write_excel(path, position="C4"),
    ],
    ids=["gzip", "parquet", "xlsx", "xlsx with a margin"],
)
def test_files_are_known_by_content_not_by_name(write, tmp_path):
    write(tmp_path / "fleet.xlsx")
    assert_is_the_fleet(read_fleet((tmp_path / "fleet.xlsx").rename(tmp_path / "fleet")))


PANDAS = pd.DataFrame(FRAME.to_dict(as_series=False))


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.lazy(),
        FRAME.cast(pl.String),
        FRAME.cast({"unit": pl.Categorical, "cycle": pl.UInt8, "temp": pl.Float32}),
        PANDAS,
        PANDAS.convert_dtypes(),
        PANDAS.astype(object),
        PANDAS.astype({"unit": "category"}),
        PANDAS.set_index(["unit", "cycle"]),
    ],
)
def test_frames_read_the_same(frame):
    assert_is_the_fleet(read_fleet(frame))


def test_a_file_a_unit(tmp_path):
    first, second = FRAME.partition_by("unit", include_key=False)
    first.write_csv(tmp_path / "pump-2.csv")
    second.select(FLOW="flow", Cycle="cycle", temp="temp").write_parquet(
        tmp_path / "pump-10.parquet"
    )
    (tmp_path / "README.md").write_text("Two pumps.")
    assert_is_the_fleet(read_fleet(tmp_path))
    assert_is_the_fleet(read_fleet(sorted(tmp_path.glob("pump*"), reverse=True)))


def test_files_of_one_name_are_told_apart_by_folder(tmp_path):
    for part in FRAME.partition_by("unit"):
        (tmp_path / part["unit"][0]).mkdir()
        part.drop("unit").write_csv(tmp_path / part["unit"][0] / "log.csv")
    fleet = read_fleet(tmp_path.glob("*/log.csv"))
    assert fleet.units.to_list() == ["pump-2/log.csv", "pump-10/log.csv"]


def test_a_unit_may_span_files(tmp_path):
    for part in FRAME.partition_by("cycle"):
        part.write_csv(tmp_path / f"day {part['cycle'][0]}.csv")
    assert_is_the_fleet(read_fleet(tmp_path))


@pytest.mark.parametrize(
    ("cells", "ids"),
    [
        (["10", "9"], [9, 10]),
        (["1.0", "2.000000e+00"], [1, 2]),
        (["007", "7"], ["007", "7"]),
        (["1.10", "1.1"], ["1.1", "1.10"]),
        (["12E3", "12000"], ["12E3", "12000"]),
        (["NA", "None"], ["NA", "None"]),
        (["9007199254740993", "9007199254740992"], ["9007199254740992", "9007199254740993"]),
    ],
)
def test_ids_are_never_merged_or_respelled(cells, ids, tmp_path):
    path = tmp_path / "fleet.csv"
    path.write_text(text([HEADER[:3], *([cell, n, 0.5] for cell in cells for n in (1, 2))]))
    assert read_fleet(path).units.to_list() == ids


@pytest.mark.parametrize("cell", ["", "NaN", "n/a", "#N/A", "NULL", " "])
def test_missing_values_are_nan(cell, tmp_path):
    path = tmp_path / "fleet.csv"
    path.write_text(CLEAN.replace("1234.5", cell))
    values = read_fleet(path).matrix(["temp"])[:, 0]
    np.testing.assert_array_equal(values, [np.nan, 1235.25, 1236, 998.5, 1001.5])


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.000Z",
        "%Y-%m-%dT%H:%M:%S+02:00",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y %H:%M",
        "%d %b %Y %H:%M",
        "%B %d, %Y %H:%M",
    ],
)
def test_spellings_of_timestamps(spelling, tmp_path):
    stamps = [datetime(2024, 2, 12, 9) + timedelta(hours=6 * n) for n in range(5)]
    path = tmp_path / "pump.csv"
    path.write_text(text([["when", "temp"], *([f"{stamp:{spelling}}", 0.5] for stamp in stamps)]))
    fleet = read_fleet(path)
    assert (fleet.age.tolist(), fleet.columns.time_unit) == ([0, 6, 12, 18, 24], "hours")


def test_dates_in_numbers_workbooks_and_frames(tmp_path):
    days = [date(2024, 1, 30) + timedelta(n) for n in range(4)]
    frame = pl.DataFrame({"date": days, "temp": 0.5})
    frame.write_excel(tmp_path / "a.xlsx")
    frame.write_csv(tmp_path / "b.csv", date_format="%Y%m%d")
    zoned = pd.DataFrame({"date": pd.to_datetime(days).tz_localize("Asia/Tokyo"), "temp": 0.5})
    for source in (frame, tmp_path / "a.xlsx", tmp_path / "b.csv", zoned):
        assert read_fleet(source).age.tolist() == [0, 1, 2, 3]


def test_date_and_time_of_day_in_two_columns(tmp_path):
    path = tmp_path / "pump.csv"
    path.write_text("Date,Time,temp\n13/01/2024,23:00,\n14/01/2024,0:30,5\n14/01/2024,02:00,6\n")
    fleet = read_fleet(path)
    assert (fleet.age.tolist(), fleet.names) == ([0, 1.5, 3], ("temp",))


def test_frames_without_names():
    table = np.column_stack([[1, 1], [1, 2], np.ones((2, 24)), np.full((2, 2), np.nan)])
    for frame in pd.DataFrame(table), pl.DataFrame(table, nan_to_null=True):
        assert read_fleet(frame).names[-1] == "sensor_21"


def test_offsets_bridge_a_change_of_the_clocks():
    stamps = ["2024-10-27T02:30:00+02:00", "2024-10-27T02:30:00+01:00"]
    assert read_fleet(pl.DataFrame({"time": stamps, "temp": 0.5})).age.tolist() == [0, 1]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    values=st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=6, max_size=6),
    separator=st.sampled_from(",;\t "),
    seed=st.integers(),
)
def test_numbers_survive_any_order_exactly(values, separator, seed, tmp_path_factory):
    rows = [[n // 3, n % 3, repr(value)] for n, value in enumerate(values)]
    random.Random(seed).shuffle(rows)
    path = tmp_path_factory.mktemp("order") / "fleet.txt"
    path.write_text(text(rows, separator))
    assert read_fleet(path).matrix(["column_3"])[:, 0].tolist() == values


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    form=st.sampled_from(list(FORMS.values())),
    place=st.floats(0, 1),
    removed=st.integers(0, 60),
    inserted=st.text('",;\n\t .-e0#\x1f\x00é', max_size=3),
)
def test_damaged_text_is_read_or_refused_by_name(form, place, removed, inserted, tmp_path_factory):
    start = int(place * len(form))
    path = tmp_path_factory.mktemp("damaged") / "fleet.csv"
    path.write_text(form[:start] + inserted + form[start + removed :])
    try:
        fleet = read_fleet(path, columns=Columns())
    except ValueError as error:
        assert re.match(re.escape(str(path)), str(error))
    else:
        assert fleet.starts[-1] == len(fleet.matrix(fleet.names))
