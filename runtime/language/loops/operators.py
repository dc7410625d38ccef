"""Python's operators and builtin functions, on the values of a loop kernel."""

from __future__ import annotations

import ast
import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, TypeVar

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import boolean, s64, u64
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.language import bits, functions, maths
from pixloom.runtime.language.loops.builder import current
from pixloom.runtime.language.loops.containers import Container
from pixloom.runtime.language.loops.merging import is_constant, merged
from pixloom.runtime.language.loops.objects import opened
from pixloom.runtime.language.loops.structures import Structure, is_number, leaves, scalar
from pixloom.runtime.language.loops.views import Row, snapshot
from pixloom.runtime.language.value import Value, lift

R = TypeVar("R")

ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod,
    ast.Pow: operator.pow, ast.LShift: operator.lshift, ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.BitXor: operator.xor,
    ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert,
}  # fmt: skip
MODULAR = (ast.Add, ast.Sub, ast.Mult, ast.LShift, ast.BitAnd, ast.BitOr, ast.BitXor, ast.USub)
"""The low bits of their results depend only on the low bits of their operands."""
_COMPARISONS: dict[type, Callable[..., Any]] = {
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Is: operator.is_, ast.IsNot: operator.is_not,
}  # fmt: skip


def computed_once(function: Callable[..., R], operands: Sequence[Any]) -> R:
    """Call a function that only computes. On single numbers, one call serves every parse."""
    key: list[Any] = [function]
    for operand in operands:
        if type(operand) is Value and not operand.dims:
            key.append((operand.expr, operand.declared, operand.content, operand.layout))
        elif type(operand) is int:
            key.append(operand)
        elif type(operand) is float:
            key.append(repr(operand))  # as a number, 1.0 would equal 1, and 0.0 would equal -0.0
        else:
            return function(*operands)
    results: dict[Any, R] = current().variables.results
    if (result := results.get(whole := tuple(key))) is None:
        result = results[whole] = function(*operands)
    return result


def arithmetic(op: ast.AST, *operands: Any) -> Any:
    if type(op) not in ARITHMETIC:
        raise KernelError("a loop kernel has no `@`; use a loop")
    for operand in operands:
        if isinstance(operand, Structure):
            scalar(operand)
    try:
        return computed_once(ARITHMETIC[type(op)], operands)
    except KernelError:
        if not all(is_number(operand) and is_constant(operand) for operand in operands):
            raise
    # Sizes and parameters alone may be too large for s64. Only a local's overflow can be checked.
    return ARITHMETIC[type(op)](*map(_in_a_local, operands))


def _in_a_local(number: Any) -> Any:
    if not isinstance(number, Value):
        return number
    local = current().local_like("value", number.expr)
    current().assign(local, number.expr)
    return Value(local)


def modular(op: ast.AST, *operands: Any) -> Any:
    """An operation whose result is right in its low 64 bits. It is exact if it can't overflow."""
    if not any(isinstance(operand, Value) for operand in operands):
        return arithmetic(op, *operands)
    try:
        exact = arithmetic(op, *operands)
        if not getattr(exact.expr, "checked", False) and not isinstance(op, ast.LShift):
            return exact
    except KernelError:
        pass  # a constant or a fixed result is past 64 bits, or the same error comes again below
    words = [bits.wrap(operand, u64) for operand in operands[: 2 - isinstance(op, ast.LShift)]]
    return arithmetic(op, *words, *operands[len(words) :])


def truth(item: Any) -> Expr:
    if isinstance(item, Value) and item.columns is not None:
        item = opened(item)
    if isinstance(item, Container):
        return ar.gt(item.length(), 0)
    return ar.cast(scalar(item if isinstance(item, Value | Structure) else bool(item)), boolean)


