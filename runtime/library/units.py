"""Divides the phases' C among units, which are cached apart and compiled side by side."""

from __future__ import annotations

from collections.abc import Container, Iterable
from itertools import chain
from typing import NamedTuple

from pixloom.runtime.compiler.printing.groups import Function, digest
from pixloom.runtime.compiler.printing.phases import PhaseCode, definitions

SMALL_UNIT = 6000
"""Characters of C below which a phase is compiled with the next, to save starting a compiler."""
_LARGE_UNIT = 16_000
"""Past this many, another compiler takes a share of a phase's row functions."""


class PhaseUnit(NamedTuple):
    phases: list[PhaseCode]
    rows: list[Function]

    @property
    def borrowed(self) -> list[Function]:
        """Functions of other units, which it calls through pointers of the same names."""
        calls = [*(phase.pieces.calls for phase in self.phases), *(row.calls for row in self.rows)]
        return [row for row in dict.fromkeys(chain(*calls)) if row not in self.rows]

    @property
    def size(self) -> int:
        return sum(len(phase.rest) for phase in self.phases) + sum(map(len, self._definitions))

    @property
    def _definitions(self) -> list[str]:
        return definitions(
            self.rows, (text for phase in self.phases for text in phase.pieces.needs)
        )

    @property
    def text(self) -> str:
        """`pxl_rows` lists the addresses of its `rows`."""
        types = [text for text in self._definitions if text.startswith("typedef")]
        lines = [*(phase.struct for phase in self.phases), *types]
        if borrowed := self.borrowed:
            # A loaded unit serves all graphs that have its text, and so do its pointers.
            lines += [f"/* {digest(borrowed)} */", *map(_pointer, borrowed)]
        lines += [text for text in self._definitions if text not in types]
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
            own = PhaseUnit(before.phases + own.phases, before.rows + own.rows)
        units += [*others, own]
    return sorted(units, key=lambda unit: unit.size, reverse=True)


def _divided(phase: PhaseCode, compilers: int, loaded: Container[str]) -> list[PhaseUnit]:
    whole = PhaseUnit([phase], [row for row in phase.pieces.rows if row.whole not in loaded])
    count = min(compilers, -(whole.size // -_LARGE_UNIT))
    # A phase's own text is mostly names and comments, which compile in half the time.
    sizes, shares = [PhaseUnit([phase], []).size - len(phase.rest) // 2, *[0] * (count - 1)], {}
    for row in sorted(whole.rows, key=lambda row: len(row.whole), reverse=True):
        shares[row] = least = sizes.index(min(sizes))
        sizes[least] += len(row.whole)
    own, *others = ([row for row in whole.rows if shares[row] == n] for n in range(count))
    return [PhaseUnit([phase], own), *(PhaseUnit([], rows) for rows in others if rows)]


def _pointer(row: Function) -> str:
    kind, _, parameters = row.text[: row.text.index("\n{")].rpartition(f" {row.name}(")
    result = "void" if kind.endswith(("PX_ROW_FUNCTION", "void")) else "int"
    return f"PX_EXPORT {result} (*{row.name})({parameters};"
