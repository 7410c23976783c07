"""Truth: the remaining life of each unit at its last reading."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kafedge.data import names
from kafedge.data.schema.units import typed_ids
from kafedge.data.tables.numbers import as_text
from kafedge.data.tables.table import ROW, Table, listed
from kafedge.errors import DataError


def read_truth(
    table: Table, units: pl.Series, unit_column: str | None, order_is_clear: bool
) -> NDArray[np.float64]:
    """A value for each of `units`, from a table of unit and life, or of life alone."""
    rows = pl.concat(table.blocks(()))
    named = [name for name in table.header if not names.is_row_counter(name)] or table.header[-1:]
    is_pair = len(named) == 2 and names.are_placeholders(named)
    if is_pair and len(rows) > 1 and rows[named[0]][0] is None:
        named, rows = named[1:], rows[1:]  # pandas: an index, and 0 as the header
    remembered = names.match([unit_column] if unit_column else [], named).values()
    id_columns = [*remembered, *names.usual("unit", named)]
    life_columns = names.usual("target", named)
    others = [name for name in named if name not in id_columns]
    if not life_columns and (len(named) > 2 or not others):
        raise DataError(
            f"{table.name} is not a truth file: its columns are {listed(named)}. "
            "Give one remaining life a row, alone or after the unit's id."
        )

    life_column = life_columns[0] if life_columns else others[-1]
    life = table.numbers(rows, life_column).fill_nan(None)
    if (wrong := (life < 0).fill_null(True)).any():
        raise DataError(f"{table.first_cell(rows, life_column, wrong)} is not a remaining life")
    id_columns += [
        name
        for name in others
        if name != life_column
        and (not life_columns or _ids(rows[name], units).is_in(units.cast(str).to_list()).any())
    ]
    if id_columns:
        return _by_id(table, rows, id_columns[0], life, units)

    if not life_columns and len(life) == len(units) + 1 and life[0] == 0:
        life = life[1:]  # the header that pandas gives a column with no name
    if len(life) != len(units):
        raise DataError(
            f"{table.name} has {len(life)} values (rows {rows[ROW][0]} to {rows[ROW][-1]}), "
            f"but the data has {len(units)} units. Truth needs one value a unit."
        )
    if not order_is_clear:
        raise DataError(
            f"{table.name} has no unit ids, and the data's units are not in sorted order, so it "
            "could follow either order. Give it two columns: unit and rul."
        )
    return life.to_numpy()


def _ids(cells: pl.Series, units: pl.Series) -> pl.Series:
    """The cells as text, spelled as `units` would spell them."""
    return as_text(cells) if units.dtype == pl.String else typed_ids(as_text(cells)).cast(str)


def _by_id(
    table: Table, rows: pl.DataFrame, column: str, life: pl.Series, units: pl.Series
) -> NDArray[np.float64]:
    ids = _ids(rows[column], units)
    if (repeated := ~ids.is_first_distinct()).any():
        raise DataError(f"{table.first_cell(rows, column, repeated)} has more than one truth")
    wanted = units.cast(pl.String)
    known = dict(zip(ids, life, strict=True))
    if missing := [unit for unit in wanted if unit not in known]:
        raise DataError(f"{table.name}, column {column!r}: no row for unit {listed(missing)}")
    return np.array([known[unit] for unit in wanted])
