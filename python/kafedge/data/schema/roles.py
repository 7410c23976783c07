"""Decide which of a table's columns has which role."""

from dataclasses import replace

import polars as pl

from kafedge.data import names
from kafedge.data.columns import Columns
from kafedge.data.tables.numbers import NUMBER_LIKE, as_text
from kafedge.data.tables.table import Table, listed, quoted
from kafedge.data.tables.timestamps import CLOCK_LIKE, DATE_LIKE
from kafedge.errors import DataError

ROLES = ("unit", "time", "target", "failed", "start")


def find_roles(table: Table, given: Columns, like: Columns | None, alone: bool) -> Columns:
    """The roles in the table's own spelling.

    What the user gave must be there. Then comes what the model remembers (`like`), then the usual
    names, and last the first two columns. `alone` says that no other table comes with this one.
    """
    known = like or Columns()
    header = table.header
    ignore = [*_require(table, given.ignore), *names.match(known.ignore, header).values()]
    conditions = _require(table, given.conditions or ())
    roles = {r: _require(table, [name])[0] for r in ROLES if (name := getattr(given, r))}
    claimed = [*roles.values(), *conditions, *_require(table, given.ignore)]
    if twice := [name for name in claimed if claimed.count(name) > 1]:
        raise DataError(f"{table.name}: column {quoted(twice[0])} was given more than one role")

    def free() -> list[str]:
        return [name for name in header if name not in (*ignore, *conditions, *roles.values())]

    for role in ROLES:
        name = getattr(known, role)
        if role not in roles and name and (found := names.match([name], header).get(name)):
            roles |= {role: found} if found in free() else {}
    for role in ("time", "unit", "target", "failed"):
        if role not in roles:
            fitting = (n for n in names.usual(role, free()) if _fits(table, role, n, like, alone))
            roles |= {role: found} if (found := next(fitting, None)) else {}
    if like is None:
        roles = _by_position(table, free(), roles, alone)
    _check_complete(table, roles, known, alone)

    if given.conditions is None:
        usual = names.usual_conditions(header)
        if known.conditions is not None and not names.counted_from_one(header):
            usual = list(names.match(known.conditions, header).values())
        conditions = [name for name in usual if name in free()]
    unused = tuple(name for name in dict.fromkeys(ignore) if name not in roles.values())
    text = [*_require(table, given.text), *names.match(known.text, header).values()]
    return replace(given, **roles, conditions=tuple(conditions), ignore=unused, text=tuple(text))


def holds_dates(cells: pl.Series) -> bool:
    if cells.dtype in (pl.Date, pl.Datetime):
        return True
    return not cells.dtype.is_numeric() and _most(as_text(cells).str.contains(DATE_LIKE))


def time_of_day_column(table: Table, date_column: str) -> str | None:
    """The column that completes a column of bare dates, as "time" does beside "date"."""
    if as_text(table.sample[date_column]).str.contains(":").any():
        return None
    clocks = (n for n in names.usual("time", table.header) if n != date_column)
    return next((name for name in clocks if holds_times_of_day(table.sample[name])), None)


def holds_times_of_day(cells: pl.Series) -> bool:
    return _most(as_text(cells).str.contains(CLOCK_LIKE))


def _most(flags: pl.Series) -> bool:
    return 2 * flags.sum() > flags.count()


def _require(table: Table, wanted: tuple[str, ...] | list[str]) -> list[str]:
    found = names.match(wanted, table.header)
    if missing := [name for name in wanted if name not in found]:
        raise DataError(
            f"{table.name} has no column {listed(missing)}; its columns are {listed(table.header)}"
        )
    return [found[name] for name in wanted]


def _fits(table: Table, role: str, name: str, like: Columns | None, alone: bool) -> bool:
    """Whether a column that has a usual name for this role also has the content for it."""
    cells = table.sample[name]
    if role == "unit" and names.plain(name) == "id" and (not alone or (like and not like.unit)):
        # In a unit's own file, an "id" that differs in every row counts the rows.
        return cells.n_unique() < len(cells)
    if role == "failed":
        values, unreadable = table.style.parse(cells)
        return not unreadable.any() and values.is_in([0.0, 1.0]).all()
    if role == "time" and like and like.time:
        # Under another name, time may be in another unit than the one that the model learned.
        return holds_dates(cells) if like.time_unit else bool(names.match([like.time], [name]))
    return True


def _by_position(
    table: Table, free: list[str], roles: dict[str, str], alone: bool
) -> dict[str, str]:
    """Take the leading columns as unit and time, if their content bears that out."""
    roles = dict(roles)
    meanings = names.cmapss_meanings(table.header)
    named = [name for name in table.header if not names.is_row_counter(name)]
    counted = names.counting_order(named)
    leading = [
        name
        for name in (counted or named)[:2]
        if name in free and not meanings.get(name, "").startswith(("setting", "sensor"))
    ]

    first = (counted or named)[0] if named else None
    may_guess_unit = "unit" not in roles and first in leading and (alone or counted)
    if may_guess_unit and _holds_ids(table, leading[0], roles.get("time"), alone and bool(counted)):
        roles["unit"] = leading.pop(0)
    if "time" not in roles:
        dates = [name for name in free if holds_dates(table.sample[name])]
        if len(dates) == 1:
            roles["time"] = dates[0]
        elif leading and (counted or _rises(table, leading[0], roles.get("unit"))):
            roles["time"] = leading[0]
    return roles


def _holds_ids(table: Table, name: str, time: str | None, expected: bool) -> bool:
    cells = table.sample[name]
    if holds_dates(cells) or _most(as_text(cells).str.contains(r"^-?\d*[.,]\d*[1-9]0*$")):
        return False
    if time and _rises(table, time):
        return cells.n_unique() == 1
    return expected or cells.n_unique() < len(cells)


def _rises(table: Table, name: str, unit: str | None = None) -> bool:
    if not _most(as_text(table.sample[name]).str.contains(NUMBER_LIKE)):
        return False
    values = pl.DataFrame({"value": table.style.parse(table.sample[name])[0]})
    values = values.with_columns(unit=table.sample[unit].alias("") if unit else 0)
    return bool(values.select((pl.col("value").diff().over("unit") > 0).all()).item())


def _check_complete(table: Table, roles: dict[str, str], known: Columns, alone: bool) -> None:
    # Ages repeat from unit to unit, which gives a missing unit column away. Dates need not.
    needs_unit = known.unit and alone and known.origin != "zero"
    for role, needed in (("time", True), ("start", known.start), ("unit", needs_unit)):
        if needed and role not in roles:
            name = getattr(known, role)
            raise DataError(
                f"{table.name} has no {role} column{f' {quoted(name)}' if name else ''} among "
                f"{listed(table.header)}. Name it with `Columns.{role}`."
            )
