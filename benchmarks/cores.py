"""Runs a kit's sealed library in Unicorn on each core, and counts the instructions of its calls."""

import bisect
import struct
import subprocess
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm_const, riscv_const

CODE, DATA, DATA_BYTES = 0x1_0000, 0x2000_0000, 1 << 22
RETURN = CODE - 4


@dataclass(frozen=True)
class Core:
    flags: str
    arm_model: int | None = None

    @property
    def family(self) -> str:
        return "riscv" if self.arm_model is None else "arm"


M33 = "-mcpu=cortex-m33 -mfpu=fpv5-sp-d16"
CORES = {
    "M4F": Core("-mcpu=cortex-m4 -mfloat-abi=hard", arm_const.UC_CPU_ARM_CORTEX_M4),
    "M33": Core(f"{M33} -mfloat-abi=hard", arm_const.UC_CPU_ARM_CORTEX_M33),
    "M33 softfp": Core(f"{M33} -mfloat-abi=softfp", arm_const.UC_CPU_ARM_CORTEX_M33),
    "M3": Core("-mcpu=cortex-m3", arm_const.UC_CPU_ARM_CORTEX_M3),
    "M0+": Core("-mcpu=cortex-m0plus", arm_const.UC_CPU_ARM_CORTEX_M0),
    "RV32IMC": Core("-march=rv32imc -mabi=ilp32"),
}
COMPILERS = {"arm": "arm-none-eabi-gcc", "riscv": "riscv64-unknown-elf-gcc"}


class Machine:
    """One core with a program in its memory, whose functions Python calls."""

    def __init__(self, core: Core, program: Path, *inputs: str | Path) -> None:
        """Compile and link `inputs` into `program`."""
        options = [
            *core.flags.split(),
            "-O2",
            "-ffreestanding",
            "-nostdlib",
            "-Wl,--no-gc-sections,-e,0",
        ]
        options += [f"-Wl,-Ttext={CODE:#x}"]
        subprocess.run([COMPILERS[core.family], *options, *inputs, "-o", program], check=True)
        self.core = core
        if core.arm_model is None:
            self.cpu = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
        else:
            self.cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
            self.cpu.ctl_set_cpu_model(core.arm_model)
        self.cpu.mem_map(0, 1 << 22)
        self.cpu.mem_map(DATA, DATA_BYTES)
        with program.open("rb") as file:
            elf = ELFFile(file)
            for segment in elf.iter_segments("PT_LOAD"):
                self.cpu.mem_write(segment["p_vaddr"], segment.data())
            self.functions = {
                symbol.name: symbol["st_value"] & ~1
                for symbol in elf.get_section_by_name(".symtab").iter_symbols()
                if symbol["st_info"]["type"] == "STT_FUNC"
            }
        self.free = DATA
        self.blocks: Counter[tuple[int, int]] = Counter()
        self.instructions_in = cache(self._instructions_in)
        self.cpu.hook_add(unicorn.UC_HOOK_BLOCK, self._enter)

    def _enter(self, _: object, address: int, size: int, __: None) -> None:
        self.blocks[address, size] += 1

    def _instructions_in(self, address: int, size: int) -> int:
        code, at, count = self.cpu.mem_read(address, size), 0, 0
        while at < size:
            is_long = code[at] & 3 == 3 if self.core.family == "riscv" else code[at + 1] >= 0xE8
            at, count = at + (4 if is_long else 2), count + 1
        return count

    def put(self, data: bytes) -> int:
        """Copy `data` into free memory, and return its address."""
        address, self.free = self.free, self.free + (len(data) + 8) // 8 * 8
        self.cpu.mem_write(address, data)
        return address

    def get(self, address: int, size: int) -> bytes:
        return bytes(self.cpu.mem_read(address, size))

    def call(self, function: str, *arguments: int | float) -> int:
        words, floats = [], []
        for value in arguments:
            if isinstance(value, float):
                bits = int.from_bytes(struct.pack("<f", value), "little")
                (floats if "abi=hard" in self.core.flags else words).append(bits)
            else:
                words.append(value)
        if self.core.family == "arm":
            first, count, thumb = arm_const.UC_ARM_REG_R0, 4, 1
            stack, link = arm_const.UC_ARM_REG_SP, arm_const.UC_ARM_REG_LR
        else:
            first, count, thumb = riscv_const.UC_RISCV_REG_A0, 8, 0
            stack, link = riscv_const.UC_RISCV_REG_SP, riscv_const.UC_RISCV_REG_RA
        top = DATA + DATA_BYTES - 64
        self.cpu.mem_write(top, b"".join(word.to_bytes(4, "little") for word in words[count:]))
        registers = {stack: top, link: RETURN | thumb, **dict(enumerate(words[:count], first))}
        registers |= dict(enumerate(floats, arm_const.UC_ARM_REG_S0))
        for register, value in registers.items():
            self.cpu.reg_write(register, value)
        self.blocks.clear()
        self.cpu.emu_start(self.functions[function] | thumb, RETURN)
        return self.cpu.reg_read(first)

    @property
    def instructions(self) -> int:
        """Of the last call."""
        return sum(self.instructions_in(*block) * runs for block, runs in self.blocks.items())

    def profile(self) -> Counter[str]:
        """The last call's instructions, by function."""
        starts = sorted((address, name) for name, address in self.functions.items())
        spent: Counter[str] = Counter()
        for block, runs in self.blocks.items():
            _, name = starts[bisect.bisect(starts, block[0], key=lambda start: start[0]) - 1]
            spent[name] += self.instructions_in(*block) * runs
        return spent
