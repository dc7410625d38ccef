"""Recognises a variable that a loop only adds to, or takes the minimum of, and the like."""

from __future__ import annotations

from typing import NamedTuple

from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import boolean
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.linear import is_exact
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Local, Pointwise, const


class Reduction(NamedTuple):
    """Each turn makes `local` into `op(local, term)`. The turns' order doesn't matter."""

    local: Local
    op: Op
    term: Expr
    wraps: bool = False
    """Whether a sum keeps only the low bits that the variable's type has."""


def reduction_of(local: Local, value: Expr) -> Reduction | None:
    """`value` is what a turn makes of the variable. Floats are left out: their order matters."""
    neutral: dict[Op, Expr] = {}
    if local.dtype is boolean:
        neutral = {Op.OR: const(0, boolean), Op.AND: const(1, boolean)}
    elif is_exact(local):
        neutral = dict.fromkeys((Op.ADD, Op.OR, Op.XOR), const(0))
        neutral |= {Op.MIN: const(local.hi), Op.MAX: const(local.lo)}
    for op, nothing in neutral.items():
        terms = _Terms(local, op, nothing)
        if (term := terms.of(value)) is not None:
            return Reduction(local, op, term, terms.wraps)
    return None


class _Terms:
    def __init__(self, local: Local, op: Op, neutral: Expr) -> None:
        self._local, self._op, self._neutral = local, op, neutral
        self.wraps = False

    def _is_free(self, expr: Expr) -> bool:
        return self._local not in st.locals_in([expr])

    def of(self, value: Expr) -> Expr | None:
        """What `op` joins to the variable to give this value."""
        if value is self._local:
            return self._neutral
        if value.op is Op.SELECT:
            return self._chosen(*value.args)
        if value.op is Op.WRAP and self._op is Op.ADD and is_exact(value.args[0]):
            self.wraps = True
            kept = isinstance(value, Pointwise) and value.to is self._local.dtype
            return self.of(value.args[0]) if kept else None
        subtracts = value.op is Op.SUB and self._op is Op.ADD
        if value.op is not self._op and not subtracts:
            return None
        own, other = value.args if subtracts or self._is_free(value.args[1]) else value.args[::-1]
        if not self._is_free(other) or (term := self.of(own)) is None:
            return None
        if term is self._neutral and not subtracts:
            return other
        return Pointwise.make(value.op or self._op, term, other)

    def _chosen(self, test: Expr, a: Expr, b: Expr) -> Expr | None:
        if self._is_free(test):
            first, second = self.of(a), self.of(b)
            return None if first is None or second is None else ar.select(test, first, second)
        if test.op is Op.AND and test.dtype is boolean:  # `if usable and value < best`
            outer, inner = test.args if self._is_free(test.args[0]) else test.args[::-1]
            return self._chosen(outer, ar.select(inner, a, b), b) if self._is_free(outer) else None
        if test.op in (Op.LT, Op.LE) and set(test.args) == {a, b}:
            takes = Op.MIN if test.args[0] is a else Op.MAX
            return self.of(Pointwise.make(takes, a, b)) if takes is self._op else None
        return None
