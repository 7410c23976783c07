"""Text columns, whose cells are levels: a model, a site, a chemistry."""

import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from kafedge.arrays import Doubles
from kafedge.data.tables.numbers import NumberStyle

UNSEEN = -1.0
"""The code of a level that a model never saw."""


def categorical(cells: pl.Series, tidy: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`tidy(cells)` as Categorical. It is tried on the distinct cells first, to spare a pass."""
    if cells.dtype in (pl.String, pl.Categorical):
        coded = cells.alias("").cast(pl.Categorical)
        distinct = coded.unique(maintain_order=True).cast(pl.String)
        if tidy(distinct).equals(distinct):
            return coded
    return tidy(cells).cast(pl.Categorical)


def encode(cells: pl.Series) -> tuple[Doubles, tuple[str, ...]]:
    """Each cell's code, NaN if it is empty, and the sorted levels. Spelling makes no new level."""
    spellings = sorted(cells.unique(maintain_order=True).drop_nulls().cast(pl.String), reverse=True)
    levels = tuple(sorted({_key(text): text for text in spellings}.values()))
    places = {_key(level): code for code, level in enumerate(levels)}
    codes = pl.Series([places[_key(text)] for text in spellings], dtype=pl.Float64)
    positions = cells.alias("").cast(pl.Enum(spellings)).to_physical()
    return codes.gather(positions).to_numpy(writable=True), levels


def decode(codes: Doubles, levels: Sequence[str]) -> pl.Series:
    """The text that `encode` made these codes of."""
    return pl.Series(levels, dtype=pl.String).gather(
        pl.Series(codes, nan_to_null=True).cast(pl.UInt32)
    )


def recode(column: Doubles, levels: Sequence[str] | None, learned: Sequence[str]) -> Doubles:
    """A column as codes of the `learned` levels. It has no `levels` if it was read as numbers."""
    by_key = {_key(level): code for code, level in enumerate(learned)}
    by_number = {number: code for code, number in enumerate(_numbers(learned))}
    filled = ~np.isnan(column)
    if levels is None:
        numbers, places = np.unique(column[filled], return_inverse=True)
        codes = [by_number.get(number, UNSEEN) for number in numbers]
    else:
        places = column[filled].astype(np.int64)
        codes = [
            by_key.get(_key(level), by_number.get(number, UNSEEN))
            for level, number in zip(levels, _numbers(levels), strict=True)
        ]
    recoded = np.full(len(column), np.nan)
    recoded[filled] = np.array(codes, np.float64)[places]
    return recoded


def code_of(text: str, learned: Sequence[str]) -> float:
    """One cell's code among the `learned` levels."""
    if text in learned:
        return learned.index(text)
    return float(recode(np.zeros(1), [text], learned)[0])


def _key(level: str) -> str:
    """Without letter case, spacing, a closing full stop, or the choice among Unicode's forms."""
    return " ".join(unicodedata.normalize("NFKC", level).split()).casefold().removesuffix(".")


def _numbers(levels: Sequence[str]) -> Doubles:
    """What each level is as a number. The others are NaN, which equals nothing."""
    return NumberStyle().parse(pl.Series(levels, dtype=pl.String))[0].to_numpy()
