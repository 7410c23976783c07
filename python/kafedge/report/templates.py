"""Fills the pages' templates. A page loads nothing and runs no script."""

import math
from typing import Any

import jinja2

from kafedge.data import Columns


def fill(template: str, cap: float = 1, **values: Any) -> str:
    """Lives are shown to the decimals that suit the `cap`."""
    decimals = max(0, 2 - math.floor(math.log10(cap)))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["life"] = lambda value: f"{value:,.{decimals}f}"
    environment.filters["plain"] = lambda value: f"{value:,.10g}"
    environment.filters["percent"] = lambda share: f"{100 * share:,.1f}%"
    environment.filters |= {"risk": _risk, "in_units": _in_units}
    return environment.get_template(template).render(cap=cap, **values)


def _risk(share: float) -> str:
    """Never 0% or 100%, which no model can know."""
    if not 0.001 <= share <= 0.99:
        return "<0.1%" if share < 0.5 else ">99%"
    return f"{100 * share:.2g}%"


def _in_units(columns: Columns) -> str:
    return f"in {columns.time_unit}" if columns.time_unit else f"as in column “{columns.time}”"
