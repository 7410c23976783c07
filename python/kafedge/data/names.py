"""What column names mean: matching across spellings, and the usual names of each role."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

CMAPSS_COLUMNS = (
    "unit",
    "cycle",
    *(f"setting_{n}" for n in range(1, 4)),
    *(f"sensor_{n}" for n in range(1, 22)),
)

_ID = "(id|no|nr|num|number|name|index|serial)?"
_CMAPSS_UNIT = f"(unit|engine|machine|motor){_ID}|id|esn"
_CMAPSS_CYCLE = f"(time|flight|operating)?(in)?cycles?{_ID}|cycle(time|count)|time|t"
_SETTING = re.compile(
    r"(?:(?:op|oper|operating|operation|operational)?(?:settings?|set|cond|condition|mode)"
    r"|os|op|param|parameter)(\d+)"
)
_SENSOR = re.compile(
    r"(?:s|sm|sn|sr|(?:sen|sens|sensors?)(?:measurements?|measure|meas|reading|value)?)(\d+)"
)
# Settings and sensors by the symbols of Saxena et al. (2008), in the order of NASA's files.
_SYMBOLS = (
    *("alt|altitude", "mach|machnumber|mn", "tra|throttleresolverangle"),
    *("t2", "t24", "t30", "t50", "p2", "p15", "p30", "nf", "nc", "epr", "ps30", "phi", "nrf"),
    *("nrc", "bpr", "farb", "htbleed", "nfdmd", "pcnfrdmd", "w31", "w32"),
)
_SPELLINGS = [re.compile(pattern) for pattern in (_CMAPSS_UNIT, _CMAPSS_CYCLE, *_SYMBOLS)]

# The usual names of each role, the likeliest first.
_USUAL = {
    "unit": (
        f"unit{_ID}",
        f"(engine|machine|asset|device|equipment|specimen|serial){_ID}",
        f"(battery|cell|bearing|pump|motor|turbine|vehicle|component|part|tool){_ID}",
        "id|esn",
    ),
    "time": (
        f"(time|flight|operating|kilo|k)?(in)?cycles?({_ID}|count)",
        "age(in)?(h|hours|days|cycles)?",
        "(operating|op|run|running|engine|flight)(hours|time)|hourmeter|odometer|mileage",
        "timestamp|datetime",
        "date",
        "(elapsed|test|total)?time(in)?(s|sec|seconds|min|minutes|h|hours|d|days)?",
        "hours?|days?|weeks?|minutes|seconds|(time)?step|cycletime|t|ts",
    ),
    "target": (
        "(true|actual)?(rul|remaining(useful)?life|ttf|timetofailure)(true|h|hours|days|cycles)?",
    ),
    "failed": ("(has|is)?failed|failure|event",),
    "site": (f"(site|plant|factory|facility|farm|fleet|location){_ID}",),
    "event": ("event(type|name|kind)?", "type|kind|action|activity|status"),
    "tag": ("(tag|sensor|signal|variable|parameter|metric|channel|measurement|point)(name|id)?",),
    "value": ("(tag|sensor|measured)?(values?|val|reading)",),
    "quality": ("quality(code|flag)?|uom|(eng|engineering)?units|questionable|substituted",),
}
_CONDITION = re.compile(r"(op|operating)?(setting|condition|regime|load)(pct)?\d*|ambient\w*")
_ROW_COUNTER = re.compile(
    r"unnamed\d+|index|level0|indexlevel0|row(id|nr|no|number|index)?|rec(ord)?(no)?"
)
_PLACEHOLDER = re.compile(r"(?:v|x|c|col|column|var|field|)(\d+)")


def plain(name: str) -> str:
    """The name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def placeholders(width: int) -> list[str]:
    """Names for the columns of a table that has no header."""
    if width == len(CMAPSS_COLUMNS):
        return list(CMAPSS_COLUMNS)
    return [f"column_{n}" for n in range(1, width + 1)]


def are_placeholders(names: Sequence[str]) -> bool:
    """Whether the names only count the columns, as V1, V2, V3 do."""
    return counting_order(names) == list(names)


