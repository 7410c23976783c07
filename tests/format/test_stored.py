"""Files that a release saved must open, whole, in every later one. They are never regenerated.

They hold a model of `simulate_fleet(10)`, and each filter after the first half of `stream`.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import kafedge
from kafedge.edge import replay
from kafedge.filters import FILTERS

STORED = Path(__file__).parent / "version-1"
ANSWERS = json.loads((STORED / "answers.json").read_text())


def stream():
    step = np.arange(24)
    X = 2 * np.column_stack([np.sin(step), np.cos(1.7 * step)])
    return X, np.sin(X[:, 0]) + X[:, 1] / 2


@pytest.mark.parametrize("name", ANSWERS["filters"])
def test_a_stored_filter_goes_on_learning(name):
    X, y = stream()
    stored = kafedge.load(STORED / f"{name}.kaf")
    assert type(stored) is FILTERS[name]
    assert_allclose(stored.adapt(X[12:], y[12:]), ANSWERS["filters"][name], atol=1e-7)


def test_a_stored_model_predicts_replays_and_learns():
    model = kafedge.load(STORED / "model.kaf")
    fleet = kafedge.read_fleet(STORED / "readings.csv", like=model.columns)
    assert_allclose(model.predict(fleet, all_readings=True)["rul"], ANSWERS["life"], atol=1e-4)
    assert_allclose(
        replay(STORED / "model.bin", fleet).predictions["rul"], ANSWERS["life"], atol=1e-4
    )

    before = model.summary()["failed_units"]
    model.update(kafedge.simulate_fleet(6, seed=1))
    assert model.summary()["failed_units"] == before + 6
