"""Models of raw signals. docs/streams.md describes them."""

from kafedge.streams.model import StreamModel

__all__ = ["StreamModel"]
