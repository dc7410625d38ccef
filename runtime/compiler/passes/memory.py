"""Lets work buffers whose lives don't overlap share their memory."""

from __future__ import annotations

from collections.abc import Mapping

from pixloom.runtime.compiler.plan.phases import Plan
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.points import Const


def share_memory(plan: Plan, target: Target) -> Plan:
    """Put each work buffer in a slot, using again one that is no longer needed.

    A new slot that only one phase needs isn't used again, since the library lays all those of one
    phase over those of the others, whatever their sizes.
    """
    last = {buffer: phase for phase in plan.phases for buffer in phase.buffers}
    slots: list[Expr] = []
    free: list[int] = []
    for phase in plan.phases:
        work = [buffer for buffer in phase.buffers if buffer.role == "work"]
        older = len(slots)
        for buffer in (each for each in work if each.slot is None):
            buffer.slot = _best_slot(buffer.size, {slot: slots[slot] for slot in reversed(free)})
            if buffer.slot is None:
                buffer.slot = len(slots)
                slots.append(buffer.size)
            else:
                free.remove(buffer.slot)
                slots[buffer.slot] = ar.maximum(slots[buffer.slot], buffer.size)
        for buffer in work:
            if last[buffer] is phase and buffer.slot is not None and buffer.slot < older:
                free.append(buffer.slot)
    return Plan(plan.phases, slots)


def _best_slot(size: Expr, free: Mapping[int, Expr]) -> int | None:
    """One of the same size or, where sizes are known, the one that must grow least."""
    if not isinstance(size, Const):
        return next((slot for slot, room in free.items() if room is size), None)
    spare = {
        slot: room.value - size.value for slot, room in free.items() if isinstance(room, Const)
    }
    return min(spare, key=lambda slot: (spare[slot] < 0, abs(spare[slot])), default=None)
