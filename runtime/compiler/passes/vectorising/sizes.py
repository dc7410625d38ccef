"""The size of the lanes in which each expression is computed, and the size of a loop's block."""

from __future__ import annotations

from collections import Counter

from pixloom.runtime.compiler.passes.vectorising.idioms import (
    average,
    counted_bits,
    floored_difference,
    has_dot_product,
    shifted_product,
)
from pixloom.runtime.compiler.passes.vectorising.memory import load_size, widest_unit
from pixloom.runtime.compiler.passes.vectorising.registers import holding
from pixloom.runtime.compiler.plan.rows import RowLoad, is_fixed, is_short
from pixloom.runtime.compiler.plan.stages import RowLoop
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.ops import BIT_COUNTS, COMPARISONS, Op
from pixloom.runtime.ir.points import Const

MODULAR = frozenset({Op.ADD, Op.SUB, Op.MUL, Op.NEG, Op.AND, Op.OR, Op.XOR, Op.SELECT, Op.WRAP})
"""The low bytes of their results depend only on the low bytes of their operands."""
_FLEXIBLE = MODULAR | COMPARISONS | {Op.MIN, Op.MAX, Op.SHR}

_LONG_LOOP = 1000
"""A loop of this many vector operations is taken to cost as much again in compiling and cache."""


def exact_size(*exprs: Expr) -> int:
    """The narrowest lanes that hold all these."""
    if exprs[0].dtype.is_float:
        return exprs[0].dtype.size
    return next((size for size in (1, 2, 4) if holding(size, *exprs)), 8)


def lane_sizes(roots: dict[Expr, int]) -> dict[Expr, int]:
    """For all that varies along the row, operands first. `roots` has the sizes that are wanted.

    An operation gets the size that its readers want, but no less than it needs to be exact, and no
    more than its operands come in.
    """
    least, sizes, arriving = {}, {}, dict[Expr, int]()
    for expr in walk(roots, is_fixed):
        if not is_fixed(expr):
            least[expr] = sizes[expr] = _least_size(expr)
            if _is_flexible(expr):
                given = [sizes[arg] for arg in expr.args[expr.op is Op.SELECT :] if arg in sizes]
                usual = expr.dtype.size if expr.op in MODULAR else 1
                sizes[expr] = max(least[expr], usual, min(given, default=1))
            arriving[expr] = sizes[expr]
            if expr.op in MODULAR and _is_flexible(expr):
                # Its low bytes can be had in the lanes that the whole sum's terms come in.
                terms = expr.args[expr.op is Op.SELECT :]
                arriving[expr] = max(least[expr], *(arriving.get(arg, 1) for arg in terms))
                sizes[expr] = min(sizes[expr], max(arriving[expr], expr.dtype.size))
    wanted = Counter(roots)
    for expr in reversed(sizes):
        size = sizes[expr] = min(max(wanted[expr], least[expr]), sizes[expr])
        for arg in expr.args:
            wanted[arg] = max(wanted[arg], size)
    return sizes


def _is_flexible(expr: Expr) -> bool:
    """Whether it can be computed in any lanes that are wide enough."""
    if expr.op not in _FLEXIBLE or expr.args[-1].dtype.is_float:
        return False
    if expr.op is Op.SHR:
        return not (average(expr) or shifted_product(expr))
    return not floored_difference(expr)


def _least_size(expr: Expr) -> int:
    op, own = expr.op, expr.dtype.size
    if isinstance(expr, RowLoad):
        return load_size(expr)
    if op is None or expr.dtype.is_float or op is Op.BITCAST:
        return own
    if op in MODULAR:
        return 2 if op is Op.MUL else 1
    if op in BIT_COUNTS:
        return 8 if (word := counted_bits(expr)) is None else exact_size(word)
    if op is Op.ROUND:
        return max(own, 4)
    if op is Op.SHR and (found := average(expr)):
        return found[0].size
    if shifted_product(expr):
        return 4
    if floored_difference(expr):
        return own
    first, last = expr.args[0], expr.args[-1]
    if op in (Op.SHR, Op.SHL, Op.POW2):
        # Few instruction sets shift narrow lanes by different amounts, and C none by its width.
        least = 1 if isinstance(last, Const) else 2 if is_fixed(last) else 4
        return max(exact_size(first), own, least, next(n for n in (1, 2, 4, 8) if last.hi < 8 * n))
    if op is Op.MULHI:
        return 2
    if op in (Op.FLOORDIV, Op.MOD):
        plain = isinstance(last, Const) and first.lo >= 0 < last.lo
        return max(exact_size(expr, first, last), 2 if plain else 4)
    return exact_size(*expr.args)


def choose_unit(loop: RowLoop, sizes: dict[Expr, int]) -> int:
    """The bytes of the narrowest lanes. Wider ones waste some work, but make less code."""
    work = [size for expr, size in sizes.items() if not isinstance(expr, RowLoad)]
    stored = [write.row.dtype.size for write in loop.writes if not write.fold]
    work += [size for expr, size in sizes.items() if isinstance(expr, RowLoad) and expr.step > 1]
    work += [sizes.get(write.value, 1) for write in loop.writes if write.fold]
    loads = (expr for expr in sizes if isinstance(expr, RowLoad))
    byte_loads = sum(load.step == 1 == sizes[load] for load in loads)

    def cost(unit: int) -> float:
        operations = sum(max(size, unit) for size in work)
        operations += sum(3 * unit if size < unit else size for size in stored)
        # Half a vector of bytes takes NEON as long to load as a whole one.
        operations += byte_loads * (unit == 2)
        return operations * (1 + operations / unit / _LONG_LOOP)

    widest = widest_unit(loop, sizes)
    if any(expr.op is Op.MULHI for expr in sizes) or has_dot_product(sizes):
        widest = min(widest, 2)
    units = [unit for unit in (4, 2, 1) if unit <= widest]
    # A row that is shorter than a block is left to the plain loop.
    return (
        units[0] if is_short(loop.length) and min(stored, default=0) == 4 else min(units, key=cost)
    )
