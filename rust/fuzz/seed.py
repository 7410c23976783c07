"""Writes the starting inputs of the fuzz targets: a small model of every kind, with readings."""

from pathlib import Path

import numpy as np
import polars as pl

from kafedge import RulModel, StreamModel, _native, read_fleet, simulate_fleet
from kafedge.edge import export
from kafedge.edge.model_file import ModelFile
from kafedge.filters import FILTERS

# Commands of the serial protocol.
SAVE, RESTORE, PROGRESS = 3, 4, 5
NEW_UNIT, READING, PREDICT, LEARN, UNIT_FAILED, FAILURE_PROBABILITY = range(0x20, 0x26)
STREAM, REPORT, READING_F64 = range(0x26, 0x29)


def write(name: str, model_bin: bytes, rows: np.ndarray) -> None:
    """Each row is an age and a reading, or a target and an input."""
    words = np.ascontiguousarray(rows, "<f4").view("<u4").tolist()
    requests = [[command, *row] for row in words[:6] for command in (READING, LEARN, STREAM)]
    ages = np.array(rows[:, :1], "<f8").view("<u4").tolist()
    requests += [
        [PROGRESS],
        *([READING_F64, *ages[row], *words[row][1:]] for row in range(6, 12)),
        [REPORT, 0],
        [PREDICT, *words[0][1:]],
        [FAILURE_PROBABILITY, words[-1][0]],
        [SAVE],
        [UNIT_FAILED, words[-1][0]],
        [RESTORE],
        [NEW_UNIT],
    ]
    scripts = {
        "model": np.ravel(words),
        "journal": np.random.default_rng(0).integers(2**12, size=40),
        "frames": np.concatenate([[len(request), *request] for request in requests]),
    }
    for target, script in scripts.items():
        folder = Path(__file__).parent / "corpus" / target
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(model_bin + script.astype("<u4").tobytes())


def main() -> None:
    rows = np.random.default_rng(0).standard_normal((16, 4))
    for name, defaults in _native.filter_defaults().items():
        budget = {"budget": 8} if "budget" in defaults else {}
        fitted = FILTERS[name](**budget).fit(rows[:5, 1:], rows[:5, 0])
        write(f"{name}-learn", export(fitted, learn=True).data, rows)
        for precision in ("f32", "int16", "int8") if budget else ("f32",):
            write(f"{name}-{precision}", export(fitted, precision=precision).data, rows)

    stream = StreamModel(output_lags=1, max_bytes=10_000).partial_fit(rows[:, 1:], rows[:, 0])
    write("stream", export(stream).data, rows)
    pair = StreamModel(input_lags=1, max_bytes=12_000).partial_fit(rows[:, 1:], rows[:, :2])
    write("stream-pair", export(pair).data, rows)

    # Few columns, so that each model fits the fuzzed device's bank.
    table = simulate_fleet(regimes=2).to_frame()
    make = pl.when(pl.col("unit") % 2 == 0).then(pl.lit("even")).otherwise(pl.lit("odd"))
    fleet = read_fleet(table.select("unit", "cycle", "load", "vibration", "flow", make=make))
    for recipe in ("health", "trends", "age", "raw"):
        model = RulModel(params={"budget": 8}, features=recipe).fit(fleet)
        for learn in (False, True):
            model_bin = export(model, learn=learn, record=4).data
            inputs = ModelFile.open(model_bin).inputs
            readings = fleet.matrix(inputs.names, np.float32, inputs.levels)
            write(f"{recipe}-{learn}", model_bin, np.column_stack([fleet.age, readings])[:16])


if __name__ == "__main__":
    main()
