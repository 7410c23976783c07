"""Runs the firmware's machine code in Unicorn, on the memory map of `firmware-sim/`."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property

import numpy as np
from unicorn import Uc, UcError, arm_const
from unicorn import unicorn_const as uc

from kafedge.edge.firmware import Image
from kafedge.edge.line import Line

BANKS, BANKS_BYTES = 0x2100_0000, 16 << 20
_CODE_BYTES = 256 << 10
_MAILBOX, _BOX_BYTES = 0x0020_0000, 1 << 16
_INBOX_LENGTH, _OUTBOX_LENGTH = _MAILBOX + 4, _MAILBOX + 8
_INBOX, _OUTBOX = _MAILBOX + _BOX_BYTES, _MAILBOX + 2 * _BOX_BYTES
_TIMER_VALUE = 0x4000_0004
_REGIONS = {
    0: _CODE_BYTES,
    _MAILBOX: 3 * _BOX_BYTES,
    0x2000_0000: 4 << 20,
    BANKS: BANKS_BYTES,
    # The peripherals and the core's own registers are plain memory here.
    0x4000_0000: 0x5000,
    0xE000_E000: 0x1000,
}
_WORD = struct.Struct("<I")
_NOWHERE = 0xFFFF_FFF0
_REGISTERS = [
    getattr(arm_const, f"UC_ARM_REG_{name}")
    for name in (
        *(f"R{number}" for number in range(13)),
        *(f"D{number}" for number in range(16)),
        *("SP", "LR", "PC", "XPSR", "CONTROL", "FPSCR"),
    )
]


class Emulator(Line):
    """A Cortex-M4 that runs only while the host waits for it."""

    name = "The firmware in Unicorn"
    ticks_per_instruction = 1.0

    def __init__(self, image: Image) -> None:
        self.image = image
        self._memory = {start: np.zeros(size, np.uint8) for start, size in _REGIONS.items()}
        self.cpu = self._processor()
        self.cpu.mem_write(0, image.flash)
        self.instructions_in = cache(self._count_instructions)
        self.reset()

    def reset(self) -> None:
        """Boot again. The banks of flash keep their contents."""
        self._unsent = b""
        self.cpu.mem_write(_MAILBOX, b"MAIL" + bytes(8))
        stack, entry = struct.unpack_from("<II", self.image.flash)
        self.cpu.reg_write(arm_const.UC_ARM_REG_SP, stack)
        self._run_until_asleep(entry)

    def write(self, data: bytes) -> None:
        self._unsent += data

    def read(self) -> bytes:
        while self._unsent or self._word(_INBOX_LENGTH):
            if not self._word(_INBOX_LENGTH):
                data, self._unsent = self._unsent[: _BOX_BYTES - 1], self._unsent[_BOX_BYTES - 1 :]
                self.cpu.mem_write(_INBOX, data)
                self.cpu.mem_write(_INBOX_LENGTH, _WORD.pack(len(data)))
            self._run_until_asleep(self.cpu.reg_read(arm_const.UC_ARM_REG_PC))
            if length := self._word(_OUTBOX_LENGTH):
                return bytes(self.cpu.mem_read(_OUTBOX, length))
        return b""

    @contextmanager
    def clock_running(self) -> Iterator[None]:
        """Make the timer count instructions, which is many times slower than not."""
        plain = self.cpu
        self._go_on_in(self._counting)
        try:
            yield
        finally:
            self._go_on_in(plain)

    def _go_on_in(self, cpu: Uc) -> None:
        # A saved context holds pointers into its own processor, which both would then free.
        for register in _REGISTERS:
            cpu.reg_write(register, self.cpu.reg_read(register))
        self.cpu = cpu

    @cached_property
    def _counting(self) -> Uc:
        """A second processor: to add a hook to the first would have all code translated anew."""
        reader = next(f.address for f in self.image.functions if "5Timer5ticks" in f.name)
        instructions, instructions_in = 0, self.instructions_in

        # A hook on each instruction would miss those that an IT block skips.
        def count(cpu: Uc, address: int, size: int, _: None) -> None:
            nonlocal instructions
            if address == reader:
                cpu.mem_write(_TIMER_VALUE, _WORD.pack(~instructions & 0xFFFF_FFFF))
            instructions += instructions_in(address, size)

        cpu = self._processor()
        cpu.hook_add(uc.UC_HOOK_BLOCK, count)
        return cpu

    def _processor(self) -> Uc:
        """A new one, on the memory that all share."""
        # UC_MODE_MCLASS would select a Cortex-M33, whatever the model.
        cpu = Uc(uc.UC_ARCH_ARM, uc.UC_MODE_THUMB)
        cpu.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
        for start, memory in self._memory.items():
            cpu.mem_map_ptr(start, len(memory), uc.UC_PROT_ALL, memory.ctypes.data)
        return cpu

    def _count_instructions(self, address: int, size: int) -> int:
        end, instructions = address + size, 0
        while address < end:
            # A Thumb instruction takes four bytes if its top five bits are 11101 or more.
            address += 4 if self.image.flash[address + 1] >= 0b11101_000 else 2
            instructions += 1
        return instructions

    def _run_until_asleep(self, address: int) -> None:
        try:
            self.cpu.emu_start(address | 1, _NOWHERE)
        except UcError as error:
            where = self.cpu.reg_read(arm_const.UC_ARM_REG_PC)
            raise OSError(f"{self.name} faulted at {where:#x}: {error}") from None

    def _word(self, address: int) -> int:
        return int.from_bytes(self.cpu.mem_read(address, 4), "little")
