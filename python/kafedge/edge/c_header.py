"""Writes a `model.bin` as a C header, for firmware that compiles its model in."""

import re
import textwrap
from collections import Counter
from typing import Any

from kafedge import _native
from kafedge.data.columns import EPOCHS, SECONDS, Columns
from kafedge.edge.interface import age_convention, input_id
from kafedge.errors import SettingError
from kafedge.format.device_model import metadata, step_and_origin

_TEMPLATE = """\
/* A kafedge model, written by `kafedge export`. */
#ifndef {NAME}_INCLUDED
#define {NAME}_INCLUDED

#include <stdalign.h>
#include <stdint.h>

#define {NAME}_BYTES {model_bytes}
/* The floats of working memory that kafedge_init needs. */
#define {NAME}_MEMORY_WORDS {memory_words}
/* The lengths that kafedge_save_state writes. */
#define {NAME}_UNIT_STATE_BYTES {model.state_bytes[0]}
#define {NAME}_LEARNED_STATE_BYTES {model.state_bytes[1]}
/* The values in each reading, and the quantities that are predicted from it. */
#define {NAME}_COLUMNS {model.columns}
#define {NAME}_OUTPUTS {model.outputs}
/* A model with another input_id needs other readings, so do not install it in this one's place. */
#define {NAME}_INPUT_ID {input_id}u
{names}{levels}{age}
alignas(4) static const uint8_t {name}[{NAME}_BYTES] = {{
{values}
}};

#endif
"""
_NAMES = """\
/* The {kind}s' names in order, to initialise an array of strings. */
#define {macro} {{ \\
{names}}}
"""
_LEVELS = """\
/* In a text column, a reading holds a level's code: its place in that column's list.
   Give -1 for any other level. */
"""
_AGE = """
/* Give kafedge_step_f64 ages in this unit. Its answers, and the times below, are in it too. */
#define {NAME}_AGE_UNIT {unit}
{seconds}/* {origin_meaning} */
#define {NAME}_AGE_ORIGIN "{origin}"
/* In training, the usual age at a unit's first reading, and the usual time between readings.
   Readings may come faster. */
#define {NAME}_FIRST_AGE {first_age}
#define {NAME}_USUAL_STEP {step}
/* No answer is longer than this. */
#define {NAME}_CAP {cap}
"""
_ORIGINS = {
    "new": "Age is the time since the unit was new.",
    "first-reading": "Age is the time since the unit's first reading, at which it is 0.",
}


def c_header(model_bin: bytes, name: str) -> str:
    """The same bytes as an array called `name`, with all that a caller must know of the model."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise SettingError(f"{name!r} is not a C identifier")
    model, found, prefix = _native.EdgeModel(model_bin), metadata(model_bin), name.upper()
    columns = found.get("inputs", [])
    values = " ".join(f"0x{byte:02x}," for byte in model_bin)
    return _TEMPLATE.format(
        name=name,
        NAME=prefix,
        model=model,
        model_bytes=len(model_bin),
        input_id=input_id(model_bin),
        memory_words=model.memory_bytes // 4,
        names=_names(prefix, "column", columns)
        + _names(prefix, "output", found.get("targets", [])),
        levels=_levels(prefix, columns, found.get("levels", {})),
        age=_age(prefix, model_bin, found) if "cap" in found else "",
        values=textwrap.indent(textwrap.fill(values, 96), "    "),
    )


def _names(prefix: str, kind: str, names: list[str]) -> str:
    lines = "".join(f"    {_string_literal(name)}, \\\n" for name in names)
    return lines and _NAMES.format(kind=kind, macro=f"{prefix}_{kind.upper()}_NAMES", names=lines)


def _age(prefix: str, model_bin: bytes, found: dict[str, Any]) -> str:
    columns, (step, new_age) = Columns.from_json(found["columns"]), step_and_origin(model_bin)
    unit, origin = age_convention(found)
    seconds = (columns.time_unit or columns.epoch) and (SECONDS.get(unit) or 1 / EPOCHS[unit])
    return _AGE.format(
        NAME=prefix,
        unit=_string_literal(unit),
        seconds=f"#define {prefix}_AGE_UNIT_SECONDS {float(seconds)}\n" if seconds else "",
        origin=origin,
        origin_meaning=_ORIGINS[origin],
        first_age=f"({new_age + step!s})",
        step=str(step),
        cap=float(found["cap"]),
    )


def _levels(prefix: str, columns: list[str], levels: dict[str, list[str]]) -> str:
    """For each text column, its levels in the order of their codes, and a macro for each code."""
    lines = []
    for place, column in enumerate(columns):
        if column in levels:
            texts = ", ".join(map(_string_literal, levels[column]))
            lines += [f"#define {prefix}_COLUMN_{place}_LEVELS {{{texts}}}"]
    # A level that C cannot spell, or spells as another, gets no macro. It is still in its list.
    codes = [
        (re.sub(r"[^A-Z0-9]+", "_", f"{column}_{level}".upper()).strip("_"), code)
        for column, names in levels.items()
        for code, level in enumerate(names)
        if re.search(r"[A-Za-z0-9]", level)
    ]
    counts = Counter(macro for macro, _ in codes)
    lines += [
        f"#define {prefix}_LEVEL_{macro} {code}" for macro, code in codes if counts[macro] == 1
    ]
    return _LEVELS + "\n".join(lines) + "\n" if lines else ""


def _string_literal(text: str) -> str:
    """Escape all but the plainest characters, so that no name can end the string or the line."""
    escaped = re.sub(rb"[^\w .()%-]", lambda match: b"\\%03o" % match[0][0], text.encode())
    return f'"{escaped.decode("ascii")}"'
