"""Kernel adaptive filters, and remaining-life models that fit a microcontroller."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kafedge import edge as edge
    from kafedge import metrics as metrics
    from kafedge import report as report
    from kafedge._native import set_threads as set_threads
    from kafedge.data import *  # noqa: F403
    from kafedge.edge import export as export
    from kafedge.edge import replay as replay
    from kafedge.errors import *  # noqa: F403
    from kafedge.filters import *  # noqa: F403
    from kafedge.loading import load as load
    from kafedge.loading import loads as loads
    from kafedge.rul import RulModel as RulModel
    from kafedge.rul.tuning import tune as tune
    from kafedge.streams import StreamModel as StreamModel

# Each name is imported on first use, so that the command line starts without NumPy.
_EXPORTS = {
    "_native": "set_threads",
    "data": "Columns Fleet read_fleet simulate_fleet simulate_test_fleet",
    "errors": (
        "KafedgeError SettingError DataError FormatError TrainingError NotTrainedError ExportError "
        "DeviceError DivergedError BudgetError"
    ),
    "filters": (
        "LMS NLMS RLS KLMS QKLMS NORMA KNLMS KAPA MKNLMS KRLS SWKRLS FBKRLS QKRLS ALDKRLS QALDKRLS "
        "ANSQKRLS NystromKRLS EXKRLS KRLST SFKLMS SFVLRKAF"
    ),
    "rul": "RulModel",
    "rul.tuning": "tune",
    "edge": "export replay",
    "loading": "load loads",
    "streams": "StreamModel",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name in ("edge", "filters", "metrics", "report"):
            return import_module(f"{__name__}.{name}")
        if name not in _HOMES and name != "__version__":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = getattr(import_module(f"{__name__}.{_HOMES.get(name, '_native')}"), name)
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
