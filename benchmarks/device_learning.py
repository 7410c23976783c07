"""Does learning on the device help a model that was trained on only ten FD001 units?

Each trial trains on ten units drawn at random, and tells the device's runtime of the other units'
failures one by one. It is scored on the test set beside the host's `update` and a full retraining.
"""

import argparse

import numpy as np
from numpy.typing import NDArray

from kafedge import Fleet, RulModel, _native, metrics, read_fleet
from kafedge.edge import export, replay
from kafedge.edge.exporter import RECORD_ROWS
from kafedge.format.device_model import metadata

FIRST_UNITS = 10
FAILURES = (0, 5, 10, 20, 40, 90)


def device_lives(model_bin: bytes, failed: list[Fleet], test: Fleet) -> NDArray[np.float32]:
    """Each test unit's last answer from a device that has seen these units fail."""
    fleets, names = [*failed, test], metadata(model_bin)["inputs"]
    lengths = np.concatenate([np.diff(fleet.starts) for fleet in fleets])
    ages = np.concatenate([fleet.age for fleet in fleets], dtype=np.float32)
    readings = np.vstack([fleet.matrix(names, np.float32) for fleet in fleets])
    failures = np.array([unit.age[-1] for unit in failed] + [np.nan] * test.n_units, np.float32)
    answers = _native.EdgeModel(model_bin).run_fleet(
        np.append(0, lengths.cumsum()), ages, np.ascontiguousarray(readings), failures
    )
    return answers[-test.n_rows :, 0][test.last]


def trial(train: Fleet, test: Fleet, seed: int, budget: int, record: int) -> list[list[float]]:
    """For each number of failures, the RMSE on the device, after `update`, and retrained."""
    order = np.random.default_rng(seed).permutation(train.n_units)
    first, later = order[:FIRST_UNITS], order[FIRST_UNITS:]

    def trained(units: NDArray[np.int64]) -> RulModel:
        model = RulModel(params={"budget": budget}, cap=125, seed=seed, all_failed=True)
        return model.fit(train.take_units(units), calibrate=False)

    model = trained(first)
    exported = export(model, learn=True, record=record)
    if seed == 0:
        print(exported, replay(exported, train.take_units(later[:2])).figures, sep="\n")
    truth, errors = np.minimum(metrics.true_life(test)[test.last], model.cap), []
    for count in FAILURES:
        if count:
            model.update(train.take_units(later[:count]), all_failed=True)
        lives = [
            device_lives(exported.data, [train.take_units([unit]) for unit in later[:count]], test),
            model.predict(test)["rul"],
            trained(order[: FIRST_UNITS + count]).predict(test)["rul"],
        ]
        errors.append([metrics.rmse(predicted, truth) for predicted in lives])
    return errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--budget", type=int, default=96)
    parser.add_argument("--record", type=int, default=RECORD_ROWS)
    options = parser.parse_args()

    train = read_fleet("FD001")
    test = read_fleet("FD001", like=train.columns, split="test")
    errors = np.array(
        [trial(train, test, seed, options.budget, options.record) for seed in range(options.trials)]
    )
    print("| Failures | On the device | Draws that improved | `kafedge update` | Retrained |")
    print("| --- | --- | --- | --- | --- |")
    for place, count in enumerate(FAILURES):
        device, updated, retrained = errors[:, place].mean(axis=0)
        improved = (errors[:, place, 0] < errors[:, 0, 0]).sum()
        print(f"| {count} | {device:.1f} | {improved} | {updated:.1f} | {retrained:.1f} |")


if __name__ == "__main__":
    main()
