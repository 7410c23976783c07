"""Reads the WebAssembly text that rustc writes with `--emit asm`.

Unlike a linked module, it still names every address, so the C compiler can choose them.
"""

import re
from dataclasses import dataclass, field
from typing import Self

C_TYPES = {"i32": "u32", "i64": "u64", "f32": "f32", "f64": "f64"}


def c_types(text: str) -> list[str]:
    return [C_TYPES[name] for name in re.findall(r"[if]\d\d", text)]


@dataclass(frozen=True)
class Signature:
    parameters: list[str]
    result: str

    @classmethod
    def parse(cls, text: str) -> Self:
        parameters, results = map(c_types, text.split("->"))
        (result,) = results or ["void"]
        return cls(parameters, result)


@dataclass
class Function:
    locals: list[str] = field(default_factory=list)
    code: list[tuple[str, str]] = field(default_factory=list)
    """Each instruction and its operand."""


@dataclass
class Data:
    writable: bool = False
    alignment: int = 1
    content: bytearray = field(default_factory=bytearray)
    addresses: dict[int, str] = field(default_factory=dict)
    """The symbol, with any offset, whose address lies at each of these places."""

    def add(self, directive: str, operand: str) -> None:
        match directive:
            case ".section":
                self.writable = not operand.lstrip('"').startswith(".rodata")
            case ".p2align":
                self.alignment = 1 << int(operand.split(",")[0])
            case ".skip":
                count, _, value = operand.partition(",")
                self.content += bytes([int(value or 0)]) * int(count)
            case ".ascii" | ".asciz":
                self.content += operand[1:-1].encode().decode("unicode_escape").encode("latin-1")
                self.content += b"\0" * (directive == ".asciz")
            case ".int8" | ".int16" | ".int32" | ".int64":
                bits = int(directive.removeprefix(".int"))
                if not re.fullmatch(r"-?(\d+|0x[\da-f]+)", operand):
                    self.addresses[len(self.content)], operand = operand, "0"
                self.content += (int(operand, 0) % 2**bits).to_bytes(bits // 8, "little")
            case ".size":
                assert len(self.content) == int(operand.split(",")[-1]), operand
            case ".globl" | ".hidden":
                pass
            case _:
                raise NotImplementedError(f"{directive} {operand}")


@dataclass
class Module:
    signatures: dict[str, Signature] = field(default_factory=dict)
    """Also of the functions that it calls and does not define."""
    functions: dict[str, Function] = field(default_factory=dict)
    data: dict[str, Data] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> Self:
        module = cls()
        current: Function | Data | None = None
        for line in text.splitlines():
            if alias := re.fullmatch(r"(\S+) = (\S+)", line):
                module.aliases[alias[1]] = alias[2]
            elif line.endswith(":") and line[:-1] in module.signatures:
                current = module.functions[line[:-1]] = Function()
            if not line.startswith("\t"):
                continue
            word, _, operand = (part.strip() for part in line[1:].partition("\t"))
            if word == ".functype":
                name, signature = operand.split(" ", 1)
                module.signatures[name] = Signature.parse(signature)
            elif word == ".type" and operand.endswith(",@object"):
                current = module.data[operand.removesuffix(",@object")] = Data()
            elif isinstance(current, Data):
                current.add(word, operand)
            elif current and word == ".local":
                current.locals = c_types(operand)
            elif current and not word.startswith("."):
                current.code.append((word, operand))
            if word in (".size", "end_function"):
                current = None
        return module