def compare(op: ast.cmpop, a: Any, b: Any) -> Any:
    if isinstance(op, ast.In | ast.NotIn):
        return _is_in(a, b) ^ isinstance(op, ast.NotIn)
    if isinstance(op, ast.Is | ast.IsNot):
        return _COMPARISONS[type(op)](a, b)
    if is_number(a) and is_number(b):
        return computed_once(_COMPARISONS[type(op)], (a, b))
    a, b = snapshot((a, b), tables=True)
    if isinstance(a, tuple) and isinstance(b, tuple) and leaves((a, b), Value):
        return _compare_tuples(op, a, b)
    for operand in (a, b):
        if isinstance(operand, Structure):
            scalar(operand)
    return _COMPARISONS[type(op)](a, b)


def _compare_tuples(op: ast.cmpop, a: tuple[Any, ...], b: tuple[Any, ...]) -> Any:
    """As in Python, the first pair that differs decides."""
    if len(a) != len(b):
        raise KernelError("tuples of different lengths can't be compared")
    if isinstance(op, ast.NotEq):
        return ~_compare_tuples(ast.Eq(), a, b)
    strict = {ast.LtE: ast.Lt(), ast.GtE: ast.Gt()}.get(type(op), op)
    result = lift(compare(op, a[-1], b[-1]))
    for p, q in zip(a[-2::-1], b[-2::-1], strict=True):
        result = result & compare(ast.Eq(), p, q)
        result = result if isinstance(op, ast.Eq) else compare(strict, p, q) | result
    return result


def _is_in(item: Any, options: Any) -> Any:
    if isinstance(options, Structure) or (isinstance(options, Value) and options.dims):
        raise KernelError("`in` looks through a tuple; for an array or a list, write a loop")
    if not leaves(item, Value) and not (isinstance(options, tuple) and leaves(options, Value)):
        return item in options
    return reduce(operator.or_, (compare(ast.Eq(), item, each) for each in options), lift(False))


def either(test: Expr, a: Any, b: Any) -> Any:
    """One of two values that have both been computed."""
    return merged([a, b], lambda exprs: ar.select(test, *exprs))


def extreme(function: Any, args: list[Any]) -> Any:
    """Python's `min` or `max`, of numbers or of tuples."""
    if len(args) == 1 and isinstance(args[0], tuple):
        args = [*args[0], *args[0][:1]]
    if not any(isinstance(arg, tuple | Row) for arg in args):
        on_values = functions.min if function is min else functions.max
        return computed_once(on_values if leaves(args, Value) else function, args)
    beats = ast.Lt() if function is min else ast.Gt()
    items = snapshot(tuple(args), tables=True)
    return reduce(lambda best, new: either(truth(compare(beats, new, best)), new, best), items)


def _whole(x: Value[Any]) -> Value[Any]:
    """`int(x)`."""
    if x.dtype is u64:
        current().check(ar.le(x.expr, s64.hi), st.OVERFLOW)
    return computed_once(_truncated, [x])


def _truncated(x: Value[Any]) -> Value[Any]:
    if not x.dtype.is_float:
        return x.astype(s64)
    return functions.select(x < 0, functions.ceil(x), functions.floor(x)).astype(s64)


_OF_MATHS = (
    "exp", "log", "log2", "log10", "pow", "hypot", "tanh", "sin", "cos", "tan", "asin", "acos",
    "atan", "atan2",
)  # fmt: skip
MATHS = {getattr(math, name): getattr(maths, name) for name in _OF_MATHS}
ON_VALUES: dict[Any, Any] = {
    int: _whole, float: functions.as_float, bool: lambda x: x.astype(boolean),
    round: lambda x: x.astype(s64), math.sqrt: functions.sqrt,
    math.floor: lambda x: functions.floor(x).astype(s64),
    math.ceil: lambda x: functions.ceil(x).astype(s64),
    math.isnan: lambda x: x != x, math.fabs: lambda x: abs(functions.as_float(x)),
    math.isinf: lambda x: abs(x) == math.inf, math.isfinite: lambda x: abs(x) < math.inf,
    math.degrees: lambda x: functions.as_float(x) * math.degrees(1),
    math.radians: lambda x: functions.as_float(x) * math.radians(1), math.trunc: _whole,
    divmod: lambda a, b: (a // b, a % b),
    **MATHS,
}  # fmt: skip
"""What a builtin does if any of its arguments is known only at run time."""
