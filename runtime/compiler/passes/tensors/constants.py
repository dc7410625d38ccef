"""The parts of an element's expression that are known before any run."""

from __future__ import annotations

from collections.abc import Sequence

from pixloom.runtime.compiler.plan.nests import Total
from pixloom.runtime.ir.element_semantics import constant_value
from pixloom.runtime.ir.elements import ExactProduct, is_operand
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.images import Data
from pixloom.runtime.ir.points import Const


def constants_in(roots: Sequence[Expr]) -> set[Expr]:
    """What follows from constant tensors and the axes of known sizes alone."""
    found: set[Expr] = set()
    for expr in walk(roots, is_operand):
        if is_operand(expr):
            is_constant = isinstance(expr, Const | Data)
        else:
            is_constant = not isinstance(expr, Total | ExactProduct) and found.issuperset(expr.args)
        if is_constant:
            found.add(expr)
    return found


def as_data(tensor: Expr) -> Expr:
    """The elements of a tensor of constants, as one row."""
    values = constant_value(tensor)
    assert values is not None
    return Data.make(tensor.dtype, (1, values.size, 1), values.tobytes())
