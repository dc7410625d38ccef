"""Divides the phases' C among units, which are cached apart and compiled side by side."""

from __future__ import annotations

import hashlib
from collections.abc import Container, Iterable
from typing import NamedTuple

from pixloom.runtime.compiler.printing.groups import Function
from pixloom.runtime.compiler.printing.phases import PhaseCode, definitions

SMALL_UNIT = 6000
"""Characters of C below which a phase is compiled with the next, to save starting a compiler."""
_LARGE_UNIT = 16_000
"""Past this many, another compiler takes a share of a phase's row functions."""


class PhaseUnit(NamedTuple):
    phases: list[PhaseCode]
    rows: list[Function]
    borrowed: list[Function]
    """Row functions of other units, which it calls through pointers of the same names."""

    @property
    def size(self) -> int:
        return sum(len(phase.rest) for phase in self.phases) + sum(map(len, self._definitions))

    @property
    def _definitions(self) -> list[str]:
        return definitions(self.rows, (text for phase in self.phases for text in phase.needs))

    @property
    def text(self) -> str:
        """`pxl_rows` lists the addresses of its `rows`."""
        lines = [phase.struct for phase in self.phases]
        if self.borrowed:
            # A loaded unit serves all graphs that have its text, and so do its pointers.
            digest = hashlib.sha256("".join(row.whole for row in self.borrowed).encode())
            lines += [f"/* {digest.hexdigest()} */", *map(_pointer, self.borrowed)]
        lines += self._definitions
        if self.rows:
            addresses = ", ".join(f"(void (*)(void)){row.name}" for row in self.rows)
            lines.append(f"PX_EXPORT void (*const pxl_rows[])(void) = {{{addresses}}};")
        return "\n".join([*lines, *(phase.rest for phase in self.phases)])


def phase_units(
    phases: Iterable[PhaseCode], compilers: int, loaded: Container[str] = ()
) -> list[PhaseUnit]:
    """Units for the phases and row functions whose text isn't `loaded` already.

    The largest comes first, so that the others fill the time beside it.
    """
    units: list[PhaseUnit] = []
    for phase in phases:
        if phase.struct + phase.text in loaded:
            continue
        own, *others = _divided(phase, compilers, loaded)
        if units and units[-1].size <= SMALL_UNIT:
            before = units.pop()
            own = PhaseUnit(
                before.phases + own.phases, before.rows + own.rows, before.borrowed + own.borrowed
            )
        units += [*others, own]
    return sorted(units, key=lambda unit: unit.size, reverse=True)


def _divided(phase: PhaseCode, compilers: int, loaded: Container[str]) -> list[PhaseUnit]:
    whole = PhaseUnit([phase], [row for row in phase.rows if row.whole not in loaded], [])
    count = min(compilers, -(whole.size // -_LARGE_UNIT))
    shares: list[list[Function]] = [[] for _ in range(count)]
    sizes = [PhaseUnit([phase], [], []).size, *[0] * (count - 1)]
    for row in sorted(whole.rows, key=lambda row: len(row.whole), reverse=True):
        least = sizes.index(min(sizes))
        shares[least].append(row)
        sizes[least] += len(row.whole)
    own, *others = shares
    borrowed = [row for row in phase.rows if row not in own]
    return [
        PhaseUnit([phase], own, borrowed),
        *(PhaseUnit([], rows, []) for rows in others if rows),
    ]


def _pointer(row: Function) -> str:
    kind, _, parameters = row.text[: row.text.index("\n{")].rpartition(f" {row.name}(")
    result = "void" if kind.endswith("PX_ROW_FUNCTION") else "int"
    return f"PX_EXPORT {result} (*{row.name})({parameters};"
