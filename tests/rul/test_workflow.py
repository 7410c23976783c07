"""`update` and `tune`."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from joblib import parallel_config

from kafedge import RulModel
from kafedge.cli import train, update
from kafedge.cli import tune as tune_command
from kafedge.rul.tuning import tune


@pytest.fixture(scope="module")
def first_ten(pumps):
    return pumps.take_units(np.arange(10))


def run(module, *arguments):
    result = CliRunner().invoke(module.command, [*map(str, arguments), "--json"])
    assert result.exit_code == 0, result.exception
    return json.loads(result.stdout), result.stderr


def test_updates_improve_the_model_in_the_same_memory(pumps, first_ten, other_pumps, judge):
    model = RulModel().fit(first_ten)
    before, memory = judge(model, other_pumps)[0], model.filter.memory_bytes
    assert model.update(pumps) == {"learned": 40, "already_known": 10, "still_running": 0}
    rmse, coverage = judge(model, other_pumps)
    assert rmse < before
    assert 0.85 <= coverage <= 0.98
    assert model.filter.memory_bytes == memory


def test_a_history_is_learned_once_under_any_name(pump_model, pumps):
    model = pickle.loads(saved := pickle.dumps(pump_model))
    renamed = replace(pumps, units="pump " + pumps.units.cast(str))
    assert model.update(renamed.take_rows(renamed.age > 30))["learned"] == 0
    assert pickle.dumps(model) == saved


def test_running_units_do_not_update_the_model(pump_model, other_pumps):
    model = pickle.loads(saved := pickle.dumps(pump_model))
    unlabelled = replace(other_pumps, truth=None)
    with pytest.raises(ValueError, match="no common end state"):
        model.update(unlabelled)
    running = replace(unlabelled, failed=np.zeros(other_pumps.n_units, bool))
    assert model.update(running)["still_running"] == other_pumps.n_units
    assert pickle.dumps(model) == saved


def test_tuning_picks_the_best_and_survives_bad_trials(first_ten):
    tuned = tune(first_ten, RulModel("qklms"), {"bandwidth": [-1, 0.05, 3]}, folds=2)
    assert [trial.params["bandwidth"] for trial in tuned.trials] == [3, 0.05, -1]
    assert "-1" in tuned.trials[-1].error
    assert tuned.model.filter.params["bandwidth"] == 3


def test_a_dask_cluster_gives_the_same_trials(first_ten):
    from distributed import Client, LocalCluster

    def search(**options):
        return tune(first_ten, RulModel("rls"), trials=3, folds=2, **options).trials

    cluster = LocalCluster(
        n_workers=2, host="127.0.0.1", protocol="tcp", dashboard_address=None, processes=False
    )
    with cluster, Client(cluster), parallel_config(backend="dask"):
        on_dask = search(n_jobs=-1)
        assert cluster.scheduler.n_tasks > 0
    assert on_dask == search()


def test_the_commands(pumps, first_ten, tmp_path):
    old, new, model = (tmp_path / name for name in ("old.csv", "new.csv", "model.kaf"))
    first_ten.to_frame().write_csv(old)
    pumps.take_units(np.arange(13)).to_frame().write_csv(new)

    summary, notes = run(train, old, "-o", model, "--filter", "KRLS", "--set", "budget=50")
    assert summary["centers"] == 50
    assert "taken as failed" in notes
    assert "evenly spread subset" in notes

    search = ["--search", "budget=20,60", "--folds", 2, "--jobs", 1]
    summary, _ = run(tune_command, old, "-o", model, *search)
    assert summary["params"]["budget"] == summary["trials"][0]["params"]["budget"]

    assert run(update, model, new)[0]["learned"] == 3
    assert run(update, model, new)[0]["learned"] == 0
