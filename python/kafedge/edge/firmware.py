"""The two firmware images that ship with the package. `make firmware` rebuilds them."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

FOLDER = Path(__file__).with_name("images")

# The protocol, the updater, the board and its start-up code, in Rust's mangled names.
_AROUND_RUNTIME = re.compile(
    r"12kafedge_core6device(?!6engine)|kafedge_core\.\.device\.\.(?!engine)"
    r"|kafedge_firmware|8cortex_m|cortex_m_rt|^(Reset|main|HardFault_|DefaultHandler_)$"
)


class Function(NamedTuple):
    name: str
    address: int
    size: int


@dataclass(frozen=True)
class Image:
    path: Path
    """The ELF file."""
    flash: bytes
    """What it puts in flash, from address zero."""
    code_bytes: int
    """Its instructions and constants."""
    functions: tuple[Function, ...]

    @property
    def runtime_bytes(self) -> int:
        """All code and constants but the functions of the transport, the updater and the board."""
        around = {f.address: f.size for f in self.functions if _AROUND_RUNTIME.search(f.name)}
        return self.code_bytes - sum(around.values())


@cache
def image(learns: bool = False) -> Image:
    """Find one of the two firmware images.

    Parameters
    ----------
    learns : bool, default=False
        The image that also learns, in place of the one that only predicts.

    Returns
    -------
    Image
        Its `path` is the ELF file, and its `flash` the bytes to program from address zero.

    Examples
    --------
    >>> from kafedge.edge.firmware import image
    >>> image().path.name
    'predict.elf'
    """
    path = FOLDER / ("learn.elf" if learns else "predict.elf")
    with path.open("rb") as file:
        elf = ELFFile(file)
        flash = b""
        for segment in elf.iter_segments("PT_LOAD"):
            if data := segment.data():
                flash = flash.ljust(segment["p_paddr"], b"\0") + data
        sections = {section.name: section for section in elf.iter_sections()}
        symbols = sections[".symtab"]
        assert isinstance(symbols, SymbolTableSection)
        functions = tuple(
            Function(symbol.name, symbol["st_value"] & ~1, symbol["st_size"])
            for symbol in symbols.iter_symbols()
            if symbol["st_info"]["type"] == "STT_FUNC"
        )
        code_bytes = sections[".text"]["sh_size"] + sections[".rodata"]["sh_size"]
    return Image(path, flash, code_bytes, functions)
