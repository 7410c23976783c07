"""A filter's file. docs/format.md lists its sections."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from kafedge import _native, format
from kafedge.arrays import Floats


def to_bytes(
    metadata: Mapping[str, Any], native: _native.Filter | None, probes: Floats | None
) -> bytes:
    """With no `native` filter, as in the pickle of one that has not learned, only `metadata`."""
    text = json.dumps(metadata, default=lambda value: np.asarray(value).tolist())
    sections = {"META": text.encode()}
    if native is not None:
        sections["FILT"] = native.to_bytes()
        sections["PROB"] = np.asarray(probes, _little_endian(native)).tobytes()
    return format.pack("filter", sections)


def probes(sections: Mapping[str, bytes], native: _native.Filter) -> Floats:
    rows = np.frombuffer(sections["PROB"], _little_endian(native))
    return rows.astype(native.dtype).reshape(-1, native.n_features)


def _little_endian(native: _native.Filter) -> np.dtype[np.generic]:
    return np.dtype(native.dtype).newbyteorder("<")
