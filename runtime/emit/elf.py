"""Reads what a build reports from a 64-bit little-endian ELF object."""

from __future__ import annotations

import struct
from typing import NamedTuple

_SYMBOLS, _NO_BITS, _ALLOCATED = 2, 8, 2


class _Section(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int


def _sections(content: bytes) -> list[_Section]:
    (start,), (step, count) = (
        struct.unpack_from("<Q", content, 40),
        struct.unpack_from("<HH", content, 58),
    )
    return [
        _Section(*struct.unpack_from("<IIQQQQI", content, start + i * step)) for i in range(count)
    ]


def code_size(content: bytes) -> int:
    """The bytes of code and constants. An object in another format counts whole."""
    if not content.startswith(b"\x7fELF"):
        return len(content)
    return sum(s.size for s in _sections(content) if s.flags & _ALLOCATED and s.type != _NO_BITS)


def undefined_symbols(content: bytes) -> list[str]:
    sections, names = _sections(content), []
    for table in (section for section in sections if section.type == _SYMBOLS):
        entries = content[table.offset : table.offset + table.size]
        for name, section in struct.iter_unpack("<I2xH16x", entries):
            if name and not section:
                start = sections[table.link].offset + name
                names.append(content[start : content.index(0, start)].decode())
    return names
