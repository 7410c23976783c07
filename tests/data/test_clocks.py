"""Faults of the clock are refused by unit and row, and rows that are only out of order are not."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest

from kafedge import DataError
from kafedge.data import Columns, read_fleet, simulate_fleet

FLEET = simulate_fleet(4, life=150)
FRAME = FLEET.to_frame().select("unit", "cycle", "vibration")
JITTER = pl.Series(np.random.default_rng(0).uniform(-2, 2, FRAME.height).round(1))
METERED = FRAME.select("unit", hours=10 * pl.col("cycle") + JITTER, vibration="vibration")
DAY = datetime(2024, 1, 1) + pl.duration(days="cycle")
DATED = FRAME.select("unit", date=DAY, vibration="vibration")
UNIT, HOURS, DATE = pl.col("unit"), pl.col("hours"), pl.col("date")
ROW = pl.int_range(pl.len()).over("unit")
LEFT = pl.len().over("unit") - ROW


def changed(table, where, **column):
    ((name, value),) = column.items()
    return table.with_columns(pl.when((UNIT == 2) & where).then(value).otherwise(name).alias(name))


def reset(left, table=METERED):
    before = HOURS.gather(pl.len() - left - 1).first().over("unit")
    return changed(table, left >= LEFT, hours=HOURS - before)


@pytest.mark.parametrize(
    "table",
    [
        reset(30),
        reset(1),
        reset(3),
        reset(100),
        reset(30, METERED.with_columns(HOURS + 5000)),
        reset(30, METERED.with_columns((HOURS / 10).round())),
        changed(METERED, True, hours=HOURS % 1000),
        changed(METERED, True, hours=HOURS % 256),
        reset(30).with_columns(row=ROW).sort("row", maintain_order=True).drop("row"),
    ],
)
def test_a_meter_that_goes_back(table):
    row = table.with_row_index(offset=1).filter(HOURS.diff().over("unit") < 0)["index"][0]
    with pytest.raises(DataError, match=f"row {row}, column 'hours': unit '2' goes back.*reset"):
        read_fleet(table)


@pytest.mark.parametrize("seed", range(8))
def test_at_a_very_uneven_pace(seed):
    steps = pl.Series(np.random.default_rng(seed).lognormal(0, 1.5, FRAME.height))
    table = METERED.with_columns(hours=steps).with_columns(HOURS.cum_sum().over("unit"))
    for offset in (0, 5000):
        with pytest.raises(DataError, match="unit '2' goes back"):
            read_fleet(reset(20, table.with_columns(HOURS + offset)))
    for late in (ROW < 3, ROW < 40):
        fleet = read_fleet(table.sort(late, maintain_order=True))
        np.testing.assert_array_equal(fleet.values["vibration"], FLEET.values["vibration"])


def test_a_meter_that_is_reset_between_files(tmp_path):
    for name, part in reset(30).group_by(LEFT <= 30):
        part.write_csv(tmp_path / f"{int(name[0])}.csv")
    with pytest.raises(DataError, match=r"1\.csv, row 32, column 'hours': unit '2' goes back"):
        read_fleet(tmp_path)


@pytest.mark.parametrize("table", [METERED, DATED, FRAME], ids=["hours", "dates", "cycles"])
@pytest.mark.parametrize(
    "key",
    [
        ROW.shuffle(1),
        -ROW,
        ROW < 40,
        ROW == 0,
        ROW.is_between(20, 60),
        pl.when(ROW < 4).then(70.5).otherwise(ROW),
        pl.when(ROW == 90).then(-1).otherwise(ROW),
        ROW.cast(str),
        (ROW // 7).cast(str),
        -(ROW // 30),
        ROW.is_in([1, 50, 51, 80]),
        ROW.shuffle(1) % 4,
    ],
)
def test_rows_that_are_only_out_of_order(table, key):
    fleet = read_fleet(table.sort(key, maintain_order=True))
    np.testing.assert_array_equal(fleet.values["vibration"], FLEET.values["vibration"])


@pytest.mark.parametrize("part", [ROW // 10, ROW % 2, ROW.shuffle(1) % 3, -(ROW // 50)])
def test_units_that_span_files_in_any_way(part, tmp_path):
    for (name,), rows in METERED.group_by(part.alias("part")):
        rows.select(METERED.columns).write_csv(tmp_path / f"{name}.csv")
    np.testing.assert_array_equal(read_fleet(tmp_path).age, METERED["hours"])


def test_exports_that_overlap():
    fleet = read_fleet(pl.concat([METERED.filter(ROW < 80), METERED.filter(ROW >= 20)]))
    assert (fleet.n_rows, fleet.remarks[0][:27]) == (FLEET.n_rows, "Duplicate rows dropped: 240")


@pytest.mark.parametrize("as_numbers", [False, True])
@pytest.mark.parametrize(
    ("row", "value"),
    [
        (ROW == 0, DATE - pl.duration(days=180)),
        (ROW == 70, datetime(1970, 1, 1)),
        (ROW == 0, datetime(1970, 1, 1)),
        (ROW.is_between(70, 71), datetime(2000, 1, 1) + pl.duration(days=ROW - 70)),
        (LEFT == 1, datetime(2042, 1, 1)),
    ],
)
def test_a_stray_date(row, value, as_numbers):
    table = changed(DATED, row, date=value)
    number = (table["date"] != DATED["date"]).arg_true()[-1] + 1
    with pytest.raises(DataError, match=f"row {number}, column 'date': unit '2' has a stray date"):
        read_fleet(table.with_columns(DATE.dt.epoch("s")) if as_numbers else table)


@pytest.mark.parametrize(("since", "days"), [(ROW >= 70, 700), (LEFT == 1, 200), (ROW >= 1, 10)])
def test_standing_idle_is_no_fault(since, days):
    fleet = read_fleet(changed(DATED, since, date=DATE + pl.duration(days=days)))
    assert fleet.age[fleet.last[1]] == FLEET.age[FLEET.last[1]] - 1 + days


@pytest.mark.parametrize(("then", "now"), [("s", "ms"), ("ms", "s"), ("s", "ns")])
def test_unix_time_is_counted_in_the_unit_of_training(then, now):
    learned = read_fleet(DATED.with_columns(DATE.dt.epoch(then)))
    today = DATED.with_columns(DATE.dt.epoch(now))
    np.testing.assert_allclose(read_fleet(today, like=learned.columns).age, learned.age)
    np.testing.assert_allclose(read_fleet(today).timed_like(learned.columns).age, learned.age)


@pytest.mark.parametrize("by_time", [False, True])
@pytest.mark.parametrize("table", [METERED, FRAME])
def test_two_sites_that_share_an_id(table, by_time):
    table = table.with_columns(site=pl.format("S{}", UNIT % 2), unit=(UNIT + 1) // 2)
    table = table.sort(pl.nth(1)) if by_time else table
    with pytest.raises(DataError, match=r"unit '1' is at two sites at once.*`Columns\.site`"):
        read_fleet(table)
    fleet = read_fleet(table, columns=Columns(site="site"))
    assert fleet.units.to_list() == ["S0/1", "S0/2", "S1/1", "S1/2"]
    assert read_fleet(table, like=fleet.columns).units.equals(fleet.units)


def test_a_unit_may_move_to_another_site_and_back():
    table = FRAME.with_columns(site=pl.format("S{}", ROW.is_between(9, 50)))
    assert read_fleet(table).n_units == 4
