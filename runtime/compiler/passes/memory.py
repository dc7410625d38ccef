"""Lets work buffers whose lives don't overlap share their memory."""

from __future__ import annotations

from pixloom.runtime.compiler.plan.phases import Plan
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir.expr import Expr


def share_memory(plan: Plan, target: Target) -> Plan:
    """Put each work buffer in a slot, using again those of its size that are no longer needed.

    A new slot that only one phase needs isn't used again, since the library lays all those of one
    phase over those of the others, whatever their sizes.
    """
    last = {buffer: phase for phase in plan.phases for buffer in phase.buffers}
    slots: list[Expr] = []
    free: dict[Expr, list[int]] = {}
    for phase in plan.phases:
        work = [buffer for buffer in phase.buffers if buffer.role == "work"]
        older = len(slots)
        for buffer in work:
            if buffer.slot is None and free.get(buffer.size):
                buffer.slot = free[buffer.size].pop()
            elif buffer.slot is None:
                buffer.slot = len(slots)
                slots.append(buffer.size)
        for buffer in work:
            if last[buffer] is phase and buffer.slot is not None and buffer.slot < older:
                free.setdefault(buffer.size, []).append(buffer.slot)
    return Plan(plan.phases, slots)
