"""Conditions in the field give no confident wrong answer. benchmarks/hazards.py makes them."""

import numpy as np
import polars as pl
import pytest
from benchmarks import fleet_faults as faults
from benchmarks import hazards

from kafedge import DataError, RulModel, read_fleet


def misses(cases):
    """The hazards under which the answers are wrong or useless, with their figures."""
    found = {name: hazards.figures(model, fleet) for name, model, fleet in cases}
    return {name: it for name, it in found.items() if hazards.is_miss(it)}


@pytest.mark.parametrize(
    ("name", "sensor", "size"),
    [
        ("FD001", "sensor_11", 1),
        ("FD001", "sensor_4", 0.6),
        ("FD002", "sensor_15", 1.5),
        ("FD003", "sensor_4", 1.3),
        ("FD004", "sensor_11", 0.8),
    ],
)
def test_in_service(engines, name, sensor, size):
    model, test = engines(name)
    assert misses(hazards.in_service(model, read_fleet(name), test, sensor, size)) == {}


@pytest.mark.parametrize(("sensor", "size"), [("vibration", 1), ("bearing_temp", 1.5)])
def test_in_service_on_pumps(pump_model, pumps, other_pumps, sensor, size):
    assert misses(hazards.in_service(pump_model, pumps, other_pumps, sensor, size)) == {}


@pytest.mark.parametrize("name", ["FD001", "FD003"])
def test_in_training(engines, name):
    model, test = engines(name)
    assert misses(hazards.in_training(read_fleet(name), test, model.cap)) == {}


@pytest.mark.parametrize(("name", "size"), [("FD001", 3), ("FD003", 1), ("FD003", 2.5)])
def test_a_fault_in_each_sensor(engines, name, size):
    model, test = engines(name)
    sensors = model.summary()["sensors"]
    assert misses(hazards.sensor_faults(model, read_fleet(name), test, sensors, size)) == {}


def test_a_fault_that_hides_in_the_scatter_between_units(pump_model, pumps, other_pumps):
    sensors = ["flow", "vibration"]
    assert misses(hazards.sensor_faults(pump_model, pumps, other_pumps, sensors, 1.2)) == {}


@pytest.mark.parametrize("name", ["cells-mit", "cells-hust"])
def test_intervals_hold_on_real_cells(data_folder, name):
    model, train, test = hazards.real_fleet(name)
    shifts = hazards.sensor_faults(model, train, test, list(model.importance())[:4], 2)
    for cases, widest in (hazards.clock_faults(model, test), 2 / 3), (shifts, 0.85):
        for hazard, _, fleet in cases:
            found = hazards.figures(model, fleet)
            assert found["coverage"] >= 0.8, hazard
            assert found["width"] <= widest, hazard


def test_a_step_in_a_lone_sensor_is_flagged_for_good_and_a_spike_is_not():
    rng = np.random.default_rng(0)
    lives = rng.integers(150, 300, 40)
    unit, cycle = np.repeat(np.arange(40), lives), np.hstack([np.arange(1, n + 1) for n in lives])
    wear = (
        1 + rng.uniform(0.8, 1.2, 40)[unit] * cycle / lives[unit] + rng.normal(0, 0.001, len(unit))
    )
    fleet = read_fleet(pl.DataFrame({"unit": unit, "cycle": cycle, "wear": wear}))
    model = RulModel(features="trends").fit(fleet.take_units(np.arange(30)))
    test = fleet.take_units(np.arange(30, 40))

    def flagged(rows):
        spoilt = faults.changed(test, wear=test.values["wear"] - 0.05 * rows)
        return model.predict(spoilt)["status"].str.contains("sensor_fault")

    assert flagged(test.age >= 60).all()
    assert not flagged(test.age == 60).any()


def test_the_sensor_that_leaps_is_set_aside_and_not_its_twin(engines):
    model, test = engines("FD003")
    size = 2 * hazards.healthier(read_fleet("FD003"), "sensor_12")
    assert hazards.figures(model, hazards.shifted(test, "sensor_12", size, 1, 30))["rmse"] < 12


@pytest.mark.parametrize(("name", "factor"), [("FD001", 24), ("FD003", 60), ("FD004", 1000)])
def test_ages_in_too_large_a_unit_are_refused_and_fast_readings_are_not(engines, name, factor):
    model, test = engines(name)
    with pytest.raises(DataError, match=r"unit .* wears out within .* same unit as in training"):
        model.predict(hazards.aged(test, test.age / factor))
    for brief in test.take_rows(test.age <= 15), faults.last_readings(test, 15):
        assert model.predict(faults.repeated(brief, 20)).height == test.n_units


def test_seasons_and_faster_wear():
    assert misses(hazards.simulated(seed=3)) == {}


@pytest.mark.parametrize("name", ["FD001", "FD002", "FD003", "FD004"])
def test_sound_engines_are_seldom_flagged(engines, name):
    model, test = engines(name)
    status = model.predict(test, all_readings=True).filter(test.age > 30)["status"]
    assert status.str.contains(hazards.NOTICES).mean() <= 0.05


@pytest.mark.parametrize(
    ("spoil", "status"),
    [
        (lambda fleet: hazards.idle(fleet, 90), "irregular_clock"),
        (lambda fleet: hazards.reset(fleet, 30), "irregular_clock"),
        (lambda fleet: faults.every_nth(fleet, 10), "irregular_clock"),
        (lambda fleet: hazards.aged(fleet, 10 * fleet.age), "unfamiliar_age|irregular_clock"),
        (lambda fleet: hazards.shifted(fleet, "sensor_11", -0.6, 1, 30), "sensor_fault"),
    ],
)
def test_the_status_says_what_was_noticed(engines, spoil, status):
    model, test = engines("FD001")
    assert np.mean(model.predict(spoil(test))["status"].str.contains(status).to_numpy()) >= 0.85
