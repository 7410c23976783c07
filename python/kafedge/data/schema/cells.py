"""One column of a table, gathered a block at a time, which turns out to hold numbers or text."""

from array import array

import numpy as np
import polars as pl

from kafedge.arrays import Doubles
from kafedge.data.levels import categorical
from kafedge.data.tables.numbers import MISSING, NUMBER_LIKE, QUANTITY, as_text
from kafedge.data.tables.table import Table

MAX_LEVELS = 64


class Cells:
    """The numbers grow in place, so that no second copy of the table is ever held.

    Args:
        is_text: Every cell is text, whatever it looks like.
        is_mixed: It holds the values of many tags, of which some may be text.

    Attributes:
        first_unreadable: The place and content of the first cell that is not a number.
        is_free_text: It has too many distinct words to be levels, so they were not kept.
    """

    def __init__(self, is_text: bool, is_mixed: bool) -> None:
        self._stated_text, self._is_mixed = is_text, is_mixed
        self._numbers = array("d")
        self._words: list[pl.Series | int] = []
        """Each block's text, or only its length if it has none."""
        self._numeric = self._wordy = 0
        self.first_unreadable = ""
        self.is_free_text = False

    @property
    def is_text(self) -> bool:
        return self._stated_text or self._wordy > self._numeric

    def extend(self, table: Table, block: pl.DataFrame, column: str) -> None:
        cells = block[column]
        if self._stated_text:
            self._words.append(_words(cells))
            return
        is_parsed = cells.dtype == pl.Float64
        values, unreadable = (cells, None) if is_parsed else table.style.parse(cells)
        self._numbers.frombytes(values.to_numpy().data.cast("B"))
        self._numeric += values.len() - values.null_count()
        words: pl.Series | int = len(cells)
        # Infinity is a number here: what it means depends on the column's role.
        if unreadable is not None and (unreadable := unreadable & values.is_null()).any():
            odd = as_text(cells.filter(unreadable))
            misspelt = int(odd.str.contains(f"{NUMBER_LIKE}|{QUANTITY}").sum())
            self._numeric += misspelt
            self._wordy += len(odd) - misspelt
            first = self.first_unreadable or table.first_cell(block, column, unreadable)
            self.first_unreadable = first
            self.is_free_text |= not self._is_mixed and odd.n_unique() > MAX_LEVELS
            if not self.is_free_text:
                words = _words(as_text(cells).set(~unreadable, None) if self._is_mixed else cells)
        self._words.append(words)

    def numbers(self) -> Doubles:
        """NaN where a cell is empty or is not a number."""
        return np.frombuffer(self._numbers)

    def words(self) -> pl.Series:
        """Every cell as Categorical text."""
        blocks, start = [], 0
        for words in self._words:
            if isinstance(words, int):
                words = _spelled(self.numbers()[start : start + words]).cast(pl.Categorical)
            blocks.append(words)
            start += len(words)
        return pl.concat(blocks)

    def as_series(self, rows: pl.Series) -> pl.Series:
        """These rows as numbers if all of them are, and as text otherwise."""
        if self._stated_text:
            return self.words().gather(rows).cast(pl.String)
        numbers = pl.Series(self.numbers()).gather(rows).fill_nan(None)
        if not self.first_unreadable:
            return numbers
        empty = pl.Series(dtype=pl.Categorical)
        blocks = (empty.clear(block) if isinstance(block, int) else block for block in self._words)
        words = pl.concat(blocks).gather(rows).cast(pl.String)
        return words.fill_null(_spelled(numbers.to_numpy())) if words.count() else numbers


def _words(cells: pl.Series) -> pl.Series:
    def tidy(cells: pl.Series) -> pl.Series:
        text = as_text(cells)
        return text.set(text.str.to_lowercase().is_in(MISSING).fill_null(False), None)

    return categorical(cells, tidy)


def _spelled(numbers: Doubles) -> pl.Series:
    return pl.Series(numbers, nan_to_null=True).cast(pl.String).str.strip_suffix(".0")
