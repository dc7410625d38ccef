"""Splits a block's work into passes over a run of blocks, each with short chains of operations.

A processor looks ahead over only so many operations that wait for each other. If a block's chain is
longer, as through a gather or a polynomial, it can't overlap one block with the next.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from pixloom.runtime.compiler.passes.vectorising.memory import GATHERS
from pixloom.runtime.compiler.plan.rows import is_fixed
from pixloom.runtime.compiler.plan.vectors import Vector, VectorLoop
from pixloom.runtime.compiler.plan.vectors import VectorOp as V
from pixloom.runtime.ir.expr import Expr, walk

_SHORT_CHAIN = 1
_MOST_KEPT_FOR_GATHERS, _MOST_KEPT = 24, 72
"""Registers for each block. They wait on the stack."""
_LONG_CHAIN, _PASS_CYCLES = 30, 18
"""A chain of so many cycles is cut, into pieces of about so many."""
_LONG_WAIT = 14
"""Where operations wait less than this, as the terms of a long sum do, few wait at a time."""
_WORK_FOR_KEEPING = 5
"""The operations that there must be for each register that is kept, which is stored and loaded."""
_MOST_ABREAST = 192
"""The operations in a turn of several blocks. More would need more registers than NEON has."""
_WIDEST_TURN = 2
"""In registers of bytes. A row that is shorter than a turn is left to the plain loop."""
_FLOAT_CYCLES = {V.ADD: 3, V.SUB: 3, V.MUL: 3, V.FLOOR: 3, V.RINT: 3, V.DIV: 11, V.SQRT: 14}
_CYCLES = {
    V.REINTERPRET: 0, V.CONVERT: 3, V.NEAREST: 3, V.NEAREST_UP_TO: 4, V.MUL: 3, V.MUL_HIGH: 3,
    V.DOT_LOW: 4, V.DOT_HIGH: 4, V.DOT_CHANNELS: 6, V.LOAD_CHANNEL: 6, V.STORE_CHANNELS: 4,
    V.WIDEN_LOW: 3, V.WIDEN_HIGH: 5, V.IN_ORDER: 5, V.IN_ORDER_TWICE: 6, V.GATHER: 10,
    V.GATHER_PAIRS: 6, V.LOOK_UP: 8,
}  # fmt: skip

Kept = tuple[Expr, ...]


def computed_ahead(stores: Sequence[Expr]) -> tuple[Kept, ...]:
    """What each pass keeps, but for the last, which stores."""
    indices = _indices(stores)
    return tuple(filter(None, [indices, *_pieces(stores, indices)]))


def blocks_abreast(loop: VectorLoop) -> int:
    """A core that runs in order overlaps nothing by itself, so it gets several blocks at once."""
    body = loop.shortcuts[0][1] if loop.shortcuts else loop.body
    work = sum(expr.opcode is not V.REINTERPRET for expr in _operations(body.stores))
    most = min(_MOST_ABREAST // work, _WIDEST_TURN * loop.unit)
    return next((blocks for blocks in (4, 2) if blocks <= most), 1)


def _operations(stores: Sequence[Expr], known: Collection[Expr] = ()) -> list[Vector]:
    found = walk(stores, lambda expr: is_fixed(expr) or expr in known)
    return [e for e in found if isinstance(e, Vector) and not is_fixed(e) and e not in known]


def _cycles(expr: Vector) -> int:
    """About how long its result takes."""
    usual = _CYCLES.get(expr.opcode, 1)
    return _FLOAT_CYCLES.get(expr.opcode, usual) if expr.dtype.is_float else usual


def _mean_wait(order: list[Vector]) -> float:
    """The cycles from a block's start until an operation can begin."""
    done: dict[Expr, int] = {}
    waits = []
    for expr in order:
        start = max((done.get(arg, 0) for arg in expr.args), default=0)
        done[expr] = start + _cycles(expr)
        waits += [start] * (expr.opcode is not V.REINTERPRET)
    return sum(waits) / len(waits)


def _pieces(stores: Sequence[Expr], known: Kept) -> list[Kept]:
    """Cuts long chains. Each operation runs as late as it can, so that little has to be kept."""
    order = _operations(stores, set(known))
    to_end: dict[Expr, int] = dict.fromkeys(order, 0)
    last_use: dict[Expr, int] = {}
    for expr in reversed(order):
        to_end[expr] += _cycles(expr)
        for arg in filter(to_end.__contains__, expr.args):
            to_end[arg] = max(to_end[arg], to_end[expr])
            last_use[arg] = min(last_use.get(arg, to_end[expr]), to_end[expr])
    longest = max(to_end.values(), default=0)
    if longest < _LONG_CHAIN or _mean_wait(order) < _LONG_WAIT:
        return []
    loaded: set[Expr] = set()  # as cheap to load again as to keep
    for expr in order:
        if expr.opcode in (V.LOAD, V.LOAD_NEAR) or (
            expr.opcode is V.REINTERPRET and expr.args[0] in loaded
        ):
            loaded.add(expr)
    room = min(_MOST_KEPT - len(known), len(order) // _WORK_FOR_KEEPING)
    for count in range(min(round(longest / _PASS_CYCLES), room + 1), 1, -1):
        passes: list[list[Expr]] = [[] for _ in range(count)]
        for expr in order:
            if expr in last_use and expr not in loaded:
                own, reader = ((n - 1) * count // longest for n in (to_end[expr], last_use[expr]))
                if own > reader:
                    passes[own].append(expr)
        if sum(map(len, passes)) <= room:
            return [tuple(kept) for kept in reversed(passes)]
    return []


def _indices(stores: Sequence[Expr]) -> Kept:
    """What to keep from a first pass: gathers' indices, and what the rest needs of their making."""
    order = _operations(stores)
    depth: dict[Expr, int] = {}
    after_gather: set[Expr] = set()
    indices = []
    for expr in order:
        depth[expr] = 1 + max((depth.get(arg, 0) for arg in expr.args), default=0)
        if not after_gather.isdisjoint(expr.args):
            after_gather.add(expr)
        elif expr.opcode in GATHERS or (expr.opcode is V.LOOK_UP and expr.dtype.size > 1):
            after_gather.add(expr)
            indices.append(expr.args[1])
    if all(depth.get(index, 0) <= _SHORT_CHAIN for index in indices):
        return ()
    early = {expr for expr in walk(indices, is_fixed) if expr in depth}
    for expr in order:
        operands = [arg for arg in expr.args if arg in depth]
        if (
            operands
            and early.issuperset(operands)
            and expr not in after_gather
            and expr not in stores
        ):
            early.add(expr)
    read_later = (arg for expr in order if expr not in early for arg in expr.args)
    kept = tuple(dict.fromkeys(arg for arg in read_later if arg in early and depth[arg] > 1))
    return kept if len(kept) <= _MOST_KEPT_FOR_GATHERS else ()
