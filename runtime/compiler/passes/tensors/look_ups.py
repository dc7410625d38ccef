"""Folds the arithmetic around a look-up by one byte into its table, as for an int8 activation."""

from __future__ import annotations

from pixloom.runtime.compiler.passes.tensors.constants import as_data
from pixloom.runtime.compiler.passes.tensors.indices import Inside
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import boolean
from pixloom.runtime.ir.elements import Axis, Compute, Element, inner_nodes, substituted
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.images import Data
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const, Pointwise

ENTRIES = ar.term(256)


def with_whole_tables(root: Expr) -> Expr:
    byte_of: dict[Expr, Expr] = {}
    """The one number of up to 256 values, read from a tensor, that an expression follows from."""
    read, looks_up, ends = set[Expr](), set[Expr](), {root}
    for expr in inner_nodes([root]):
        is_table = isinstance(expr, Element) and isinstance(expr.source, Data)
        varying = [arg for arg in expr.args if not isinstance(arg, Const | Data)]
        if (isinstance(expr, Element) and not is_table) or not read.isdisjoint(varying):
            read.add(expr)
        sources = {byte_of.get(arg) for arg in varying}
        if (is_table or isinstance(expr, Pointwise)) and len(sources) == 1 and None not in sources:
            byte_of[expr] = byte_of[varying[0]]
            if is_table or not looks_up.isdisjoint(varying):
                looks_up.add(expr)
            continue
        ends.update(varying)
        if expr in read and expr.dtype.is_integer and expr.hi - expr.lo < ENTRIES.hi:
            byte_of[expr] = expr
    chosen = (expr for expr in looks_up & ends if expr.dtype is not boolean)
    return substituted(root, {expr: _looked_up(expr, byte_of[expr]) for expr in chosen})


def _looked_up(function: Expr, byte: Expr) -> Expr:
    """The table's index is the number's low byte."""

    def low_byte(number: Expr) -> Expr:
        return Pointwise.make(Op.AND, number, ar.term(255))

    number = ar.add(low_byte(ar.sub(Axis.make(0, ENTRIES), byte.lo)), byte.lo)
    table = Compute.make(substituted(function, {byte: ar.minimum(number, byte.hi)}), [ENTRIES])
    return Inside.make(as_data(table), [low_byte(with_whole_tables(byte))], [ENTRIES])
