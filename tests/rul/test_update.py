"""`update` loses nothing, counts nothing twice, and takes no unit of another kind."""

import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

from kafedge import RulModel, TrainingError, read_fleet, simulate_fleet

LIFE = 60


@pytest.fixture(scope="module")
def fleet():
    return simulate_fleet(20, life=LIFE)


@pytest.fixture(scope="module")
def first(fleet):
    return fleet.take_units(np.arange(12))


@pytest.fixture(scope="module")
def saved(first):
    return pickle.dumps(RulModel().fit(first))


@pytest.fixture
def model(saved):
    return pickle.loads(saved)


@pytest.fixture
def batches(fleet):
    return [fleet.take_units(np.arange(start, start + 4)) for start in (12, 16)]


def size(model):
    return model.summary()["units"], model.summary()["readings"]


def test_two_threads_both_count(model, fleet, batches):
    with ThreadPoolExecutor(2) as pool:
        assert [counts["learned"] for counts in pool.map(model.update, batches)] == [4, 4]
    assert size(model) == (20, fleet.n_rows)


def test_two_processes_both_count(model, fleet, batches, tmp_path):
    model.save(tmp_path / "model.kaf")
    for at, batch in enumerate(batches):
        batch.to_frame().write_csv(tmp_path / f"{at}.csv")
    command = [sys.executable, "-m", "kafedge", "update", tmp_path / "model.kaf", "--json"]
    processes = [
        subprocess.Popen([*command, tmp_path / f"{at}.csv"], stdout=subprocess.PIPE)
        for at in range(2)
    ]
    assert [json.loads(process.communicate()[0])["learned"] for process in processes] == [4, 4]
    assert size(RulModel.load(tmp_path / "model.kaf")) == (20, fleet.n_rows)


def test_a_unit_that_was_running_counts_once(fleet):
    whole = fleet.to_frame().with_columns(failed=1)
    is_old = pl.col("unit") <= 14
    earlier = whole.filter(is_old | (pl.col("cycle") <= 30)).with_columns(failed=is_old.cast(int))
    model = RulModel(cap=15).fit(earlier)
    stranger = RulModel(cap=15).fit(whole.filter(is_old))
    before = [it.summary()["examples"] for it in (model, stranger)]
    for it in model, stranger:
        assert it.update(whole) == {"learned": 6, "already_known": 14, "still_running": 0}
        assert size(it) == (20, fleet.n_rows)
    assert model.summary()["examples"] - before[0] < stranger.summary()["examples"] - before[1]
    assert model.update(whole)["learned"] == 0


COPIES = {
    "two decimals": pl.col(pl.Float64).round(2),
    "four digits": pl.col(pl.Float64).round_sig_figs(4),
    "single precision": pl.col(pl.Float64).cast(pl.Float32),
}


@pytest.mark.parametrize("copy", COPIES)
def test_rounded_copies_are_known_and_rounded_strangers_are_not(copy, model, first, fleet, saved):
    assert model.update(first.to_frame().with_columns(COPIES[copy]))["learned"] == 0
    assert pickle.dumps(model) == saved
    assert model.update(fleet.to_frame().with_columns(COPIES[copy]))["learned"] == 8
    assert model.update(fleet)["learned"] == 0


@pytest.mark.parametrize("copy", COPIES)
def test_a_unit_and_its_copy_in_one_table_count_once(copy, model, batches):
    new = batches[0].to_frame()
    again = new.with_columns(COPIES[copy], pl.col("unit") + 100)
    counts = model.update(pl.concat([new, again], how="vertical_relaxed"))
    assert (counts["learned"], counts["already_known"]) == (4, 4)


def test_units_under_another_load_are_refused(model, saved):
    with pytest.raises(TrainingError, match=r"(?i)train anew"):
        model.update(simulate_fleet(5, seed=3, life=LIFE, regimes=4))
    assert pickle.dumps(model) == saved


def test_a_model_of_fd001_refuses_the_engines_of_fd002(engines):
    model = pickle.loads(pickle.dumps(engines("FD001")[0]))
    with pytest.raises(TrainingError, match=r"conditions.*never saw"):
        model.update(read_fleet("FD002").take_units(np.arange(10)))
