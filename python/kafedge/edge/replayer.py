"""Runs data through the firmware, and holds every answer to the host's."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from kafedge import _native, metrics
from kafedge.data import Fleet, as_fleet
from kafedge.edge import scripts, streams
from kafedge.edge.connection import BAUD, connect
from kafedge.edge.device import Device
from kafedge.edge.model_file import ModelFile, ModelSource
from kafedge.edge.scripts import Script, Words
from kafedge.errors import SettingError
from kafedge.pipeline import Rows
from kafedge.rul.answers import Answers
from kafedge.rul.evaluation import evaluate

# Unicorn is slow while its clock runs, so it clocks a spread of rows: fewer, the longer each takes.
_LEAST_CLOCKED, _MOST_CLOCKED = 8, 100
_CLOCKED_TICKS = 1_500_000


@dataclass(frozen=True)
class Replay:
    """What the firmware answered, and what that took. `replay` makes one.

    Attributes
    ----------
    figures : dict
        What `kafedge replay` prints: `mismatches`, `most_instructions`, `ram_bytes` and more.
    predictions : polars.DataFrame or ndarray
        `unit, time, rul, lower, upper, status` for each reading, or another model's outputs.

    Examples
    --------
    >>> import kafedge
    >>> model = kafedge.export(kafedge.RLS().fit([[1.0], [2.0]], [2.0, 4.0]))
    >>> kafedge.replay(model, [[3.0]]).predictions.round()
    array([6.], dtype=float32)
    """

    figures: dict[str, Any]
    predictions: pl.DataFrame | NDArray[np.float32] = field(repr=False)


def replay(
    model: ModelSource,
    data: Any,
    y: ArrayLike | None = None,
    *,
    simulator: str | None = None,
    port: str | None = None,
    baud: int = BAUD,
    advance: Callable[[float], None] = lambda _: None,
) -> Replay:
    """Install a `model.bin` on a device, send it data, and compare every bit with the host's.

    Parameters
    ----------
    model : path, bytes or Export
        The exported model.
    data : Fleet, source of a fleet, or array-like of shape (n_samples, n_features)
        For a life model, a fleet or whatever `read_fleet` takes. For any other, rows of inputs.
    y : array-like, optional
        Targets for a filter or a stream model. The device learns each row after predicting it.
    simulator : {"unicorn", "qemu"}, optional
        Unicorn, unless there is a `port`.
    port : str, optional
        The serial port of a board that runs the supplied firmware. Its model is replaced.
    baud : int, default=115200
        The speed of that port.
    advance : callable, optional
        Is called with each share of the work as it is done.

    Returns
    -------
    Replay
        The device's answers, and its size and speed.

    Examples
    --------
    >>> import kafedge
    >>> model = kafedge.RulModel().fit(kafedge.simulate_fleet(8, life=60))
    >>> result = kafedge.replay(kafedge.export(model), kafedge.simulate_test_fleet(2, life=60))
    >>> result.figures["mismatches"]
    0
    """
    file = ModelFile.open(model)

    def run(script: Script) -> tuple[dict[str, Any], Words]:
        with connect(learns=file.host.learns, simulator=simulator, port=port, baud=baud) as device:
            device.install(file.data)
            ticks, answers = _run(device, script, advance)
            return {
                "readings": len(answers),
                "mismatches": int((answers != script.expected).any(axis=1).sum()),
                **_speed(ticks, device.line.ticks_per_instruction),
                **_sizes(device, len(file.data)),
            }, np.ascontiguousarray(answers.T)

    if file.host.is_stream:
        figures, reports = run(streams.script(file.host, data, y))
        outputs = reports[::3].view(np.float32)
        return Replay(figures, outputs[0] if len(outputs) == 1 else outputs.T)
    if file.inputs is None:
        figures, (outputs,) = run(scripts.for_filter(file.host, data, y))
        return Replay(figures, outputs.view(np.float32))
    if y is not None:
        raise SettingError(
            "y is for plain filters. A fleet's lives come from read_fleet(truth=...)."
        )

    fleet = as_fleet(data, file.inputs.columns, "test")
    figures, answers = run(scripts.for_fleet(file.host, fleet, file.inputs))
    given = Answers(np.column_stack([*answers[:3].view(np.float32), answers[3].astype(np.float32)]))
    return Replay(_scores(file, fleet, given) | figures, given.of_fleet(fleet, all_readings=True))


def _scores(file: ModelFile, fleet: Fleet, given: Answers) -> dict[str, Any]:
    """Those of `evaluate`. Beyond the interval, the distribution is the host's."""
    if file.inputs is None or metrics.true_life(fleet) is None:
        return {"units": fleet.n_units}
    if file.host.learns:
        rul, lower, upper, _ = given.rows.T
        return metrics.evaluate(fleet, rul, lower, upper, file.inputs.cap)
    host = _native.Pipeline(file.data)
    readings = fleet.matrix(file.inputs.names, np.float32, file.inputs.levels)
    outlooks = Answers(host.run(Rows(fleet.starts, fleet.age, readings))[0]).outlooks
    return evaluate(host, Answers(np.hstack([given.rows, outlooks])), fleet, file.inputs.cap)


def _run(device: Device, script: Script, advance: Callable[[float], None]) -> tuple[Words, Words]:
    """The ticks of each row that was clocked, and the answer to every row."""
    rows = [i for i, (command, _) in enumerate(script.requests) if command == script.command]
    replies: list[bytes] = []
    place = 0
    while len(replies) <= rows[-1]:
        done, clocked = len(replies), rows[min(place, len(rows) - 1)]
        replies += device.call_all(script.requests[done:clocked])
        with device.line.clock_running():
            replies.append(device.call(*script.requests[clocked]))
        share = int.from_bytes(replies[-1][:4], "little") / _CLOCKED_TICKS
        place += math.ceil(len(rows) * min(max(share, 1 / _MOST_CLOCKED), 1 / _LEAST_CLOCKED))
        advance((len(replies) - done) / len(script.requests))
    replies += device.call_all(script.requests[len(replies) :])

    width = 1 + script.expected.shape[1] // script.replies
    parts = (reply[: 4 * width] for row in rows for reply in replies[row : row + script.replies])
    words = np.frombuffer(b"".join(parts), "<u4").reshape(len(rows), -1, width)
    ticks, answers = words[:, 0, 0], words[:, :, 1:].reshape(len(rows), -1)
    return ticks[ticks > 0], answers


def _speed(ticks: Words, ticks_per_instruction: float | None) -> dict[str, int | None]:
    counts = np.round(ticks / (ticks_per_instruction or 1)) if len(ticks) else np.zeros(1)
    mean, most = round(counts.mean()), round(counts.max())
    if ticks_per_instruction is None:
        return {"instructions_per_reading": None, "ticks_per_reading": mean, "most_ticks": most}
    return {"instructions_per_reading": mean, "most_instructions": most}


def _sizes(device: Device, model_bytes: int) -> dict[str, int]:
    footprint = device.measure()
    return {
        "flash_bytes": footprint.firmware + model_bytes,
        "model_bytes": model_bytes,
        "firmware_bytes": footprint.firmware,
        "ram_bytes": footprint.ram,
        "stack_bytes": footprint.stack,
    }
