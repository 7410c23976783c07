from dataclasses import replace

import numpy as np
import pytest
from benchmarks import fleet_faults as faults

from kafedge import RulModel


def has(answers, flag):
    return answers["status"].str.contains(flag).to_numpy()


def test_sound_units_raise_only_the_flags_that_apply(pump_model, other_pumps):
    answers = pump_model.predict(other_pumps, all_readings=True)
    rul, lower, upper = (answers[name].to_numpy() for name in ("rul", "lower", "upper"))
    assert ((lower >= 0) & (lower <= rul) & (rul <= upper) & (upper <= pump_model.cap)).all()
    np.testing.assert_array_equal(has(answers, "short_history"), other_pumps.age < 20)
    np.testing.assert_array_equal(has(answers, "may_be_longer"), upper == pump_model.cap)
    assert has(answers, "joined|missing|fault|unfamiliar").mean() < 0.002


@pytest.mark.parametrize("stuck_at", ["nothing", "zero", "its healthy value", "noise far away"])
def test_a_dead_sensor_shows(pump_model, other_pumps, judge, stuck_at):
    fleet = other_pumps.take_units(other_pumps.age[other_pumps.last] > 80)
    values = fleet.values["vibration"]
    stuck = {"nothing": np.nan, "zero": -100, "its healthy value": values[0]}.get(stuck_at)
    dead = np.where(fleet.age > 60, values - 100 if stuck is None else stuck, values)
    broken = faults.changed(fleet, vibration=dead)
    assert has(pump_model.predict(broken), "sensor_fault").all()
    if stuck is not None:
        assert judge(pump_model, broken)[0] < 1.3 * judge(pump_model, fleet)[0]


def test_a_single_reading_with_no_values_gets_an_answer(pump_model, other_pumps):
    fleet = faults.last_readings(other_pumps, 1)
    blank = faults.changed(fleet, **{name: np.full(fleet.n_rows, np.nan) for name in fleet.names})
    answers = pump_model.predict(blank)
    assert answers["rul"].is_finite().all()
    assert (has(answers, "sensors_missing") & has(answers, "short_history")).all()


def test_late_joiners_of_unknown_age_are_recognised_by_their_wear(pumps, other_pumps, judge):
    model = RulModel().fit(pumps.timed_like(replace(pumps.columns, origin="first-reading")))
    late = faults.last_readings(other_pumps, 30)
    assert has(model.predict(late), "joined_late")[late.truth < 30].all()
    assert has(model.predict(other_pumps), "joined_late").mean() < 0.1
    assert judge(model, late)[1] >= 0.8
