"""Compiles C for a core, calls its functions in Unicorn, and counts their instructions."""

import bisect
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm_const as arm
from unicorn import riscv_const as riscv

CODE, DATA, REGION_BYTES = 0x1_0000, 0x2000_0000, 1 << 22
RETURN, STACK = CODE - 4, DATA + REGION_BYTES - 64

Argument = int | np.float32 | np.float64


@dataclass(frozen=True)
class Core:
    flags: str
    arm_model: int | None = None
    """None for RISC-V."""

    @property
    def is_arm(self) -> bool:
        return self.arm_model is not None

    @property
    def compiler(self) -> str:
        return "arm-none-eabi-gcc" if self.is_arm else "riscv64-unknown-elf-gcc"


_M4F, _M33 = "-mcpu=cortex-m4 -mfloat-abi=hard", "-mcpu=cortex-m33 -mfpu=fpv5-sp-d16"
CORES = {
    "M4F": Core(_M4F, arm.UC_CPU_ARM_CORTEX_M4),
    "M33": Core(f"{_M33} -mfloat-abi=hard", arm.UC_CPU_ARM_CORTEX_M33),
    "M33, softfp": Core(f"{_M33} -mfloat-abi=softfp", arm.UC_CPU_ARM_CORTEX_M33),
    "M3": Core("-mcpu=cortex-m3", arm.UC_CPU_ARM_CORTEX_M3),
    "M0+": Core("-mcpu=cortex-m0plus", arm.UC_CPU_ARM_CORTEX_M0),
    "RV32IMC": Core("-march=rv32imc -mabi=ilp32 -ffreestanding -nostdlib"),
    "M4F, portable C": Core(f"{_M4F} -DKAFEDGE_PORTABLE", arm.UC_CPU_ARM_CORTEX_M4),
}


class Machine:
    def __init__(self, core: Core, *inputs: str | Path) -> None:
        """`inputs` are the compiler's files and further options."""
        self.core, self._free = core, DATA
        if core.is_arm:
            self.cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
            self.cpu.ctl_set_cpu_model(core.arm_model)
        else:
            self.cpu = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
        self.cpu.mem_map(0, REGION_BYTES)
        self.cpu.mem_map(DATA, REGION_BYTES)
        with tempfile.TemporaryDirectory() as folder:
            program = Path(folder, "program.elf")
            options = [*core.flags.split(), "-O2", "-nostartfiles", f"-Wl,-e,0,-Ttext={CODE:#x}"]
            subprocess.run([core.compiler, *options, *inputs, "-o", program], check=True)
            with program.open("rb") as file:
                self._load(ELFFile(file))
        self._blocks: Counter[tuple[int, int]] = Counter()
        self._measure = cache(self._measure_block)
        # A hook on each instruction would miss those that an IT block skips.
        self.cpu.hook_add(unicorn.UC_HOOK_BLOCK, self._enter)

    def _load(self, elf: ELFFile) -> None:
        for segment in elf.iter_segments("PT_LOAD"):
            self.cpu.mem_write(segment["p_vaddr"], segment.data())
        flash = (it for it in elf.iter_sections() if it.name in (".text", ".rodata", ".data"))
        self.flash_bytes = sum(section["sh_size"] for section in flash)
        self.functions = {
            symbol.name: symbol["st_value"]
            for symbol in elf.get_section_by_name(".symtab").iter_symbols()
            if symbol["st_info"]["type"] == "STT_FUNC"
        }
        self._starts = sorted((address & ~1, name) for name, address in self.functions.items())

    def put(self, data: bytes) -> int:
        """Copy `data` into free memory, and return its address."""
        address, self._free = self._free, self._free + (len(data) + 8) // 8 * 8
        self.cpu.mem_write(address, data)
        return address

    def get(self, address: int, size: int) -> bytes:
        return bytes(self.cpu.mem_read(address, size))

    def call(self, function: str, *arguments: Argument) -> int:
        """Return the word that it leaves in the first register. One argument may be a float."""
        words: list[int] = []
        floats: list[int] = []
        for value in arguments:
            if isinstance(value, int):
                words.append(value)
                continue
            bits = np.frombuffer(value.tobytes(), np.uint32).tolist()
            if "-mfloat-abi=hard" in self.core.flags:
                floats += bits
            else:
                # Arm starts a double in an even register.
                words += [0] * (len(words) % len(bits) * self.core.is_arm) + bits
        if self.core.is_arm:
            first, count = arm.UC_ARM_REG_R0, 4
            registers = {arm.UC_ARM_REG_SP: STACK, arm.UC_ARM_REG_LR: RETURN | 1}
            registers |= enumerate(floats, arm.UC_ARM_REG_S0)
        else:
            first, count = riscv.UC_RISCV_REG_A0, 8
            registers = {riscv.UC_RISCV_REG_SP: STACK, riscv.UC_RISCV_REG_RA: RETURN}
        registers |= enumerate(words[:count], first)
        self.cpu.mem_write(STACK, np.array(words[count:], "<u4").tobytes())
        for register, value in registers.items():
            self.cpu.reg_write(register, value)
        self._blocks.clear()
        self.cpu.emu_start(self.functions[function], RETURN)
        return int(self.cpu.reg_read(first))

    def profile(self) -> Counter[str]:
        """The instructions of the last call, by function."""
        spent: Counter[str] = Counter()
        for block, runs in self._blocks.items():
            function, instructions = self._measure(*block)
            spent[function] += runs * instructions
        return spent

    def stack_bytes(self) -> int:
        """The deepest that any call so far has written."""
        return len(self.get(STACK - (1 << 16), 1 << 16).lstrip(b"\0"))

    def _enter(self, _: object, address: int, size: int, __: None) -> None:
        self._blocks[address, size] += 1

    def _measure_block(self, address: int, size: int) -> tuple[str, int]:
        code, at, instructions = self.get(address, size), 0, 0
        while at < size:
            is_long = code[at + 1] >= 0b11101_000 if self.core.is_arm else code[at] & 3 == 3
            at, instructions = at + (4 if is_long else 2), instructions + 1
        place = bisect.bisect(self._starts, address, key=lambda start: start[0]) - 1
        return self._starts[place][1], instructions
