"""Reaches the firmware, in a simulator or on a board."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from kafedge.edge.device import Device
from kafedge.edge.line import Line
from kafedge.errors import SettingError

SIMULATORS = ("unicorn", "qemu")
BAUD = 115_200


@contextmanager
def connect(
    *, learns: bool = False, simulator: str | None = None, port: str | None = None, baud: int = BAUD
) -> Iterator[Device]:
    """Connect to a board, or boot the firmware in a simulator.

    Parameters
    ----------
    learns : bool, default=False
        Whether the simulator boots the image that can learn.
    simulator : {"unicorn", "qemu"}, optional
        Unicorn, unless there is a `port`.
    port : str, optional
        The serial port of a board that runs the supplied firmware.
    baud : int, default=115200
        The speed of that port.

    Yields
    ------
    Device
        The firmware, until the `with` block ends.

    Examples
    --------
    >>> from kafedge.edge.connection import connect
    >>> with connect(learns=True) as device:
    ...     bool(device.describe().learns)
    True
    """
    if simulator not in (None, *SIMULATORS):
        raise SettingError(f"simulator must be {' or '.join(SIMULATORS)}, not {simulator!r}")
    if simulator and port is not None:
        raise SettingError("Give a simulator or a port, not both.")
    with _line(learns, simulator, port, baud) as line:
        yield Device(line)


def _line(
    learns: bool, simulator: str | None, port: str | None, baud: int
) -> AbstractContextManager[Line]:
    # Each brings in a library that the others, and exporting, do not need.
    if port is not None:
        from kafedge.edge.port import opened

        return opened(port, baud)

    from kafedge.edge.firmware import image

    if simulator == "qemu":
        from kafedge.edge.qemu import booted

        return booted(image(learns))

    from kafedge.edge.emulator import Emulator

    return nullcontext(Emulator(image(learns)))
