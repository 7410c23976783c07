"""Unit ids: what counts as the same id, their order, and where they come from."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kafedge.arrays import Doubles
from kafedge.data import names
from kafedge.data.tables.table import Table, quoted
from kafedge.errors import DataError

# 7, 7.0 and 7.000e+00 are the number 7. An id such as 007 or 7E2 stays text.
_WHOLE = r"^-?((0|[1-9]\d{0,14})([.,]0+)?|\d[.,]\d+[eE]\+(0?\d|1[0-4]))$"


def typed_ids(text: pl.Series) -> pl.Series:
    """The ids as Int64 if all are whole numbers, and otherwise as text with plain spaces."""
    text = text.str.replace_all(r"[\u200b\u2060\ufeff]", "").str.replace_all(r"\p{Zs}", " ")
    text = text.str.strip_chars().str.normalize("NFC")
    if text.str.contains(_WHOLE).all():
        numbers = text.str.replace(",", ".").cast(pl.Float64, strict=False)
        if not numbers.has_nulls() and (numbers == numbers.floor()).all():
            return numbers.cast(pl.Int64)
    return text


def rank_units(ids: pl.Series) -> tuple[pl.Series, NDArray[np.uint32]]:
    """The distinct ids in natural order (pump-2 before pump-10), and each row's place in it."""
    distinct = ids.unique(maintain_order=True)  # by hashing, which is quicker than by sorting
    typed = typed_ids(distinct.cast(pl.String))
    if typed.dtype == pl.String:
        units = pl.Series(sorted(typed.unique(), key=natural_key))
    else:
        units = typed.unique().sort()
    codes = distinct.to_physical().to_numpy()
    rank_of_code = np.zeros(codes.max() + 1, np.uint32)
    rank = {unit: place for place, unit in enumerate(units)}
    rank_of_code[codes] = [rank[unit] for unit in typed]
    return units.alias("unit"), rank_of_code[ids.to_physical().to_numpy()]


def natural_key(text: str) -> tuple[list[str | int], str]:
    parts = re.split(r"([0-9]{1,30})", text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text


def places_among(units: pl.Series, ids: pl.Series) -> pl.Series:
    """The place in `units` of each id from another file, or null.

    Another program may have changed its letter case, or read 007 as the number 7.
    """

    def loosely(text: str) -> str:
        return re.sub(r"^0*(\d+)([.,]0+)?$", r"\1", text).casefold()

    spelled = units.cast(pl.String).to_list()
    exact = {unit: place for place, unit in enumerate(spelled)}
    loose = {loosely(unit): place for place, unit in enumerate(spelled)}
    loose = loose if len(loose) == len(exact) else {}
    others = typed_ids(ids.cast(pl.String)).cast(pl.String)
    return pl.Series([exact.get(name, loose.get(loosely(name))) for name in others], dtype=pl.Int64)


def life_ids(machines: pl.Series) -> pl.Series:
    """A machine's id if it has one life, and else the id with each life's number: P-17#2."""
    if not machines.is_duplicated().any():
        return machines
    unit = pl.col("unit")
    numbered = pl.format("{}#{}", unit, pl.int_range(1, pl.len() + 1).over(unit))
    ids = pl.when(unit.is_duplicated()).then(numbered).otherwise(unit.cast(pl.String))
    return machines.to_frame("unit").select(unit=ids).to_series()


def folders_are_units(tables: Sequence[Table], times: Sequence[Doubles], dated: bool) -> bool:
    """Whether the files of each folder are parts of one history, and not a unit each."""
    spans: dict[str, list[tuple[float, float]]] = {}
    for table, time in zip(tables, times, strict=True):
        spans.setdefault(table.folder, []).extend([(time.min(), time.max())] if len(time) else [])
    pairs = [pair for files in spans.values() for pair in pairwise(sorted(files))]
    if not pairs or any(later[0] < earlier[1] or later == earlier for earlier, later in pairs):
        return False
    files = [table.label.rpartition("/")[2] for table in tables]
    meter_goes_on = not dated and all(first < last for (first, last), _ in pairs)
    if meter_goes_on or len(set(files)) < len(files):
        return True
    raise DataError(
        f"{tables[0].name} and the other files have no unit column, and those of each folder "
        "follow one another in time. Say whether a file or a folder is a unit with "
        "`Columns.unit_from`."
    )


def refuse_guessed_unit(
    table: Table, column: str | None, units: pl.Series, time: pl.Series
) -> None:
    """Refuse a first column that was taken for the unit, but is a flag or a step of one unit."""
    if not column or names.usual("unit", [column]) or units.dtype == pl.String or len(units) < 2:
        return
    if time.dtype.is_temporal() and units.to_list() != [0, 1]:
        return
    if time.is_sorted() and 2 * time.n_unique() > len(time):
        raise DataError(
            f"{table.name}: time runs on while column {quoted(column)} changes, so it may not be "
            "the unit. Name the unit with `Columns.unit`, or make each file one with "
            "`Columns.unit_from`."
        )
