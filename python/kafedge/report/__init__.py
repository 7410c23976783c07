"""Self-contained web pages. `kafedge.report(model, fleet, path)` writes the one for a fleet."""

import sys
from types import ModuleType

from kafedge.report.page import report

__all__ = ["report"]


class _Callable(ModuleType):
    """The package has the function's name, so it stands in for it."""

    __call__ = staticmethod(report)


sys.modules[__name__].__class__ = _Callable
