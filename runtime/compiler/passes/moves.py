"""Finds the stages that only rearrange channels or pixels, such as RGB to BGR, or a flip.

Vectors would take the channels apart and put them together again. One shuffle of a few whole
pixels does the same.
"""

from __future__ import annotations

from dataclasses import replace

from pixloom.runtime.compiler.plan.phases import Plan
from pixloom.runtime.compiler.plan.rows import Index, RowLoad, is_fixed
from pixloom.runtime.compiler.plan.stages import MOVED_BYTES, Move, RowLoop, Stage
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.expr import replaced
from pixloom.runtime.ir.loops.linear import linear


def find_moves(plan: Plan, target: Target) -> Plan:
    def changed(stage: Stage) -> Stage:
        move = _as_move(stage.loops[0]) if len(stage.loops) == 1 else None
        return replace(stage, loops=(), primitive=move) if move else stage

    return plan.map_stages(lambda stages: list(map(changed, stages)))


def _as_move(loop: RowLoop) -> Move | None:
    writes = sorted(loop.writes, key=lambda write: write.offset)
    loads = [write.value for write in writes if isinstance(write.value, RowLoad)]
    if loop.folds or len(loads) != len(writes) or len(loads) != writes[0].step:
        return None
    # Each channel must come from the same pixel, and go to the same row.
    pixels = {(load.row, load.index, load.step, load.offset // load.step) for load in loads}
    if len(pixels) > 1 or len({write.row for write in writes}) > 1:
        return None
    (source, index, step, dx), target = pixels.pop(), writes[0].row
    sizes = [channels * source.dtype.size for channels in (step, len(writes))]
    if min(step, len(writes)) == 1 or max(sizes) > MOVED_BYTES or step != source.storage.channels:
        return None
    if source.dtype is not target.dtype or not is_fixed(source):
        return None
    terms = linear(index, {}).factors.items()
    match [(atom, n) for atom, n in terms if isinstance(atom, str) or not is_fixed(atom)]:
        case [(Index() as x, 1 | -1 as direction)]:
            first = ar.add(replaced(index, x, ar.term(0)), dx)
            order = tuple(load.offset % step for load in loads)
            return Move(source, target, loop.length, first, direction, order)
    return None
