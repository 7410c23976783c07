"""Fills the pages' templates. A page loads nothing and runs no script."""

import math
from typing import Any

import jinja2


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
    environment.filters["percent"] = lambda share: f"{100 * share:.1f}%"
    environment.filters["risk"] = lambda share: f"{100 * share:.{2 if share < 0.1 else 3}g}%"
    return environment.get_template(template).render(cap=cap, **values)
