"""The default suits itself to the fleet, and whatever it chooses exports, replays and updates."""

import pickle

import numpy as np
import polars as pl
import pytest
from benchmarks import real_fleets

from kafedge import RulModel, export, read_fleet, replay, simulate_fleet

MAKES = {"Acme": 60, "Borg & Co": 110, "Crux": 160}


def parts(count, seed, makes=MAKES):
    """Lives that go by the make, with noise for a sensor and a heavy-tailed count of errors."""
    rng, tables = np.random.default_rng(seed), []
    for unit in range(count):
        make = list(makes)[unit % len(makes)]
        life = int(makes[make] * rng.uniform(0.8, 1.2))
        cycle = np.arange(1, life + 1)
        errors = np.cumsum(rng.pareto(1, life) * (cycle > life - 15) * 50).round()
        columns = {"cycle": cycle, "noise": rng.normal(size=life), "errors": errors}
        tables.append(pl.DataFrame({"unit": 1000 * seed + unit, "make": make, **columns}))
    return pl.concat(tables).with_columns(failed=1)


def silent(count, seed):
    return parts(count, seed).drop("make", "errors")


def pumps(count, seed):
    return simulate_fleet(count, seed=seed).to_frame().with_columns(failed=1)


@pytest.mark.parametrize(
    ("make", "recipe"), [(pumps, "health"), (parts, "trends"), (silent, "age")]
)
def test_each_recipe_is_chosen_and_ships(make, recipe):
    model, unseen = RulModel(cap=100).fit(make(45, 1)), make(6, 2)
    summary = model.summary()
    assert summary["recipe"] == recipe
    if recipe == "age":
        assert summary["held_out_rmse"] == pytest.approx(summary["age_rmse"], rel=0.02)
    else:
        assert summary["held_out_rmse"] < 0.6 * summary["age_rmse"]

    for updated in (False, True):
        if updated:
            before = model.predict(unseen, all_readings=True)
            assert model.update(make(12, 3))["learned"] == 12
            assert not model.predict(unseen, all_readings=True).equals(before)
        model = pickle.loads(pickle.dumps(model))
        answers, run = model.predict(unseen, all_readings=True), replay(export(model), unseen)
        assert run.figures["mismatches"] == 0
        assert run.predictions["rul"].equals(answers["rul"])
        assert model.evaluate(unseen)["coverage"] >= 0.8


def test_levels_are_used_and_a_new_one_gets_a_status(tmp_path):
    model = RulModel(cap=200).fit(parts(45, 1))
    new = parts(4, 2, MAKES | {"Dyna": 100}).filter(pl.col("cycle") <= 20)
    answers = model.predict(new)
    np.testing.assert_allclose(answers["rul"][:3], np.array([*MAKES.values()]) - 20, atol=15)
    assert answers["status"].str.contains("unknown_level").to_list() == [False] * 3 + [True]
    assert answers["lower"][3] < 40 < 140 < answers["upper"][3]
    assert replay(export(model), new).predictions["status"][-1] == answers["status"][3]

    export(model).save_c_header(tmp_path / "model.h", "pump")
    header = (tmp_path / "model.h").read_text()
    assert '_LEVELS {"Acme", "Borg \\046 Co", "Crux"}' in header
    assert "#define PUMP_LEVEL_MAKE_BORG_CO 1" in header


def test_two_failed_units_are_enough():
    unseen = pumps(30, 9)
    models = [RulModel(cap=125).fit(simulate_fleet(2, seed=seed)) for seed in range(5)]
    assert np.mean([model.evaluate(unseen)["coverage"] for model in models]) >= 0.85


def test_censored_units_are_scored(pump_model):
    figures = pump_model.evaluate(simulate_fleet(20, running=0.5, seed=5))
    assert figures["units"] == 20
    assert "censored" in figures["protocol"]


@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("amplifiers", 0.25),
        ("lasers", 0.2),
        ("milling", 0.95),
        ("bearings", 1),
        ("handpumps", 1.03),
    ],
)
def test_real_fleets_beside_age_alone(data_folder, name, most):
    result = RulModel(cap=real_fleets.CAPS[name], seed=1).backtest(real_fleets.fleet_named(name))
    assert result["rmse"] <= most * result["age_rmse"]
    assert result["crps"] <= 1.1 * result["age_crps"]
    assert result["coverage"] >= 0.85


def test_a_spent_cell_that_is_seen_once(data_folder):
    cells = real_fleets.fleet_named("cells-hust")
    held = np.arange(cells.n_units) % 3 == 0
    model = RulModel(cap=1000).fit(cells.take_units(~held))
    last = read_fleet(
        cells.take_units(held).to_frame().group_by(cells.columns.unit).last(), like=model.columns
    )
    answers = model.predict(last)
    assert (answers["lower"] == 0).mean() >= 0.88
    assert answers["rul"].median() < 100
