"""Lets work buffers whose lives don't overlap share their memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from pixloom.runtime.compiler.plan.phases import Plan
from pixloom.runtime.compiler.plan.storage import Buffer
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.points import Const


@dataclass(eq=False)
class _Slot:
    open_size: Expr | None
    """That of its buffers whose size is known only at run time."""
    known_size: int = 0
    """That of the largest of the others."""
    phases: set[int] = field(default_factory=set)

    @property
    def size(self) -> Expr:
        if self.open_size is None:
            return ar.term(self.known_size)
        return ar.maximum(self.open_size, self.known_size) if self.known_size else self.open_size


def share_memory(plan: Plan, target: Target) -> Plan:
    """Put each work buffer in a slot, using again one that is no longer needed.

    A new slot that only one phase needs isn't used again, since the library lays all those of one
    phase over those of the others, whatever their sizes. Buffers of a known size come last, so a
    small one never keeps a whole image out of a slot.
    """
    lives: dict[Buffer, range] = {}
    for number, phase in enumerate(plan.phases):
        for buffer in (each for each in phase.buffers if each.role == "work"):
            lives[buffer] = range(lives[buffer].start if buffer in lives else number, number + 1)
    shared: list[_Slot] = []
    slots: dict[Buffer, _Slot] = {}
    for buffer in sorted(lives, key=lambda each: isinstance(each.size, Const)):
        size, life = buffer.size, lives[buffer]
        free = [slot for slot in shared if slot.phases.isdisjoint(life)]
        # The one that was used last may still be in the cache.
        free.sort(key=lambda slot: max((n for n in slot.phases if n < life.start), default=-1))
        if (slot := _best_slot(size, free[::-1])) is None:
            slot = _Slot(None if isinstance(size, Const) else size)
            shared += [slot] * (len(life) > 1)
        if isinstance(size, Const):
            slot.known_size = max(slot.known_size, int(size.value))
        slot.phases.update(life)
        slots[buffer] = slot
    numbers: dict[_Slot, int] = {}
    for buffer in lives:
        buffer.slot = numbers.setdefault(slots[buffer], len(numbers))
    return Plan(plan.phases, [slot.size for slot in numbers])


def _best_slot(size: Expr, free: Sequence[_Slot]) -> _Slot | None:
    """One of the same size or, for a size that is known, the one that may have to grow least."""
    if not isinstance(size, Const):
        return next((slot for slot in free if slot.open_size is size), None)
    spare = {slot: slot.size.lo - size.value for slot in free}
    return min(spare, key=lambda slot: (spare[slot] < 0, abs(spare[slot])), default=None)
