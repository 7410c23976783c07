import os
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import c_runtime as c


@pytest.fixture(scope="session")
def data_folder():
    """The public data sets, which are not part of the repository."""
    folder = os.environ.get("KAFEDGE_TEST_DATA")
    if not folder:
        pytest.skip("set KAFEDGE_TEST_DATA to the folder of data sets (see docs/architecture.md)")
    return Path(folder)


@pytest.fixture(scope="session")
def cmapss(data_folder):
    """Make names such as FD001 resolve to the local copy."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KAFEDGE_DATA", str(data_folder / "cmapss"))
        yield data_folder / "cmapss"


@pytest.fixture(scope="session")
def c_runtime():
    """From a model.bin to the C library, started on it."""
    return partial(c.Runtime, c.build())


@pytest.fixture(
    scope="session", params=["debutanizer", "turbine-nox", "air-quality", "bike", "robot-arm"]
)
def stream(request, data_folder):
    """A real signal's name, its raw inputs and its first target."""
    path = data_folder / "streams" / f"{request.param}.csv"
    table, inputs = np.loadtxt(path, delimiter=",", skiprows=1), 21 if "robot" in path.name else -1
    return request.param, table[:, :inputs], table[:, inputs]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has all the data and tools, so a skip there hides a check."""
    report = yield
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr[-1]}"
    return report
