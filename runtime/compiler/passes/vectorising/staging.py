"""Splits a block's work at its gathers.

From a computed index, through a gather, to a store is a chain so long that a processor can't
overlap one block with the next. So the indices of a run of blocks are computed first.
"""

from __future__ import annotations

from collections.abc import Sequence

from pixloom.runtime.compiler.plan.rows import is_fixed
from pixloom.runtime.compiler.plan.vectors import Vector
from pixloom.runtime.compiler.plan.vectors import VectorOp as V
from pixloom.runtime.ir.expr import Expr, walk

_SHORT_CHAIN = 4
_MOST_KEPT = 24
"""Registers for each block. They wait on the stack."""


def computed_ahead(stores: Sequence[Expr]) -> tuple[Expr, ...]:
    """What to keep from a first pass: the indices, and what the rest needs of their making."""
    order = [e for e in walk(stores, is_fixed) if isinstance(e, Vector) and not is_fixed(e)]
    depth: dict[Expr, int] = {}
    after_gather: set[Expr] = set()
    indices = []
    for expr in order:
        depth[expr] = 1 + max((depth.get(arg, 0) for arg in expr.args), default=0)
        if not after_gather.isdisjoint(expr.args):
            after_gather.add(expr)
        elif expr.opcode is V.GATHER:
            after_gather.add(expr)
            indices.append(expr.args[1])
    if all(depth.get(index, 0) <= _SHORT_CHAIN for index in indices):
        return ()
    early = {expr for expr in walk(indices, is_fixed) if expr in depth}
    for expr in order:
        operands = [arg for arg in expr.args if arg in depth]
        if (
            operands
            and early.issuperset(operands)
            and expr not in after_gather
            and expr not in stores
        ):
            early.add(expr)
    read_later = (arg for expr in order if expr not in early for arg in expr.args)
    kept = tuple(dict.fromkeys(arg for arg in read_later if arg in early and depth[arg] > 1))
    return kept if len(kept) <= _MOST_KEPT else ()
