"""Divides the phases' C among units, which are cached apart and compiled side by side."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

from pixloom.runtime.compiler.printing.groups import Function
from pixloom.runtime.compiler.printing.phases import PhaseCode

SMALL_UNIT = 6000
"""Characters of C below which a phase is compiled with the next, to save starting a compiler."""
_LARGE_UNIT = 16_000
"""Past this many, another compiler takes a share of a phase's row functions."""


class PhaseUnit(NamedTuple):
    text: str
    phases: list[str]
    """The names of its phase functions."""
    shares: list[tuple[str, list[str]]]
    """Other units, each with row functions that this one calls through pointers of their names.

    Such a unit lists their addresses in `pxl_rows`.
    """


def phase_units(phases: Iterable[PhaseCode], compilers: int) -> list[PhaseUnit]:
    units: list[PhaseUnit] = []
    for phase in phases:
        unit = _divided(phase, min(compilers, -(len(phase.text) // -_LARGE_UNIT)))
        if units and len(units[-1].text) <= SMALL_UNIT and not units[-1].shares:
            before = units.pop()
            unit = PhaseUnit(
                f"{before.text}\n{unit.text}", before.phases + unit.phases, unit.shares
            )
        units.append(unit)
    return units


def _divided(phase: PhaseCode, count: int) -> PhaseUnit:
    shares: list[list[Function]] = [[] for _ in range(count)]
    sizes = [len(phase.rest), *[0] * (count - 1)]
    for row in phase.rows:
        least = sizes.index(min(sizes))
        shares[least].append(row)
        sizes[least] += sum(map(len, row.lines))
    own, *others = shares
    apart = [(_share(rows), [row.name for row in rows]) for rows in others if rows]
    lines = [line for row in own for line in row.lines]
    lines += [_pointer(row) for rows in others for row in rows]
    # A loaded unit is shared by all graphs that have its text, and so are its pointers.
    lines += [f"/* {hashlib.sha256(text.encode()).hexdigest()} */" for text, _ in apart]
    return PhaseUnit("\n".join([phase.struct, *lines, phase.rest]), [phase.name], apart)


def _share(rows: list[Function]) -> str:
    addresses = ", ".join(f"(void (*)(void)){row.name}" for row in rows)
    table = f"PX_EXPORT void (*const pxl_rows[])(void) = {{{addresses}}};"
    return "\n".join([*(line for row in rows for line in row.lines), table])


def _pointer(row: Function) -> str:
    head = "\n".join(row.lines[: row.lines.index("{")])
    return f"PX_EXPORT void (*{row.name}){head.rpartition(f'PX_ROW_FUNCTION {row.name}')[2]};"
