"""The pass that gives each loop along a row its vector form."""

from __future__ import annotations

from functools import partial, reduce

from pixloom.runtime.compiler.passes.vectorising import conversions
from pixloom.runtime.compiler.passes.vectorising.memory import stores
from pixloom.runtime.compiler.passes.vectorising.registers import (
    Block,
    holding,
    integers,
    lanewise,
    splat,
    vector,
)
from pixloom.runtime.compiler.passes.vectorising.sizes import choose_unit, exact_size, lane_sizes
from pixloom.runtime.compiler.passes.vectorising.values import Values
from pixloom.runtime.compiler.plan.phases import Plan
from pixloom.runtime.compiler.plan.rows import RowAddress
from pixloom.runtime.compiler.plan.stages import FOLDED_AT_ONCE, RowLoop, Write
from pixloom.runtime.compiler.plan.vectors import Partial, VectorLoop, VectorOp
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir.dtypes import boolean, narrowest, u8, u64
from pixloom.runtime.ir.expr import Y
from pixloom.runtime.ir.ops import Op

_FEWEST_PIXELS = 16
"""A row that is known to be shorter fills few vectors, or none."""


def vectorise(plan: Plan, target: Target) -> Plan:
    return plan.map_loops(lambda loop: [_vectorised(loop)])


def _vectorised(loop: RowLoop) -> RowLoop:
    runs_once = not any(write.row.varies & Y for write in loop.writes)
    if loop.rare or loop.length.hi < _FEWEST_PIXELS or (runs_once and loop.length.hi < 4096):
        return loop
    sizes = lane_sizes(loop.nodes)
    values = Values(loop, sizes, unit := choose_unit(loop, sizes))
    rows: dict[RowAddress, list[Write]] = {}
    for write in sorted(loop.writes, key=lambda write: write.offset):
        rows.setdefault(write.row, []).append(write)
    found, partials = [], []
    if loop.folds:
        partials = [_partial(n, write, values) for n, write in enumerate(loop.writes, 1)]
    else:
        for row, writes in rows.items():
            found += stores(row, [_stored(write, values) for write in writes], unit)
    # Each part of the block is finished before the next, which keeps few registers in use.
    ordered = tuple(store for _, store in sorted(found, key=lambda each: each[0]))
    windows, spare = tuple(values.loads.windows.values()), values.loads.spare
    return loop._replace(vectors=VectorLoop(unit, ordered, tuple(partials), windows, spare))


def _stored(write: Write, values: Values) -> Block:
    value, dtype = write.value, u8 if write.row.dtype is boolean else write.row.dtype
    if dtype.is_float:
        return values.float(value, dtype)
    if write.step == 1 and dtype.size < values.unit:
        return values.saturated(value, dtype)
    size = max(dtype.size, values.unit)
    return values.integer(value, size).as_type(integers(size, value.lo < 0))


def _partial(number: int, write: Write, values: Values) -> Partial:
    """Integers fold in any order, so a block's parts are folded into one register first."""
    value, fold = write.value, write.fold
    assert fold is not None
    if fold is Op.ADD:
        total = narrowest(min(value.lo, 0) * FOLDED_AT_ONCE, max(value.hi, 0) * FOLDED_AT_ONCE)
        dtype, start = integers(max(total.size, values.unit), value.lo < 0), 0
        join = partial(lanewise, VectorOp.ADD, dtype)
    else:
        dtype = holding(max(exact_size(value), values.unit), value) or u64
        start = value.hi if fold is Op.MIN else value.lo
        join = partial(conversions.extreme, VectorOp[fold.name], dtype)
    parts = [Block((part,)) for part in values.exact(value, dtype).parts]
    so_far = vector(VectorOp.PARTIAL, dtype, constants=(number,))
    return Partial(so_far, splat(dtype, start), reduce(join, parts, Block((so_far,))).parts[0])
