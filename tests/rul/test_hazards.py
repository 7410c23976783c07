"""Conditions in the field give no confident wrong answer. benchmarks/hazards.py makes them."""

import numpy as np
import pytest
from benchmarks import fleet_faults as faults
from benchmarks import hazards

from kafedge import read_fleet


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


def test_the_sensor_that_leaps_is_set_aside_and_not_its_twin(engines):
    model, test = engines("FD003")
    size = 2 * hazards.healthier(read_fleet("FD003"), "sensor_12")
    assert hazards.figures(model, hazards.shifted(test, "sensor_12", size, 1, 30))["rmse"] < 12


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
