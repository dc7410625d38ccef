"""What a kernel records while it is traced, besides the expressions that it returns."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.calls import Call
from pixloom.runtime.ir.expr import MEMORY, Expr
from pixloom.runtime.ir.images import Array
from pixloom.runtime.ir.job import Check, Tensor
from pixloom.runtime.ir.routines import Routine
from pixloom.runtime.language.advice import missing_name


class Region(NamedTuple):
    """The part of an image that another one shows."""

    image: Expr
    rectangle: tuple[Expr, ...]
    """Left, top, width and height. It is empty if the pixels may have moved anywhere."""


@dataclass
class Trace:
    """The record of one node."""

    node: str = ""
    ports: dict[tuple[Expr, ...], str] = field(default_factory=dict)
    """A port for each size that arrives, so that a mismatch can name it."""
    checks: list[Check] = field(default_factory=list)
    effects: list[Expr] = field(default_factory=list)
    states: dict[Array, Expr | str | None] = field(default_factory=dict)
    """Each state's next value, or the name of the port that will bring it."""
    regions: dict[Expr, Region] = field(default_factory=dict)
    """What `Value.showing` has noted, and the results whose place isn't known."""
    layers: dict[str, Tensor] = field(default_factory=dict)
    """Tensors inside the node that can be looked up, by names that differ from its ports'."""
    operators: dict[str, str] = field(default_factory=dict)
    """What makes each of those, such as `Conv`."""
    tap: str = ""
    """The output port that gives one of them, if there is such a port."""
    notes: list[str] = field(default_factory=list)
    """What its user should know about how it runs. These are no faults."""
    is_costly: bool = False
    """Whether it takes so long to compile or to run that a preview should do that apart."""


_current: ContextVar[Trace] = ContextVar("trace")
_RUNTIME = Path(__file__).parent.parent


@contextmanager
def recording(trace: Trace) -> Iterator[None]:
    token = _current.set(trace)
    try:
        yield
    finally:
        _current.reset(token)


def current() -> Trace:
    if (trace := _current.get(None)) is None:
        raise KernelError(
            "a kernel runs inside a graph or another kernel; put it in a graph and px.load that"
        )
    return trace


def require(condition: Expr, message: str, *values: Expr, port: str | None = None) -> None:
    """Fail a run in which a scalar condition is false."""
    if condition.lo:
        return
    trace = current()
    if not any(expr.varies & MEMORY for expr in (condition, *values)):
        trace.checks.append(Check(condition, message, values, trace.node, port))
        return
    text = message.format(*["the computed value"] * len(values))
    trace.effects.append(Call.make(Routine.guard(text), [condition]))


def within(expr: Expr, lo: int, hi: int, what: str, port: str | None = None) -> Expr:
    """An integer that is checked at run time to lie in a range, so that analysis can rely on it."""
    inside = ar.every([ar.ge(expr, lo), ar.le(expr, hi)])
    require(inside, f"{what} must be from {lo} to {hi}, and is {{}}", expr, port=port)
    return ar.clamp(expr, lo, hi)


def located(error: BaseException) -> KernelError:
    """The error as a kernel's mistake, at the last line that its author wrote."""
    if isinstance(error, SyntaxError):
        return KernelError(error.msg, error.filename, error.lineno)
    fault = error if isinstance(error, KernelError) else KernelError(describe(error))
    if fault.file is None:
        for frame in traceback.extract_tb(error.__traceback__):
            path = Path(frame.filename)
            ours = path.is_relative_to(_RUNTIME) or frame.filename.startswith("<")
            if not ours and (fault.file is None or path.parent == Path(fault.file).parent):
                fault.file, fault.line = frame.filename, frame.lineno
    return fault


def describe(error: BaseException) -> str:
    if isinstance(error, KernelError):
        return error.message
    if isinstance(error, AttributeError) and (advice := missing_name(error)):
        return advice
    return str(error) if type(error) is ValueError else f"{type(error).__name__}: {error}"
