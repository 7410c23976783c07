"""Eight real fleets, beside age alone and LightGBM: python -m benchmarks.real_fleets [FLEET ...]

It reads `fleets/` in KAFEDGE_TEST_DATA. docs/real-fleets.md gives the protocol.
"""

import argparse
import os
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from kafedge import Fleet, RulModel, metrics, read_fleet
from kafedge.rul.samples.histories import Histories
from kafedge.rul.selection.backtest import deal

CAPS = {
    "cells-mit": 375,
    "cells-hust": 1000,
    "amplifiers": 500,
    "lasers": 2000,
    "milling": 12,
    "bearings": 100,
    "drives": 80,
    "handpumps": 80,
}
BOOSTING = {"num_leaves": 15, "learning_rate": 0.06, "feature_fraction": 0.5, "verbose": -1}


def fleet_named(name: str) -> Fleet:
    return read_fleet(next((Path(os.environ["KAFEDGE_TEST_DATA"]) / "fleets").glob(f"{name}.*")))


def rolling_features(fleet: Fleet) -> np.ndarray:
    """The age; each column's fast mean; and that less a slow one, and less the early mean."""
    fast, slow, early = (max(round(np.median(np.diff(fleet.starts)) / n), 1) for n in (50, 8, 10))
    table = pl.DataFrame(fleet.matrix(fleet.names), nan_to_null=True)
    sensors, place = pl.col(table.columns), pl.int_range(pl.len())
    first = pl.when(place < early).then(sensors)
    means = [sensors.rolling_mean(rows, min_samples=1) for rows in (fast, slow)]
    means.append(first.fill_null(0).cum_sum() / first.is_not_null().cum_sum())
    table = table.with_columns(unit=fleet.unit_index)
    level, *others = (table.select(mean.over("unit")).to_numpy() for mean in means)
    return np.column_stack([fleet.age, level, *(level - other for other in others)])


def boosted_trees(fleet: Fleet, model: RulModel, **settings: int) -> float:
    """LightGBM's RMSE on the folds of the model's backtest."""
    import lightgbm

    histories, cap, x = Histories.of(fleet, []), model.settings.cap, rolling_features(fleet)
    life, predicted = histories.life.clip(0, cap), np.zeros(fleet.n_rows)
    for units in deal(fleet, model.settings, 4)[0].held_out:
        held = units[fleet.unit_index]
        weight = ~held * histories.censoring_weights(histories.lifetimes[~units], cap)
        known = lightgbm.Dataset(x[weight > 0], life[weight > 0], weight=weight[weight > 0])
        # Its default of 20 rows a leaf would leave it few splits on the smallest fleets.
        leaf = {"min_data_in_leaf": int(np.clip((weight > 0).sum() // 40, 2, 20))}
        predicted[held] = (
            lightgbm.train(BOOSTING | leaf | settings, known, 120)
            .predict(x[held], **settings)
            .clip(0, cap)
        )
    return metrics.rmse(predicted, life, histories.censoring_weights(histories.lifetimes, cap))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fleets", nargs="*", default=list(CAPS))
    parser.add_argument("--draws", type=int, default=3)
    arguments, ratios = parser.parse_args(), []
    print(
        "| Fleet | Units, failed | Cap | kafedge | Age alone | LightGBM | Ratio "
        "| Coverage | CRPS ratio | Recipes |"
    )
    print("| --- " * 10 + "|")
    for name in arguments.fleets:
        fleet = fleet_named(name)
        models = [RulModel(cap=CAPS[name], seed=seed) for seed in range(1, arguments.draws + 1)]
        results = [model.backtest(fleet) for model in models]
        keys = ("rmse", "age_rmse", "coverage", "crps", "age_crps")
        ours, age, coverage, crps, age_crps = (np.mean([it[key] for it in results]) for key in keys)
        trees = np.mean([boosted_trees(fleet, model) for model in models])
        ratios.append(ours / min(age, trees))
        recipes = sum((Counter(it["recipes"]) for it in results), Counter())
        cells = [f"{fleet.n_units}, {fleet.failed.sum()}", f"{CAPS[name]:,}"]
        cells += [f"{rmse:#.3g}".rstrip(".") for rmse in (ours, age, trees)]
        cells += [f"{share:.2f}" for share in (ratios[-1], coverage, crps / age_crps)]
        cells += [", ".join(f"{count} {recipe}" for recipe, count in recipes.most_common())]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
    print(f"\nGeometric mean of the ratios: {np.exp(np.log(ratios).mean()):.3f}")


if __name__ == "__main__":
    main()
