"""Lets a stage rest in the runs in which nothing reads its rows.

A kernel may trace several ways to its result and choose one by a tunable or a size, as `resize`
does. The loops of its last stage then read only some of the rings before it.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

from pixloom.runtime.compiler.plan.phases import Plan
from pixloom.runtime.compiler.plan.rows import RowAddress, is_setting
from pixloom.runtime.compiler.plan.stages import Stage
from pixloom.runtime.compiler.plan.storage import Ring, Storage
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.expr import Expr, walk


def rest_idle_stages(plan: Plan, target: Target) -> Plan:
    return plan.map_stages(_resting)


def _resting(stages: list[Stage]) -> list[Stage]:
    reasons: dict[Storage, list[Expr]] = {}
    for stage in reversed(stages):
        if all(isinstance(target, Ring) for target in stage.targets):
            own = dict.fromkeys(e for ring in stage.targets for e in reasons.get(ring, ()))
            stage.needed = reduce(ar.bit_or, own, ar.negate(ar.every([])))
        for storage, condition in _reads(stage):
            reasons.setdefault(storage, []).append(ar.every([stage.needed, condition]))
    return stages


def _reads(stage: Stage) -> Iterator[tuple[Storage, Expr]]:
    """What a stage reads, each with a condition on the run under which it does."""
    if len(stage.loops) < 2 or not all(is_setting(loop.condition) for loop in stage.loops):
        yield from ((row.storage, ar.every([])) for row in stage.rows_read)
        return
    conditions: dict[Storage, list[Expr]] = {}
    passed: list[Expr] = []
    for loop in stage.loops:
        runs = ar.every(passed if loop is stage.loops[-1] else [*passed, loop.condition])
        passed.append(ar.negate(loop.condition))
        rows = (e for e in walk(loop.values, is_setting) if isinstance(e, RowAddress))
        for storage in dict.fromkeys(row.storage for row in rows):
            conditions.setdefault(storage, []).append(runs)
    for storage, some in conditions.items():
        yield storage, ar.every([]) if len(some) == len(stage.loops) else reduce(ar.bit_or, some)
