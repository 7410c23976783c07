"""The flash and RAM that a `model.bin` needs, in the firmware that ships with the package."""

from typing import Any

from kafedge import _native
from kafedge.edge.firmware import image
from kafedge.edge.interface import input_id
from kafedge.errors import ExportError
from kafedge.format.device_model import STREAM_RAM

# Bounds on an image's stack, its statics and a frame's overhead. Tests hold replays to them.
_PREDICTING_RAM, _LEARNING_RAM = 1136, 4096
# A frame has room for so many values, however few a reading has.
_LEAST_COLUMNS = 15


def describe(model_bin: bytes) -> dict[str, Any]:
    """What the model is, what it takes itself, and the totals with the code and its stack."""
    model = _native.EdgeModel(model_bin)
    own = STREAM_RAM if model.is_stream else _LEARNING_RAM if model.learns else _PREDICTING_RAM
    firmware_ram = own + 4 * max(model.columns + max(model.outputs, 2) - 1, _LEAST_COLUMNS)
    return {
        "precision": model.precision,
        "learns": model.learns,
        "columns": model.columns,
        "input_id": input_id(model_bin),
        "model_bytes": len(model_bin),
        "memory_bytes": model.memory_bytes,
        "flash_bytes": len(model_bin) + len(image(model.learns).flash),
        "ram_bytes": model.memory_bytes + firmware_ram,
    }


def check_fit(model_bin: bytes, flash: int | None, ram: int | None) -> None:
    """Refuse a model whose totals are over either limit."""
    if flash is None and ram is None:
        return
    needs = describe(model_bin)
    excesses, hopeless = [], False
    for memory, total, own, limit in (
        ("flash", needs["flash_bytes"], needs["model_bytes"], flash),
        ("RAM", needs["ram_bytes"], needs["memory_bytes"], ram),
    ):
        if limit is not None and total > limit:
            excesses.append(
                f"{total:,} bytes of {memory} ({own:,} for the model), over the limit of {limit:,}"
            )
            hopeless |= total - own >= limit
    if excesses:
        smaller = "a smaller budget" if needs["learns"] else "fewer bytes or a smaller budget"
        smaller = "a smaller `max_bytes`" if _native.EdgeModel(model_bin).is_stream else smaller
        remedy = "The firmware alone takes that much." if hopeless else f"Train it with {smaller}."
        raise ExportError(f"With its firmware it needs {', and '.join(excesses)}.\n{remedy}")
