"""Rows for the kit's example, with the answers that the host gives to them, as a C header."""

import math
import textwrap
from contextlib import suppress
from typing import Any

import numpy as np

from kafedge import _native
from kafedge.arrays import Singles
from kafedge.errors import KafedgeError
from kafedge.format.container import unpack
from kafedge.format.device_model import step_and_origin

_TEMPLATE = """\
/* Rows to try the model on, and the answers that the host gave, to the bit. */
#include <math.h>

#include "kafedge.h"

#define KNOWN_ROWS {count}
/* Whether the model learns from them. */
#define KNOWN_LEARNING {learning:d}

static const struct known_row {{
{members}
}} known[KNOWN_ROWS] = {{
{rows}
}};
"""

_Table = tuple[bool, dict[str, Any]]
"""Whether the model learns, and the values in all rows of each member, by its declaration."""


def kind_of(model: _native.EdgeModel) -> str:
    return "life" if model.has_life else "stream" if model.is_stream else "filter"


def known_answers(model_bin: bytes, rows: Singles | None = None) -> str:
    """By default on the rows of the model's own test. Targets, if any, lie before the inputs."""
    model = _native.EdgeModel(model_bin)
    if rows is None and model.has_life:
        rows = _native.Pipeline(model_bin).test_readings()
    elif rows is None:
        test = np.frombuffer(unpack(model_bin, "edge")["TEST"], "<f4", offset=8)
        rows = test.reshape(-1, model.outputs + model.columns)

    if model.has_life:
        learning, members = _life(model, rows, *step_and_origin(model_bin))
    else:
        y, x = (part.copy() for part in np.hsplit(rows, [model.outputs]))
        learning, members = (_stream if model.is_stream else _filter)(model, x, y)
    lines = [_literal(row) + "," for row in zip(*members.values(), strict=True)]
    return _TEMPLATE.format(
        count=len(lines),
        learning=learning,
        members="\n".join(f"    {declaration};" for declaration in members),
        rows="\n".join(
            textwrap.fill(
                line, 100, initial_indent=" " * 4, subsequent_indent=" " * 5, break_on_hyphens=False
            )
            for line in lines
        ),
    )


def _life(model: _native.EdgeModel, rows: Singles, step: np.float32, origin: np.float32) -> _Table:
    """Two units with the same readings. The first fails at its last."""
    ages = np.tile(origin + step * np.arange(1.0, len(rows) + 1), 2)
    readings, starts = np.tile(rows, (2, 1)), np.arange(3) * len(rows)
    failures = np.array([ages[-1], np.nan], np.float32) if model.learns else None
    answers = model.run_fleet(starts, ages, readings, failures)
    return model.learns, {
        "double age": ages,
        f"float reading[{model.columns}]": readings,
        "kafedge_answer answer": [(*answer[:3], int(answer[3])) for answer in answers],
    }


def _filter(model: _native.EdgeModel, x: Singles, y: Singles) -> _Table:
    learning, predictions = False, model.predict(x)
    if model.learns:
        with suppress(KafedgeError):  # A filter that keeps every sample may be full.
            learning, predictions = True, model.adapt(x, y.ravel())
    members = {
        f"float x[{model.columns}]": x,
        "float y": y.ravel(),
        "float prediction": predictions,
    }
    return learning, members


def _stream(model: _native.EdgeModel, x: Singles, y: Singles) -> _Table:
    reports = model.run_stream(x, y).reshape(len(y), model.outputs, -1)
    # C has no empty array.
    x = x if model.columns else np.zeros((len(y), 1), np.float32)
    return True, {
        f"float x[{x.shape[1]}]": x,
        f"float y[{model.outputs}]": y,
        f"kafedge_report reports[{model.outputs}]": reports,
    }


def _literal(value: Any) -> str:
    if isinstance(value, tuple | np.ndarray):
        return f"{{{', '.join(map(_literal, value))}}}"
    if isinstance(value, int | np.float64):
        return str(value)
    if math.isfinite(value):
        return f"{value:#.9g}f"  # Nine digits give a float back exactly.
    return "NAN" if math.isnan(value) else "INFINITY" if value > 0 else "-INFINITY"
