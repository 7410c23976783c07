"""The host's side of the serial protocol. docs/protocol.md is the specification."""

import struct
import time
from collections.abc import Iterable
from enum import IntEnum
from itertools import count, islice
from typing import NamedTuple

from kafedge import _native
from kafedge.edge import frames
from kafedge.edge.line import Line
from kafedge.errors import DeviceError

_VERSION = 1
_HEADER = struct.Struct("<BBH")
_REPLY = 0x80
_WINDOW = 128
_ATTEMPTS = 5


class Command(IntEnum):
    """The requests of the serial protocol, by their codes.

    Examples
    --------
    >>> from kafedge.edge.device import Command
    >>> hex(Command.READING)
    '0x21'
    """

    DESCRIBE = 0x01
    MEASURE = 0x02
    SAVE = 0x03
    RESTORE = 0x04
    PROGRESS = 0x05
    BEGIN_UPDATE = 0x10
    CONTINUE_UPDATE = 0x11
    COMMIT_UPDATE = 0x12
    NEW_UNIT = 0x20
    READING = 0x21
    PREDICT = 0x22
    LEARN = 0x23
    UNIT_FAILED = 0x24
    FAILURE_PROBABILITY = 0x25
    STREAM = 0x26
    REPORT = 0x27
    READING_F64 = 0x28


Request = tuple[Command, bytes]


class Description(NamedTuple):
    version: int
    learns: int
    payload_words: int
    slot_bytes: int
    model_id: int


class Progress(NamedTuple):
    """How far the device has got."""

    last_age: float
    """Where the unit's history ends; NaN if it has none."""
    changes: int
    """The readings, samples and new units that the model has taken."""
    was_reset: bool
    """Since the last `progress` or `NEW_UNIT`."""


class Footprint(NamedTuple):
    """Sizes in bytes."""

    firmware: int
    statics: int
    stack: int
    frame: int
    runtime: int

    @property
    def ram(self) -> int:
        return self.statics + self.stack + self.frame + self.runtime


class RefusedError(DeviceError):
    """The device did not carry out a request. `code` is the status of its reply."""

    def __init__(self, name: str, command: Command, code: int) -> None:
        subject = "the model" if "UPDATE" in command.name else f"a {command.name} request"
        super().__init__(f"{name} refused {subject}: {_native.refusal_text(code)} (code {code})")
        self.code = code


class Device:
    """The firmware at the other end of a line. `connect` makes one.

    Parameters
    ----------
    line : Line
        The byte stream to a board or a simulator.

    Examples
    --------
    >>> import struct
    >>> import kafedge
    >>> from kafedge.edge.connection import connect
    >>> from kafedge.edge.device import Command
    >>> model = kafedge.export(kafedge.RLS().fit([[1.0], [2.0]], [2.0, 4.0]))
    >>> with connect() as device:
    ...     device.install(bytes(model))
    ...     reply = device.call(Command.PREDICT, struct.pack("<f", 3.0))
    >>> ticks, y = struct.unpack("<If", reply)
    >>> round(y)
    6
    """

    def __init__(self, line: Line) -> None:
        self.line = line
        self._sequence = count()
        self._unfinished = b""
        # It changes nothing, so it is harmless if the device takes it for a repeat.
        if (version := self.describe().version) != _VERSION:
            raise DeviceError(f"{line.name} speaks protocol {version}, and this is {_VERSION}")

    def describe(self) -> Description:
        """Ask what the firmware is.

        Returns
        -------
        Description
            The reply to `DESCRIBE`, by name.
        """
        return Description(*struct.unpack_from("<5I", self.call(Command.DESCRIBE)))

    def measure(self) -> Footprint:
        """Ask what memory the firmware has used.

        Returns
        -------
        Footprint
            The reply to `MEASURE`, by name.
        """
        return Footprint(*struct.unpack_from("<5I", self.call(Command.MEASURE)))

    def progress(self) -> Progress:
        """Ask how far the device has got, and whether it was reset.

        Returns
        -------
        Progress
            The reply to `PROGRESS`, by name.
        """
        return Progress(*struct.unpack_from("<dQ?", self.call(Command.PROGRESS)))

    def install(self, model_bin: bytes) -> None:
        """Replace the device's model. If it refuses this one, it goes on with the old.

        Parameters
        ----------
        model_bin : bytes
            An exported model.
        """
        size = 4 * self.describe().payload_words
        padded = model_bin + bytes(-len(model_bin) % 4)
        self.call(Command.BEGIN_UPDATE, struct.pack("<I", len(model_bin)))
        starts = range(0, len(padded), size)
        self.call_all((Command.CONTINUE_UPDATE, padded[start : start + size]) for start in starts)
        self.call(Command.COMMIT_UPDATE)

    def call(self, command: Command, payload: bytes = b"") -> bytes:
        """Send a request, and wait for its reply.

        Parameters
        ----------
        command : Command
            What to do.
        payload : bytes, default=b""
            Its arguments, in little-endian words.

        Returns
        -------
        bytes
            The payload of the reply.

        Raises
        ------
        DeviceError
            The device refused. The error's `code` is the status of the reply.
        """
        return self.call_all([(command, payload)])[0]

    def call_all(self, requests: Iterable[Request]) -> list[bytes]:
        pending, replies = iter(requests), []
        while batch := list(islice(pending, _WINDOW if self.line.lossless else 1)):
            for (command, _), reply in zip(batch, self._exchange(batch), strict=True):
                if status := reply[1]:
                    raise RefusedError(self.line.name, command, status)
                replies.append(reply[_HEADER.size :])
        return replies

    def _exchange(self, batch: list[Request]) -> list[bytes]:
        numbered = [(next(self._sequence) % 65536, *request) for request in batch]
        stream = b"".join(
            frames.encode(_HEADER.pack(command, 0, number) + payload)
            for number, command, payload in numbered
        )
        replies: list[bytes] = []
        for _ in range(1 if self.line.lossless else _ATTEMPTS):
            self.line.write(stream)
            deadline = time.monotonic() + self.line.patience
            while data := self.line.read():
                arrived, self._unfinished = frames.decode(self._unfinished + data)
                for reply in arrived:
                    # Anything else is an echo, or a late reply to a request that was repeated.
                    number, command, _ = numbered[len(replies)]
                    if _HEADER.unpack_from(reply)[::2] == (command | _REPLY, number):
                        replies.append(reply)
                        deadline = time.monotonic() + self.line.patience
                    if len(replies) == len(batch):
                        return replies
                if time.monotonic() > deadline:
                    break
        raise TimeoutError(f"{self.line.name} does not answer as kafedge firmware does")
