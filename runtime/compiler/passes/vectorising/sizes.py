"""The size of the lanes in which each expression is computed, and the size of a loop's block."""

from __future__ import annotations

from pixloom.runtime.compiler.passes.vectorising.idioms import has_dot_product
from pixloom.runtime.compiler.passes.vectorising.memory import load_size, widest_unit
from pixloom.runtime.compiler.passes.vectorising.registers import holding
from pixloom.runtime.compiler.plan.rows import RowLoad, is_fixed
from pixloom.runtime.compiler.plan.stages import RowLoop
from pixloom.runtime.ir.dtypes import boolean
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.ops import BIT_COUNTS, COMPARISONS, Op
from pixloom.runtime.ir.points import Const

MODULAR = frozenset({Op.ADD, Op.SUB, Op.MUL, Op.NEG, Op.AND, Op.OR, Op.XOR, Op.SELECT, Op.WRAP})
"""The low bytes of their results depend only on the low bytes of their operands."""

_LONG_LOOP = 1000
"""A loop of this many vector operations is taken to cost as much again in compiling and cache."""


def exact_size(*exprs: Expr) -> int:
    """The narrowest lanes that hold all these."""
    if exprs[0].dtype.is_float:
        return exprs[0].dtype.size
    return next((size for size in (1, 2, 4) if holding(size, *exprs)), 8)


def lane_sizes(nodes: list[Expr]) -> dict[Expr, int]:
    """For what varies along the row. A reader of a modular operation may ask for narrower lanes."""
    sizes: dict[Expr, int] = {}
    for expr in nodes:
        if not is_fixed(expr):
            sizes[expr] = _lane_size(expr, sizes)
    return sizes


def _lane_size(expr: Expr, sizes: dict[Expr, int]) -> int:
    op, own = expr.op, expr.dtype.size
    if isinstance(expr, RowLoad):
        return load_size(expr)
    if op is None or expr.dtype.is_float:
        return own
    operands = expr.args[op is Op.SELECT :]
    if op in MODULAR:
        narrowest = min((sizes[arg] for arg in operands if arg in sizes), default=1)
        if expr.dtype is boolean:
            return narrowest
        return max(own, narrowest, 2 if op is Op.MUL else 1)
    if op in BIT_COUNTS:
        return 8
    if op is Op.ROUND:
        return max(own, 4)
    if op is Op.BITCAST:
        return own
    if op in (Op.SHR, Op.SHL, Op.POW2):
        count = operands[-1]
        # Few instruction sets shift narrow lanes by different amounts, and C none by its width.
        least = 4 if count in sizes else 1 if isinstance(count, Const) else 2
        needed = next(size for size in (1, 2, 4, 8) if count.hi < 8 * size)
        return max(exact_size(operands[0]), own, least, needed)
    if op is Op.MULHI:
        return 2
    if op in (Op.FLOORDIV, Op.MOD):
        plain = isinstance(operands[1], Const) and operands[0].lo >= 0 < operands[1].lo
        return max(exact_size(expr, *operands), 2 if plain else 4)
    if op in COMPARISONS or op in (Op.MIN, Op.MAX):  # operands that are wide anyway stay wide
        return max(exact_size(*operands), min(sizes[arg] for arg in operands if arg in sizes))
    return exact_size(*operands)


def choose_unit(loop: RowLoop, sizes: dict[Expr, int]) -> int:
    """The bytes of the narrowest lanes. Wider ones waste some work, but make less code."""
    work = [size for expr, size in sizes.items() if not isinstance(expr, RowLoad)]
    stored = [write.row.dtype.size for write in loop.writes if not write.fold]
    work += [size for expr, size in sizes.items() if isinstance(expr, RowLoad) and expr.step > 1]

    def cost(unit: int) -> float:
        operations = sum(max(size, unit) for size in work)
        operations += sum(3 * unit if size < unit else size for size in stored)
        return operations * (1 + operations / unit / _LONG_LOOP)

    widest = widest_unit(loop, sizes)
    if any(expr.op is Op.MULHI for expr in sizes) or has_dot_product(sizes):
        widest = min(widest, 2)
    return min((unit for unit in (4, 2, 1) if unit <= widest), key=cost)
