import numpy as np
import pytest

import kafedge
from kafedge.edge import export
from kafedge.format.device_model import metadata


@pytest.fixture(scope="package")
def fleet():
    return kafedge.simulate_fleet()


@pytest.fixture(scope="package")
def model(fleet):
    return kafedge.RulModel(params={"budget": 48}).fit(fleet)


@pytest.fixture(scope="package")
def model_bin(model):
    return export(model).data


@pytest.fixture(scope="package")
def rows(fleet, model_bin):
    """The starts, ages and readings of three units, as a device takes them."""
    starts = fleet.starts[:4]
    readings = fleet.matrix(metadata(model_bin)["inputs"], np.float32)[: starts[-1]]
    return starts, fleet.age[: starts[-1]].astype(np.float32), np.array(readings, order="C")
