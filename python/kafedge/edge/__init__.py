"""Models for microcontrollers: export one, and replay data through real firmware."""

from kafedge.edge.conversion import convert
from kafedge.edge.exporter import Export, export
from kafedge.edge.replayer import Replay, replay

__all__ = ["Export", "Replay", "convert", "export", "replay"]
