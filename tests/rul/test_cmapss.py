"""Accuracy and trust on NASA's engines, under the default settings."""

import numpy as np
import polars as pl
import pytest
from benchmarks import cross_validation
from benchmarks import fleet_faults as faults

from kafedge import RulModel, metrics, read_fleet
from kafedge.edge import export


@pytest.fixture(scope="module")
def held_out(cmapss):
    return cross_validation.held_out(read_fleet("FD001"), RulModel(), slice(1))[0]


@pytest.mark.parametrize(
    ("name", "most"), [("FD001", 9.4), ("FD002", 9.85), ("FD003", 9.55), ("FD004", 10.4)]
)
def test_accuracy_and_size(engines, judge, name, most):
    model, test = engines(name)
    rmse, coverage = judge(model, test)
    assert rmse <= most
    assert coverage >= 0.91
    assert model.cap == 125
    assert model.summary()["regimes"] == (6 if name in ("FD002", "FD004") else 1)
    assert model.summary()["model_bytes"] <= 12 * 1024


@pytest.mark.parametrize(("name", "most"), [("FD001", 14.5), ("FD004", 17)])
def test_units_first_seen_mid_life(engines, judge, name, most):
    model, test = engines(name)
    late = faults.last_readings(test, 30)
    rmse, coverage = judge(model, late)
    assert rmse <= most
    assert coverage >= 0.8
    flagged = model.predict(late)["status"].str.contains("joined_late").to_numpy()
    np.testing.assert_array_equal(flagged, late.age[late.starts[:-1]] > 16)


@pytest.mark.parametrize("name", ["FD001", "FD004"])
def test_gaps_and_spikes(engines, judge, name):
    model, test = engines(name)
    assert judge(model, faults.dirty(test, 0.05, 0.001))[0] <= judge(model, test)[0] + 0.5


def test_a_name_is_the_test_file_to_predict(engines):
    model, test = engines("FD001")
    assert model.predict("FD001").equals(model.predict(test))


def test_other_rates_of_reading(engines, judge):
    model, test = engines("FD001")
    assert judge(model, faults.every_nth(test, 3))[0] <= 12
    assert judge(model, faults.repeated(test, 10))[0] <= 12


def test_coverage_near_failure(held_out):
    near = cross_validation.scored(*held_out).filter(pl.col("true") <= 30)
    assert metrics.coverage(near["lower"], near["upper"], near["true"]) >= 0.85


def test_more_wear_never_looks_healthier(held_out):
    assert faults.largest_rise(*held_out) <= 5


def test_another_subsets_conditions_are_unfamiliar(engines):
    answers = engines("FD001")[0].predict(engines("FD002")[1])
    assert answers["status"].str.contains("unfamiliar_conditions|sensor_fault").all()


def test_the_papers_best_run(cmapss):
    params = {"bandwidth": 7, "regularization": 0, "ald_threshold": 0.03}
    params |= {"radius": 0.005**0.5, "coherence": 0.99, "damping": 1e-5}
    model = RulModel("ans-qkrls", params, features="raw")
    model.fit(read_fleet("FD001", split="train"), calibrate=False)
    test = read_fleet("FD001", split="test")
    predicted, true = model.predict(test)["rul"], np.minimum(test.truth, 125)
    assert len(model.filter.centers) == 160
    assert round(metrics.rmse(predicted, true), 2) == 17.58
    assert round(metrics.score(predicted, true), 2) == 468.58


def test_four_kilobytes(cmapss, judge):
    model = RulModel(max_bytes=4096).fit(read_fleet("FD001", split="train"))
    assert 3850 < len(bytes(export(model))) <= 4096
    assert judge(model, read_fleet("FD001", split="test"))[0] <= 11.4


def test_units_that_have_not_failed_are_refused(cmapss):
    with pytest.raises(ValueError, match=r"test_FD001.*no common end state"):
        RulModel().fit(read_fleet(cmapss / "test_FD001.txt"))


def test_nor_does_it_with_two_ways_to_fail(cmapss):
    ((model, failed),) = cross_validation.held_out(read_fleet("FD003"), RulModel(), slice(3, 4))
    assert faults.largest_rise(model, failed) <= 5


@pytest.mark.parametrize(("name", "seed", "most"), [("FD002", 2, 11.5), ("FD004", 1, 14.5)])
def test_a_model_of_ten_units_outgrows_its_caution(engines, judge, name, seed, most):
    train = read_fleet(name)
    ten, rest = np.split(np.random.default_rng(seed).permutation(train.n_units), [10])
    model = RulModel(features="health", cap=125, seed=seed).fit(train.take_units(ten))
    model.update(train.take_units(rest))
    assert judge(model, engines(name)[1])[0] <= most
