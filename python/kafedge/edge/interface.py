"""What a `model.bin` expects of the firmware that feeds it."""

import json
import zlib
from typing import Any

from kafedge import _native
from kafedge.data.columns import Columns
from kafedge.format.device_model import metadata


def age_convention(found: dict[str, Any]) -> tuple[str, str]:
    """A life model's unit and origin of age. With no timestamps, the unit is a column's name."""
    columns = Columns.from_json(found["columns"])
    origin = "first-reading" if columns.origin == "first-reading" and not columns.start else "new"
    return columns.time_unit or columns.epoch or columns.time or "readings", origin


def input_id(model_bin: bytes) -> str:
    """Equal for two models only if the same readings and ages suit both.

    Retraining may choose other columns, or another order, which no device can see in a reading.
    """
    model, found = _native.EdgeModel(model_bin), metadata(model_bin)
    expected: list[Any] = [model.columns, model.outputs, model.is_stream]
    expected += [found.get(key) or None for key in ("inputs", "targets", "levels")]
    expected += age_convention(found) if "cap" in found else ()
    return f"0x{zlib.crc32(json.dumps(expected, sort_keys=True).encode()):08x}"
