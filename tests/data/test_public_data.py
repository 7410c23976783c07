from datetime import datetime

import numpy as np
import polars as pl
import pytest

from kafedge.data import read_fleet


def test_a_name_is_nasas_file_as_numpy_reads_it(cmapss):
    fleet, table = read_fleet("fd004", split="test"), np.loadtxt(cmapss / "test_FD004.txt")
    np.testing.assert_array_equal(fleet.units.to_numpy()[fleet.unit_index], table[:, 0])
    np.testing.assert_array_equal(fleet.age, table[:, 1])
    np.testing.assert_array_equal(fleet.matrix(fleet.names), table[:, 2:])
    np.testing.assert_array_equal(fleet.truth, np.loadtxt(cmapss / "RUL_FD004.txt"))


@pytest.mark.parametrize(
    "form",
    ["gbk_header", "pandas_index_rul", "physical_names", "semicolon_decimal_comma", "unit_no_s_1"],
)
@pytest.mark.parametrize("truth", ["rul_header.csv", "rul_header_zero.csv"])
def test_saved_forms(form, truth, data_folder):
    folder = data_folder / "saved-forms"
    clean = read_fleet(folder / "clean_test.txt")
    fleet = read_fleet(folder / f"{form}_test.csv", like=clean.columns, truth=folder / truth)
    np.testing.assert_array_equal(fleet.matrix(clean.names), clean.matrix(clean.names))
    np.testing.assert_array_equal(fleet.age, clean.age)
    assert fleet.truth.tolist() == [112, 98, 69]


def test_a_saved_form_without_cycles_is_refused(data_folder):
    with pytest.raises(ValueError, match="no time"):
        read_fleet(data_folder / "saved-forms" / "no_cycle_column_test.csv")


@pytest.mark.parametrize("dated", [False, True])
def test_the_gaps_of_real_fleets_are_no_faults(dated, data_folder):
    for path in (data_folder / "fleets").iterdir():
        table = (pl.read_csv if path.suffix == ".csv" else pl.read_parquet)(path)
        if dated:
            minutes = (pl.col("time") * 1440 / table["time"].diff().median()).cast(int)
            table = table.with_columns(time=datetime(2015, 1, 1) + pl.duration(minutes=minutes))
        fleet = read_fleet(table)
        assert (fleet.n_units, fleet.n_rows) == (table["unit"].n_unique(), table.height)


def test_batteries_are_a_file_each(data_folder):
    fleet = read_fleet(data_folder / "battery")
    assert (fleet.n_units, len(fleet.names)) == (14, 8)
    assert (fleet.columns.time, fleet.columns.target) == ("Cycle_Index", "RUL")


def test_crack_growth_needs_no_options(data_folder):
    fleet = read_fleet(data_folder / "crack-growth" / "virkler.csv")
    assert (fleet.n_units, fleet.names, fleet.age[0]) == (68, ("V3",), 20)
