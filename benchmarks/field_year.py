"""A year in the field, through the kit's C: python -m benchmarks.field_year

tests/export/field/year.c is the device. Its answer on each day must be, bit for bit, the one that
the host gives to one reading a day. The tests run the same year with fewer readings.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kafedge import RulModel, _native, simulate_fleet
from kafedge.edge import export
from kafedge.format.device_model import metadata

SOURCES = Path(__file__).parents[1] / "tests/export/field"
DAYS, UPDATE_DAY = 365, 200


def two_models(folder: Path) -> list[bytes]:
    """Of pumps that are read once a day. It writes their headers, and a kit, too."""
    fleet, models = simulate_fleet(30, life=400), []
    for name, budget in (("first", 24), ("second", 32)):
        exported = export(RulModel(features="health", params={"budget": budget}).fit(fleet))
        exported.save_c_header(folder / f"{name}.h", name)
        models.append(exported.data)
    exported.save_kit(folder / "kit")
    return models


def compiled(name: str, folder: Path, library: Sequence[object]) -> Path:
    options = ["-std=c11", "-O2", "-Wall", "-Wextra", "-Werror", f"-I{folder}", "-o", folder / name]
    subprocess.run(map(str, ["cc", SOURCES / f"{name}.c", *options, *library, "-lm"]), check=True)
    return folder / name


def year(program: Path, models: list[bytes], readings_a_day: int) -> dict[str, int]:
    fleet = simulate_fleet(10, seed=1, life=400)
    unit = fleet.take_units([int(np.argmax(np.diff(fleet.starts) >= DAYS))])
    rows = np.ascontiguousarray(unit.matrix(metadata(models[0])["inputs"], np.float32)[:DAYS])
    command = [str(program), str(readings_a_day)]
    done = subprocess.run(command, input=rows.tobytes(), capture_output=True)
    assert done.returncode == 0, done.stderr
    given = np.frombuffer(done.stdout, [("lives", "f4", 3), ("status", "u4")])
    first, second = (
        _native.EdgeModel(model).run_fleet(np.array([0, DAYS]), 1.0 + np.arange(DAYS), rows)
        for model in models
    )
    expected = np.vstack([first[:UPDATE_DAY], second[UPDATE_DAY:]])
    differs = np.column_stack([given["lives"], given["status"]]) != expected
    return {**json.loads(done.stderr), "days_that_differ": int(differs.any(axis=1).sum())}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hertz", type=int, default=10, help="Readings a second.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        models = two_models(folder)
        program = compiled("year", folder, [f"-I{folder}/kit", folder / "kit/kafedge.c"])
        print(year(program, models, 86_400 * parser.parse_args().hertz))
