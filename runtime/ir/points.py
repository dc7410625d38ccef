"""Constants, named scalars and point operations: the expressions that every level of the IR has."""

from __future__ import annotations

import functools
from collections.abc import Hashable
from typing import Any, Self

import numpy as np

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import semantics
from pixloom.runtime.ir.dtypes import DType, boolean, narrowest, s64, string, u64
from pixloom.runtime.ir.expr import LOCAL, Expr
from pixloom.runtime.ir.ops import BIT_COUNTS, COMPARISONS, Op
from pixloom.runtime.ir.ranges import RANGES, require_s64


class Const(Expr):
    """A number, a truth value or a text. `const` makes one."""

    dtype: DType
    value: Any

    @staticmethod
    def identity(attributes: tuple[Any, ...]) -> Hashable:
        return repr(attributes)  # as numbers, 0.0 would equal -0.0, and NaN nothing

    def infer(self) -> None:
        self.set_type(self.dtype)
        if self.dtype.hi:
            self.lo = self.hi = self.value


def const(value: float | str, dtype: DType | None = None) -> Const:
    """A constant. An integer needs no type."""
    return _whole(value, dtype) if type(value) is int else _constant(value, dtype)


def _constant(value: float | str, dtype: DType | None) -> Const:
    if dtype is not None and dtype.is_float:
        with np.errstate(over="ignore"):
            value = float(dtype.numpy.type(value))
    elif dtype is not string:
        value = int(value)
        if not s64.lo <= value <= u64.hi:
            raise KernelError(f"{value} doesn't fit 64 bits; write it as a float")
        if dtype is u64 or value > s64.hi:
            dtype, value = u64, value & u64.hi
        elif dtype is not boolean:
            dtype = narrowest(value, value)
    expr = Const.node((), dtype, value)
    assert isinstance(expr, Const)
    return expr


_whole = functools.lru_cache(maxsize=4096)(_constant)


class Named(Expr):
    """A scalar that has a name. An integer's type is the narrowest that holds its range."""

    name: str
    dtype: DType
    lo: int
    hi: int

    @classmethod
    def make(cls, name: str, dtype: DType, lo: int = 0, hi: int = 0) -> Self:
        if dtype.is_integer and dtype is not u64:
            expr = cls.node((), name, narrowest(*require_s64(lo, hi)), lo, hi)
        else:
            expr = cls.node((), name, dtype, dtype.lo, dtype.hi)
        assert isinstance(expr, cls)
        return expr


class Symbol(Named):
    """A tunable or an input's size, given at run time."""

    def infer(self) -> None:
        self.varies = 0


class Local(Named):
    """A variable of a loop kernel."""

    def infer(self) -> None:
        self.varies = LOCAL


class Pointwise(Expr):
    """An operation on each element. A scalar or a single channel broadcasts."""

    op: Op
    to: DType | None
    """The type that a conversion gives."""

    checked = False
    """Whether it may pass s64, and then fails the run. Only a loop kernel's operation can."""

    @classmethod
    def make(cls, op: Op, *args: Expr, to: DType | None = None) -> Expr:
        """The operands have one kind already; `arithmetic` promotes them."""
        return cls.node(args, op, to)

    def infer(self) -> None:
        op = self.op
        operand = self.args[op is Op.SELECT]
        if self.to is not None:
            self.set_type(self.to)
            if op is Op.WRAP and self.to is not u64 and self.to.holds(operand.lo, operand.hi):
                self.set_range(operand.lo, operand.hi)
        elif op in BIT_COUNTS:
            self.set_range(0, 64)
        elif operand.dtype.is_float or operand.dtype is u64:
            self.set_type(boolean if op in COMPARISONS else operand.dtype)
        else:
            lo, hi = RANGES[op](*self.args)
            if self.varies & LOCAL and not s64.holds(lo, hi):
                self.checked, lo, hi = True, min(max(lo, s64.lo), 0), max(min(hi, s64.hi), 0)
            self.set_range(*require_s64(lo, hi))
            logical = op in _LOGICAL and all(arg.dtype is boolean for arg in self.args)
            if op in COMPARISONS or logical:
                self.dtype = boolean

    def simplified(self) -> Expr | None:
        op, args = self.op, self.args
        if self.checked:
            return None
        if self.dtype.hi and self.lo == self.hi:
            return const(self.lo, self.dtype)
        known = () if self.varies else [arg for arg in args if isinstance(arg, Const)]
        if len(known) == len(args):
            operands = [np.asarray(a.value, semantics.working_type(a.dtype)) for a in known]
            with np.errstate(all="ignore"):
                return const(semantics.apply(op, self.dtype, operands).item(), self.dtype)
        if op is Op.ABS and args[0].dtype.is_integer and args[0].lo >= 0:
            return args[0]  # which also keeps a negation out of unsigned lanes
        if op is Op.WRAP:
            same = (self.dtype, self.lo, self.hi) == (args[0].dtype, args[0].lo, args[0].hi)
            return args[0] if same else None
        if op is Op.SELECT:
            if args[0].lo == args[0].hi:
                return args[1] if args[0].lo else args[2]
            return args[1] if args[1] is args[2] else None
        return self._simplified_binary(*args) if len(args) == 2 else None

    def _simplified_binary(self, a: Expr, b: Expr) -> Expr | None:
        op = self.op
        if a.dtype.is_float:
            return a if op in (Op.MUL, Op.DIV) and isinstance(b, Const) and b.value == 1 else None
        if op in (Op.MIN, Op.MAX):
            if a is b or a.hi <= b.lo:
                return a if op is Op.MIN else b
            if b.hi <= a.lo:
                return b if op is Op.MIN else a
            return None
        if op in _COMMUTATIVE and a.lo == a.hi:
            a, b = b, a
        if b.lo != b.hi or (a.dtype is boolean) != (self.dtype is boolean):
            return None
        n = b.lo
        if n == _IDENTITIES.get(op):
            return a
        if op is Op.AND and n & (n + 1) == 0 and a.lo >= 0 and a.hi <= n:
            return a
        power_of_two = n > 0 and n & (n - 1) == 0
        if op is Op.FLOORDIV and power_of_two:
            return Pointwise.make(Op.SHR, a, const(n.bit_length() - 1))
        if op is Op.MOD and power_of_two:
            return Pointwise.make(Op.AND, a, const(n - 1, self.dtype))
        return None


_LOGICAL = frozenset({Op.AND, Op.OR, Op.XOR, Op.SELECT})
_COMMUTATIVE = frozenset({Op.ADD, Op.MUL, Op.AND, Op.OR, Op.XOR})
_IDENTITIES = {Op.ADD: 0, Op.SUB: 0, Op.OR: 0, Op.XOR: 0, Op.SHR: 0, Op.MUL: 1, Op.FLOORDIV: 1}
"""The second operand that leaves the first as it is."""
