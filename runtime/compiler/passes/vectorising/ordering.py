"""Orders a block's operations so that few of their values wait in registers.

One result after the other suits most loops. Where several long sums share their weights, all of
those would wait for the last sum, on the stack. Such sums then advance together.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from pixloom.runtime.compiler.plan.rows import is_fixed
from pixloom.runtime.compiler.plan.vectors import Vector
from pixloom.runtime.compiler.plan.vectors import VectorOp as V
from pixloom.runtime.ir.expr import Expr, walk

_REGISTERS = 20


def in_better_order(stores: Sequence[Expr]) -> tuple[Expr, ...]:
    """All the operations, or none if finishing one store after the other is as good."""
    plain = [e for e in walk(stores, is_fixed) if isinstance(e, Vector) and not is_fixed(e)]
    if (waiting := _most_waiting(plain)) <= _REGISTERS:
        return ()
    eager = _eagerly(plain)
    return tuple(eager) if 3 * _most_waiting(eager) < 2 * waiting else ()


def _most_waiting(order: Sequence[Expr]) -> int:
    last_use = {arg: n for n, expr in enumerate(order) for arg in expr.args}
    ends = Counter(last_use.get(expr, n) for n, expr in enumerate(order))
    waiting = most = 0
    for n in range(len(order)):
        waiting += 1 - ends[n]
        most = max(most, waiting)
    return most


def _eagerly(plain: list[Vector]) -> list[Expr]:
    """Each operation as soon as it lacks nothing but loads, once any of its operands is there."""
    readers: dict[Expr, list[Expr]] = {expr: [] for expr in plain}
    loads: set[Expr] = set()
    for each in plain:
        operands = [arg for arg in each.args if arg in readers]
        if not operands or (each.opcode is V.REINTERPRET and operands[0] in loads):
            loads.add(each)
        for operand in operands:
            readers[operand].append(each)
    done: dict[Expr, None] = {}
    for first in plain:
        pending: list[Expr] = [first]
        while pending:
            expr = pending.pop()
            missing = [arg for arg in expr.args if arg in readers and arg not in done]
            if expr not in done and loads.issuperset(missing):
                found = walk([expr], lambda e: e in done or e not in readers)
                new = [e for e in found if e in readers and e not in done]
                done.update(dict.fromkeys(new))
                pending += [reader for made in new for reader in reversed(readers[made])]
    return list(done)
