"""Writes a `model.bin` as a C header, for firmware that compiles its model in."""

import re
import textwrap
from collections import Counter

from kafedge import _native
from kafedge.errors import SettingError
from kafedge.format.device_model import metadata

_TEMPLATE = """\
/* A kafedge model, written by `kafedge export --target c`. */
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
/* The values in each reading. */
#define {NAME}_COLUMNS {model.columns}
{column_names}{levels}
alignas(4) static const uint8_t {name}[{NAME}_BYTES] = {{
{values}
}};

#endif
"""
_COLUMN_NAMES = """\
/* Their names in order, to initialise an array of strings. */
#define {NAME}_COLUMN_NAMES {{ \\
{names}}}
"""
_LEVELS = """\
/* In a text column, a reading holds a level's code: its place in that column's list.
   Give -1 for any other level. */
"""


def c_header(model_bin: bytes, name: str) -> str:
    """The same bytes as an array called `name`, with the sizes that a caller must provide."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise SettingError(f"{name!r} is not a C identifier")
    model = _native.EdgeModel(model_bin)
    found = metadata(model_bin)
    columns = found.get("inputs", [])
    names = "".join(f"    {_string_literal(column)}, \\\n" for column in columns)
    values = " ".join(f"0x{byte:02x}," for byte in model_bin)
    return _TEMPLATE.format(
        name=name,
        NAME=name.upper(),
        model=model,
        model_bytes=len(model_bin),
        memory_words=model.memory_bytes // 4,
        column_names=_COLUMN_NAMES.format(NAME=name.upper(), names=names) if columns else "",
        levels=_levels(name.upper(), columns, found.get("levels", {})),
        values=textwrap.indent(textwrap.fill(values, 96), "    "),
    )


def _levels(prefix: str, columns: list[str], levels: dict[str, list[str]]) -> str:
    """For each text column, its levels in the order of their codes, and a macro for each code."""
    lines = []
    for place, column in enumerate(columns):
        if column in levels:
            texts = ", ".join(map(_string_literal, levels[column]))
            lines += [f"#define {prefix}_COLUMN_{place}_LEVELS {{{texts}}}"]
    # Names that come to the same identifier get no macro, and are still in the lists.
    codes = [
        (re.sub(r"[^A-Z0-9]+", "_", f"{column}_{level}".upper()).strip("_"), code)
        for column, names in levels.items()
        for code, level in enumerate(names)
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
