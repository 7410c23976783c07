"""Seals the C library into one object for each core, and writes the C that chooses among them.

A sealed object needs no symbol, and shows only the header's functions, with its core in their
names. So all the cores of a family share an archive, and the linker takes the one that is called.
"""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from prebuild.cargo import c_library
from prebuild.header import Prototype, prototypes

BINUTILS = {"arm": "arm-none-eabi-", "riscv": "riscv64-unknown-elf-"}

# Attributes would tie an object to one float ABI, and to the extensions that one linker knows.
# The rest is of no use to an application, and some of it draws a warning.
_DROPPED = (
    *(".ARM.attributes", ".riscv.attributes", ".note.GNU-stack"),
    *(".ARM.exidx*", ".ARM.extab*", ".eh_frame", ".llvmbc", ".llvmcmd", ".comment", ".debug*"),
)
_CORTEX_M = "__ARM_ARCH_PROFILE == 'M'"


@dataclass(frozen=True)
class Core:
    name: str
    family: str
    target: str
    condition: str
    """When a compiler's code can call it. The first core whose condition holds is taken."""
    attribute: str = ""

    def symbol(self, function: Prototype) -> str:
        return function.name.replace("kafedge", f"kafedge_{self.name}", 1)


CORES = (
    Core(
        "cortex_m4f",
        "arm",
        "thumbv7em-none-eabihf",
        f"{_CORTEX_M} && __ARM_FEATURE_DSP && (__ARM_FP & 4)",
        # This makes a softfp caller pass its floats in the FPU's registers.
        ' __attribute__((pcs("aapcs-vfp")))',
    ),
    Core(
        "cortex_m3",
        "arm",
        "thumbv7m-none-eabi",
        f"{_CORTEX_M} && __ARM_ARCH_ISA_THUMB == 2 && !__ARM_PCS_VFP",
    ),
    Core("cortex_m0", "arm", "thumbv6m-none-eabi", f"{_CORTEX_M} && !__ARM_PCS_VFP"),
    Core(
        "rv32imc",
        "riscv",
        "riscv32imc-unknown-none-elf",
        "__riscv_xlen == 32 && __riscv_mul && __riscv_div && __riscv_compressed"
        " && __riscv_float_abi_soft && !__riscv_32e",
    ),
)


def _run(family: str, tool: str, *arguments: str | Path) -> str:
    return subprocess.check_output([BINUTILS[family] + tool, *arguments], text=True)


def seal(core: Core, learns: bool, folder: Path) -> Path:
    """Write the core's object into `folder`."""
    functions, sealed = prototypes(learns), folder / f"{core.name}.o"
    library = c_library(core.target, learns)
    roots = [f"--require-defined={function.name}" for function in functions]
    emulation = ["-melf32lriscv"] if core.family == "riscv" else []
    # Without --unique, functions of one section name would stay or go together.
    _run(
        core.family,
        "ld",
        *emulation,
        "-r",
        "--gc-sections",
        "--unique",
        *roots,
        library,
        "-o",
        sealed,
    )
    options = [f"--remove-section={section}" for section in _DROPPED]
    for function in functions:
        symbol = core.symbol(function)
        options += [f"--redefine-sym={function.name}={symbol}", f"--keep-global-symbol={symbol}"]
    _run(core.family, "objcopy", *options, sealed)
    # A symbol that only the discarded code used would still pull in the application's.
    unused = _run(core.family, "nm", "--undefined-only", "--just-symbols", sealed).split()
    if unused:
        # objcopy refuses to strip one that is in use.
        _run(core.family, "objcopy", *(f"--strip-symbol={name}" for name in unused), sealed)
    return sealed


def archive(family: str, learns: bool, folder: Path) -> bytes:
    objects = [seal(core, learns, folder) for core in CORES if core.family == family]
    path = folder / f"{family}.a"
    path.unlink(missing_ok=True)
    _run(family, "ar", "rcsD", path, *objects)
    return path.read_bytes()


def chooser(learns: bool) -> str:
    """kafedge.c, which is compiled with the application's own flags."""
    functions, branches = prototypes(learns), ""
    for core in CORES:
        branches += f"\n#elif {core.condition}\n"
        for function in functions:
            branches += f"{function.named(core.symbol(function))}{core.attribute};\n"
            call = f"{core.symbol(function)}({', '.join(function.arguments)})"
            branches += function.defined_as(call)
    return Path(__file__).with_name("kafedge.c.in").read_text("utf-8").replace("@CORES@", branches)
