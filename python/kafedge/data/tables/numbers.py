"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

import polars as pl

MISSING = ("", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "<na>", "nat", "-", "?")
_FLAGS = {"true": "1", "false": "0", "yes": "1", "no": "0"}

# Wider than what `parse` accepts: a column of such cells is meant to hold numbers.
NUMBER_LIKE = (
    r"^[(+\-−]?((\d+|\d{1,3}([,.'\s]\d{3})+)([.,]\d+|\.)?|[.,]\d+)([eE][+\-]?\d+)?\s?[)%\-]?$"
)
QUANTITY = r"^([$€£¥]\s?[\d.,]+|[+\-−]?(\d*[.,]\d+\s?|\d+\s)[^\d\s]{1,6}|[+\-−]?\d+[°℃]\w?)$"
"""A number with its unit, such as 12.5 bar."""
CLOCK_LIKE = r"^\d\d?:\d\d"
DATE_LIKE = r"^(\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}|[A-Za-z]{3,9} \d{1,2},? \d{4})([ T].*)?$"
_NUMBER_LIKE = re.compile(NUMBER_LIKE)


def is_number_like(cell: str) -> bool:
    return bool(_NUMBER_LIKE.match(cell))


def is_word(cell: str) -> bool:
    return cell.casefold() not in MISSING and not is_number_like(cell)


def _grouped(thousands: str, decimal: str) -> str:
    return rf"^[+\-]?[1-9]\d{{0,2}}([{thousands}]\d{{3}})+([{decimal}]\d*)?$"


@dataclass(frozen=True)
class NumberStyle:
    """A table's decimal mark, and the marks that may stand between its thousands."""

    decimal: str = "."
    thousands: str = r"\s'"

    @classmethod
    def of(cls, cells: Iterable[str]) -> Self:
        """The style that `cells` prove. 1,234 proves nothing, and is refused without proof."""
        distinct = set(cells)

        def proofs(mark: str, other: str) -> Iterator[bool]:
            last, grouped = re.compile(rf"[{mark}]\d[^.,]*$"), re.compile(_grouped(mark, other))
            numbers = (cell for cell in distinct if mark in cell and is_number_like(cell))
            return (True for cell in numbers if last.search(cell) and not grouped.match(cell))

        # Points need only outnumber the commas.
        commas = sum(proofs(",", "."))
        points = sum(islice(proofs(".", ","), commas + 1))
        decimal, other = (",", ".") if commas > points else (".", ",")
        return cls(decimal, cls.thousands + other * (bool(points) != bool(commas)))

    def parse(self, cells: pl.Series) -> tuple[pl.Series, pl.Series]:
        """The cells as Float64, null where missing or unreadable, and which are unreadable."""
        if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
            values = cells.alias("").cast(pl.Float64)
            return values, values.is_infinite().fill_null(False)

        text = as_text(cells)
        values = self._cast(text)
        if values.null_count() > text.null_count():
            text = text.str.normalize("NFKC").str.replace("−", "-").str.to_lowercase()
            text = text.replace(_FLAGS).set(text.is_in(MISSING).fill_null(False), None)
            ungrouped = text.str.replace_all(f"[{self.thousands}]", "")
            is_grouped = text.str.contains(_grouped(self.thousands, self.decimal))
            values = self._cast(ungrouped.zip_with(is_grouped.fill_null(False), text))
            # 0.5 and 1.0E+01 have one meaning in any style.
            unmistakable = text.set(text.str.contains(_grouped(".", ",")).fill_null(False), None)
            values = values.zip_with(values.is_not_null(), NumberStyle()._cast(unmistakable))
        return values, text.is_not_null() & values.is_infinite().fill_null(True)

    def _cast(self, text: pl.Series) -> pl.Series:
        if self.decimal == ",":
            text = text.str.replace_many({",": ".", ".": ","})
        return text.cast(pl.Float64, strict=False)


def as_text(cells: pl.Series) -> pl.Series:
    """The cells as trimmed text, null where empty."""
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        text = [None if cell is None else str(cell) for cell in cells.to_list()]
        cells = pl.Series(text, dtype=pl.String)
    # Unnamed, because polars would take a name such as ^a$ for a pattern.
    return cells.alias("").cast(pl.String).str.strip_chars().replace("", None)
