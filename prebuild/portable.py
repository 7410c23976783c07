"""Translates the C library's WebAssembly into C, instruction by instruction.

wasm2c would keep the code in a memory of its own, and everything would have to be copied in and
out. Here an address is the processor's own, a function's frame is a local array, and a function
pointer is C's. So the model stays in flash, callbacks work, and runtimes share nothing. There is a
translation for each size of pointer, so that the header's structs mean the same on both sides.
"""

import re
import textwrap
from dataclasses import dataclass, field

from prebuild.cargo import ROOT, c_library
from prebuild.header import prototypes
from prebuild.operators import integer, operator, real
from prebuild.wasm import C_TYPES, Data, Module, Signature

# What the module calls and does not define. portable.h has them.
_PROVIDED = ("fminf", "fmaxf", "fmin", "fmax", "memcmp", "__multi3", "halt")


class Translation:
    def __init__(self, module: Module, bits: int) -> None:
        self.module, self.word, self.word_bytes = module, f"u{bits}", bits // 8
        self.names = {name: f"provided_{name.lstrip('_')}" for name in _PROVIDED}
        self.names |= {name: f"code{place}" for place, name in enumerate(module.functions)}
        self.names |= {name: f"data{place}" for place, name in enumerate(module.data)}
        self.names |= {alias: self.names[name] for alias, name in module.aliases.items()}

    def constant(self, text: str, type_: str) -> str:
        """A number, or an address with an offset."""
        if type_[0] == "f":
            return real(text, type_)
        if re.fullmatch(r"-?\d+", text):
            return integer(int(text), type_)
        symbol, *offset = re.split(r"(?=[+-]\d+$)", text)
        return f"((word){self.names[symbol]}{''.join(offset)})"

    def heading(self, name: str) -> str:
        signature = self.module.signatures[name]
        parameters = ", ".join(f"{type_} v{i}" for i, type_ in enumerate(signature.parameters))
        return f"static {signature.result} {self.names[name]}({parameters or 'void'})"

    def array(self, name: str, data: Data) -> tuple[str, str]:
        """Its declaration and its values. One that holds addresses is an array of words."""
        size = self.word_bytes if data.addresses else 1
        assert all(place % size == 0 for place in data.addresses), name
        values = [
            self.constant(data.addresses[place], self.word)
            if place in data.addresses
            else f"{int.from_bytes(data.content[place : place + size], 'little')}u"
            for place in range(0, len(data.content) or 1, size)
        ]
        declaration = f"static {'const ' * (not data.writable)}u{8 * size} {self.names[name]}"
        declaration += f"[{len(values)}] ALIGNED({max(size, data.alignment)})"
        return declaration, textwrap.fill(", ".join(values), 100)

    def source(self, learns: bool) -> str:
        arrays = [self.array(name, data) for name, data in self.module.data.items()]
        parts = ["/* Translated from the Rust source of kafedge: do not edit. */"]
        parts += [f"{self.heading(name)};" for name in self.module.functions]
        parts += [f"{declaration};" for declaration, _ in arrays]
        parts += [f"{declaration} = {{{values}}};" for declaration, values in arrays]
        parts += [_Body(self, name).source() for name in self.module.functions]
        for function in prototypes(learns):
            name = self.module.aliases.get(function.name, function.name)
            pairs = zip(self.module.signatures[name].parameters, function.arguments, strict=True)
            arguments = ", ".join(f"({type_}){argument}" for type_, argument in pairs)
            parts += [function.defined_as(f"{self.names[name]}({arguments})")]
        return "\n".join(parts)


