"""Collects the statements of one parse of a loop kernel, with its locals and its memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType, s32, s64
from pixloom.runtime.ir.expr import Expr, Grid, walk
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.linear import is_exact
from pixloom.runtime.ir.loops.passes import Finish, move_checks_out
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Local
from pixloom.runtime.language.loops.closures import Closure, close, unclosed
from pixloom.runtime.language.loops.facts import Facts
from pixloom.runtime.language.loops.sharing import ParallelLoop
from pixloom.runtime.language.loops.structures import (
    Structure,
    ViewTarget,
    changing_exprs,
    mapped,
    scalar,
    with_exprs,
)
from pixloom.runtime.language.loops.variables import VariableRanges, is_variable
from pixloom.runtime.language.value import Value
from pixloom.runtime.limits import MAX_PIXELS

ZERO = ar.term(0)
OUTSIDE = "an index is outside its array"

_current: ContextVar[BodyBuilder] = ContextVar("builder")


def current() -> BodyBuilder:
    """The builder of the kernel that is being parsed."""
    return _current.get()


@dataclass(frozen=True)
class Memory:
    """What an array of the IR stands for: an input, an allocation, or a part of the stack."""

    dtype: DType
    channels: int
    grid: Grid
    elements: Expr
    """How many pixels or records it has room for."""
    source: Expr | None = None
    """The input that it is."""
    on_stack: bool = False
    loops: int = 0
    """How many loops were around the statement that made it."""
    owner: st.ArrayRef | None = None
    """The rows of the table whose storage it is another part of."""


class BodyBuilder:
    def __init__(self, variables: VariableRanges, inputs: Sequence[Value[Any]]) -> None:
        self.variables, self.inputs = variables, inputs
        """The kernel's arrays and tables, whose sizes the default capacities follow."""
        self.block: list[st.Statement] = []
        self.facts = Facts({})
        self.memory: dict[st.ArrayRef, Memory] = {}
        self.clears: dict[st.ArrayRef, st.Statement] = {}
        """The loop that zeroes each image."""
        self.chosen: set[st.ArrayRef] = set()
        """The arrays that some element is in or not, depending on the run."""
        self.hints: dict[Hashable, str] = {}
        """The author's names for things, in the function that is being parsed."""
        self.line = ""
        """The file and line for a fault's message."""
        self.site: Hashable = ()
        """The statement that is being parsed, and the calls that led to it."""
        self.trips: list[float] = []
        """For each loop around, the most times that it can go round."""
        self.region: ParallelLoop | None = None
        """The parallel loop around, if there is one."""
        self.call: Callable[..., Any]
        """Parses a call of a function in the loop language."""
        self._ceilings: dict[str, Expr] = {}
        self._visits: Counter[Hashable] = Counter()
        self._locals: dict[Hashable, int] = {}
        """How many each statement has made."""
        self._held: dict[int, Structure] = {}
        """By `id`, the structures in which nothing can change any more."""

    @contextmanager
    def parsing(self, call: Callable[..., Any]) -> Iterator[None]:
        token, self.call = _current.set(self), call
        try:
            yield
        finally:
            _current.reset(token)
            del self.call  # it refers back here, and the cycle would keep the whole parse alive

    @property
    def is_draft(self) -> bool:
        """Whether this parse is to be done again, so that only the ranges that it finds count."""
        return self.variables.widenings > 0 or self.variables.is_quick

    def visit(self, what: Hashable) -> Hashable:
        """A key for something in this statement. An unrolled loop gives a new one each time."""
        self._visits[self.site, what] += 1
        return self.site, what, self._visits[self.site, what]

    # Locals

    def local(self, stem: str, dtype: DType = s64, lo: int = 0, hi: int = 0) -> Local:
        """It has the same name in every parse, so that they share their expressions."""
        count = self._locals[self.site] = self._locals.get(self.site, 0) + 1
        numbers = self.variables.locals
        number = numbers.setdefault((self.site, count), len(numbers))
        if not dtype.is_integer:
            lo, hi = dtype.lo, dtype.hi
        local = Local.make(f"{stem}#{number}", dtype, lo, hi)
        self.facts.declared[local.name] = local
        return local

    def local_like(self, stem: str, *values: Expr) -> Local:
        """A local that can hold any of these values, which have one kind."""
        dtype = s64 if any(map(is_exact, values)) else values[0].dtype
        return self.local(stem, dtype, min(v.lo for v in values), max(v.hi for v in values))

    def assign(self, local: Local, value: Expr) -> None:
        self.block.append(st.Assign(local, value))
        facts = self.facts
        if is_variable(local):
            facts.declared[local.name] = local
            lasting = not any(map(is_variable, st.locals_in([value])))
            facts.forget(local.name)
            if is_exact(local):
                facts.limit(local.name, value.lo, value.hi)
            if lasting:
                facts.define(local, value)
        else:
            facts.define(local, value)
            if is_exact(local) and (ceiling := self.ceiling(value)) is not None:
                self._ceilings[local.name] = ceiling

    def hold(self, stem: str, value: Expr) -> Expr:
        """The value as it is now, whatever is assigned later."""
        if st.is_fixed(value) or (isinstance(value, Local) and not is_variable(value)):
            return value
        local = self.local_like(stem, value)
        self.assign(local, value)
        return local

    def held(self, stem: str, value: Any) -> Any:
        """As `hold`, for each number in a value of any kind."""

        def hold(part: Any) -> Any:
            if id(part) not in self._held:
                part = with_exprs(part, lambda expr: self.hold(stem, expr))
                if isinstance(part, Structure):
                    self._held[id(part)] = part
            return part

        return mapped(value, hold, (Structure, list))

    def with_shared_parts(self, values: tuple[Any, ...]) -> Any:
        """The same values, where the float formulas that several have in common are held."""
        roots = [e for e in dict.fromkeys(changing_exprs(values)) if e.args and e.dtype.is_float]
        if len(roots) < 2:
            return values
        owners = Counter(expr for root in roots for expr in walk([root], st.is_fixed))
        new: dict[Expr, Expr] = {}
        order = walk(roots, st.is_fixed)
        shared = {arg for expr in order for arg in expr.args if owners[arg] > owners[expr]}
        for expr in order:
            new[expr] = expr if st.is_fixed(expr) else expr.with_args(new[a] for a in expr.args)
            if expr.args and (expr in shared or (expr in roots and owners[expr] > 1)):
                new[expr] = self.hold("shared", new[expr])
        return with_exprs(values, lambda expr: new.get(expr, expr))

    def at_most(self, local: Local, bound: Expr, gap: int = 0) -> None:
        """Note that a local never comes nearer to a bound than `gap`."""
        self.facts.assume_order(local, bound, gap)
        if (ceiling := self.ceiling(bound)) is not None:
            self._ceilings[local.name] = ceiling

    def ceiling(self, root: Expr) -> Expr | None:
        """A bound on an integer in terms of sizes and parameters, if one can be seen."""
        found: dict[Expr, Expr | None] = {}
        for expr in walk([root], lambda e: not e.varies or e.op is None):
            below = [found.get(arg) for arg in expr.args]
            if not is_exact(expr) or not expr.varies:
                found[expr] = expr if is_exact(expr) and s32.holds(expr.lo, expr.hi) else None
            elif isinstance(expr, Local):
                found[expr] = self._ceilings.get(expr.name)
            else:
                bound = _ceiling(expr, below)
                found[expr] = bound if bound is None else ar.clamp(bound, 0, MAX_PIXELS)
        return found[root]

    # Blocks

    @contextmanager
    def nested(self) -> Iterator[list[st.Statement]]:
        """A block that may not run. What is learnt in it is forgotten after it."""
        outer, facts = self.block, self.facts
        self.block, self.facts = [], facts.copy()
        try:
            yield self.block
        finally:
            self.block, self.facts = outer, facts

    @contextmanager
    def repeated(self, trips: float) -> Iterator[list[st.Statement]]:
        self.trips.append(trips)
        with self.nested() as block:
            yield block
        self.trips.pop()

    def counter(self, stem: str, start: Expr, stop: Expr, step: Expr = ar.ONE) -> Local:
        """The local that counts a range whose bounds are held."""
        lo, hi = (start.lo, stop.hi - 1) if step.lo > 0 else (stop.lo + 1, start.hi)
        if not s64.holds(lo + step.lo, hi + step.hi):
            small = [ar.eq(ar.clamp(e, s64.lo // 4, s64.hi // 4), e) for e in (stop, step)]
            self.check(ar.every(small), st.OVERFLOW)
        return self.local(stem, s64, lo, max(lo, hi))

    def enter_range(self, counter: Local, start: Expr, stop: Expr, step: Expr = ar.ONE) -> None:
        """Note what holds in the body of a counted loop."""
        if step.lo > 0:
            self.facts.assume_order(start, counter)
            self.at_most(counter, stop, 1)
        else:
            self.facts.assume_order(stop, counter, 1)
            self.at_most(counter, start)

    @contextmanager
    def counting(self, stem: str, stop: Expr, start: Expr = ZERO) -> Iterator[Local]:
        """A loop whose body assigns no variable that it doesn't forget first."""
        start, stop = self.hold("start", start), self.hold("stop", stop)
        counter = self.counter(stem, start, stop)
        with self.repeated(counter.hi - counter.lo + 1) as body:
            self.enter_range(counter, start, stop)
            yield counter
        self.add_loop(st.For(counter, start, stop, ar.ONE, tuple(body)))

    def add_loop(self, loop: st.For, *finish: Finish) -> None:
        self.block += [loop] if self.is_draft else move_checks_out(loop, *finish)

    # Checks

    def check(self, condition: Expr, message: str, *, full: bool = False) -> None:
        if not condition.lo:
            self.block.append(st.If(ar.negate(condition), (st.Fail(message, full),)))
            self.facts.assume(condition, narrow=False)

    def check_order(self, low: Expr, high: Expr, message: str, *, full: bool = False) -> None:
        if not self.facts.orders(low, high):
            self.check(ar.le(low, high), message, full=full)

    def integer(self, operand: Any, what: str = "an index") -> Expr:
        number = operand if isinstance(operand, Expr) else scalar(operand)
        if number.dtype.is_float:
            raise KernelError(f"{what} must be an integer; write int(x)")
        return ar.cast(number, s64)

    def index(self, index: Any, size: Expr) -> Expr:
        """An index, after a check that it is inside an axis."""
        position = self.integer(index)
        if not (self.facts.orders(ZERO, position) and self.facts.orders(position, size, 1)):
            if st.may_overflow([position]):
                position = self.hold("index", position)
            self.block.append(st.CheckIndex(position, size, f"{self.line}: {OUTSIDE}"))
            self.facts.assume_order(ZERO, position)
            self.facts.assume_order(position, size, 1)
            if isinstance(position, Local):
                self.facts.limit(position.name, 0, size.hi - 1)
        if position.args and s32.holds(position.lo, position.hi):
            return position
        return self.within(position, 0, max(size.hi - 1, 0))

    def within(self, value: Expr, lo: int, hi: int) -> Expr:
        """A value that a check has shown to be in a range, with about that range."""
        lo, hi = max(lo, value.lo), min(hi, value.hi)
        if (lo, hi) == (value.lo, value.hi):
            return value
        if lo >= hi:
            return ar.term(lo if lo == hi else 0)
        if isinstance(value, Local):
            return Local.make(value.name, s64, lo, hi)
        local = self.local("index", s64, lo, hi)
        self.assign(local, value)
        return local

    # Memory

    def add_memory(self, site: Hashable, array: st.ArrayRef, memory: Memory) -> ViewTarget:
        """`array` still lacks its name."""
        number = self.variables.sites.setdefault(site, len(self.variables.sites))
        array = st.ArrayRef(
            f"#{number}", array.item, array.has_rows, array.read_only, array.private
        )
        self.memory[array] = memory
        if self.region is not None and memory.source is None:
            self.region.own.add(array)
        return ViewTarget(ar.term(number), frozenset({(number, array)}))

    def stack_length(self, array: st.ArrayRef) -> int:
        return self.memory[array].elements.hi * self.memory[array].channels

    def close(self, name: str, block: Sequence[st.Statement], **options: Any) -> Closure:
        if self.is_draft:
            return unclosed(name, block)
        inputs = {a: self.hints.get(m.source) for a, m in self.memory.items() if m.source}
        hints = {array: hint for array, hint in inputs.items() if hint} | self.hints
        return close(name, block, hints, self.facts.declared, **options)

    @contextmanager
    def outside_region(self) -> Iterator[None]:
        """For the arrays through which bands hand over their results."""
        region, self.region = self.region, None
        yield
        self.region = region


def _ceiling(expr: Expr, below: list[Expr | None]) -> Expr | None:
    known = [bound for bound in below if bound is not None]
    if expr.op is Op.MIN:
        return known[-1] if known else None
    if expr.op in (Op.SUB, Op.FLOORDIV, Op.SHR) and below[0] is not None and expr.args[1].lo >= 0:
        if expr.args[1].varies or expr.args[1].hi > s32.hi:
            return below[0]
        return expr.with_args([below[0], expr.args[1]])
    rises = expr.op in (Op.ADD, Op.MAX) or (expr.op is Op.MUL and min(a.lo for a in expr.args) >= 0)
    return expr.with_args(known) if rises and len(known) == 2 else None
