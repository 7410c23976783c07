"""The filters by name."""

from kafedge.filters import feedback, gradient, least_squares, linear
from kafedge.filters.base import AdaptiveFilter

FILTERS: dict[str, type[AdaptiveFilter]] = {
    cls.name: cls
    for module in (linear, gradient, least_squares, feedback)
    for cls in vars(module).values()
    if isinstance(cls, type) and issubclass(cls, AdaptiveFilter) and "name" in vars(cls)
}
