"""Unit ids: what counts as the same id, and their order."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

# 7, 7.0 and 7.000e+00 are the number 7. An id such as 007 or 7E2 stays text.
_WHOLE = r"^-?((0|[1-9]\d{0,14})([.,]0+)?|\d[.,]\d+[eE]\+(0?\d|1[0-4]))$"


def typed_ids(text: pl.Series) -> pl.Series:
    """The ids as Int64 if all are whole numbers, and as they are otherwise."""
    if text.str.contains(_WHOLE).all():
        numbers = text.str.replace(",", ".").cast(pl.Float64, strict=False)
        if not numbers.has_nulls() and (numbers == numbers.floor()).all():
            return numbers.cast(pl.Int64)
    return text


def rank_units(ids: pl.Series) -> tuple[pl.Series, NDArray[np.uint32]]:
    """The distinct ids in natural order (pump-2 before pump-10), and each row's place in it."""
    distinct = ids.unique()
    typed = typed_ids(distinct.cast(pl.String))
    if typed.dtype == pl.String:
        units = pl.Series(sorted(typed, key=_natural))
    else:
        units = typed.unique().sort()
    codes = distinct.to_physical().to_numpy()
    rank_of_code = np.zeros(codes.max() + 1, np.uint32)
    rank = {unit: place for place, unit in enumerate(units)}
    rank_of_code[codes] = [rank[unit] for unit in typed]
    return units.alias("unit"), rank_of_code[ids.to_physical().to_numpy()]


def _natural(text: str) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]{1,30})", text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text
