"""WebAssembly's arithmetic as C expressions, on the helpers of `portable.h`."""

import math
import re
import struct

from prebuild.wasm import C_TYPES

_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "div": "/", "rem": "%"}
_BITWISE = {"and": "&", "or": "|", "xor": "^"}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_HELPERS = {"abs": 1, "neg": 1, "clz": 1, "ctz": 1, "popcnt": 1}
_HELPERS |= {"min": 2, "max": 2, "copysign": 2, "rotl": 2, "rotr": 2}


def operator(instruction: str) -> tuple[str, str]:
    """The type of its result, and its C with `{0}`, `{1}` and `{2}` for the operands."""
    wasm_type, name = instruction.split(".")
    type_, bits, is_float = C_TYPES[wasm_type], int(wasm_type[1:]), wasm_type[0] == "f"
    signed = name.endswith("_s")
    name = re.sub(r"_[su]$", "", name)
    name, _, source = name.replace("trunc_sat", "saturate").partition("_")
    a, b = (f"(s{bits}){{{place}}}" if signed else f"{{{place}}}" for place in (0, 1))
    if signed and source.startswith("i"):
        a = f"(s{source[1:]}){{0}}"

    if name in _COMPARISONS:
        test = _COMPARISONS[name]
        return "u32", f"{type_}_{name}({a}, {b})" if is_float else f"(u32)({a} {test} {b})"
    if name in _HELPERS:
        return type_, f"{type_}_{name}({a}, {b})" if _HELPERS[name] == 2 else f"{type_}_{name}({a})"
    if sign := (_ARITHMETIC | _BITWISE).get(name):
        around = f"{type_}_exact" if is_float else f"({type_})" * signed
        return type_, f"{around}({a} {sign} {b})"
    match name:
        case "select":
            return type_, "({2} ? {0} : {1})"
        case "eqz":
            return "u32", "(u32)!{0}"
        case "shl" | "shr":
            return type_, f"({type_})({a} {'<<' if name == 'shl' else '>>'} ({{1}} & {bits - 1}))"
        case "wrap" | "extend":
            return type_, f"({type_}){a}"
        case "extend8" | "extend16" | "extend32":
            return type_, f"({type_})(s{name.removeprefix('extend')}){{0}}"
        case "convert" | "promote" | "demote":
            return type_, f"{type_}_exact(({type_}){a})"
        case "reinterpret":
            return type_, f"{type_}_of_bits({a})" if is_float else f"{source}_bits({a})"
        case "saturate":
            return type_, f"({type_}){source}_to_{'s' if signed else 'u'}{bits}({{0}})"
    raise NotImplementedError(instruction)


def integer(value: int, type_: str) -> str:
    return f"{value % 2**32}u" if type_ == "u32" else f"{value % 2**64}ull"


def real(text: str, type_: str) -> str:
    """By its bits, which no compiler option can reinterpret."""
    code, whole = ("f", "u32") if type_ == "f32" else ("d", "u64")
    number, _, payload = text.partition(":")
    value = math.copysign(math.inf, float(number)) if payload else float.fromhex(number)
    bits = int.from_bytes(struct.pack(f"<{code}", value), "little") | int(payload or "0", 16)
    return f"{type_}_of_bits({integer(bits, whole)})"
