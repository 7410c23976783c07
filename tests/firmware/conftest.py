import shutil

import numpy as np
import pytest

import kafedge
from kafedge.edge import export, replay, scripts
from kafedge.edge.connection import connect
from kafedge.edge.device import Command
from kafedge.edge.model_file import ModelFile


@pytest.fixture
def device():
    """The predicting image, just booted in Unicorn with blank flash."""
    with connect() as device:
        yield device


@pytest.fixture
def needs_qemu():
    if not shutil.which("qemu-system-arm"):
        pytest.skip("qemu-system-arm is not installed")


@pytest.fixture(params=["unicorn", "qemu"])
def simulator(request):
    if request.param == "qemu":
        request.getfixturevalue("needs_qemu")
    return request.param


@pytest.fixture(scope="session")
def replay_as_promised():
    """Replay an export, and check that it takes the flash and at most the RAM that it claims."""

    def checked(exported, *data):
        result, promised = replay(exported, *data), exported.summary()
        assert result.figures["flash_bytes"] == promised["flash_bytes"]
        assert 0 <= promised["ram_bytes"] - result.figures["ram_bytes"] < 1024
        return result

    return checked


@pytest.fixture(scope="session")
def stream():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((120, 3)).astype(np.float32)
    return x, np.sin(x).sum(axis=1)


@pytest.fixture(scope="session")
def plain_bin(stream):
    return bytes(export(kafedge.NystromKRLS(budget=4).fit(*stream), precision="int16"))


@pytest.fixture(scope="session")
def learning_bin(stream):
    return bytes(export(kafedge.QKLMS(budget=4).fit(*stream), learn=True))


@pytest.fixture(scope="session")
def life_models():
    """Two small models of the same columns."""
    fleet = kafedge.simulate_fleet(12, life=60)
    return [kafedge.RulModel(params={"budget": size}).fit(fleet) for size in (12, 16)]


@pytest.fixture(scope="session")
def life_bins(life_models):
    return [bytes(export(model)) for model in life_models]


@pytest.fixture(scope="session")
def fleet():
    return kafedge.simulate_test_fleet(3, life=60)


@pytest.fixture(scope="session")
def unit(fleet):
    """A function from a model to the requests for one unit's readings, and the right answers."""

    def readings(model_bin):
        file = ModelFile.open(model_bin)
        script = scripts.for_fleet(file.host, fleet.take_units([0]), file.inputs)
        requests = [
            (Command.READING, np.float32(np.frombuffer(words[:8])).tobytes() + words[8:])
            for _, words in script.requests[1:]
        ]
        return requests, [row.tobytes() for row in script.expected]

    return readings
