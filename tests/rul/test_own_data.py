"""Fleets unlike C-MAPSS."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from benchmarks import cross_validation
from benchmarks.fleet_faults import changed, dirty

from kafedge import Columns, RulModel, metrics, read_fleet, simulate_fleet, simulate_test_fleet


def quick(fleet, **settings):
    return RulModel(**settings).fit(fleet, calibrate=False)


def test_another_unit_of_time_gives_the_same_model(pumps, other_pumps, pump_model, judge):
    def in_hours(fleet):
        table = fleet.to_frame().with_columns(pl.col(fleet.columns.time) * 24)
        return read_fleet(table, truth=None if fleet.truth is None else 24 * fleet.truth)

    model = quick(in_hours(pumps))
    assert model.cap == 24 * pump_model.cap
    expected = 24 * judge(pump_model, other_pumps)[0]
    assert judge(model, in_hours(other_pumps))[0] == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize(
    ("kind", "regimes", "regressed"),
    [({"regimes": 4}, 4, []), ({"continuous_load": True}, 1, ["load"])],
)
def test_conditions_are_found_and_taken_out(
    kind, regimes, regressed, pump_model, other_pumps, judge
):
    fleet = simulate_fleet(50, **kind)
    model = quick(replace(fleet, columns=replace(fleet.columns, conditions=None)))
    summary = model.summary()
    assert (summary["conditions"], summary["regimes"]) == (["load"], regimes)
    assert summary["regressed_out"] == regressed
    test = simulate_test_fleet(200, **kind)
    assert judge(model, test)[0] < 1.25 * judge(pump_model, other_pumps)[0]
    strange = model.predict(
        changed(test, load=test.values["load"] + 1.2 * np.ptp(fleet.values["load"]))
    )
    assert strange["status"].str.contains("unfamiliar_conditions").all()


def test_running_units_help(other_pumps, judge):
    fleet = simulate_fleet(80, running=0.9)
    assert 5 <= fleet.failed.sum() <= 12
    everything = judge(quick(fleet, cap=125), other_pumps)[0]
    assert everything < judge(quick(fleet.take_units(fleet.failed), cap=125), other_pumps)[0]


def test_running_units_are_not_taken_for_failed(other_pumps):
    unlabelled = replace(other_pumps, truth=None)
    with pytest.raises(ValueError, match="no common end state"):
        quick(unlabelled)
    assert quick(unlabelled, all_failed=True).summary()["failed_units"] == other_pumps.n_units


def test_small_fleets(pumps, other_pumps, judge):
    with pytest.raises(ValueError, match="at least 2 failed units, and has 1"):
        quick(pumps.take_units(np.arange(1)))
    for first in (0, 10, 20):
        model = RulModel().fit(pumps.take_units(np.arange(first, first + 10)))
        assert judge(model, other_pumps)[1] >= 0.8


def test_dirty_training_data(pumps, other_pumps, pump_model, judge):
    model = quick(dirty(pumps, 0.05, 0.002))
    assert judge(model, other_pumps)[0] < 1.1 * judge(pump_model, other_pumps)[0]


def test_leaks_are_dropped_or_named(pumps):
    life, age = pumps.time_to_last, pumps.age
    noise = np.random.default_rng(0).normal(size=len(life))
    leaks = {
        "row": np.arange(len(life), dtype=float),
        "hours_left": 24 * life,
        "capped": np.minimum(life, 100),
        "fails_soon": 1.0 * (life <= 30),
        "noisy": life + 5 * noise,
        "lifetime": life + age,
        "used_up": age / (life + age),
        "percent_used": np.round(100 * age / (life + age)),
        "tenths_left": np.round(life / (life + age), 1),
    }
    fleet = changed(pumps, **leaks, logged=np.log1p(life) + 0.03 * noise)
    summary = quick(fleet).summary()
    assert {summary["dropped"][name] for name in leaks} == {
        "counts rows or time",
        "gives the target away",
    }
    assert summary["suspect"] == ["logged"]
    assert "noisy" in quick(fleet, keep=["Noisy"]).summary()["sensors"]


@pytest.mark.parametrize(("name", "reason"), [("mode", "but is dates"), ("speed", "no column")])
def test_a_column_that_cannot_be_kept_says_why(pumps, name, reason):
    with pytest.raises(ValueError, match=reason):
        quick(pumps.to_frame().with_columns(mode=pl.lit("2024-01-31")), keep=name)


def test_sensors_without_wear_are_dropped(pump_model, pumps):
    assert set(pump_model.summary()["dropped"]) == {"supply_voltage", "inlet_pressure"}
    assert sum(pump_model.importance().values()) == pytest.approx(1)
    with pytest.raises(ValueError, match="no column is left"):
        quick(
            replace(pumps, values={"supply_voltage": pumps.values["supply_voltage"]}),
            features="health",
        )


def test_a_sensor_fitted_mid_life_or_seldom_read_is_a_sensor(pumps, pump_model):
    late, rare, *_ = sensors = pump_model.summary()["sensors"]
    seldom = np.random.default_rng(0).random(pumps.n_rows) < 0.03
    gaps = {
        late: np.where(pumps.age > pumps.time_to_last, pumps.values[late], np.nan),
        rare: np.where(seldom, pumps.values[rare], np.nan),
    }
    assert quick(changed(pumps, **gaps)).summary()["sensors"] == sensors


def test_a_named_condition_does_not_hide_another():
    fleet = simulate_fleet(30, continuous_load=True)
    wind = np.random.default_rng(0).normal(size=fleet.n_rows)
    moved = {name: fleet.values[name] + wind * fleet.values[name].std() for name in fleet.sensors}
    assert fleet.conditions == ("load",)
    assert quick(changed(fleet, **moved, wind=wind)).summary()["regressed_out"] == ["load", "wind"]


def test_batteries(data_folder):
    fleet = read_fleet(sorted((data_folder / "battery").glob("*.csv")))
    [(model, held_out)] = cross_validation.held_out(fleet, RulModel(), slice(1))
    scored = cross_validation.scored(model, held_out)
    assert model.summary()["conditions"] == []
    assert metrics.rmse(scored["rul"], scored["true"]) < 0.08 * model.cap


def test_crack_growth_beats_age_alone(data_folder):
    table = pl.read_csv(data_folder / "crack-growth/virkler.csv")
    table = table.with_columns(failed=(pl.col("V3").max().over("V1") >= 30).cast(pl.Int8))
    fleet = read_fleet(table, columns=Columns(unit="V1", time="V2", failed="failed"))
    scored = pl.concat(
        cross_validation.scored(*pair) for pair in cross_validation.held_out(fleet, RulModel())
    )
    # The best that age alone can do, as it is fitted to the very readings that are scored.
    by_age = scored.select(pl.col("true").mean().over("time"))["true"]
    assert metrics.rmse(scored["rul"], scored["true"]) < 0.8 * metrics.rmse(by_age, scored["true"])


def test_units_that_end_on_the_same_values_are_told_apart():
    def cracks(lives):
        depth = np.arange(30.0)
        units = [{"unit": n, "hours": n * np.sqrt(depth + 1), "depth": depth} for n in lives]
        return pl.concat(map(pl.DataFrame, units))

    model = quick(cracks(range(20, 30)), keep="depth", all_failed=True)
    counts = model.update(cracks(range(28, 33)), all_failed=True)
    assert (counts["learned"], counts["already_known"]) == (3, 2)


def test_settings_may_be_numpy_scalars(pumps, tmp_path):
    quick(pumps, cap=np.float32(90), seed=np.int64(1)).save(tmp_path / "model.kaf")
    assert RulModel.load(tmp_path / "model.kaf").cap == 90
    with pytest.raises(ValueError, match="seed must be a whole number, not None"):
        RulModel(seed=None)
