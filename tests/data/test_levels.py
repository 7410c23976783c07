"""Text columns: which become levels, and how a model's codes are found again."""

import numpy as np
import polars as pl
import pytest

from kafedge import DataError
from kafedge.data import Columns, read_fleet

SITES = ["York", "Leeds", " leeds", None, "7", "York"]
FRAME = pl.DataFrame(
    {"unit": np.repeat(range(6), 3), "cycle": [1, 2, 3] * 6, "temp": 0.5}
).with_columns(site=pl.Series(SITES).gather(np.repeat(range(6), 3)))
LEARNED = {"site": ("7", "Leeds", "York")}


def today(*sites):
    return pl.DataFrame({"unit": range(len(sites)), "cycle": 1, "temp": 0.5, "Site": sites})


@pytest.mark.parametrize("block", [10, 1 << 20])
def test_text_becomes_codes_of_sorted_levels(block, tmp_path, monkeypatch):
    monkeypatch.setattr("kafedge.data.tables.text._BLOCK", block)
    FRAME.reverse().write_csv(tmp_path / "fleet.csv")
    fleet = read_fleet(tmp_path / "fleet.csv")
    assert fleet.levels == LEARNED
    np.testing.assert_equal(fleet.matrix(["site"])[fleet.last, 0], [2, 1, 1, np.nan, 0, 2])


def test_levels_survive_taking_rows_and_a_frame():
    fleet = read_fleet(FRAME, columns=Columns(conditions="site")).take_units([0, 1])
    assert (fleet.levels, fleet.conditions) == (LEARNED, ("site",))
    assert fleet.to_frame()["site"].to_list() == ["York"] * 3 + ["Leeds"] * 3


@pytest.mark.parametrize("like", [None, read_fleet(FRAME).columns])
@pytest.mark.parametrize(
    ("sites", "codes"),
    [
        (["YORK ", "Hull", None], [2, -1, np.nan]),
        (["7", "8"], [0, -1]),
        (["Leeds.", "\uff39ork"], [1, 2]),
        ([7.0, None], [0, np.nan]),
        ([None, None], [np.nan, np.nan]),
    ],
)
def test_a_models_levels_give_the_codes(sites, codes, like):
    matrix = read_fleet(today(*sites), like=like).matrix(["site"], np.float32, LEARNED)
    np.testing.assert_equal(matrix[:, 0], codes)


def test_a_column_that_the_model_knows_as_text_is_text_whatever_it_holds():
    fleet = read_fleet(today("7", "8", "9", "10", "York"), like=read_fleet(FRAME).columns)
    assert fleet.matrix(["site"], levels=LEARNED)[:, 0].tolist() == [0, -1, -1, -1, 2]


def test_numbers_may_be_named_as_levels():
    assert read_fleet(today(3, 10), columns=Columns(text="site")).levels == {"Site": ("10", "3")}


def test_text_is_refused_where_the_model_learned_numbers():
    with pytest.raises(DataError, match="'Site' holds text, such as 'Hull' at unit '1'"):
        read_fleet(today(None, "Hull")).matrix(["site"], levels={})


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (pl.format("seen on round {} of {}", "cycle", "unit"), "free text"),
        (pl.format("SN-{}", "unit"), "a second id"),
        (pl.format("2024-01-0{}", "cycle"), "dates"),
        (pl.when(pl.col("cycle") == 3).then(pl.lit("seal")), "text in few rows"),
    ],
)
def test_other_text_is_dropped_with_its_reason(cells, reason):
    fleet = read_fleet(FRAME.with_columns(other=cells))
    assert fleet.names == ("temp", "site")
    assert fleet.dropped["other"].startswith(reason)
