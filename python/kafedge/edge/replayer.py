"""Runs data through the firmware, and holds every answer to the host's."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, SupportsBytes

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from kafedge import _native, metrics, runtime, storage
from kafedge.columns import Columns
from kafedge.data import Fleet, read_fleet
from kafedge.edge import scripts
from kafedge.edge.connection import BAUD, connect
from kafedge.edge.device import Device
from kafedge.edge.scripts import Script, Words

# Unicorn is slow while its clock runs, so it clocks a spread of rows: fewer, the longer each takes.
_LEAST_CLOCKED, _MOST_CLOCKED = 8, 100
_CLOCKED_TICKS = 1_500_000

ModelSource = storage.PathLike | SupportsBytes


@dataclass(frozen=True)
class Replay:
    """What the firmware answered, and what that took."""

    figures: dict[str, Any]
    """What `kafedge replay` prints."""
    predictions: pl.DataFrame | NDArray[np.float32] = field(repr=False)
    """`unit, time, rul, lower, upper, status` for each reading, or a plain filter's outputs."""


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
    """Install a `model.bin` on a device, and send it all of `data`.

    `model` is a path, bytes, or what `export` returned. For remaining life, `data` is a fleet or
    anything that `read_fleet` takes. For a plain filter it is rows of inputs; with `y`, the device
    learns each row after predicting it. The device is the board on `port`, or else a `simulator`:
    "unicorn" (the default) or "qemu". `advance` is told each share of the work as it is done.
    """
    model_bin, host = load(model)
    metadata = runtime.metadata(model_bin)
    fleet = None
    if not host.has_life:
        script = scripts.for_filter(host, data, y)
    elif y is None:
        remembered = Columns.from_json(metadata["columns"])
        if not isinstance(data, Fleet):
            data = read_fleet(data, like=remembered, split="test")
        fleet = data.timed_like(remembered)
        script = scripts.for_fleet(host, fleet, metadata["inputs"])
    else:
        raise ValueError("y is for plain filters. A fleet's lives come from read_fleet(truth=...).")

    with connect(learns=host.learns, simulator=simulator, port=port, baud=baud) as device:
        device.install(model_bin)
        ticks, answers = _run(device, script, advance)
        figures = {
            "readings": len(answers),
            "mismatches": int((answers != script.expected).any(axis=1).sum()),
            **_speed(ticks, device.line.ticks_per_instruction),
            **_sizes(device, len(model_bin)),
        }

    rul, *rest = np.ascontiguousarray(answers.T).view(np.float32)
    if fleet is None:
        return Replay(figures, rul)
    lower, upper, status = rest
    if metrics.true_life(fleet) is not None:
        figures = metrics.evaluate(fleet, rul, lower, upper, metadata["cap"]) | figures
    else:
        figures = {"units": fleet.n_units} | figures
    return Replay(figures, _table(fleet, rul, lower, upper, status.view(np.uint32)))


def load(model: ModelSource) -> tuple[bytes, _native.EdgeModel]:
    """The bytes of a `model.bin`, and the host's runtime for them."""
    if isinstance(model, str | os.PathLike):
        name, data = os.fspath(model), storage.read_bytes(model)
    elif isinstance(model, SupportsBytes | bytearray | memoryview):
        name, data = "the model", bytes(model)
    else:
        raise ValueError(f"Expected a model.bin or the result of export(), not {model!r}")
    with storage.reading(name):
        storage.unpack(data, "edge")
        return data, _native.EdgeModel(data)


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
    device.call_all(script.requests[len(replies) :])

    width = 1 + script.expected.shape[1]
    words = np.frombuffer(b"".join(replies[row][: 4 * width] for row in rows), "<u4")
    ticks, answers = words[::width], words.reshape(-1, width)[:, 1:]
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


def _table(fleet: Fleet, *answers: NDArray[Any]) -> pl.DataFrame:
    from kafedge.rul import status_text

    rul, lower, upper, status = answers
    units = fleet.units.gather(fleet.unit_index)
    columns = {"rul": rul, "lower": lower, "upper": upper, "status": status_text(status)}
    return pl.DataFrame({"unit": units, "time": fleet.time, **columns})
