"""Nested dataclasses as two sections: `META` is JSON, and `DATA` holds its arrays and bytes."""

import json
import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, TypeVar, get_args, get_type_hints

import numpy as np

from kafedge.errors import FormatError

_T = TypeVar("_T")
# A mapping with a user's names for keys never holds a list, so this cannot be mistaken for one.
_ARRAY = "$array"


def to_sections(document: Any) -> dict[str, bytes]:
    data = bytearray()

    def plain(value: Any) -> Any:
        if is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in fields(value)}
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, bytes):
            place = {_ARRAY: ["bytes", len(data), len(value)]}
        else:
            array = np.asarray(value, value.dtype.newbyteorder("<"))
            place, value = {_ARRAY: [array.dtype.str, len(data), *array.shape]}, array.tobytes()
        data.extend(value + bytes(-len(value) % 8))
        return place

    text = json.dumps(document, default=plain, separators=(",", ":"))
    return {"META": text.encode(), "DATA": bytes(data)}


def from_sections(sections: Mapping[str, bytes]) -> Any:
    """The document, with a dictionary for each dataclass."""
    data = sections["DATA"]

    def with_arrays(value: dict[str, Any]) -> Any:
        match value.get(_ARRAY):
            case ["bytes", int(start), int(length)]:
                return data[start : start + length]
            case [str(dtype), int(start), *shape]:
                return np.frombuffer(data, dtype, math.prod(shape), start).reshape(shape)
        return value

    return json.loads(sections["META"], object_hook=with_arrays)


def restore(kind: type[_T], value: Any) -> _T:
    """The dataclass that `value` was, with the dataclasses among its fields."""
    if not isinstance(value, Mapping):
        raise FormatError(f"its {kind.__name__} is not valid")
    nested = _nested(kind)  # type: ignore[arg-type]
    return kind(
        **{
            name: restore(nested[name], field)
            if name in nested and isinstance(field, Mapping)
            else field
            for name, field in value.items()
        }
    )


@cache
def _nested(kind: type) -> dict[str, type]:
    return {
        name: option
        for name, hint in get_type_hints(kind).items()
        for option in (get_args(hint) if isinstance(hint, UnionType) else [hint])
        if isinstance(option, type) and is_dataclass(option)
    }
