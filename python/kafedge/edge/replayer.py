"""Runs data through the firmware, and holds every answer to the host's."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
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
# A simulator takes one core, so several share a fleet. How many is the same on any machine.
_MOST_SIMULATORS, _ROWS_FOR_ONE = 4, 5000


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
        count = min(len(script.expected) // _ROWS_FOR_ONE, _MOST_SIMULATORS)
        parts = script.by_units(1 if file.host.learns or port is not None else max(count, 1))
        boot = partial(connect, learns=file.host.learns, simulator=simulator, port=port, baud=baud)
        with ExitStack() as stack:
            devices = [stack.enter_context(boot()) for _ in parts]
            for device in devices:
                device.install(file.data)
            ticks, answers = _run([*map(_Pass, devices, parts)], advance)
            return {
                "readings": len(answers),
                "mismatches": int((answers != script.expected).any(axis=1).sum()),
                **_speed(ticks, devices[0].line.ticks_per_instruction),
                **_sizes(devices, len(file.data)),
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


class _Pass:
    """One device's way through its script."""

    def __init__(self, device: Device, script: Script) -> None:
        self.device, self.script, self.replies = device, script, list[bytes]()
        self._rows, self._place = script.rows, 0

    def go_on(self) -> None:
        """As far as the next row to clock, or to the end."""
        end = self._rows[self._place] if self._place < len(self._rows) else None
        self.replies += self.device.call_all(self.script.requests[len(self.replies) : end])

    def clock(self, all_rows: int) -> None:
        """Send that row. The longer it takes, the larger the share of all rows before the next."""
        if self._place >= len(self._rows):
            return
        with self.device.line.clock_running():
            self.replies.append(self.device.call(*self.script.requests[len(self.replies)]))
        share = int.from_bytes(self.replies[-1][:4], "little") / _CLOCKED_TICKS
        step = math.ceil(all_rows * min(max(share, 1 / _MOST_CLOCKED), 1 / _LEAST_CLOCKED))
        # The last row is always among them.
        self._place = min(self._place + step, max(len(self._rows) - 1, self._place + 1))

    def words(self) -> Words:
        """For each row and each of its replies: the ticks, and then the answer."""
        count = self.script.replies
        width = 1 + self.script.expected.shape[1] // count
        parts = (it[: 4 * width] for row in self._rows for it in self.replies[row : row + count])
        return np.frombuffer(b"".join(parts), "<u4").reshape(len(self._rows), -1, width)


def _run(passes: list[_Pass], advance: Callable[[float], None]) -> tuple[Words, Words]:
    """The ticks of each row that was clocked, and the answer to every row."""
    rows = sum(len(it.script.expected) for it in passes)
    done, requests = 0, sum(len(it.script.requests) for it in passes)
    with ThreadPoolExecutor(len(passes)) as threads:
        while done < requests:
            others = threads.map(_Pass.go_on, passes[1:])
            passes[0].go_on()
            list(others)
            # One at a time, as Unicorn's clock runs in Python.
            for one in passes:
                one.clock(rows)
            before, done = done, sum(len(it.replies) for it in passes)
            advance((done - before) / requests)
    words = np.concatenate([it.words() for it in passes])
    ticks, answers = words[:, 0, 0], words[:, :, 1:].reshape(rows, -1)
    return ticks[ticks > 0], answers


def _speed(ticks: Words, ticks_per_instruction: float | None) -> dict[str, int | None]:
    counts = np.round(ticks / (ticks_per_instruction or 1)) if len(ticks) else np.zeros(1)
    mean, most = round(counts.mean()), round(counts.max())
    if ticks_per_instruction is None:
        return {"instructions_per_reading": None, "ticks_per_reading": mean, "most_ticks": most}
    return {"instructions_per_reading": mean, "most_instructions": most}


def _sizes(devices: list[Device], model_bytes: int) -> dict[str, int]:
    footprint = max((device.measure() for device in devices), key=lambda it: it.stack)
    return {
        "flash_bytes": footprint.firmware + model_bytes,
        "model_bytes": model_bytes,
        "firmware_bytes": footprint.firmware,
        "ram_bytes": footprint.ram,
        "stack_bytes": footprint.stack,
    }
