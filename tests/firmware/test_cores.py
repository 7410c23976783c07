"""The kit's library on each core: the host's bits, within a limit of instructions."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from benchmarks import cores
from benchmarks.machine import CORES

import kafedge
from kafedge.edge import export

LIMITS = {
    **dict.fromkeys(("M4F", "M33", "M33, softfp"), 17_000),
    "M3": 95_000,
    "M0+": 160_000,
    "RV32IMC": 92_000,
}


@pytest.fixture(params=LIMITS)
def core(request):
    if not shutil.which(compiler := CORES[request.param].compiler):
        pytest.skip(f"{compiler} is not installed")
    return request.param


def test_a_reading_of_the_default_model_keeps_to_its_limit(cmapss, core):
    exported, histories = cores.default_model()
    library = cores.Library(core, exported)
    for ages, readings in histories:
        library.follow((ages[:12], readings[:12]))
    assert 0.8 * LIMITS[core] < library.most["step"] <= LIMITS[core]


@pytest.mark.parametrize("precision", ["int16", "int8"])
def test_a_narrow_kernel_gives_the_hosts_bits(core, precision):
    """Its rate is beyond 16 bits, for which a Cortex-M0 multiplies in another way."""
    x = np.random.default_rng(0).standard_normal((20, 3)).astype(np.float32)
    filter_ = kafedge.KLMS(bandwidth=0.004).fit(x, x[:, 0])
    library, rows = cores.Library(core, export(filter_, precision=precision)), x * np.float32(1.002)
    expected = library.file.host.predict(rows)
    assert np.abs(expected).max() > 0.01
    for row, answer in zip(rows, expected, strict=True):
        library.call("predict", library.runtime, *library.row(row), library.output)
        assert library.machine.get(library.output, 4) == answer.tobytes()


def test_the_manual_gives_the_worst_case_of_every_call():
    root = Path(__file__).parents[2]
    declared = re.findall(
        r"^\w+ kafedge_(\w+)\(", (root / "rust/c/include/kafedge.h").read_text(), re.M
    )
    section = (root / "docs/edge.md").read_text("utf-8").split("## Every call")[1].split("\n## ")[0]
    assert len(declared) > 10
    assert set(declared) <= set(re.findall(r"`(\w+)`", section))
