"""Turns data into the requests that replay it, and the answers that the host gives to them."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kafedge import _native, metrics
from kafedge.arrays import Singles
from kafedge.data import Fleet
from kafedge.edge.device import Command, Request
from kafedge.edge.model_file import Inputs
from kafedge.errors import DataError, SettingError

Words = NDArray[np.uint32]


@dataclass(frozen=True)
class Script:
    requests: list[Request]
    command: Command
    """Of the requests that carry a row of the data."""
    expected: Words
    """The bits of the host's answer to each of those."""
    replies: int = 1
    """How many requests in a row, from each of those on, fetch that answer."""

    @property
    def rows(self) -> list[int]:
        """The places of the requests that carry a row."""
        return [at for at, (command, _) in enumerate(self.requests) if command == self.command]

    def by_units(self, count: int) -> list[Self]:
        """At most so many parts of like length, cut where a unit begins."""
        size, rows = len(self.requests), self.rows
        new = [at for at, (command, _) in enumerate(self.requests) if command == Command.NEW_UNIT]
        places = np.searchsorted(new, np.arange(1, count) * size / count)
        return [
            replace(
                self,
                requests=self.requests[first:end],
                expected=self.expected[slice(*np.searchsorted(rows, [first, end]))],
            )
            for first, end in pairwise(sorted({0, *([*new, size][at] for at in places), size}))
        ]


def for_fleet(model: _native.EdgeModel, fleet: Fleet, inputs: Inputs) -> Script:
    """Unit by unit. A model that learns is told of each unit that fails at its last reading."""
    ages, readings = (
        np.ascontiguousarray(fleet.age, "<f8"),
        fleet.matrix(inputs.names, np.float32, inputs.levels),
    )
    failures = np.full(fleet.n_units, np.nan, np.float32)
    if model.learns and (life := metrics.true_life(fleet)) is not None:
        np.copyto(failures, ages[fleet.last], where=life[fleet.last] == 0)
    answers = model.run_fleet(fleet.starts, ages, readings, failures if model.learns else None)

    command, words = Command.READING_F64, np.hstack([ages[:, None].view("<f4"), readings])
    rows = [(command, row.tobytes()) for row in words]
    requests: list[Request] = []
    for start, end, failure in zip(fleet.starts[:-1], fleet.starts[1:], failures, strict=True):
        requests += [(Command.NEW_UNIT, b""), *rows[start:end]]
        if not np.isnan(failure):
            requests += requests_of(Command.UNIT_FAILED, [failure])
    return Script(requests, command, _bits(*answers.T[:3], answers[:, 3].astype(np.uint32)))


def for_filter(model: _native.EdgeModel, x: ArrayLike, y: ArrayLike | None) -> Script:
    """Row by row, learning if there are targets."""
    x = as_rows("X", x, model.columns)
    if y is None:
        return Script(requests_of(Command.PREDICT, x), Command.PREDICT, _bits(model.predict(x)))
    if not model.learns:
        raise SettingError("This model only predicts. Leave out y, or export it with learn=True.")
    y = np.ascontiguousarray(y, np.float32)
    if y.shape != (len(x),):
        raise DataError(f"y must have a value for each of {len(x)} rows, not shape {y.shape}")
    return Script(requests_of(Command.LEARN, y, x), Command.LEARN, _bits(model.adapt(x, y)))


def as_rows(name: str, values: ArrayLike, columns: int) -> Singles:
    """The user's argument of this `name`, as a device takes it."""
    rows = np.ascontiguousarray(values, np.float32)
    if rows.shape[1:] != (columns,) or not len(rows):
        raise DataError(f"{name} must have rows of {columns} values, but its shape is {rows.shape}")
    return rows


def requests_of(command: Command, *columns: ArrayLike) -> list[Request]:
    return [(command, row.tobytes()) for row in np.column_stack(columns).astype("<f4")]


def _bits(*columns: NDArray[Any]) -> Words:
    return np.column_stack([column.view(np.uint32) for column in columns])
