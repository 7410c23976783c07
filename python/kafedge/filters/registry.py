"""The filters by name."""

import json
from collections.abc import Mapping

from kafedge import _native
from kafedge.filters import docstrings, feedback, gradient, least_squares, linear, saving
from kafedge.filters.base import AdaptiveFilter

FILTERS: dict[str, type[AdaptiveFilter]] = {
    cls.name: cls
    for module in (linear, gradient, least_squares, feedback)
    for cls in vars(module).values()
    if isinstance(cls, type) and issubclass(cls, AdaptiveFilter) and "name" in vars(cls)
}
for _filter in FILTERS.values():
    docstrings.complete(_filter)


def from_sections(sections: Mapping[str, bytes]) -> AdaptiveFilter:
    metadata = json.loads(sections["META"])
    if "FILT" not in sections:
        return FILTERS[metadata["filter"]]()
    native = _native.Filter.parse(sections["FILT"])
    estimator = FILTERS[native.name]()
    estimator._adopt(native, metadata["feature_names"])
    # JSON has no tuples. Whatever is set, it is compared with the filter before more is learned.
    params = {k: tuple(v) if isinstance(v, list) else v for k, v in metadata["params"].items()}
    estimator.set_params(**{"dtype": native.dtype, **params})
    estimator.probes_ = saving.probes(sections, native)
    return estimator
