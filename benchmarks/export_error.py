"""What each precision costs, for every filter trained on FD001.

Each cell is the largest difference in cycles between the host's prediction and the device's over
all 13,096 test readings. In brackets is the largest error that `export` reported on its probes.
"""

import argparse

import numpy as np

from kafedge import Fleet, RulModel, _native, read_fleet
from kafedge.edge import export
from kafedge.format.device_model import metadata

PRECISIONS = (None, "f32", "int16", "int8")


def cell(model: RulModel, precision: str | None, test: Fleet, expected: np.ndarray) -> str:
    if precision in ("int16", "int8") and "kernel" not in model.filter.params:
        return ""
    exported = export(model, precision=precision)
    readings = test.matrix(metadata(exported.data)["inputs"], np.float32)
    device = _native.EdgeModel(exported.data)
    lives = device.run_fleet(test.starts, test.age.astype(np.float32), readings)[:, 0]
    chosen = "" if precision else f"{device.precision}: "
    return f"{chosen}{np.abs(lives - expected).max():.3f} ({exported.max_error:.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filters", nargs="*", default=list(_native.filter_defaults()))
    parser.add_argument("--features", default="history")
    options = parser.parse_args()

    train = read_fleet("FD001")
    test = read_fleet("FD001", like=train.columns, split="test")
    print("| Filter | Centres | Default | f32 | int16 | int8 |\n" + "| --- " * 6 + "|")
    for name in options.filters:
        model = RulModel(name, features=options.features).fit(train, calibrate=False)
        expected = model.predict(test, all_readings=True)["rul"].to_numpy()
        cells = [cell(model, precision, test, expected) for precision in PRECISIONS]
        print(f"| {name} | {len(model.filter.centers)} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
