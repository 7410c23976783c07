"""Ages as the field gives them: fast, old, in single precision, wild, or in the wrong unit."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from kafedge import RulModel, TrainingError, _native, read_fleet, simulate_fleet
from kafedge.edge import export
from kafedge.edge.model_file import ModelFile
from kafedge.rul import status_text

TEN_YEARS = 3.156e8


@pytest.fixture(scope="module", params=["health", "trends"])
def model(request):
    return RulModel(features=request.param, params={"budget": 24}).fit(simulate_fleet(20))


@pytest.fixture(scope="module")
def unit():
    fleet = simulate_fleet(1, seed=5)
    return fleet.take_rows(fleet.age <= 120)


@pytest.fixture(scope="module")
def run(model, unit):
    """The device's answers to these ages, with these of the unit's readings."""
    inputs, device = model._trained.inputs, _native.EdgeModel(export(model).data)
    readings = unit.matrix(inputs.names, np.float32, inputs.levels)
    return lambda ages, rows=slice(None): device.run_fleet(
        np.array([0, len(ages)]), ages, readings[rows]
    )


def faster(unit, times):
    """Ages, rows, and where the unit's own readings are. Those between are another age's."""
    ages = unit.age[0] + np.arange((unit.n_rows - 1) * times + 1) / times
    rows = np.random.default_rng(0).integers(unit.n_rows, size=len(ages))
    rows[::times] = np.arange(unit.n_rows)
    return ages, rows, slice(None, None, times)


@pytest.mark.parametrize("times", [8, 5000])
def test_fast_readings_give_the_answers_of_the_pace_in_training(run, unit, times):
    ages, rows, own = faster(unit, times)
    answers = run(ages, rows)
    np.testing.assert_array_equal(answers, np.repeat(run(unit.age), times, axis=0)[: len(ages)])
    assert len(np.unique(answers[own, 0])) > 20


def test_a_float_age_that_stalls_is_not_refused(run, unit):
    ages, rows, own = faster(unit, 200)
    stalling = np.float32(ages + 2**18)
    assert (np.diff(stalling) == 0).mean() > 0.7
    # The first reading to show each whole age is the one that is taken.
    taken = np.searchsorted(stalling, stalling[own])
    np.testing.assert_array_equal(run(stalling, rows)[own], run(stalling[own], rows[taken]))


@pytest.mark.parametrize("wild", [4e9, 1e20, 1e5, 0, -1e6, 160, 90])
@pytest.mark.parametrize("times", [1, 100])
def test_one_wild_age_leaves_no_trace(model, run, unit, wild, times):
    ages, rows, _ = faster(unit, times)
    place = 70 * times + times // 3
    spoilt = np.where(np.arange(len(ages)) == place, wild, ages)
    answers, sound = run(spoilt, rows)[place + 1 :], run(ages, rows)[place + 1 :]
    if times == 1 and 0 < wild - ages[place] < model.cap:
        # It could be a true gap, which is taken at once. Its trace fades with the averages.
        assert not status_text(answers[20:, 3].astype(np.uint32)).str.contains("clock").any()
        np.testing.assert_allclose(answers[30:, 0], sound[30:, 0], atol=0.05 * model.cap)
    else:
        np.testing.assert_array_equal(answers, sound)


def test_a_model_of_version_1_outlives_a_wild_age_and_a_stalling_one():
    folder = Path(__file__).parents[1] / "format/version-1"
    device = ModelFile.open(folder / "model.bin").host
    readings = np.full((5000, device.columns), np.nan, np.float32)
    starts, ages = np.array([0, len(readings)]), np.arange(len(readings), dtype=float)
    spoilt = device.run_fleet(starts, np.where(ages == 50, 4e9, ages), readings)
    np.testing.assert_array_equal(spoilt[51:], device.run_fleet(starts, ages, readings)[51:])
    assert len(device.run_fleet(starts, np.float32(2**15 + ages / 2000), readings)) == len(ages)


@pytest.mark.parametrize("first", [0, 40])
def test_a_wild_first_age_is_dropped(run, unit, first):
    ages, rows = unit.age[first:], slice(first, None)
    spoilt, sound = run(np.append(4e9, ages[1:]), rows), run(ages, rows)
    np.testing.assert_array_equal(spoilt[30:, 3], sound[30:, 3])
    np.testing.assert_allclose(spoilt[30:, 0], sound[30:, 0], atol=1)


def test_a_reading_in_doubt_may_be_sent_again(run):
    rows = np.r_[:41, 40:60]
    ages, once = rows + 1.0 + 5000 * (rows >= 40), np.r_[:40, 41 : len(rows)]
    np.testing.assert_array_equal(run(ages, rows)[41:], run(ages[once], rows[once])[40:])


def test_a_clock_that_is_wrong_for_a_while_locks_nothing_out(run, unit):
    answers = run(unit.age + 4e9 * (abs(unit.age - 70) < 5))
    assert "irregular_clock" in status_text(answers[-1:, 3].astype(np.uint32))[0]


def test_a_table_may_hold_ten_readings_a_second_after_ten_years(model, unit):
    table = unit.to_frame().with_columns(cycle=TEN_YEARS + np.arange(unit.n_rows) / 10)
    fleet = read_fleet(table, like=unit.columns)
    whole = model.predict(fleet, all_readings=True)
    assert whole["rul"].n_unique() > 5
    assert model.monitor().predict(fleet, all_readings=True).equals(whole)


def test_training_refuses_ages_that_are_mostly_offset():
    fleet = simulate_fleet(10)
    with pytest.raises(TrainingError, match=r"7 digits.*`Columns.origin`"):
        RulModel().fit(replace(fleet, age=fleet.age + 1e9))


@pytest.mark.parametrize("factor", [1 / 3600, 1 / 24, 24, 3600])
def test_an_age_in_the_wrong_unit_is_not_answered_confidently(engines, factor):
    model, fleet = engines("FD001")
    readings = fleet.matrix(model._trained.inputs.names, np.float32)
    answers = _native.EdgeModel(export(model).data).run_fleet(
        fleet.starts, factor * fleet.age, readings
    )[fleet.last]
    doubts = status_text(answers[:, 3].astype(np.uint32))
    assert doubts.str.contains("short_history|irregular_clock").all()
    assert np.mean(answers[:, 2] - answers[:, 1]) > 0.45 * model.cap
