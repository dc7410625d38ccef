"""Prints a phase as C: its argument struct, its inner functions, and the function that runs a band.

The preview and Emit both use this text. Every phase function has the type `px_phase` of
`pixloom_base.h`, and returns 0 or the position of a fault, from 1. Once `*stop` is set, it returns
as soon as it can, with any result.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.resources import files

from pixloom.runtime.compiler.plan.phases import CallPhase, Group, Plan, TensorPhase
from pixloom.runtime.compiler.plan.storage import Buffer, Storage
from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.compiler.printing.expressions import Printer
from pixloom.runtime.compiler.printing.groups import Function, Pieces, print_group
from pixloom.runtime.compiler.printing.loops import print_loop
from pixloom.runtime.compiler.printing.nests import print_nests
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.points import Symbol
from pixloom.runtime.ir.routines import Routine

BASE_HEADER = "pixloom_base.h"
_LARGE_FUNCTION = 5000
"""Characters of C. Such a function gains nothing from being written out in its caller."""


def support_file(name: str) -> str:
    """A C file of ours. The parts of the base header are written into it, to make one file."""
    text = (files("pixloom.resources") / "c" / name).read_text(encoding="utf-8")
    return re.sub(r'#include "(base/\w+\.h)"\n', lambda part: support_file(part[1]), text)


@dataclass(frozen=True)
class PhaseCode:
    name: str
    """The function's name. Its struct is `NAME_args`."""
    fields: tuple[str, ...]
    """The struct's members: one for each of the phase's buffers, then one for each setting."""
    struct: str
    """The struct's definition, which also has `stop`. The caller may be compiled apart."""
    pieces: Pieces
    rest: str

    @cached_property
    def text(self) -> str:
        return "\n".join([*definitions(self.pieces.rows, self.pieces.needs), self.rest])


def definitions(rows: Iterable[Function], needs: Iterable[str]) -> list[str]:
    """Each text once, after those that it uses."""
    return list(dict.fromkeys([*(text for row in rows for text in (*row.needs, row.text)), *needs]))


def print_plan(
    plan: Plan, linkage: str = "static", names: c.Names | None = None
) -> dict[Group | CallPhase, PhaseCode]:
    """The code of each group and loop kernel. Plans in one file share their `names`."""
    names = names or c.Names()
    return {
        phase: print_phase(phase, names(phase, phase.name, "phase"), linkage, names)
        for phase in plan.phases
        if isinstance(phase, Group | TensorPhase) or isinstance(phase.routine, Routine)
    }


def _meanings(phase: Group | CallPhase) -> dict[Expr, str]:
    """Names for the sizes that a phase may be given. Of several for one size, the last counts."""
    meanings: dict[Expr, str] = {}
    stages = phase.stages if isinstance(phase, Group) else []
    for stage in stages:
        for _, start, size, _ in stage.prefetches:
            meanings |= {start: "prefetch start", size: "prefetch bytes"}
        meanings |= {loop.length: f"{stage.name} count" for loop in stage.loops}
    if isinstance(phase, Group):
        meanings |= {phase.common_steps: "common steps", phase.all_steps: "all steps"}
    storages: list[Storage] = [*phase.rings, *phase.buffers]
    for storage in storages:
        height, width = storage.grid
        sizes = {ar.sub(height, 1): "last row", ar.sub(width, 1): "last column"}
        sizes |= {storage.stride: "stride", height: "height", width: "width"}
        meanings |= {size: f"{storage.name} {what}" for size, what in sizes.items()}
    return meanings


def print_phase(phase: Group | CallPhase, name: str, linkage: str, inner: c.Names) -> PhaseCode:
    names = c.Names()

    def store_name(store: Storage) -> str:
        return names(store, store.name, "rows" if isinstance(store, Buffer) else "ring")

    printer = Printer(store_name)
    fields = {store_name(buffer): "px_rows" for buffer in phase.buffers}
    printer.lines += [f"const px_rows {field} = args->{field};" for field in fields]
    meanings = _meanings(phase)
    for setting in phase.settings:
        meaning = setting.name if isinstance(setting, Symbol) else meanings.get(setting, "fixed")
        field = names(setting, meaning, "value")
        fields[field] = c.value_type(setting.dtype)
        printer.lines.append(f"const {fields[field]} {field} PX_MAY_BE_UNUSED = args->{field};")
        printer.name(setting, field)
    if phase.rings:
        printer.lines.append("unsigned char *spare = scratch;")
    for ring in phase.rings:
        sizes = ", ".join([*printer(ring.stride, phase.ring_rows(ring)), str(ring.margin)])
        printer.lines.append(f"const px_rows {store_name(ring)} = px_ring(&spare, {sizes});")
    if isinstance(phase, Group):
        pieces = print_group(phase, inner, printer)
        printer.lines.append("return 0;")
    elif isinstance(phase, TensorPhase):
        nests = print_nests(phase, inner((phase, 0), phase.name, "loops"), printer)
        pieces = Pieces([nests], (), (nests,))
    elif linkage == "static":
        pieces = Pieces([], tuple(print_loop(phase, inner, printer).values()), ())
    else:
        texts = print_loop(phase, name, printer)
        pieces = _in_pieces(tuple(texts.items()), "\n".join(printer.lines))
    members = [f"{kind} {field};" for field, kind in fields.items()]
    members += ["const px_workers *workers;"] * (isinstance(phase, CallPhase) and phase.forks)
    struct = c.braced("typedef struct", [*members, "const volatile int *stop;"], f"}} {name}_args;")
    body = [f"const {name}_args *const args = arguments;"]
    body += ["const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;", *printer.lines]
    summary = (
        f"{'Banded' if phase.banded else 'Serial'} phase: {', '.join(phase.nodes) or phase.name}."
    )
    lines = [
        *c.comment(summary),
        *c.function(
            f"{linkage} int {name}",
            ["const void *arguments", "void *scratch", "int band", "int bands"],
            ["(void)scratch;"] * (not phase.rings) + body,
        ),
    ]
    return PhaseCode(name, tuple(fields), "\n".join([*struct, ""]), pieces, "\n".join(lines))


@lru_cache(maxsize=64)
def _in_pieces(definitions: tuple[tuple[str, str], ...], caller: str) -> Pieces:
    """Bands may be compiled apart too, as the threads call them through pointers anyway."""
    texts, apart = dict(definitions), dict[str, Function]()
    uses = {name: texts.keys() & c.words(text) for name, text in texts.items()}

    def reached(names: Iterable[str]) -> tuple[tuple[str, ...], tuple[Function, ...]]:
        wanted = set(names)
        for name in reversed(texts):
            if name in wanted and name not in apart:
                wanted |= uses[name]
        needs = (text for name, text in texts.items() if name in wanted and name not in apart)
        return tuple(needs), tuple(each for name, each in apart.items() if name in wanted)

    for name, text in definitions:
        is_large = len(text) >= _LARGE_FUNCTION and text.startswith("PX_FUNCTION")
        if is_large or f"{name}_args" in texts:
            apart[name] = Function(name, text, *reached(uses[name] - {name}))
    return Pieces(list(apart.values()), *reached(c.words(caller)))
