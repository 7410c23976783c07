"""Truth: the remaining life of each unit at its last reading."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kafedge.data import names
from kafedge.data.numbers import as_text
from kafedge.data.table import ROW, Table, listed
from kafedge.data.units import typed_ids


def read_truth(
    table: Table, units: pl.Series, unit_column: str | None, order_is_clear: bool
) -> NDArray[np.float64]:
    """A value for each of `units`, from a table of unit and life, or of life alone."""
    rows = pl.concat(table.blocks(()))
    named = [name for name in table.header if not names.is_row_counter(name)] or table.header[-1:]
    if len(named) == 2 and names.are_placeholders(named) and rows[named[0]][0] is None:
        named, rows = named[1:], rows[1:]  # pandas: an index, and 0 as the header
    life_column = next(iter(names.usual("target", named)), named[-1])
    others = [name for name in named if name != life_column]
    remembered = names.match([unit_column] if unit_column else [], others).values()
    id_column = next(iter([*remembered, *names.usual("unit", others)]), None)
    if len(others) > 1 and not (id_column and names.usual("target", named)):
        raise ValueError(
            f"{table.name} is not a truth file: it has {len(named)} columns. "
            "Give one remaining life a row, alone or after the unit's id."
        )

    life = table.numbers(rows, life_column).fill_nan(None)
    if (wrong := (life < 0).fill_null(True)).any():
        raise ValueError(f"{table.first_cell(rows, life_column, wrong)} is not a remaining life")
    if others:
        return _by_id(table, rows, id_column or others[0], life, units)

    headless = names.are_placeholders(table.header)
    if headless and len(life) == len(units) + 1 and as_text(rows[life_column])[0] == "0":
        life = life[1:]  # the header that pandas gives a column with no name
    if len(life) != len(units):
        raise ValueError(
            f"{table.name} has {len(life)} values (rows {rows[ROW][0]} to {rows[ROW][-1]}), "
            f"but the data has {len(units)} units. Truth needs one value a unit."
        )
    if not order_is_clear:
        raise ValueError(
            f"{table.name} has no unit ids, and the data's units are not in sorted order, so it "
            "could follow either order. Give it two columns: unit and rul."
        )
    return life.to_numpy()


def _by_id(
    table: Table, rows: pl.DataFrame, column: str, life: pl.Series, units: pl.Series
) -> NDArray[np.float64]:
    ids = as_text(rows[column])
    if units.dtype != pl.String:
        ids = typed_ids(ids).cast(pl.String)
    if (repeated := ~ids.is_first_distinct()).any():
        raise ValueError(f"{table.first_cell(rows, column, repeated)} has more than one truth")
    wanted = units.cast(pl.String)
    known = dict(zip(ids, life, strict=True))
    if missing := [unit for unit in wanted if unit not in known]:
        raise ValueError(f"{table.name}, column {column!r}: no row for unit {listed(missing)}")
    return np.array([known[unit] for unit in wanted])
