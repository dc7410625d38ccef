"""Gives the loop nests of tensors their vector form, in blocks of 32-bit lanes."""

from __future__ import annotations

from dataclasses import replace

from pixloom.runtime.compiler.passes.vectorising.memory import stores
from pixloom.runtime.compiler.passes.vectorising.registers import (
    Block,
    as_type,
    integers,
    lanewise,
    splat,
    vector,
)
from pixloom.runtime.compiler.passes.vectorising.sizes import lane_sizes
from pixloom.runtime.compiler.passes.vectorising.values import Values
from pixloom.runtime.compiler.plan.nests import PANEL, Nest, NestVectors, Total
from pixloom.runtime.compiler.plan.phases import Plan, TensorPhase
from pixloom.runtime.compiler.plan.rows import RowLoad
from pixloom.runtime.compiler.plan.stages import RowLoop, Write
from pixloom.runtime.compiler.plan.vectors import Place
from pixloom.runtime.compiler.plan.vectors import VectorOp as V
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType, s16, s32, u8, u32
from pixloom.runtime.ir.expr import Expr

_UNIT = 4


def vectorise_nests(plan: Plan, target: Target) -> Plan:
    def vectorised(phase: TensorPhase) -> TensorPhase:
        nests = (
            n._replace(vectors=_vectors(n)) if n.vectorised else n for n in phase.routine.nests
        )
        return replace(phase, routine=replace(phase.routine, nests=tuple(nests)))

    phases = [vectorised(p) if isinstance(p, TensorPhase) else p for p in plan.phases]
    return Plan(phases, plan.slots)


class _Values(Values):
    """It finds a total in its registers."""

    def _own(self, expr: Expr, size: int) -> Block:
        return _registers(expr) if isinstance(expr, Total) else super()._own(expr, size)


def _lanes(total: Expr) -> DType:
    dtype = total.dtype
    return dtype if dtype.is_float else integers(max(dtype.size, _UNIT), total.lo < 0)


def _registers(total: Expr) -> Block:
    dtype = _lanes(total)
    return Block(
        tuple(vector(V.PARTIAL, dtype, constants=(n,)) for n in range(dtype.size // _UNIT))
    )


def _values(nest: Nest, root: Expr, size: int) -> Values:
    loop = RowLoop(ar.ONE, nest.width, (Write(nest.target, 1, 0, root),))
    return _Values(loop, lane_sizes({root: size}), _UNIT, 0)


def _vectors(nest: Nest) -> NestVectors:
    write = Write(nest.target, 1, 0, nest.value)
    block = _values(nest, nest.value, nest.target.dtype.size).stored(write)
    written = [store for _, store in stores(nest.target, [block], _UNIT)]
    if nest.spills and nest.width.hi % PANEL:
        place, value = written[0].args
        written = [vector(V.STORE_UP_TO, u8, place, as_type(value, u8), constants=(nest.width.hi,))]
    if (folded := nest.accumulation) is None:
        return NestVectors((), (), (), tuple(written))
    lanes = _lanes(folded.total)

    def as_total(root: Expr) -> tuple[Expr, ...]:
        return _values(nest, root, lanes.size).exact(root, lanes).in_order().parts

    totals, start = _registers(folded.total).parts, as_total(folded.start)
    if folded.weight_sum is not None:
        sums = _values(nest, folded.weight_sum, _UNIT).exact(folded.weight_sum, s32).in_order()
        start, step = _quads(totals[0], start[0], sums.parts[0], folded.products[0])
    elif folded.products:
        step = _pairs(folded.total, folded.products[0])
    else:
        step = as_total(folded.step)
    return NestVectors(totals, start, step, tuple(written))


def _side_by_side(product: Expr, count: int) -> tuple[Expr, DType, Expr, DType]:
    """A group's values in every lane, and the place of each lane's weights, with their types."""
    value, weight = product.args
    assert isinstance(value, RowLoad) and isinstance(weight, RowLoad)
    group = RowLoad.make(value.row, value.index, value.bounds, 1, 0, count * value.row.dtype.size)
    place = Place.node((weight.row, ar.term(0)), count, 0, 0, _UNIT // count, False)
    return splat(group.dtype, group), value.row.dtype, place, weight.row.dtype


def _quads(
    total: Expr, start: Expr, weight_sum: Expr, product: Expr
) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
    """The start and the step of a total that takes four products of bytes at a time."""
    values, stored, place, _ = _side_by_side(product, 4)
    operands = (as_type(total, u32), vector(V.LOAD, u32, place), values)
    step = vector(V.ADD_QUADS, u32, *operands, constants=(stored.name,))
    first = (as_type(start, u32), as_type(weight_sum, u32))
    start = vector(V.START_QUADS, u32, *first, constants=(stored.name,))
    return (as_type(start, total.dtype),), (as_type(step, total.dtype),)


def _pairs(total: Total, product: Expr) -> tuple[Expr, ...]:
    """Two values go into every lane, and meet each lane's two weights."""
    values, given, place, stored = _side_by_side(product, 2)
    if given.size == 1:
        values = vector(V.WIDEN_LOW, integers(2, given.lo < 0), as_type(values, given))
    if stored.size == 1:
        weights = vector(
            V.LOAD_WIDENED, integers(2, stored.lo < 0), place, constants=(stored.name,)
        )
    else:
        weights = vector(V.LOAD, s16, place)
    sums = vector(V.DOT_PAIRS, s32, as_type(weights, s16), as_type(values, s16))
    return lanewise(V.ADD, u32, _registers(total), Block((sums,))).as_type(_lanes(total)).parts
