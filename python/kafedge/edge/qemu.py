"""Runs the firmware in QEMU, and talks to it through the board's UART."""

import select
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from kafedge.edge.firmware import Image
from kafedge.edge.line import Line
from kafedge.errors import DeviceError

_PROGRAM = "qemu-system-arm"
_CLOCK_HZ = 25e6
# Each instruction advances QEMU's clock by 2 ** _SHIFT nanoseconds.
_SHIFT = 7


def command(image: Image, *serial: str) -> list[str]:
    """The command that boots `image`, with these options for its UART."""
    if not shutil.which(_PROGRAM):
        raise DeviceError(f"{_PROGRAM} is not installed. Install it, or use the default simulator.")
    machine = ["-M", "mps2-an386", "-display", "none", "-monitor", "none", "-nic", "none"]
    clock = ["-icount", f"shift={_SHIFT},align=off,sleep=off"]
    return [_PROGRAM, *machine, *clock, *serial, "-kernel", str(image.path)]


class _Pipes(Line):
    name = "The firmware in QEMU"
    ticks_per_instruction = _CLOCK_HZ * 2**_SHIFT / 1e9

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._in, self._out, self._errors = process.stdin, process.stdout, process.stderr

    def write(self, data: bytes) -> None:
        try:
            self._in.write(data)
        except BrokenPipeError:
            raise self._stopped() from None

    def read(self) -> bytes:
        if not select.select([self._out], [], [], self.patience)[0]:
            return b""
        if data := self._out.read(4096):
            return data
        raise self._stopped()

    def _stopped(self) -> OSError:
        reason = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        return OSError(f"QEMU stopped: {reason or 'it gave no reason'}")


@contextmanager
def booted(image: Image) -> Iterator[Line]:
    arguments = command(image, "-chardev", "stdio,id=uart,signal=off", "-serial", "chardev:uart")
    pipe = subprocess.PIPE
    with subprocess.Popen(arguments, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        try:
            yield _Pipes(process)
        finally:
            process.kill()
