"""One column of a table, gathered a block at a time, which turns out to hold numbers or text."""

from array import array

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kafedge.arrays import Doubles
from kafedge.data.tables.numbers import MISSING, NUMBER_LIKE, QUANTITY, as_text
from kafedge.data.tables.table import Table

MAX_LEVELS = 64


class Cells:
    """The numbers grow in place, so that no second copy of the table is ever held.

    Attributes:
        first_unreadable: The place and content of the first cell that is not a number.
        is_free_text: It has too many distinct words to be levels, so they were not kept.
    """

    def __init__(self, is_text: bool = False, most_words: float = MAX_LEVELS) -> None:
        self._stated_text, self._most_words = is_text, most_words
        self._numbers = array("d")
        self._words: list[pl.Series] = []
        self._numeric = self._wordy = 0
        self.first_unreadable = ""
        self.is_free_text = False

    @property
    def is_text(self) -> bool:
        return self._stated_text or self._wordy > self._numeric

    def extend(self, table: Table, block: pl.DataFrame, column: str) -> None:
        cells = block[column]
        if self._stated_text:
            self._words.append(_words(cells).cast(pl.Categorical))
            return
        values, unreadable = table.style.parse(cells)
        self._numbers.frombytes(values.to_numpy().tobytes())
        self._numeric += values.len() - values.null_count()
        words = pl.repeat(None, len(cells), dtype=pl.Null, eager=True)
        if unreadable.any():
            odd = as_text(cells.filter(unreadable))
            misspelt = int(odd.str.contains(f"{NUMBER_LIKE}|{QUANTITY}").sum())
            self._numeric += misspelt
            self._wordy += len(odd) - misspelt
            first = self.first_unreadable or table.first_cell(block, column, unreadable)
            self.first_unreadable = first
            self.is_free_text |= odd.n_unique() > self._most_words
            if not self.is_free_text:
                words = _words(cells).cast(pl.Categorical)
        self._words.append(words)

    def numbers(self) -> Doubles:
        """NaN where a cell is empty or is not a number."""
        return np.frombuffer(self._numbers)

    def words(self) -> pl.Series:
        """The cells as Categorical text."""
        blocks, start = [], 0
        for words in self._words:
            if words.dtype == pl.Null:
                numbers = pl.Series(self.numbers()[start : start + len(words)], nan_to_null=True)
                words = numbers.cast(pl.String).str.strip_suffix(".0").cast(pl.Categorical)
            blocks.append(words)
            start += len(words)
        return pl.concat(blocks)


def _words(cells: pl.Series) -> pl.Series:
    text = as_text(cells)
    return text.set(text.str.to_lowercase().is_in(MISSING).fill_null(False), None)


def why_not_levels(codes: Doubles, count: int, unit: NDArray[np.uint32]) -> str | None:
    """What a text column with `count` levels is instead, if it does not class the readings."""
    filled = ~np.isnan(codes)
    if count > MAX_LEVELS or count > max(4, filled.sum() / 2):
        return "free text"
    if 2 * filled.sum() < len(codes):
        return "text in few rows"
    if count > 4:
        pairs = pl.DataFrame({"code": codes[filled], "unit": unit[filled]}).unique()
        if pairs.height == count:
            return "a second id"
    return None
