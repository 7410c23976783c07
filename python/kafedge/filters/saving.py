"""A filter's file. docs/format.md lists its sections."""

import json
from collections.abc import Mapping

import numpy as np

from kafedge import _native, files, storage
from kafedge.filters.base import AdaptiveFilter
from kafedge.filters.registry import FILTERS


def save(estimator: AdaptiveFilter, path: files.PathLike) -> None:
    native, (dtype, params) = estimator.native_, estimator._settings()
    metadata = {
        "params": {**params, "dtype": dtype},
        "feature_names": getattr(estimator, "feature_names_in_", None),
    }
    sections = {
        "META": json.dumps(metadata, default=lambda value: np.asarray(value).tolist()).encode(),
        "FILT": native.to_bytes(),
        "PROB": estimator.probes_.astype(_little_endian(native)).tobytes(),
    }
    files.write_atomically(path, storage.pack("filter", sections))


def restore(sections: Mapping[str, bytes]) -> AdaptiveFilter:
    metadata, native = json.loads(sections["META"]), _native.Filter.from_bytes(sections["FILT"])
    estimator = FILTERS[native.name]()
    estimator._adopt(native, metadata["feature_names"])
    # JSON has no tuples.
    params = {k: tuple(v) if isinstance(v, list) else v for k, v in metadata["params"].items()}
    estimator.set_params(**params)
    probes = np.frombuffer(sections["PROB"], _little_endian(native))
    estimator.probes_ = probes.astype(native.dtype).reshape(-1, native.n_features)
    return estimator


def _little_endian(native: _native.Filter) -> np.dtype[np.generic]:
    return np.dtype(native.dtype).newbyteorder("<")
