"""The filters, as scikit-learn estimators. docs/filters.md chooses among them."""

from kafedge.filters.base import AdaptiveFilter
from kafedge.filters.feedback import SFKLMS, SFVLRKAF
from kafedge.filters.gradient import KAPA, KLMS, KNLMS, MKNLMS, NORMA, QKLMS
from kafedge.filters.least_squares import (
    ALDKRLS,
    ANSQKRLS,
    EXKRLS,
    FBKRLS,
    KRLS,
    KRLST,
    QALDKRLS,
    QKRLS,
    SWKRLS,
    NystromKRLS,
)
from kafedge.filters.linear import LMS, NLMS, RLS
from kafedge.filters.registry import FILTERS

__all__ = [
    "ALDKRLS",
    "ANSQKRLS",
    "EXKRLS",
    "FBKRLS",
    "FILTERS",
    "KAPA",
    "KLMS",
    "KNLMS",
    "KRLS",
    "KRLST",
    "LMS",
    "MKNLMS",
    "NLMS",
    "NORMA",
    "QALDKRLS",
    "QKLMS",
    "QKRLS",
    "RLS",
    "SFKLMS",
    "SFVLRKAF",
    "SWKRLS",
    "AdaptiveFilter",
    "NystromKRLS",
]
