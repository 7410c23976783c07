"""Builds a kit's example in a CMake project for each platform, and runs it there.

python tests/export/kit/platforms.py KIT [PLATFORM ...]
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from elftools.elf.elffile import ELFFile

BOARDS = Path(__file__).resolve().with_name("boards")
STRICT = "-Wall -Wextra -Wpedantic -Wshadow -Wundef -Wconversion -Wdouble-promotion -Werror"
LINK = "-Wl,--gc-sections,--fatal-warnings"
QEMU = "-display none -monitor none -serial none -nic none -semihosting"


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))}\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr


@dataclass(frozen=True)
class Platform:
    compiler: str
    flags: str = ""
    simulator: str = ""
    runtime: str = "portable"
    """The one that the kit should choose."""
    link_flags: str = ""
    board: tuple[Path, ...] = ()
    links: bool = True

    def plus(self, flags, **changes):
        return replace(self, flags=f"{self.flags} {flags}", **changes)

    @property
    def missing(self):
        tools = ["cmake", self.compiler, *self.simulator.split()[:1]]
        return [tool for tool in tools if not shutil.which(tool)]

    def build(self, kit, folder, sources=(), languages="C"):
        settings = {
            "KIT": [kit.resolve()],
            "SOURCES": [*(sources or [kit.resolve() / "example/main.c"]), *self.board],
            "LANGUAGES": languages.split(),
            "FLAGS": f"-Os -ffunction-sections {STRICT} {self.flags}".split(),
            "LINK_FLAGS": [LINK, *self.link_flags.split()],
            "LINKS": [self.links],
            "CMAKE_C_COMPILER": [self.compiler],
            "CMAKE_CXX_COMPILER": [self.compiler.replace("gcc", "g++")],
            "CMAKE_SYSTEM_NAME": ["Generic" if re.search("elf|none", self.compiler) else "Linux"],
            "CMAKE_TRY_COMPILE_TARGET_TYPE": ["STATIC_LIBRARY"],
        }
        options = [f"-D{name}={';'.join(map(str, value))}" for name, value in settings.items()]
        run("cmake", "-S", BOARDS, "-B", folder, *options)
        run("cmake", "--build", folder)
        return folder / "app"

    def check(self, kit, folder, sources=(), languages="C"):
        """The last line that the program prints. It must succeed, and with the right runtime."""
        program = self.build(kit, folder, sources, languages)
        if not self.links:
            return "compiled"
        with program.open("rb") as file:
            names = {s.name for s in ELFFile(file).get_section_by_name(".symtab").iter_symbols()}
        chosen = [name[8:-5] for name in names if name[:8] + name[-5:] == "kafedge__init"]
        assert (max(chosen, default="") or "portable") == self.runtime, chosen
        return run(*self.simulator.split(), program).strip().split("\n")[-1]


def cortex_m(cpu, abi, runtime, machine, flash=0, ram=0x2000_0000, ram_bytes=4 << 20):
    memory = f"--defsym=flash={flash},--defsym=ram={ram},--defsym=stack_top={ram + ram_bytes}"
    return Platform(
        "arm-none-eabi-gcc",
        f"-mthumb -mcpu=cortex-{cpu} -mfloat-abi={abi}",
        f"qemu-system-arm {QEMU} -M {machine} -kernel",
        runtime,
        f"--specs=nano.specs --specs=nosys.specs -nostartfiles -Wl,{memory} -T{BOARDS}/cortex-m.ld",
        (BOARDS / "cortex-m.c",),
    )


def risc_v(architecture, abi, runtime):
    memory = {"flash": 0x8000_0000, "flash_size": 1 << 22, "ram": 0x8040_0000, "ram_size": 1 << 22}
    symbols = ",".join(f"--defsym=__{name}={value}" for name, value in memory.items())
    return Platform(
        "riscv64-unknown-elf-gcc",
        f"-march={architecture} -mabi={abi} -mcmodel=medany --specs=picolibc.specs",
        f"qemu-system-riscv{architecture[2:4]} {QEMU} -M virt -bios none -kernel",
        runtime,
        f"--oslib=semihost --crt0=semihost -Wl,{symbols}",
    )


def linux(triple, simulator):
    return Platform(f"{triple}-gcc", "-O2", simulator, link_flags="-static")


# QEMU's only Cortex-M0 is the micro:bit's, whose memory can be enlarged.
_M0 = f"microbit -global nrf51-soc.sram-size={4 << 20} -global nrf51-soc.flash-size={1 << 20}"
_M33 = {"machine": "mps2-an505", "flash": 0x1000_0000, "ram": 0x3800_0000, "ram_bytes": 2 << 20}
PLATFORMS = {
    "native": Platform("gcc", "-O2"),
    "m0plus": cortex_m("m0plus", "soft", "cortex_m0", _M0),
    "m3": cortex_m("m3", "soft", "cortex_m3", "mps2-an385"),
    "m4-soft": cortex_m("m4", "soft", "cortex_m3", "mps2-an386"),
    "m4f-hard": cortex_m("m4", "hard", "cortex_m4f", "mps2-an386"),
    "m4f-softfp": cortex_m("m4", "softfp", "cortex_m4f", "mps2-an386"),
    "m7-hard": cortex_m("m7", "hard", "cortex_m4f", "mps2-an500"),
    "m7-softfp": cortex_m("m7", "softfp", "cortex_m4f", "mps2-an500"),
    "m33-hard": cortex_m("m33", "hard", "cortex_m4f", **_M33),
    "m33-softfp": cortex_m("m33", "softfp", "cortex_m4f", **_M33),
    "m33-soft": cortex_m("m33", "soft", "cortex_m3", **_M33),
    "m33-nodsp": cortex_m("m33+nodsp", "hard", "portable", **_M33),
    "rv32imac": risc_v("rv32imac", "ilp32", "rv32imc"),
    "rv32imafc": risc_v("rv32imafc", "ilp32f", "portable"),
    # Debian's libgcc for it lacks the arithmetic that an ESP8266 has in its ROM.
    "xtensa": Platform("xtensa-lx106-elf-gcc", "-mlongcalls", links=False),
    "linux-i686": linux("i686-linux-gnu", "qemu-i386"),
    "linux-armhf": linux("arm-linux-gnueabihf", "qemu-arm"),
    "linux-aarch64": linux("aarch64-linux-gnu", "qemu-aarch64"),
}


def main(kit, *names):
    def check(name):
        with tempfile.TemporaryDirectory() as folder:
            return f"{name}: {PLATFORMS[name].check(Path(kit), Path(folder))}"

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for line in pool.map(check, names or PLATFORMS):
            print(line, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
