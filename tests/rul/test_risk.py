"""The distribution of life and its views, on the host and on the device."""

import struct

import numpy as np
import polars as pl
import pytest

from kafedge import SettingError, export, simulate_fleet
from kafedge.edge.connection import connect
from kafedge.edge.device import Command, RefusedError


def test_the_interval_and_p_fail_are_views_of_the_survival_curve(pump_model, other_pumps):
    times = np.linspace(0, pump_model.cap, 51)
    curves = pump_model.survival(other_pumps, times)["survival"].to_numpy().reshape(-1, 51)
    assert (np.diff(curves) <= 0).all()
    assert ((curves >= 0) & (curves <= 1)).all()

    answers = pump_model.predict(other_pumps, within=times[10])
    np.testing.assert_allclose(answers["p_fail"], 1 - curves[:, 10], atol=1e-6)
    inner = ((answers["lower"] > 5) & (answers["upper"] < pump_model.cap - 5)).to_numpy()
    for bound, share in ("lower", 0.95), ("upper", 0.05):
        at = [
            np.interp(time, times, curve)
            for time, curve in zip(answers[bound], curves, strict=True)
        ]
        assert np.median(np.array(at)[inner]) == pytest.approx(share, abs=0.02)


@pytest.mark.parametrize("within", [10, 40])
def test_as_many_fail_as_were_expected_to(pump_model, within):
    fleet = simulate_fleet(150, seed=9)
    risk = pump_model.predict(fleet, all_readings=True, within=within)["p_fail"].to_numpy()
    failed = fleet.time_to_last <= within
    assert risk.mean() == pytest.approx(failed.mean(), rel=0.15)
    assert failed[risk < 0.01].mean() < 0.01
    assert failed[risk > 0.9].mean() > 0.9


def test_dearer_failures_replace_more_units(pump_model, other_pumps):
    counts = []
    for cost in (1, 3, 10, 100):
        answers = pump_model.predict(other_pumps, within=10, failure_cost=cost)
        over = pl.col("p_fail") > pump_model.replacement_threshold(10, cost)
        assert answers.select((pl.col("action") == "replace") == over).to_series().all()
        counts.append((answers["action"] == "replace").sum())
    assert counts == sorted(counts)
    assert counts[0] == 0 < counts[1] < counts[-1]


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"within": 1e6}, "from 0 to the model's cap"),
        ({"within": -1}, "positive"),
        ({"failure_cost": 10}, "needs `within`"),
        ({"within": 10, "failure_cost": float("nan")}, "positive"),
    ],
)
def test_refusals(pump_model, other_pumps, options, problem):
    with pytest.raises(SettingError, match=problem):
        pump_model.predict(other_pumps, **options)


def test_c_and_the_serial_protocol_give_the_hosts_probability(pump_model, c_runtime):
    fleet, data = simulate_fleet(1, seed=4), bytes(export(pump_model))
    expected = pump_model.predict(fleet, all_readings=True, within=25)["p_fail"].to_list()
    runtime, from_c, from_serial = c_runtime(data), [], []
    time = struct.pack("<f", 25)
    with connect() as device:
        device.install(data)
        with pytest.raises(RefusedError):
            device.call(Command.FAILURE_PROBABILITY, time)
        for age, row in zip(fleet.age, fleet.matrix(pump_model._trained.inputs.names), strict=True):
            runtime.step(age, row)
            from_c.append(runtime.failure_probability(25))
            device.call(Command.READING, np.float32([age, *row]).tobytes())
            from_serial.append(
                struct.unpack("<If", device.call(Command.FAILURE_PROBABILITY, time))[1]
            )
    assert from_c == from_serial == expected
    assert min(expected) < 0.01 < 0.99 < max(expected)
