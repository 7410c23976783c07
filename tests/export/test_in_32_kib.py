"""Learning on real data, in the simulated Cortex-M4F."""

from dataclasses import replace

import numpy as np

from kafedge import KRLST, RulModel, read_fleet
from kafedge.edge import export, replay


def test_a_filter_tracks_the_santa_fe_laser(data_folder):
    series = np.loadtxt(data_folder / "series" / "santafe.dat")[:800] / 100
    windows = np.lib.stride_tricks.sliding_window_view(series, 11)
    x, y = windows[:, :-1], windows[:, -1]
    run = replay(
        export(KRLST(bandwidth=1, budget=64).fit(x[:10], y[:10]), learn=True), x[10:], y[10:]
    )
    assert run.figures["mismatches"] == 0
    assert run.figures["ram_bytes"] <= 32 * 1024
    linear = x @ np.linalg.lstsq(x, y)[0]
    assert np.square(run.predictions - y[10:])[-300:].sum() < np.square(linear - y)[-300:].sum() / 2


def test_a_model_of_ten_units_learns_from_two_failures(cmapss):
    fleet = read_fleet("FD001")
    model = RulModel(params={"budget": 96}).fit(fleet.take_units(range(10)))
    later = replace(fleet.take_units([10, 11, 12]), failed=np.ones(3, bool))
    exported = export(model, learn=True)
    run = replay(exported, later)
    assert run.figures["mismatches"] == 0
    assert run.figures["ram_bytes"] <= 32 * 1024

    never_told = replay(exported, replace(later, failed=None)).predictions["rul"]
    assert (never_told - model.predict(later, all_readings=True)["rul"]).abs().max() < 0.5
    change = (run.predictions["rul"] - never_told).abs()
    assert change[: later.starts[1]].max() == 0
    assert change[later.starts[2] :].max() > 0.1
