"""Makes one long loop of two short ones, where their elements follow each other in every array."""

from __future__ import annotations

from pixloom.runtime.compiler.passes.tensors import indices
from pixloom.runtime.compiler.plan.nests import PANEL_NUMBER, Counter, Nest, Pointer
from pixloom.runtime.compiler.plan.rows import Index, RowLoad, column_index, is_fixed
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import s32
from pixloom.runtime.ir.expr import Expr, rewrite, walk
from pixloom.runtime.ir.points import Const


def with_long_reductions(nest: Nest) -> Nest:
    """As for the columns and the channels of a window. The terms keep their order."""
    folded = nest.accumulation
    if folded is None or len(folded.loops) < 2:
        return nest
    *others, outer, inner = folded.loops
    if not isinstance(outer.extent, Const) or not isinstance(inner.extent, Const):
        return nest
    count = min(outer.extent.value * inner.extent.value, s32.hi)
    both = Counter(Index.make(outer.variable.name, s32, 0, count - 1), ar.term(count))

    def merged(expr: Expr) -> Expr:
        if not isinstance(expr, Pointer):
            return expr
        strides = dict(expr.columns)
        long, short = (strides.pop(each.variable, ar.term(0)) for each in (outer, inner))
        if inner.extent is not ar.ONE and long is not ar.mul(short, inner.extent):
            return expr
        step = long if inner.extent is ar.ONE else short
        moving = [(both.variable, step)] if step.lo or step.hi else []
        return Pointer.at(expr.storage, expr.rows, [*moving, *strides.items()])

    new = rewrite([folded.step, *folded.products], merged)
    if ({outer.variable, inner.variable} - {both.variable}) & set(walk([new[folded.step]])):
        return nest
    products = tuple(new[product] for product in folded.products)
    folded = folded._replace(step=new[folded.step], loops=(*others, both), products=products)
    return with_long_reductions(nest._replace(accumulation=folded))


def with_long_rows(nest: Nest) -> Nest:
    """With one long row for short ones, where those follow each other in every array."""
    if nest.accumulation or not nest.tile or not nest.vectorised:
        return nest
    width = indices.product([nest.tile.extent, nest.width])
    x, counter = column_index(ar.minimum(width, s32.hi)), nest.tile.variable
    new: dict[Expr, Expr] = {}
    for expr in walk([nest.target, nest.value], lambda e: isinstance(e, RowLoad | Pointer)):
        row = expr.row if isinstance(expr, RowLoad) else expr
        if not isinstance(row, Pointer):
            if isinstance(expr, Index) and (expr is counter or not is_fixed(expr)):
                return nest
            new[expr] = expr.with_args(new[arg] for arg in expr.args)
            continue
        rest = [term for term in row.columns if term != (counter, nest.width)]
        new[expr] = moved = Pointer.at(row.storage, row.rows, rest)
        along = not isinstance(expr, RowLoad) or isinstance(expr.index, Index)
        if not along or moved is row or {counter, PANEL_NUMBER} & set(walk([moved])):
            return nest
        if isinstance(expr, RowLoad):
            new[expr] = expr.with_args([moved, x])
    target = new[nest.target]
    assert isinstance(target, Pointer)
    *outer, tile = nest.outer or [None]
    merged = nest._replace(width=width, target=target, value=new[nest.value], spills=False)
    return merged._replace(outer=tuple(filter(None, outer)), tile=tile)
