"""Rids an integer graph of floating point, for a firmware.

A kernel such as `convert` has a float parameter that it doesn't use at its default. While that can
change at run time, the C must hold the float code too.
"""

from __future__ import annotations

from collections.abc import Iterator

from pixloom.runtime.ir.calls import Call
from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.ir.each import EachRoutine
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.job import Job
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.routines import Routine
from pixloom.runtime.model.trace import trace
from pixloom.runtime.model.typed import Model


def without_floats(model: Model) -> Model:
    """The model with its nodes' float parameters as constants, if that leaves no float in it."""
    flat = model.flat
    fixed = {
        path
        for path, parameter in model.tunables.items()
        if path not in flat.values and isinstance(parameter.dtype, DType)
        if parameter.dtype.is_float
    }
    if not fixed:
        return model
    types = {name: model.tensors[name].type for name in flat.document.sources}
    tried = trace(flat, types, fixed=fixed)
    return model if tried.faults or uses_floats(tried.job(flat.outputs)) else tried


def uses_floats(job: Job) -> bool:
    return any(not isinstance(e, Call) and e.dtype.is_float for e in _expressions(job))


def _expressions(job: Job) -> Iterator[Expr]:
    for expr in walk(job.roots):
        yield expr
        if isinstance(expr, Call) and isinstance(expr.routine, EachRoutine):
            yield from _expressions(expr.routine.job)
        elif isinstance(expr, Call) and isinstance(expr.routine, Routine):
            yield from _evaluated(expr.routine.function)


def _evaluated(function: st.Function) -> Iterator[Expr]:
    yield from walk(e for each in st.statements(function.body) for e in st.operands(each))
    for callee in dict.fromkeys(function.callees):
        yield from _evaluated(callee)
