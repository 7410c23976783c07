"""A row for each tag, as historians export it, turned into a row for each reading."""

from dataclasses import replace

import numpy as np
import polars as pl

from kafedge import _native
from kafedge.data import names
from kafedge.data.age import time_values
from kafedge.data.columns import Columns
from kafedge.data.levels import encode
from kafedge.data.schema.clock_faults import refuse_resets
from kafedge.data.schema.gathering import MAX_CELLS, Rows
from kafedge.data.schema.readings import Readings
from kafedge.data.schema.repeats import drop_copies, refuse_repeats
from kafedge.data.schema.units import natural_key, rank_units
from kafedge.data.tables.frames import frame_table
from kafedge.data.tables.table import MAX_COLUMNS, Table, checked_header, listed, quoted
from kafedge.errors import DataError


def refuse_row_for_each_tag(table: Table, roles: Columns, given: Columns) -> None:
    """Read as it stands, such a table would be one sensor that jumps from tag to tag."""
    taken = (roles.time, roles.target, roles.failed, *roles.ignore, *roles.text)
    others = [name for name in table.header if name not in taken and not names.is_row_counter(name)]
    if len(others) > 6:
        return
    numbers = [name for name in others if name != roles.unit and table.holds_numbers(name)]
    has_value = bool(names.usual("value", numbers))
    for name in others if has_value or len(numbers) == 1 else ():
        if name == roles.unit:
            is_tag = has_value and not given.unit and not names.usual("unit", [name])
        elif names.usual("tag", [name]):
            is_tag = has_value or name not in numbers
        else:
            cells = table.sample[name]
            unit = table.sample[roles.unit].alias("") if roles.unit else 0
            rows = pl.DataFrame({"tag": cells}).with_columns(unit=unit)
            changes = (pl.col("tag") != pl.col("tag").shift()).over("unit").mean()
            is_text = not (
                name in numbers or table.holds_dates(name) or names.usual("site", [name])
            )
            recurs = is_text and 1 < cells.n_unique() <= len(cells) / 3
            is_tag = recurs and (rows.select(changes).item() or 0) > 0.9
        if is_tag:
            raise DataError(
                f"{table.name} seems to have a row for each tag. If so, name {quoted(name)} as "
                "`Columns.tag`, and the column of values as `Columns.value`. If not, give "
                f"{quoted(name)} its role: `Columns.unit` or `Columns.text`."
            )


def pivoted(rows: Rows) -> tuple[Table, list[str]]:
    """A table with a column for each tag, whose first two are unit and time; and remarks."""
    columns, source = rows.columns, rows.tables[0].name
    units, rank = rank_units(rows.ids())
    words = rows.cells.pop(str(columns.tag)).words()
    rows.refuse_gaps(words, str(columns.tag))
    codes, tags = encode(words)
    values = rows.cells.pop(str(columns.value))
    if len(tags) > MAX_COLUMNS:
        raise DataError(f"{source} has {len(tags):,} tags; the limit is {MAX_COLUMNS:,}")

    # Each tag of each unit is a history of its own, which must be free of resets and repeats.
    tag = codes.astype(np.uint32)
    pairs = pl.Series(rank * np.int64(len(tags)) + tag)
    distinct = pairs.unique(maintain_order=True).sort()
    owners = units.gather(distinct // len(tags))
    if len(owners) == len(tags) and len(units) > 1:
        raise DataError(
            f"{source}: no two units of {listed(units.to_list())} share a tag. A sensor needs "
            "one tag on all units, and `Columns.unit` must name the column of machines."
        )
    history = np.searchsorted(distinct.to_numpy(), pairs.to_numpy()).astype(np.uint32)
    time, new_at = rows.take_times()
    series = Readings.sorted(rows, owners, history, time, None, {"": values.numbers().copy()}, {})
    if not columns.summarise:
        drop_copies(series)
    refuse_resets(series)
    if not columns.summarise:
        refuse_repeats(series)

    row = _native.sorted_rows(rank, stamps := time_values(time))
    if len(series.time) < rows.count:
        row = row[np.isin(row, np.asarray(series.as_read), kind="table")]
    begins = _native.reading_starts(rank[row], tag := tag[row], stamps[row])
    origins, reading = row[begins], np.cumsum(begins) - 1
    if len(origins) * len(tags) > MAX_CELLS:
        raise DataError(f"{source} goes past the limit of {MAX_CELLS:,} numbers, once it is wide")
    places = np.full((len(tags), len(origins)), -1, np.int32)
    places[tag, reading] = row

    wide = [(columns.unit or "\0unit", units.gather(rank[origins])), (columns.time, time[origins])]
    wide += [] if new_at is None else [(columns.start, new_at[origins])]
    wide += _of_readings(rows, pl.DataFrame({"row": row, "reading": reading}))
    for code, name in sorted(enumerate(tags), key=lambda pair: natural_key(pair[1])):
        wide.append((name, values.as_series(pl.Series(places[code]).replace(-1, None))))
    header = checked_header(source, [str(name) for name, _ in wide])
    table = frame_table(pl.DataFrame(dict(zip(header, (cells for _, cells in wide), strict=True))))
    remark = f"{rows.count:,} rows of {len(tags)} tags make {len(origins):,} readings."
    table = replace(table, name=source, origin=lambda number: rows.origin(origins[number - 1]))
    return table, [*series.remarks, remark]


def _of_readings(rows: Rows, long: pl.DataFrame) -> list[tuple[str, pl.Series]]:
    """The other columns, except those that describe a tag, as its quality or its unit does."""
    kept = []
    for name, cells in rows.cells.items():
        if cells.is_free_text:
            rows.dropped[name] = f"free text ({cells.first_unreadable})"
            continue
        filled = pl.col("cell").drop_nulls()
        readings = long.select("reading", cell=cells.as_series(long["row"]))
        readings = readings.group_by("reading", maintain_order=True).agg(
            filled.last(), varies=filled.n_unique() > 1
        )
        if 2 * readings["varies"].sum() > readings.height or names.usual("quality", [name]):
            rows.dropped[name] = "about a tag, and not about a reading"
        else:
            kept.append((name, readings["cell"]))
    return kept
