"""A real board on a serial port."""

from collections.abc import Iterator
from contextlib import contextmanager

import serial

from kafedge.edge.line import Line


class _Port(Line):
    lossless = False
    patience = 2.0

    def __init__(self, port: serial.Serial) -> None:
        self._port = port
        self.name = f"The device on {port.name}"

    def write(self, data: bytes) -> None:
        self._port.write(data)

    def read(self) -> bytes:
        return self._port.read(max(1, self._port.in_waiting))


@contextmanager
def opened(name: str, baud: int) -> Iterator[Line]:
    """The port, with 8 data bits, no parity and one stop bit."""
    wait = _Port.patience
    try:
        port = serial.Serial(name, baud, timeout=wait, write_timeout=wait, exclusive=True)
    except serial.SerialException as error:
        raise OSError(f"Cannot use {name} as a serial port: {error.__context__ or error}") from None
    with port:
        yield _Port(port)
