"""The steps from tables to a fleet, in order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from kafedge.arrays import Doubles
from kafedge.data import names
from kafedge.data.age import ages, epoch_of
from kafedge.data.columns import Columns
from kafedge.data.fleet import Fleet
from kafedge.data.schema import clock_faults, flags, repeats, tags
from kafedge.data.schema.clock import choose_origin, choose_time_unit
from kafedge.data.schema.events import lives_by_log
from kafedge.data.schema.gathering import Rows
from kafedge.data.schema.limits import Limit, lives_by_limit
from kafedge.data.schema.lives import Lives
from kafedge.data.schema.readings import Readings, simplest
from kafedge.data.schema.roles import find_roles, for_long_table
from kafedge.data.schema.target import completed, is_near_one, pace
from kafedge.data.schema.truth import read_truth
from kafedge.data.schema.units import life_ids, rank_units, refuse_guessed_unit
from kafedge.data.schema.values import blank_placeholders, take_values
from kafedge.data.tables.table import Table, quoted
from kafedge.errors import DataError

_SUMMARY_IDS = r"(?i)^((grand |sub)?totals?|sum|average|mean):?$"


def assemble(
    tables: Sequence[Table],
    log: Sequence[Table],
    truth: Table | None,
    given: Columns,
    like: Columns | None,
) -> Fleet:
    """The fleet in these tables, with its lives cut by the maintenance `log`."""
    source = tables[0].name + (f" and {len(tables) - 1} more" if len(tables) > 1 else "")
    if long := for_long_table(tables, given, like):
        readings = _long_readings(Rows(tables, long), given, like)
    else:
        readings = _readings(tables, given, like)
    columns, values = readings.rows.columns, readings.values

    lives = _lives(readings, log, given, is_new=like is None)
    target = _target(readings, columns.target) if columns.target else None
    new_at = _new_at(readings, lives)
    if not values.keys() - readings.levels:
        left_out = "".join(
            f"; {quoted(n)} is {why}" for n, why in [*readings.rows.dropped.items()][-2:]
        )
        raise DataError(f"{source} has no column of numbers besides unit and time{left_out}")

    nasa = names.counted_from_one([*readings.rows.tables[0].header])
    columns = replace(
        _with_clock(source, readings, target, like or Columns()),
        conditions=tuple(
            nasa.get(name, name) for name in columns.conditions or () if name in values
        ),
        text=tuple(nasa.get(name, name) for name in readings.levels),
    )
    machines = readings.units.gather(
        np.searchsorted(readings.starts, lives.starts[:-1], "right") - 1
    )
    has_ends = columns.failed or columns.fail_at or columns.has_log
    renewed_at = None if np.isnan(lives.renewed_at).all() else lives.renewed_at
    fleet = Fleet(
        source=source,
        units=life_ids(machines),
        starts=lives.starts,
        time=simplest(readings.time),
        age=ages(readings.time, lives.starts, new_at, renewed_at, columns),
        values={nasa.get(name, name): column for name, column in values.items()},
        columns=columns,
        dropped=readings.rows.dropped,
        target=target,
        truth=None if truth is None else _truth(truth, machines, readings),
        failed=lives.failed if has_ends else None,
        new_at=new_at,
        levels={nasa.get(name, name): levels for name, levels in readings.levels.items()},
        machines=machines if machines.is_duplicated().any() else None,
        ended_at=lives.ended_at if has_ends else None,
        renewed_at=renewed_at,
        remarks=tuple(readings.remarks),
    ).timed_like(like or Columns())
    _check_ages(readings, fleet)
    if target is None:
        return fleet
    _check_pace(fleet, target)
    return replace(fleet, target=completed(target, fleet.age, fleet.starts))


def _readings(tables: Sequence[Table], given: Columns, like: Columns | None) -> Readings:
    """One sound row for each unit and time."""
    columns = find_roles(tables[0], given, like, alone=len(tables) == 1)
    if like is None and not tables[0].origin:
        tags.refuse_row_for_each_tag(tables[0], columns, given)
    stated = [*((given.conditions and columns.conditions) or ())]
    limited = names.match(
        [Limit.parse(given.fail_at).sensor] if given.fail_at else [], tables[0].header
    )
    rows = Rows(tables, columns, [*stated, *limited.values()])
    units, rank = rank_units(rows.ids())
    if like is None and not given.unit:
        refuse_guessed_unit(tables[0], columns.unit, units, rows.time)
    values, levels = take_values(rows, rank, stated)
    if like is None:
        flags.refuse_censoring_flag(tables[0].name, values, columns)
    if failed := columns.failed:
        values[failed] = flags.states(values[failed], levels.pop(failed, None), columns)
        if not given.failed and np.isnan(values[failed]).all():
            # A table of today's readings may keep the column, with nothing to say in it yet.
            del values[failed]
            rows.dropped[failed], rows.columns = "empty", replace(rows.columns, failed=None)
        elif not columns.has_log:
            units, rank = flags.split_at_restarts(units, rank, rows.time, values[failed])

    readings = Readings.sorted(rows, units, rank, *rows.take_times(), values, levels)
    sensors = {n: cells for n, cells in values.items() if n not in (columns.target, columns.failed)}
    readings.remarks += blank_placeholders(sensors)
    del sensors
    _refuse_totals(readings)
    if not columns.summarise:
        repeats.drop_copies(readings)
    clock_faults.refuse_shared_ids(readings)
    clock_faults.refuse_stray_dates(readings)
    clock_faults.refuse_resets(readings)
    (repeats.summarise if columns.summarise else repeats.refuse_repeats)(readings)
    return readings


def _long_readings(rows: Rows, given: Columns, like: Columns | None) -> Readings:
    """The readings of a table with a row for each tag. Any tag may have a role."""
    table, remarks = tags.pivoted(rows)
    long, (unit, time) = rows.columns, table.header[:2]
    ignore = tuple(name for name in given.ignore if not names.match([name], long.ignore))
    wide = replace(given, unit=unit, time=time, start=long.start, ignore=ignore)
    wide = replace(wide, site=None, tag=None, value=None, unit_from=None)
    readings = _readings([table], wide, like and replace(like, site=None))
    readings.remarks[:0] = remarks
    readings.rows.dropped |= rows.dropped
    kept = ("unit", "site", "tag", "value", "unit_from", "date_order")
    readings.rows.columns = replace(
        readings.rows.columns,
        **{role: getattr(long, role) for role in kept},
        ignore=(*long.ignore, *readings.rows.columns.ignore),
    )
    return readings


def _lives(readings: Readings, log: Sequence[Table], given: Columns, is_new: bool) -> Lives:
    columns = readings.rows.columns
    lives = logged = lives_by_log(log, readings, given, is_new)
    if columns.failed:
        flags.check_states(readings, columns.failed)
        lives = lives.by_flags(readings.values.pop(columns.failed), readings.time_values)
    if columns.fail_at:
        in_log = np.isin(lives.starts[1:], logged.starts[1:][logged.failed])
        lives = lives_by_limit(lives, in_log, readings, is_new)
    return lives


def _with_clock(source: str, readings: Readings, target: Doubles | None, like: Columns) -> Columns:
    """The roles, with where age counts from and in what."""
    columns, time, starts = readings.rows.columns, readings.time, readings.starts
    dated = time.dtype.is_temporal()
    if dated and columns.origin == "zero":
        raise DataError(f"{source}: timestamps have no zero; use `Columns.start` instead")
    for given, learned in (columns.origin, like.origin), (columns.time_unit, like.time_unit):
        if given and learned and given != learned:
            raise DataError(f"the model counts age by {learned!r}, so it cannot use {given!r}")
    if columns.time_unit and not dated:
        raise DataError(f"{source}: a time unit is for timestamps, but time holds numbers")
    return replace(
        columns,
        origin=columns.origin or choose_origin(time, starts, readings.time_column),
        time_unit=columns.time_unit or (choose_time_unit(time, starts, target) if dated else None),
        epoch=columns.epoch or epoch_of(time),
    )


def _target(readings: Readings, column: str) -> Doubles:
    target = readings.values.pop(column)
    readings.refuse(target < 0, column, "has a negative remaining life")
    readings.refuse(np.isinf(target), column, "has a remaining life that is not finite")
    return target


def _new_at(readings: Readings, lives: Lives) -> pl.Series | None:
    if (times := readings.new_at) is None:
        return None
    changes = np.append(False, (times[1:] != times[:-1]).to_numpy())
    changes[lives.starts[:-1]] = False
    readings.refuse(changes, str(readings.rows.columns.start), "has more than one start")
    return times.gather(lives.starts[:-1])


def _truth(table: Table, machines: pl.Series, readings: Readings) -> Doubles:
    """The truth of each machine's current life. It says nothing of earlier ones."""
    current, as_read = machines.is_last_distinct(), readings.as_read
    # Numbered units follow NASA's rule, that truth is in the order of their numbers.
    order_is_clear = as_read is None or machines.dtype != pl.String
    if as_read is not None and not order_is_clear:
        first, last = (f.reduceat(as_read, readings.starts[:-1]) for f in (np.minimum, np.maximum))
        in_blocks = (last - first + 1 == np.diff(readings.starts)).all()
        order_is_clear = not in_blocks or bool((first[1:] > first[:-1]).all())
    truth = np.full(len(machines), np.nan)
    unit = readings.rows.columns.unit
    truth[current.to_numpy()] = read_truth(table, machines.filter(current), unit, order_is_clear)
    return truth


def _refuse_totals(readings: Readings) -> None:
    if readings.units.dtype == pl.String and (column := readings.rows.columns.unit):
        lengths = np.diff(readings.starts)
        is_summary = readings.units.str.contains(_SUMMARY_IDS).to_numpy() & (lengths == 1)
        readings.refuse(np.repeat(is_summary, lengths), column, "is a row of totals. Remove it.")


def _check_ages(readings: Readings, fleet: Fleet) -> None:
    age, column = fleet.age, readings.time_column
    readings.refuse(age < 0, column, "has a reading from before it was new")
    readings.refuse(age > np.finfo(np.float32).max, column, "has an age beyond float32")


def _check_pace(fleet: Fleet, target: Doubles) -> None:
    columns, fall = fleet.columns, pace(target, fleet.age, fleet.starts)
    if fall is not None and not is_near_one(fall):
        raise DataError(
            f"{fleet.source}: column {quoted(columns.target)} falls by {fall:.3g} as column "
            f"{quoted(columns.time)} advances by 1 ({columns.time_unit or 'in its own unit'}), but "
            "life must be in the unit of time.\n"
            "Rescale it, name another `Columns.time`, or leave it out with `Columns.ignore`."
        )
