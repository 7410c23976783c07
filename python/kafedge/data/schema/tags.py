"""A row for each tag, as historians export it, turned into a row for each reading."""

from dataclasses import replace

import numpy as np
import polars as pl

from kafedge.arrays import Doubles, Indexes
from kafedge.data import names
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
    pairs = pl.Series(rank * np.int64(len(tags)) + codes.astype(np.int64))
    owners = units.gather(pairs.unique().sort() // len(tags))
    if len(owners) == len(tags) and len(units) > 1:
        raise DataError(
            f"{source}: no two units of {listed(units.to_list())} share a tag. A sensor needs "
            "one tag on all units, and `Columns.unit` must name the column of machines."
        )
    history = (pairs.rank("dense") - 1).to_numpy()
    series = Readings.sorted(rows, owners, history, {"": values.numbers().copy()}, {})
    if not columns.summarise:
        drop_copies(series)
    refuse_resets(series)
    if not columns.summarise:
        refuse_repeats(series)

    row = np.arange(rows.count, dtype=np.uint32) if series.as_read is None else series.as_read
    long = pl.DataFrame({"row": row, "unit": rank[row], "time": series.time, "tag": codes[row]})
    long = long.with_columns(pl.col("tag").cast(pl.UInt16), start=series.new_at)
    long = long.sort("unit", "time", "row")
    begins = np.zeros(long.height, bool)
    begins[_sweeps(long)] = True
    if begins.sum() * len(tags) > MAX_CELLS:
        raise DataError(f"{source} goes past the limit of {MAX_CELLS:,} numbers, once it is wide")
    long = long.with_columns(reading=pl.Series(begins).cum_sum())
    places = long.pivot("tag", index="reading", values="row").sort("reading")
    firsts = long.filter(begins)

    wide = [
        (columns.unit or "\0unit", units.gather(firsts["unit"])),
        (columns.time, firsts["time"]),
    ]
    wide += [(columns.start, firsts["start"])] * bool(columns.start)
    wide += _of_readings(rows, long)
    for code, tag in sorted(enumerate(tags), key=lambda pair: natural_key(pair[1])):
        wide.append((tag, values.as_series(places[str(code)])))
    header = checked_header(source, [str(name) for name, _ in wide])
    table = frame_table(pl.DataFrame(dict(zip(header, (cells for _, cells in wide), strict=True))))
    remark = f"{rows.count:,} rows of {len(tags)} tags make {firsts.height:,} readings."
    origins = firsts["row"]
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


def _sweeps(long: pl.DataFrame) -> list[int]:
    """The first row of each reading, among rows in the order of unit and time.

    A reading holds each tag once. When a tag comes again, the next reading has begun at the longest
    pause since that tag's last value.
    """
    place = pl.int_range(pl.len())
    rows = long.select("unit", "tag", place=place).with_columns(
        again=pl.col("place").shift(-1).over("unit", "tag"),
        before=pl.col("place").shift().over("unit", "tag"),
        end=pl.col("place").last().over("unit") + 1,
    )
    limit: Indexes = rows.select(pl.coalesce("again", "end").cum_min(reverse=True))[
        "again"
    ].to_numpy()
    before, end = rows["before"].fill_null(-1).to_numpy(), rows["end"].to_numpy()
    time = long["time"].to_physical().cast(pl.Float64).to_numpy()
    pauses: Doubles = np.diff(time, prepend=time[0])
    firsts, first = [], 0
    while first < long.height:
        firsts.append(first)
        repeat = int(limit[first])
        is_last = repeat == end[first]
        first = repeat if is_last else repeat - int(pauses[repeat : before[repeat] : -1].argmax())
    return firsts
