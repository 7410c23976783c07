"""Reads the functions of kafedge.h, from which all the glue is derived."""

import re
import subprocess
from dataclasses import dataclass

from prebuild.cargo import ROOT

HEADER = ROOT / "rust/c/include/kafedge.h"


@dataclass(frozen=True)
class Prototype:
    result: str
    name: str
    parameters: str

    @property
    def arguments(self) -> list[str]:
        plain = re.sub(r"\(\*(\w+)\)\([^)]*\)", r"\1", self.parameters)  # For function pointers.
        return re.findall(r"(\w+)(?:,|$)", "" if plain == "void" else plain)

    def named(self, name: str) -> str:
        return f"{self.result} {name}({self.parameters})"

    def defined_as(self, call: str) -> str:
        body = call if self.result == "void" else f"return {call}"
        return f"KAFEDGE_PUBLIC {self.named(self.name)} {{\n    {body};\n}}\n"


def header(learns: bool) -> str:
    """kafedge.h for one of the two builds, so that no caller has to define `KAFEDGE_LEARN`."""
    setting = "#undef KAFEDGE_LEARN\n" + "#define KAFEDGE_LEARN 1\n" * learns
    comment = f"/* The runtime in this kit {'can learn' if learns else 'only predicts'}. */\n"
    guard = "#define KAFEDGE_H\n"
    return HEADER.read_text("utf-8").replace(guard, f"{guard}\n{comment}{setting}", 1)


def prototypes(learns: bool) -> list[Prototype]:
    source = subprocess.check_output(["cc", "-E", "-P", "-"], input=header(learns), text=True)
    found = re.findall(r"^(\w+) (kafedge_\w+)\(([^;]*)\);", source, re.MULTILINE)
    return [Prototype(result, name, " ".join(rest.split())) for result, name, rest in found]
