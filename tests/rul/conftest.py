import numpy as np
import pytest

from kafedge import RulModel, metrics, read_fleet, simulate_fleet, simulate_test_fleet


@pytest.fixture(scope="session")
def pumps():
    return simulate_fleet(50)


@pytest.fixture(scope="session")
def other_pumps():
    return simulate_test_fleet(200)


@pytest.fixture(scope="session")
def pump_model(pumps):
    return RulModel().fit(pumps)


@pytest.fixture(scope="session")
def engines(cmapss):
    """For a subset's name: the default model, trained once, and the test fleet."""
    cache = {}

    def trained(name):
        if name not in cache:
            model = RulModel().fit(read_fleet(name, split="train"))
            cache[name] = model, read_fleet(name, split="test")
        return cache[name]

    return trained


@pytest.fixture(scope="session")
def judge():
    """RMSE and coverage at each unit's last reading."""

    def figures(model, fleet):
        answers, true = model.predict(fleet), np.minimum(fleet.life[fleet.last], model.cap)
        covered = metrics.coverage(answers["lower"], answers["upper"], true)
        return metrics.rmse(answers["rul"], true), covered

    return figures
