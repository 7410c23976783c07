"""Stream models on the firmware."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from kafedge import KLMS, StreamModel, _native, format
from kafedge.edge import export, replay
from kafedge.edge.connection import connect
from kafedge.edge.device import Command, RefusedError
from kafedge.errors import ExportError, KafedgeError
from streams.signals import oscillator, plant

X, y, _ = plant(400)
Y = np.column_stack([y, X[:, 1] * X[:, 2], -y])


@pytest.mark.parametrize(
    ("method", "lags", "inputs", "targets"),
    [("partial_fit", 0, X, y), ("fit", 2, X, y), ("partial_fit", 1, X, Y), ("fit", 2, None, y)],
    ids=["plain", "tuned", "three outputs", "no inputs"],
)
def test_it_learns_bit_for_bit_in_32_kib(method, lags, inputs, targets):
    model = StreamModel(input_lags=lags, output_lags=lags, max_bytes=32 * 1024)
    getattr(model, method)(None if inputs is None else inputs[:340], targets[:340])
    exported, later = export(model, ram=32 * 1024), targets[340:].copy()
    later[5], later[20] = np.nan, 1e4
    if inputs is not None:
        inputs = np.where(np.arange(180).reshape(60, 3) % 17, inputs[340:], np.nan)
    result = replay(exported, inputs, later)
    assert result.figures["mismatches"] == 0
    assert result.figures["ram_bytes"] <= exported.summary()["ram_bytes"]
    expected, deviations = model.adapt(inputs, later, return_std=True)
    assert np.median(np.abs(result.predictions - expected) / deviations) < 0.02


def test_a_device_starts_from_one_sample_and_keeps_what_it_learned():
    model = StreamModel(output_lags=1, max_bytes=12_000)
    model.learn_one(X[0], y[0])
    data, rows = export(model).data, np.column_stack([y, X]).astype("<f4")[1:60]
    expected = _native.EdgeModel(data).adapt(rows[:, 1:].copy(), rows[:, 0].copy())
    with connect(learns=True) as device:
        device.install(data)
        replies = device.call_all((Command.LEARN, row.tobytes()) for row in rows[:40])
        device.call(Command.SAVE)
        device.call(Command.LEARN, rows[0].tobytes())
        device.call(Command.RESTORE)
        replies += device.call_all((Command.LEARN, row.tobytes()) for row in rows[40:])
    assert b"".join(reply[4:] for reply in replies) == expected.tobytes()
    assert_allclose(expected, model.adapt(X[1:60], y[1:60]), rtol=0.01)


def test_firmware_that_only_predicts_says_so():
    with connect(learns=False) as device, pytest.raises(RefusedError, match="only predicts"):
        device.install(export(StreamModel().partial_fit(X, y)).data)


def test_what_a_device_cannot_run_is_refused():
    with pytest.raises(ExportError, match="one output"):
        export(KLMS(bandwidth=1).fit(X, Y))
    with pytest.raises(ExportError, match="dtype"):
        export(StreamModel().partial_fit(X + 1e9, y))
    u, outputs = oscillator()
    single = StreamModel(input_lags=1, output_lags=2, dtype="float32").fit(u, outputs)
    assert export(single).max_error < 0.01 * outputs.std()


def test_a_damaged_model_is_refused_or_runs():
    random = np.random.default_rng(0)
    model = StreamModel(input_lags=1, output_lags=1, max_bytes=10_000).partial_fit(X, y)
    sections, refused = format.read(export(model).data), 0
    damage = np.array([np.nan, np.inf, -1, 0, 1e-45, 1e-44, 0.5, 3, 1e9, 1e38], "<f4")
    for _ in range(500):
        words = np.frombuffer(sections["STRM"], "<f4").copy()
        words[random.integers(len(words), size=3)] = random.choice(damage, 3)
        words[random.integers(20) if random.random() < 0.3 else -1] = random.choice(damage)
        try:
            stream = _native.Stream.from_bytes(words.tobytes())
        except KafedgeError:
            refused += 1
        else:
            reports = stream.adapt(X[:8].astype("f4"), y[:8, None].astype("f4"))
            assert np.isfinite(reports[::3]).all()
    assert 0 < refused < 500