def counting_order(names: Sequence[str]) -> list[str] | None:
    """The names in the order that they count, if they only count the columns."""
    numbered = {number: name for name, number in _numbered(_PLACEHOLDER, names).items()}
    counts = sorted(numbered) in (list(range(len(names))), list(range(1, len(names) + 1)))
    return [numbered[number] for number in sorted(numbered)] if counts else None


def is_row_counter(name: str) -> bool:
    return name == "#" or bool(_ROW_COUNTER.fullmatch(plain(name)))


def usual(role: str, names: Iterable[str]) -> list[str]:
    """Those of `names` that usually have this role, the likeliest first."""
    keys = {name: plain(name) for name in names}
    return [n for pattern in _USUAL[role] for n, key in keys.items() if re.fullmatch(pattern, key)]


def count_roles(names: Sequence[str]) -> int:
    return sum(bool(usual(role, names)) for role in ("unit", "time", "target", "failed"))


def usual_conditions(names: Sequence[str]) -> list[str]:
    meanings = cmapss_meanings(names)
    return [
        name
        for name in names
        if _CONDITION.fullmatch(plain(name)) or meanings.get(name, "").startswith("setting")
    ]


def cmapss_meanings(names: Sequence[str]) -> dict[str, str]:
    """NASA's column for each of `names` that spells one."""
    meanings = {name: f"setting_{n}" for name, n in _numbered(_SETTING, names).items()}
    meanings |= {name: f"sensor_{n}" for name, n in _numbered(_SENSOR, names).items()}
    for name in names:
        # A symbol may come with its description: "T24 (LPC outlet temperature)".
        key = plain(re.sub(r"(?<=\w)\s*[(\[].*", "", name))
        for meaning, spelling in zip(CMAPSS_COLUMNS, _SPELLINGS, strict=True):
            if spelling.fullmatch(key):
                meanings[name] = meaning

    if len(names) == len(CMAPSS_COLUMNS):
        in_order = dict(zip(names, CMAPSS_COLUMNS, strict=True))
        agree = meanings.items() <= in_order.items() and 2 * len(meanings) > len(names)
        if agree or are_placeholders(names):
            return in_order
    return meanings


def counted_from_one(names: Sequence[str]) -> dict[str, str]:
    """NASA's names for a whole set of C-MAPSS columns that is numbered from 0.

    Their own names will not do: `sensor_1` would mean two things.
    """
    settings, sensors = _numbered(_SETTING, names), _numbered(_SENSOR, names)
    if (len(settings), len(sensors)) != (3, 21):
        return {}
    return {
        name: f"{family}_{number + 1}"
        for family, numbers in (("setting", settings), ("sensor", sensors))
        if sorted(numbers.values()) == list(range(len(numbers)))
        for name, number in numbers.items()
    }


def _numbered(pattern: re.Pattern[str], names: Sequence[str]) -> dict[str, int]:
    return {name: int(found[1]) for name in names if (found := pattern.fullmatch(plain(name)))}


def match(wanted: Sequence[str], available: Sequence[str]) -> dict[str, str]:
    """The available name for each wanted one that has exactly one.

    The same spelling wins, then the same letters and digits, then the same C-MAPSS column.
    """
    exact = set(available)
    found = {name: name for name in wanted if name in exact}
    found = _pair({n: plain(n) for n in wanted}, {n: plain(n) for n in available}) | found
    if len(found) == len(set(wanted)):
        return found
    by_meaning = _pair(cmapss_meanings(wanted), cmapss_meanings(available))
    taken = set(found.values())
    return {name: other for name, other in by_meaning.items() if other not in taken} | found


def _pair(wanted: dict[str, str], available: dict[str, str]) -> dict[str, str]:
    """Pair the names whose key belongs to one name on each side."""

    def by_key(keys: dict[str, str]) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name, key in keys.items():
            groups.setdefault(key, []).append(name)
        return groups

    theirs = by_key(available)
    return {
        ours[0]: theirs[key][0]
        for key, ours in by_key(wanted).items()
        if key and len(ours) == 1 and len(theirs.get(key, ())) == 1
    }
