"""What a build reports from an ELF object: its size, its stack and the symbols that it lacks."""

from __future__ import annotations

import io

from elftools.common.construct_utils import ULEB128
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import SymbolTableSection


def code_size(content: bytes) -> int:
    """The bytes of code and constants. An object in another format counts whole."""
    if not content.startswith(b"\x7fELF"):
        return len(content)
    return sum(
        section["sh_size"]
        for section in ELFFile(io.BytesIO(content)).iter_sections()
        if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section["sh_type"] != "SHT_NOBITS"
    )


def undefined_symbols(content: bytes) -> list[str]:
    return [
        symbol.name
        for section in ELFFile(io.BytesIO(content)).iter_sections()
        if isinstance(section, SymbolTableSection)
        for symbol in section.iter_symbols()
        if symbol.name and symbol["st_shndx"] == "SHN_UNDEF"
    ]


class ObjectCode:
    """An object that has a section for each function and variable, and `.stack_sizes`."""

    def __init__(self, content: bytes) -> None:
        file = ELFFile(io.BytesIO(content))
        self._word_bytes = file.elfclass // 8
        sections = list(file.iter_sections())
        table = next(each for each in sections if isinstance(each, SymbolTableSection))
        symbols = list(table.iter_symbols())
        names = {
            symbol["st_shndx"]: symbol.name
            for symbol in symbols
            if symbol["st_info"]["type"] in ("STT_FUNC", "STT_OBJECT")
        }
        self._sections = {name: sections[i] for i, name in names.items() if isinstance(i, int)}
        self.frames: dict[str, int] = {}
        """The bytes of stack that each function takes for itself."""
        self._uses: dict[str, set[str]] = {}
        for section in sections:
            if section.name == ".stack_sizes":  # an address, and then the size
                size = ULEB128("").parse(section.data()[self._word_bytes :])
                self.frames[names[section["sh_link"]]] = size
            elif isinstance(section, RelocationSection) and section["sh_info"] in names:
                used = (symbols[r["r_info_sym"]]["st_shndx"] for r in section.iter_relocations())
                self._uses[names[section["sh_info"]]] = {names[i] for i in used if i in names}

    def word(self, variable: str, position: int) -> int:
        """One of the pointer-sized words of a variable."""
        start = position * self._word_bytes
        word = self._sections[variable].data()[start : start + self._word_bytes]
        return int.from_bytes(word, "little")

    def reachable(self, start: str, avoided: str = "") -> set[str]:
        """The functions and variables that one leads to, other than through `avoided`."""
        found, waiting = set[str](), [start]
        while waiting:
            if (name := waiting.pop()) not in found and name != avoided:
                found.add(name)
                waiting += self._uses.get(name, ())
        return found

    def deepest(self, start: str) -> int:
        """The most stack along any chain of uses. Generated code has no recursion."""
        depths: dict[str, int] = {}

        def depth(name: str) -> int:
            if name not in depths:
                depths[name] = 0  # a function with a jump table refers to itself
                below = max(map(depth, self._uses.get(name, ())), default=0)
                depths[name] = self.frames.get(name, 0) + below
            return depths[name]

        return depth(start)
