"""What a simulator or a serial port must offer."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager


class Line(ABC):
    """A stream of bytes to the firmware and back."""

    name: str
    """What to call the device in a message."""
    lossless = True
    """Whether requests may be sent ahead of their replies, and never need repeating."""
    patience = 60.0
    """The seconds to wait for a reply."""
    ticks_per_instruction: float | None = None
    """None if the clock is a real one."""

    @abstractmethod
    def write(self, data: bytes) -> None: ...

    @abstractmethod
    def read(self) -> bytes:
        """What has arrived. It is empty only if nothing came within `patience`."""

    @contextmanager
    def clock_running(self) -> Iterator[None]:
        """Replies within the block count their ticks, even where that is slow."""
        yield
