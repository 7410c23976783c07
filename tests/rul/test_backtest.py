"""`backtest`, and the backends on which it and `tune` run."""

from contextlib import ExitStack
from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from joblib import parallel_config

from kafedge import RulModel, SettingError, TrainingError, metrics, simulate_fleet, tune
from kafedge.rul.selection.policy import Period
from kafedge.survival import Lifetimes

MODEL = RulModel(params={"budget": 40}, features="health", cap=30)


@pytest.fixture(scope="module")
def fleet():
    return simulate_fleet(16, life=50, running=0.25)


@pytest.fixture(scope="module")
def result(fleet):
    return MODEL.backtest(fleet, folds=2, within=4)


@pytest.fixture(scope="module")
def dated():
    """A pump is fitted every ten days, and read daily until it fails."""
    day = pl.duration(days=10 * pl.col("unit") + pl.col("cycle"))
    table = simulate_fleet(20, life=50).to_frame()
    return table.with_columns(timestamp=datetime(2024, 1, 1) + day, failed=1).drop("cycle")


def test_the_figures_are_those_of_the_readings(result):
    rul, age, true, weight = result.readings.select("rul", "age_rul", "true", "weight")
    assert result["rmse"] == pytest.approx(metrics.rmse(rul, true, weight))
    assert result["age_rmse"] == pytest.approx(metrics.rmse(age, true, weight))
    assert result["rmse"] < result["age_rmse"]
    assert result["crps"] < result["age_crps"]
    assert result["coverage"] > 0.85
    assert (result["units"], result["caught"] + result["missed"]) == (16, 12)


def test_a_unit_is_answered_by_a_model_that_never_saw_it():
    fleet = simulate_fleet(12, life=50)
    readings = MODEL.backtest(fleet, folds=2).readings.filter(pl.col("unit") % 2 == 1)
    model = MODEL.with_settings().fit(fleet.take_units(np.arange(1, 12, 2)))
    expected = model.predict(fleet.take_units(np.arange(0, 12, 2)), all_readings=True)
    assert readings["rul"].to_list() == expected["rul"].to_list()


def test_a_cheap_failure_is_never_worth_preventing(fleet, result):
    cheap = MODEL.backtest(fleet, folds=2, within=4, failure_cost=1)
    assert (cheap["caught"], cheap["missed"], cheap["false_alarms"]) == (0, 12, 0)
    assert result["caught"] >= 11
    assert result["cost_rate"] < result["age_cost_rate"]


def test_the_counts_and_costs_of_a_worked_example():
    # Caught, missed, replaced far too soon while running, and left running.
    ends, alarms = np.array([45.0, 35, 100, 20]), np.array([40, np.inf, 10, np.inf])
    lifetimes = Lifetimes(np.zeros(4), ends, np.array([True, True, False, False]))
    figures = Period(10, 5).figures(alarms, np.full(4, np.inf), lifetimes)
    assert (figures["caught"], figures["missed"], figures["false_alarms"]) == (1, 1, 1)
    assert figures["cost_rate"] == pytest.approx((2 + 5) / (40 + 35 + 10 + 20))
    assert figures["age_cost_rate"] == pytest.approx(2 * 5 / 200)
    assert figures["excess_cost"] == pytest.approx(7 / 105 / (2 / 190) - 1)


@pytest.mark.parametrize("outcome", ["failed", "target", "neither"])
def test_the_future_does_not_reach_the_model_of_the_past(outcome, dated):
    since, time = datetime(2024, 6, 1), pl.col("timestamp")
    end = time.max().over("unit")
    past = dated.with_columns(failed=(end < since).cast(int)).filter(time < since)
    table = dated if outcome == "failed" else dated.drop("failed")
    if outcome == "target":
        table = table.with_columns(RUL=(end - time).dt.total_days())
    scored = MODEL.backtest(table, since=since.date()).readings
    expected = MODEL.with_settings().fit(past).predict(dated, all_readings=True)
    expected = expected.filter(pl.col("time") >= since)
    assert scored["time"].to_list() == expected["time"].to_list()
    assert scored["rul"].to_numpy() == pytest.approx(expected["rul"].to_numpy(), abs=1e-3)


def test_since_may_have_an_offset(dated):
    moment = datetime.fromisoformat("2024-06-01T01:00+02:00")
    zoned = dated.with_columns(pl.col("timestamp").dt.replace_time_zone("UTC"))
    assert MODEL.backtest(zoned, since=moment).readings["time"].min() == date(2024, 6, 1)


def test_what_cannot_be_tested_is_refused(fleet, dated):
    for since in 20, date(2024, 6, 1):
        with pytest.raises(SettingError, match="clock that the units share"):
            MODEL.backtest(fleet, since=since)
    with pytest.raises(SettingError, match="must lie between"):
        MODEL.backtest(dated, since=date(2030, 1, 1))
    with pytest.raises(TrainingError, match="before 2024-02-01"):
        MODEL.backtest(dated, since=date(2024, 2, 1))
    with pytest.raises(TrainingError, match="too few for 2 folds"):
        MODEL.backtest(simulate_fleet(3, life=50), folds=2)
    with pytest.raises(SettingError, match="cap of 30"):
        MODEL.backtest(fleet, within=31)


@pytest.mark.parametrize("backend", ["threading", "multiprocessing", "dask"])
def test_every_backend_gives_the_same(backend, fleet, result):
    def search(**options):
        return tune(fleet, MODEL, {"bandwidth": [1, 3]}, folds=2, **options).trials

    with ExitStack() as stack:
        if backend == "dask":
            distributed = pytest.importorskip("distributed")
            cluster = distributed.LocalCluster(
                n_workers=2,
                host="127.0.0.1",
                protocol="tcp",
                dashboard_address=None,
                processes=False,
            )
            stack.enter_context(distributed.Client(stack.enter_context(cluster)))
        stack.enter_context(parallel_config(backend=backend))
        assert MODEL.backtest(fleet, folds=2, within=4, n_jobs=2) == result
        trials = search(n_jobs=2)
    assert trials == search()


def test_tuning_rescues_a_filter_that_lost_to_age_alone():
    fleet, poor = simulate_fleet(12, life=50), RulModel("qklms", {"bandwidth": 0.01})
    assert poor.fit(fleet).summary()["recipe"] == "age"
    tuned = tune(fleet, poor, {"bandwidth": [0.01, 3]}, folds=2)
    assert tuned.trials[0].params == {"bandwidth": 3}
    assert tuned.model.summary()["recipe"] != "age"