@dataclass
class _Body:
    """One function. The operand stack holds C expressions, which wait until they are used."""

    translation: Translation
    name: str
    variables: list[str] = field(default_factory=list)
    stack: list[tuple[str, str]] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    def source(self) -> str:
        module = self.translation.module
        function, parameters = module.functions[self.name], module.signatures[self.name].parameters
        self.variables = parameters + function.locals
        for place, (instruction, operand) in enumerate(function.code):
            if instruction == "global.get":
                self.open_frame(function.code[place : place + 5])
            elif "." in instruction:
                self.compute(instruction, operand)
            else:
                self.control(instruction, operand, f"L{place}")
        variables = [f"{type_} v{place} = 0;" for place, type_ in enumerate(self.variables)]
        targets = set(re.findall(r"goto (L\d+)", " ".join(self.lines)))
        lines = [line for line in self.lines if line[0] != "L" or line[:-2] in targets]
        body = "\n".join([*textwrap.wrap(" ".join(variables[len(parameters) :]), 100), *lines])
        return f"\n/* {self.name} */\n{self.translation.heading(self.name)} {{\n{body}\n}}"

    def pop(self, count: int) -> list[str]:
        return [self.stack.pop()[1] for _ in range(count)][::-1]

    def held(self, type_: str, value: str) -> tuple[str, str]:
        self.lines.append(f"v{len(self.variables)} = {value};")
        self.variables.append(type_)
        return type_, f"v{len(self.variables) - 1}"

    def settle(self, changing: str = "AT") -> None:
        """Work out the waiting values that read this variable, or by default any memory."""
        for place, (type_, value) in enumerate(self.stack):
            if re.search(rf"\b{changing}\b", value):
                self.stack[place] = self.held(type_, value)

    def open_frame(self, prologue: list[tuple[str, str]]) -> None:
        """LLVM reads the stack pointer only to take a frame of a fixed size from it."""
        steps = [instruction.split(".")[-1] for instruction, _ in prologue]
        assert steps[:3] == ["get", "const", "sub"] and steps[3:] != ["const", "and"], prologue
        self.lines.insert(0, f"u8 frame[{prologue[1][1]}] ALIGNED(16);")
        self.stack.append((self.translation.word, "((word)frame + sizeof frame)"))

    def compute(self, instruction: str, operand: str) -> None:
        kind, name = instruction.split(".")
        if instruction == "global.set":
            self.pop(1)
        elif kind == "local":
            if name != "get":
                (value,) = self.pop(1)
                self.settle(f"v{operand}")
                self.lines.append(f"v{operand} = {value};")
            if name != "set":
                self.stack.append((self.variables[int(operand)], f"v{operand}"))
        elif kind == "memory":
            self.call(f"memory_{name}", 3, "void")
        elif name == "const":
            self.stack.append((C_TYPES[kind], self.translation.constant(operand, C_TYPES[kind])))
        elif access := re.fullmatch(r"(load|store)(\d*)(?:_([su]))?", name):
            type_ = C_TYPES[kind]
            stored = f"{access[3] or 'u'}{access[2]}" if access[2] else type_
            if access[1] == "load":
                self.stack.append((type_, f"({type_}){self.place(stored, operand)}"))
            else:
                (value,), place = self.pop(1), self.place(stored, operand)
                self.settle()
                self.lines.append(f"{place} = ({stored}){value};")
        else:
            type_, template = operator(instruction)
            self.stack.append((type_, template.format(*self.pop(template.count("{")))))

    def place(self, type_: str, operand: str) -> str:
        offset, _, power = operand.partition(":p2align=")
        alignment = 1 << int(power) if power else int(type_[1:]) // 8
        (address,) = self.pop(1)
        if offset != "0":
            address += f" + {self.translation.constant(offset, self.translation.word)}"
        return f"AT({type_}, {alignment}, {address})"

    def call(self, function: str, arguments: int, result: str) -> None:
        call = f"{function}({', '.join(self.pop(arguments))})"
        self.settle()
        if result == "void":
            self.lines.append(f"{call};")
        else:
            self.stack.append(self.held(result, call))

    def goto(self, depth: str) -> str:
        return f"goto {self.blocks[-1 - int(depth)]};"

    def control(self, instruction: str, operand: str, label: str) -> None:
        signatures = self.translation.module.signatures
        match instruction:
            case "call":
                called = signatures[operand]
                self.call(self.translation.names[operand], len(called.parameters), called.result)
            case "call_indirect":
                called = Signature.parse(operand[operand.index("(") :])
                pointer = f"{called.result} (*)({', '.join(called.parameters) or 'void'})"
                self.call(f"(({pointer}){self.pop(1)[0]})", len(called.parameters), called.result)
            case "drop":
                self.pop(1)
            case "block" | "loop":
                # LLVM keeps no value on the stack from one block to the next.
                assert not self.stack, self.name
                self.blocks.append(label)
                self.lines += [f"{label}:;"] * (instruction == "loop")
            case "end_block":
                self.lines.append(f"{self.blocks.pop()}:;")
            case "end_loop":
                self.blocks.pop()
            case "br":
                self.lines.append(self.goto(operand))
            case "br_if":
                self.lines.append(f"if ({self.pop(1)[0]}) {self.goto(operand)}")
            case "br_table":
                *depths, default = re.findall(r"\d+", operand)
                cases = " ".join(f"case {i}: {self.goto(depth)}" for i, depth in enumerate(depths))
                value = self.pop(1)[0]
                self.lines.append(f"switch ({value}) {{ {cases} default: {self.goto(default)} }}")
            case "return" | "end_function" if signatures[self.name].result == "void":
                self.lines.append("return;")
            case "return" | "end_function" if self.stack:
                self.lines.append(f"return {self.pop(1)[0]};")
            case "unreachable" | "end_function":
                self.stack.clear()
                self.lines.append("for (;;) {}")
            case _:
                raise NotImplementedError(instruction)


def portable(bits: int, learns: bool) -> str:
    target = f"wasm{bits}-unknown-unknown"
    # Beside the library, so that it is there for as long as cargo takes the build for current.
    text = ROOT / "target" / target / f"device/kafedge{'-learn' * learns}.s"
    c_library(target, learns, f"--emit=asm={text}")
    return Translation(Module.parse(text.read_text("utf-8")), bits).source(learns)
