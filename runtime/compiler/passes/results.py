"""Stops a call from writing a result that nothing reads, and gives that result no memory."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from pixloom.runtime.compiler.passes.program import ImageProgram
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.calls import Call, Result
from pixloom.runtime.ir.each import EachRoutine
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.loops.passes import drop_stores, write_only
from pixloom.runtime.ir.routines import Allocation, Routine
from pixloom.runtime.ir.serials import serial_of, with_serial


def drop_unread_results(program: ImageProgram, target: Target) -> ImageProgram:
    order = walk(program.roots)
    read = {(expr.source, expr.index) for expr in order if isinstance(expr, Result)}
    new: dict[Expr, Expr] = {}
    for expr in order:
        args = [new[arg] for arg in expr.args]
        new[expr] = expr.with_args(args)
        if isinstance(expr, Call) and isinstance(routine := expr.routine, Routine | EachRoutine):
            unread = frozenset(i for i in range(len(routine.allocations)) if (expr, i) not in read)
            if unread and (smaller := _without(routine, unread, len(args))):
                new[expr] = Call.make(smaller, [*args, ar.ONE])
    return program.rewritten(new)


@lru_cache(maxsize=128)
def _without(
    routine: Routine | EachRoutine, unread: frozenset[int], one: int
) -> Routine | EachRoutine | None:
    """`one` is the position of an argument that is 1.

    The same routine comes back for the next plan, so that later passes know it again.
    """
    if isinstance(routine, EachRoutine):
        smaller = routine.giving(set(range(len(routine.results))) - unread)
        return replace(smaller, allocations=_shrunk(routine.allocations, unread, one))
    function = routine.function
    bound = dict(zip(function.arrays, (i - routine.arrays for i in routine.arrays_at), strict=True))
    dead = unread - {bound[array] for array in bound.keys() - write_only(function)}
    if not dead:
        return None
    function = drop_stores(function, [array for array, i in bound.items() if i in dead])
    made = replace(routine, allocations=_shrunk(routine.allocations, dead, one), function=function)
    serial = serial_of(routine)
    return with_serial(made, f"{serial} without {sorted(dead)}, {one}") if serial else made


def _shrunk(made: tuple[Allocation, ...], dead: frozenset[int], one: int) -> tuple[Allocation, ...]:
    return tuple(replace(a, height=one, width=one) if i in dead else a for i, a in enumerate(made))
