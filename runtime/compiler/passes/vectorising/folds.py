"""Folds a block's terms: integers in whatever order is cheapest, and floats in their set order."""

from __future__ import annotations

from functools import partial, reduce

from pixloom.runtime.compiler.passes.vectorising import conversions, idioms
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
from pixloom.runtime.ir.dtypes import DType, boolean, s16, s32, s64, u8, u32, u64
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.ops import Op


def _is_dot_product(term: Expr) -> bool:
    return idioms.is_short_product(term) and term.dtype.size > 1


def _counted(term: Expr) -> Expr | None:
    """The condition, if the term is 1 where that holds and otherwise 0."""
    if term.op is Op.SELECT and all(map(idioms.is_number, term.args[1:], (1, 0))):
        return term.args[0]
    return term if term.dtype is boolean else None


def wanted_size(op: Op, term: Expr, total: DType) -> int:
    """The lanes in which a term is computed, or for a dot product, its factors."""
    if op is not Op.ADD or total.is_float:
        return exact_size(term)
    if _is_dot_product(term):
        return 2
    return min(exact_size(term), total.size)


def partial_of(
    number: int, op: Op, term: Expr, total: DType, turns: int, values: Values
) -> Partial:
    """For integers. `turns` is the most that are summed before the register is folded."""
    if op is Op.ADD:
        lo, hi = min(term.lo, 0) * turns, max(term.hi, 0) * turns
        needed = next((n for n in (1, 2, 4) if integers(n, lo < 0).holds(lo, hi)), 8)
        # A sum is right in its low bytes whatever is lost above them, and its variable holds it.
        block = _summed(term, max(min(needed, total.size), values.unit), values)
        dtype, start = UNSIGNED[block.size], 0
    else:
        dtype = holding(max(exact_size(term), values.unit), term) or u64
        block, start = values.exact(term, dtype), {Op.MIN: term.hi, Op.MAX: term.lo}.get(op, 0)
        start = 1 if op is Op.AND and total is boolean else start
    join = partial(conversions.extreme if op in (Op.MIN, Op.MAX) else lanewise, V[op.name], dtype)
    so_far = vector(V.PARTIAL, dtype, constants=(number,))
    # Only the last step waits for the block before.
    own = reduce(join, [Block((part,)) for part in block.as_type(dtype).parts])
    return Partial(so_far, splat(dtype, start), join(Block((so_far,)), own).parts[0])


def float_stores(
    number: int, op: Op, term: Expr, total: DType, values: Values
) -> list[tuple[float, Expr]]:
    """Each float has its own place among the totals. A store comes with its start in the block."""
    join = "PX_ADD" if op is Op.ADD else f"v_{op}_{total}"
    parts = values.float(term, total).in_order().parts
    return [
        (n / len(parts), vector(V.STORE_FOLDED, total, part, constants=(number, n, join)))
        for n, part in enumerate(parts)
    ]


def _summed(term: Expr, size: int, values: Values) -> Block:
    """Registers whose lanes of this size add up to the block's terms."""
    if size >= 4 and values.unit <= 2 and _is_dot_product(term):
        a, b = (values.exact(factor, s16).in_order() for factor in term.args)
        block = lanewise(V.ADD_PRODUCTS, s16, a, b, result=s32)
        if size == 4 or s32.holds(2 * term.lo, 2 * term.hi):
            return _paired(block, size, True)
    if (counted := _counted(term)) and values.size_of(counted) > size:
        return values.integer(counted, values.size_of(counted))  # in its mask's own lanes
    own = max(exact_size(term), values.unit)
    if own >= size or (size == 8 and term.lo < 0):
        return values.integer(term, size)
    return _paired(values.integer(term, own), size, term.lo < 0)


def _paired(block: Block, size: int, signed: bool) -> Block:
    """Adds neighbouring lanes until they have this size, which moves none across a register."""
    if block.size < size == 8 and signed:
        halves = (V.WIDEN_LOW, V.WIDEN_HIGH)
        return Block(tuple(vector(half, s64, part) for part in block.parts for half in halves))
    if block.size == 1 and size >= 4 and not signed:
        block = lanewise(V.ADD_BYTES, u8, block, result=u32)
    while block.size < size:
        bits, wide = 8 * block.size, UNSIGNED[2 * block.size]
        if signed:
            low = lanewise(V.SHR, SIGNED[wide.size], lanewise(V.SHL, wide, block, bits), bits)
        else:
            low = lanewise(V.AND, wide, block, (1 << bits) - 1)
        high = lanewise(V.SHR, integers(wide.size, signed), block, bits)
        block = lanewise(V.ADD, wide, low, high)
    return block
