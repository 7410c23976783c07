"""Decide which of a table's columns has which role."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from kafedge.data import names
from kafedge.data.columns import Columns
from kafedge.data.tables.table import Table, listed, quoted
from kafedge.errors import DataError, SettingError

ROLES = ("unit", "time", "target", "failed", "start", "site", "tag", "value")


def find_roles(table: Table, given: Columns, like: Columns | None, alone: bool) -> Columns:
    """The roles in the table's own spelling.

    What the user gave must be there. Then comes what the model remembers (`like`), then the usual
    names, and last the first two columns. `alone` says that no other table comes with this one.
    """
    known = like or Columns()
    header = table.header
    ignore = [*_require(table, given.ignore), *names.match(known.ignore, header).values()]
    conditions = _require(table, given.conditions or ())
    roles: dict[str, Any] = {
        r: _require(table, [name])[0] for r in ROLES if (name := getattr(given, r))
    }
    claimed = [*roles.values(), *conditions, *_require(table, given.ignore)]
    if twice := [name for name in claimed if claimed.count(name) > 1]:
        raise DataError(f"{table.name}: column {quoted(twice[0])} was given more than one role")

    def free() -> list[str]:
        return [name for name in header if name not in (*ignore, *conditions, *roles.values())]

    absent = {"unit"} if given.unit_from else set()
    absent |= set() if given.tag else {"tag", "value"}
    for role in ROLES:
        name = getattr(known, role)
        if (
            role not in (*roles, *absent)
            and name
            and (found := names.match([name], header).get(name))
        ):
            roles |= {role: found} if found in free() else {}
    for role in ("time", "unit", "value", "target", "failed"):
        if role not in (*roles, *absent):
            fitting = (n for n in names.usual(role, free()) if _fits(table, role, n, like, alone))
            roles |= {role: found} if (found := next(fitting, None)) else {}
    if like is None:
        roles = _by_position(table, free(), roles, alone, may_guess_unit=not given.unit_from)
    if (
        given.tag
        and "value" not in roles
        and len(numbers := [*filter(table.holds_numbers, free())]) == 1
    ):
        roles["value"] = numbers[0]
    if given.fail_at and not given.target and "target" in roles:
        ignore.append(roles.pop("target"))  # It counts down to another end than the limit.
    _check_complete(table, roles, given, known)

    if given.conditions is None:
        usual = names.usual_conditions(header)
        if known.conditions is not None and not names.counted_from_one(header):
            usual = list(names.match(known.conditions, header).values())
        conditions = [name for name in usual if name in free()]
    unused = tuple(name for name in dict.fromkeys(ignore) if name not in roles.values())
    text = [*_require(table, given.text), *names.match(known.text, header).values()]
    return replace(given, **roles, conditions=tuple(conditions), ignore=unused, text=tuple(text))


def for_long_table(tables: Sequence[Table], given: Columns, like: Columns | None) -> Columns | None:
    """The roles in a table with a row for each tag, or None if it has a row for each reading."""
    table, known = tables[0], like or Columns()
    header = table.header
    remembered = names.match([known.tag] if known.tag else [], header).values()
    if not (tag := given.tag or next(iter(remembered), None)):
        if given.value:
            raise SettingError("`Columns.value` goes with `Columns.tag`")
        return None
    # The other roles may be those of tags, and are found once each tag is a column.
    ignore, text = ((*names.match(n, header).values(),) for n in (given.ignore, given.text))
    long = replace(
        given, tag=tag, target=None, failed=None, conditions=(), ignore=ignore, text=text
    )
    return replace(find_roles(table, long, like, len(tables) == 1), target=None, failed=None)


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
        # A 2 is refused later. As a sensor, the column would give the failures away.
        return not unreadable.any() and values.is_in([0.0, 1.0] + [2.0] * (not like)).all()
    if role == "time" and like and like.time:
        # Under another name, time may be in another unit than the one that the model learned.
        return table.holds_dates(name) if like.time_unit else bool(names.match([like.time], [name]))
    return True


def _by_position(
    table: Table, free: list[str], roles: dict[str, str], alone: bool, may_guess_unit: bool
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
    may_guess_unit &= "unit" not in roles and first in leading and bool(alone or counted)
    if may_guess_unit and _holds_ids(table, leading[0], roles.get("time"), alone and bool(counted)):
        roles["unit"] = leading.pop(0)
    if "time" not in roles:
        dates = [name for name in free if table.holds_dates(name)]
        if len(dates) == 1:
            roles["time"] = dates[0]
        elif leading and (counted or _rises(table, leading[0], roles.get("unit"))):
            roles["time"] = leading[0]
    return roles


def _holds_ids(table: Table, name: str, time: str | None, expected: bool) -> bool:
    cells = table.sample[name]
    if table.holds_dates(name) or table.mostly_matches(name, r"^-?\d*[.,]\d*[1-9]0*$"):
        return False
    if time and _rises(table, time):
        return cells.n_unique() == 1
    return expected or cells.n_unique() < len(cells)


def _rises(table: Table, name: str, unit: str | None = None) -> bool:
    if not table.holds_numbers(name):
        return False
    values = pl.DataFrame({"value": table.style.parse(table.sample[name])[0]})
    values = values.with_columns(unit=table.sample[unit].alias("") if unit else 0)
    return bool(values.select((pl.col("value").diff().over("unit") > 0).all()).item())


def _check_complete(table: Table, roles: dict[str, str], given: Columns, known: Columns) -> None:
    # Ages repeat from unit to unit, which gives a missing unit column away. Dates need not.
    needs_unit = known.unit and known.origin != "zero" and not given.unit_from
    needs = {"time": True, "start": known.start, "site": known.site, "value": given.tag}
    for role, needed in (needs | {"unit": needs_unit}).items():
        if needed and role not in roles:
            name = getattr(known, role)
            other = ", or make each file a unit with `Columns.unit_from`" * (role == "unit")
            raise DataError(
                f"{table.name} has no {role} column{f' {quoted(name)}' if name else ''} among "
                f"{listed(table.header)}. Name it with `Columns.{role}`{other}."
            )
