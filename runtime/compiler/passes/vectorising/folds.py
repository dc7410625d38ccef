"""Folds the terms of a loop kernel's reduction into one register, in whatever order is cheapest."""

from __future__ import annotations

from functools import partial, reduce

from pixloom.runtime.compiler.passes.vectorising import idioms
from pixloom.runtime.compiler.passes.vectorising.registers import (
    SIGNED,
    UNSIGNED,
    Block,
    holding,
    integers,
    lanewise,
    splat,
    vector,
)
from pixloom.runtime.compiler.passes.vectorising.sizes import exact_size
from pixloom.runtime.compiler.passes.vectorising.values import Values
from pixloom.runtime.compiler.plan.vectors import Partial
from pixloom.runtime.compiler.plan.vectors import VectorOp as V
from pixloom.runtime.ir.dtypes import boolean, s16, s32, s64, u64
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops.reductions import Reduction
from pixloom.runtime.ir.ops import Op


def _is_dot_product(term: Expr) -> bool:
    return idioms.is_short_product(term) and term.dtype.size > 1


def wanted_size(reduction: Reduction) -> int:
    """The lanes in which its term is computed, or for a dot product, its factors."""
    if reduction.op is not Op.ADD:
        return exact_size(reduction.term)
    if _is_dot_product(reduction.term):
        return 2
    return min(exact_size(reduction.term), reduction.local.dtype.size)


def partial_of(number: int, reduction: Reduction, turns: int, values: Values) -> Partial:
    """`turns` is the most that are summed before the register is folded."""
    local, op, term = reduction.local, reduction.op, reduction.term
    if op is Op.ADD:
        lo, hi = min(term.lo, 0) * turns, max(term.hi, 0) * turns
        needed = next((n for n in (1, 2, 4) if integers(n, lo < 0).holds(lo, hi)), 8)
        # A sum is right in its low bytes whatever is lost above them, and its variable holds it.
        block = _summed(term, max(min(needed, local.dtype.size), values.unit), values)
        dtype, start = UNSIGNED[block.size], 0
        join = partial(lanewise, V.ADD, dtype)
    else:
        dtype = holding(max(exact_size(term), values.unit), term) or u64
        block, start = values.exact(term, dtype), {Op.MIN: term.hi, Op.MAX: term.lo}.get(op, 0)
        start = 1 if op is Op.AND and local.dtype is boolean else start
        join = partial(lanewise, V[op.name], dtype)
    so_far = vector(V.PARTIAL, dtype, constants=(number,))
    # Only the last step waits for the block before.
    own = reduce(join, [Block((part,)) for part in block.as_type(dtype).parts])
    return Partial(so_far, splat(dtype, start), join(Block((so_far,)), own).parts[0])


def _summed(term: Expr, size: int, values: Values) -> Block:
    """Registers whose lanes of this size add up to the block's terms."""
    if size >= 4 and values.unit <= 2 and _is_dot_product(term):
        a, b = (values.exact(factor, s16).in_order() for factor in term.args)
        block = lanewise(V.ADD_PRODUCTS, s16, a, b, result=s32)
        if size == 4 or s32.holds(2 * term.lo, 2 * term.hi):
            return _paired(block, size, True)
    own = max(exact_size(term), values.unit)
    if own >= size or (size == 8 and term.lo < 0):
        return values.integer(term, size)
    return _paired(values.integer(term, own), size, term.lo < 0)


def _paired(block: Block, size: int, signed: bool) -> Block:
    """Adds neighbouring lanes until they have this size, which moves none across a register."""
    if block.size < size == 8 and signed:
        halves = (V.WIDEN_LOW, V.WIDEN_HIGH)
        return Block(tuple(vector(half, s64, part) for part in block.parts for half in halves))
    while block.size < size:
        bits, wide = 8 * block.size, UNSIGNED[2 * block.size]
        if signed:
            low = lanewise(V.SHR, SIGNED[wide.size], lanewise(V.SHL, wide, block, bits), bits)
        else:
            low = lanewise(V.AND, wide, block, (1 << bits) - 1)
        high = lanewise(V.SHR, integers(wide.size, signed), block, bits)
        block = lanewise(V.ADD, wide, low, high)
    return block
