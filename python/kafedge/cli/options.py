"""Arguments and options that several commands share."""

import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from kafedge import _native
from kafedge.data.columns import CHOICES, Columns

Command = Callable[..., Any]
FILE_PATH = click.Path(path_type=Path, readable=False)

model_argument = click.argument("model_path", metavar="MODEL", type=FILE_PATH)
data_argument = click.argument("data", nargs=-1, required=True)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
truth_option = click.option(
    "--truth",
    type=FILE_PATH,
    metavar="FILE",
    help="Each unit's remaining life at its last reading.",
)


def output_option(
    default: str | None, help: str = "The file to write."
) -> Callable[[Command], Command]:
    return click.option(
        "-o",
        "--output",
        type=FILE_PATH,
        metavar="FILE",
        default=default,
        show_default=True,
        help=help,
    )


def _set_threads(_: click.Context, __: click.Parameter, count: int | None) -> None:
    if count is not None:
        _native.set_threads(count)


threads_option = click.option(
    "--threads",
    type=click.IntRange(0, 1024),
    metavar="N",
    expose_value=False,
    callback=_set_threads,
    help="Threads to use; the default is every core. Results do not depend on it.",
)


def size(text: str) -> int:
    """Bytes as data sheets give them: 32768, 32K or 32KiB."""
    size = re.fullmatch(r"(\d+(?:\.\d+)?) *(?:([km])i?)?b?", text.strip().lower())
    if not size:
        raise click.BadParameter(f"{text!r} is not a size, such as 32768 or 32K")
    return int(float(size[1]) * {None: 1, "k": 1024, "m": 1024**2}[size[2]])


def names(_: click.Context, __: click.Parameter, lists: tuple[str, ...]) -> list[str] | None:
    found = [name.strip() for text in lists for name in text.split(",")]
    return list(dict.fromkeys(filter(None, found))) if lists else None


def _choice(field: str) -> dict[str, Any]:
    return {"type": click.Choice(CHOICES[field])}


_NAME: dict[str, Any] = {"metavar": "NAME"}
NAMES: dict[str, Any] = {"metavar": "A,B", "multiple": True, "callback": names}
"""For an option that takes several names."""
_COLUMN_OPTIONS = {
    "unit": ("--unit-column", _NAME, "The unit's id."),
    "time": ("--time-column", _NAME, "Cycles, hours or timestamps."),
    "target": ("--target-column", _NAME, "Remaining life at each reading."),
    "failed": ("--failed-column", _NAME, "1 if the unit failed, 0 if it still runs."),
    "start": ("--start-column", _NAME, "The time at which the unit was new."),
    "conditions": ("--condition-columns", NAMES, "Operating conditions, such as load."),
    "ignore": ("--ignore-columns", NAMES, "Columns to leave out."),
    "text": ("--text-columns", NAMES, "Columns of levels that look like numbers."),
    "site": ("--site-column", _NAME, "Tells apart units that share an id."),
    "unit_from": ("--unit-from", _choice("unit_from"), "What a unit is, without a unit column."),
    "origin": ("--age-from", _choice("origin"), "Where age counts from."),
    "time_unit": ("--time-unit", _choice("time_unit"), "For timestamps."),
    "date_order": ("--date-order", _choice("date_order"), "For dates such as 01/02/24."),
    "events": ("--events", {"metavar": "FILE"}, "A maintenance log: unit, time and event."),
    "failure_events": ("--failure-events", NAMES, "The log's words for a failure."),
    "replacement_events": ("--replacement-events", NAMES, "Its words for a replacement."),
    "ignore_events": ("--ignore-events", NAMES, "Its words for events that end no life."),
    "fail_at": ("--fail-at", {"metavar": "LIMIT"}, 'What failure is: "capacity<=0.88".'),
    "tag": ("--tag-column", _NAME, "The sensor's name, if each row holds one tag."),
    "value": ("--value-column", _NAME, "The tag's value."),
    "summarise": ("--summarise", {"is_flag": True}, "Make one reading of the rows of one time."),
    "sheet": ("--sheet", _NAME, "The sheet to read from each workbook."),
}


def column_options(command: Command) -> Command:
    """Add the options that name columns, and pass them on together as `columns`."""

    @wraps(command)
    def with_columns(**options: Any) -> Any:
        given = {field: options.pop(f"column_{field}") for field in _COLUMN_OPTIONS}
        columns = Columns(**{field: value for field, value in given.items() if value is not None})
        return command(columns=columns, **options)

    decorated: Command = with_columns
    for field, (flag, settings, text) in reversed(_COLUMN_OPTIONS.items()):
        decorated = click.option(flag, f"column_{field}", help=text, **settings)(decorated)
    return decorated


all_failed_option = click.option(
    "--all-failed", is_flag=True, help="Take every unit as failed at its last reading."
)

within_option = click.option(
    "--within", type=float, metavar="T", help="The time until the next chance to replace a unit."
)
failure_cost_option = click.option(
    "--failure-cost", type=float, metavar="R", help="What a failure costs, in replacements."
)
