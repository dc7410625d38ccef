"""Integer expressions as sums of multiples, so that two indices can be compared."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from pixloom.runtime.ir.dtypes import u64
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.loops.statements import locals_in
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const, Local

Atom = str | Expr
"""A local's name, or an expression that is no sum."""


class Linear(NamedTuple):
    """`constant`, plus each atom times its factor."""

    factors: Mapping[Atom, int]
    constant: int = 0

    def plus(self, other: Linear, times: int = 1) -> Linear:
        factors = dict(self.factors)
        for atom, factor in other.factors.items():
            if total := factors.pop(atom, 0) + times * factor:
                factors[atom] = total
        return Linear(factors, self.constant + times * other.constant)

    def shifted(self, amount: int) -> Linear:
        return Linear(self.factors, self.constant + amount)

    def names(self) -> set[str]:
        """The locals that it depends on."""
        inside = locals_in([atom for atom in self.factors if isinstance(atom, Expr)])
        return {atom for atom in self.factors if isinstance(atom, str)} | {e.name for e in inside}


ZERO = Linear({})


def is_exact(expr: Expr) -> bool:
    """Whether it is an integer that never wraps."""
    return expr.dtype.is_integer and expr.dtype is not u64


def _is_sum(expr: Expr) -> bool:
    scales = expr.op is Op.MUL and any(isinstance(arg, Const) for arg in expr.args)
    return (scales or expr.op in (Op.ADD, Op.SUB, Op.NEG)) and is_exact(expr)


def linear(root: Expr, known: Mapping[str, Linear]) -> Linear:
    """An integer expression, with the locals that are `known` written out."""
    if type(root) is Local:
        return known.get(root.name) or Linear({root.name: 1})
    forms: dict[Expr, Linear] = {}
    for expr in walk([root], lambda e: not _is_sum(e)) if root.args else [root]:
        if isinstance(expr, Const):
            form = Linear({}, expr.value)
        elif isinstance(expr, Local):
            form = known.get(expr.name) or Linear({expr.name: 1})
        elif not _is_sum(expr):
            form = Linear({expr: 1})
        elif expr.op is Op.NEG:
            form = ZERO.plus(forms[expr.args[0]], -1)
        elif expr.op is Op.MUL:
            scale, other = sorted((forms[arg] for arg in expr.args), key=lambda f: len(f.factors))
            form = ZERO.plus(other, scale.constant)
        else:
            form = forms[expr.args[0]].plus(forms[expr.args[1]], 1 if expr.op is Op.ADD else -1)
        forms[expr] = form
    return forms[root]
