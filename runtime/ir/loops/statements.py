"""The statements and functions that a loop kernel is made of.

Their expressions hold only constants, locals and point operations. A local is known by its name:
a read may give it a narrower range than its assignments do, where the code around shows that.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, get_args

from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.ir.expr import LOCAL, Expr, walk
from pixloom.runtime.ir.points import Local, Pointwise
from pixloom.runtime.ir.tensors import Column

OVERFLOW = "an integer grew past 64 bits"


@dataclass(frozen=True)
class ArrayRef:
    """An array, as one function names it. Two of one function never overlap."""

    name: str
    item: DType | tuple[Column, ...]
    """A number's type, or the fields of a record."""
    has_rows: bool = False
    """Otherwise it is one row, as an array of records always is."""
    read_only: bool = False
    private: bool = False
    """It lies in the scratch of whichever thread runs the band of a `Fork`."""

    def __hash__(self) -> int:
        return hash(self.name)  # a record's columns take long to hash


@dataclass(frozen=True)
class Choice:
    """Of several arrays of one item type, the one whose number the selector has."""

    selector: Expr
    options: tuple[tuple[int, ArrayRef], ...]


@dataclass(frozen=True)
class Element:
    """A number in an array. Statements before it have made sure that it lies inside."""

    array: ArrayRef | Choice
    row: Expr
    column: Expr
    field: str | None = None

    @property
    def arrays(self) -> list[ArrayRef]:
        if isinstance(self.array, ArrayRef):
            return [self.array]
        return [array for _, array in self.array.options]

    @property
    def dtype(self) -> DType:
        item = self.arrays[0].item
        if isinstance(item, DType):
            return item
        return next(column.dtype for column in item if column.name == self.field)


@dataclass(frozen=True, eq=False)
class Assign:
    local: Local
    value: Expr


@dataclass(frozen=True, eq=False)
class Load:
    local: Local
    element: Element


@dataclass(frozen=True, eq=False)
class Store:
    element: Element
    value: Expr


@dataclass(frozen=True, eq=False)
class CheckIndex:
    """Fail unless `0 <= index < size`."""

    index: Expr
    size: Expr
    message: str


@dataclass(frozen=True, eq=False)
class If:
    condition: Expr
    then: Block
    otherwise: Block = ()


@dataclass(frozen=True, eq=False)
class For:
    """Count as Python's `range` does. The step has one sign, and the body changes no bound."""

    local: Local
    start: Expr
    stop: Expr
    step: Expr
    body: Block


@dataclass(frozen=True, eq=False)
class Forever:
    body: Block


@dataclass(frozen=True, eq=False)
class Break:
    pass


@dataclass(frozen=True, eq=False)
class Continue:
    pass


@dataclass(frozen=True, eq=False)
class Return:
    values: tuple[Expr, ...] = ()


@dataclass(frozen=True, eq=False)
class Fail:
    message: str
    full: bool = False
    """The cause is a capacity, so a run with more room may pass."""


@dataclass(frozen=True, eq=False)
class Invoke:
    """Call a function, and put what it returns in `results`."""

    function: Function
    arrays: tuple[ArrayRef, ...]
    arguments: tuple[Expr, ...]
    results: tuple[Local, ...] = ()


@dataclass(frozen=True, eq=False)
class Fork:
    """Call a function for each band, on any threads, and wait. If several fail, the first counts.

    The function's first parameter is the band's number, and `arguments` are for the others.
    """

    function: Function
    arrays: tuple[ArrayRef, ...]
    arguments: tuple[Expr, ...]
    bands: Expr


Statement = (
    Assign | Load | Store | CheckIndex | If | For | Forever | Break | Continue | Return | Fail
    | Invoke | Fork
)  # fmt: skip
Block = tuple[Statement, ...]
_STATEMENTS = frozenset(get_args(Statement))


class Fault(NamedTuple):
    message: str
    full: bool = False


@dataclass(frozen=True, eq=False)
class Function:
    """It sees nothing but its own arrays and parameters, and it never calls itself."""

    name: str
    arrays: tuple[ArrayRef, ...]
    parameters: tuple[Local, ...]
    body: Block
    results: tuple[Local, ...] = ()
    """The types and ranges of what it returns."""
    stack: tuple[tuple[ArrayRef, int], ...] = ()
    """Small arrays of its own, each with its length. They start as zeros."""

    @cached_property
    def callees(self) -> list[Function]:
        return [s.function for s in statements(self.body) if isinstance(s, Invoke | Fork)]

    @cached_property
    def forks(self) -> bool:
        own = any(isinstance(s, Fork) for s in statements(self.body))
        return own or any(callee.forks for callee in self.callees)

    @cached_property
    def _numbering(self) -> tuple[list[Fault], dict[tuple[Fault, ...], int]]:
        own = [fault_of(s) for s in statements(self.body) if isinstance(s, Fail | CheckIndex)]
        faults, offsets = list(dict.fromkeys([Fault(OVERFLOW), *own])), {}
        for theirs in dict.fromkeys(tuple(callee.faults) for callee in self.callees):
            offsets[theirs] = len(faults)
            faults += theirs
        return faults, offsets

    @property
    def faults(self) -> list[Fault]:
        """The ways it can fail. Its C returns 0, or a position in this list counted from 1."""
        return self._numbering[0]

    def fault_offset(self, callee: Function) -> int:
        """What to add to a callee's fault. So a function's C doesn't depend on who calls it."""
        return self._numbering[1][tuple(callee.faults)]


def fault_of(statement: Fail | CheckIndex) -> Fault:
    return Fault(statement.message, isinstance(statement, Fail) and statement.full)


def blocks_of(statement: Statement) -> tuple[Block, ...]:
    if type(statement) is If:
        return statement.then, statement.otherwise
    return (statement.body,) if type(statement) is For or type(statement) is Forever else ()


def statements(block: Iterable[Statement]) -> Iterator[Statement]:
    """Every statement in a block, nested ones included, but not those of called functions."""
    for statement in block:
        yield statement
        if type(statement) is If:
            yield from statements(statement.then + statement.otherwise)
        elif type(statement) is For or type(statement) is Forever:
            yield from statements(statement.body)


def jumps(body: Iterable[Statement]) -> Iterator[Break | Continue]:
    """The jumps that belong to the loop that has this body."""
    for statement in body:
        if isinstance(statement, Break | Continue):
            yield statement
        elif isinstance(statement, If):
            yield from jumps(statement.then + statement.otherwise)


def operands(statement: Statement) -> tuple[Expr, ...]:
    """The expressions that a statement itself evaluates."""
    match statement:
        case Assign(_, value) | If(value):
            return (value,)
        case Load(_, element):
            return address(element)
        case Store(element, value):
            return (*address(element), value)
        case CheckIndex(index, size):
            return index, size
        case For(_, start, stop, step):
            return start, stop, step
        case Return(values) | Invoke(_, _, values):
            return values
        case Fork(_, _, arguments, bands):
            return (*arguments, bands)
    return ()


def address(element: Element) -> tuple[Expr, ...]:
    """The expressions that find an element, with its column last."""
    selector = (element.array.selector,) if isinstance(element.array, Choice) else ()
    return (*selector, element.row, element.column)


def targets(statement: Statement) -> tuple[Local, ...]:
    """The locals that a statement itself assigns."""
    if type(statement) is Assign or type(statement) is Load or type(statement) is For:
        return (statement.local,)
    return statement.results if isinstance(statement, Invoke) else ()


def array_uses(block: Iterable[Statement]) -> Iterator[tuple[ArrayRef, bool]]:
    """Each use of an array, and whether it may write."""
    for statement in statements(block):
        if isinstance(statement, Load | Store):
            yield from ((a, isinstance(statement, Store)) for a in statement.element.arrays)
        elif isinstance(statement, Invoke | Fork):
            for array, inside in zip(statement.arrays, statement.function.arrays, strict=True):
                yield array, not inside.read_only


def is_fixed(expr: Expr) -> bool:
    """Whether it has one value throughout a call of the kernel."""
    return not expr.varies & LOCAL


def locals_in(exprs: Iterable[Expr]) -> list[Local]:
    found = [local for expr in exprs if expr.varies & LOCAL for local in _contents(expr)[0]]
    return list(dict.fromkeys(found))


@lru_cache(maxsize=16384)
def locals_read(statement: Statement) -> tuple[Local, ...]:
    """Those of its own operands."""
    return tuple(locals_in(operands(statement)))


def may_overflow(exprs: Iterable[Expr]) -> bool:
    return any(expr.varies & LOCAL and _contents(expr)[1] for expr in exprs)


@lru_cache(maxsize=8192)
def _contents(root: Expr) -> tuple[list[Local], bool]:
    """An expression's locals, and whether it has an operation that is checked."""
    order = walk([root], is_fixed)
    checked = any(isinstance(expr, Pointwise) and expr.checked for expr in order)
    return [expr for expr in order if isinstance(expr, Local)], checked


def transformed(
    block: Iterable[Statement], change: Callable[[Statement], Iterable[Statement]]
) -> Block:
    """Replace each statement, the inner ones first."""
    result: list[Statement] = []
    for statement in block:
        if isinstance(statement, If):
            then, otherwise = (transformed(arm, change) for arm in blocks_of(statement))
            result += change(If(statement.condition, then, otherwise))
        elif isinstance(statement, For | Forever):
            body = transformed(statement.body, change)
            result += change(dataclasses.replace(statement, body=body))
        else:
            result += change(statement)
    return tuple(result)


def substituted(
    block: Block, expr: Callable[[Expr], Expr], array: Callable[[ArrayRef], ArrayRef]
) -> Block:
    """The block with each expression, each assigned local and each array replaced."""

    def element(old: Element) -> Element:
        if isinstance(chosen := old.array, Choice):
            options = tuple((number, array(each)) for number, each in chosen.options)
            place: ArrayRef | Choice = Choice(expr(chosen.selector), options)
        else:
            place = array(chosen)
        return Element(place, expr(old.row), expr(old.column), old.field)

    def part(old: Any) -> Any:
        if isinstance(old, Expr):
            return expr(old)
        if isinstance(old, Element):
            return element(old)
        if isinstance(old, tuple):
            return tuple([part(item) for item in old])
        if isinstance(old, ArrayRef):
            return array(old)
        if type(old) in _STATEMENTS:
            return type(old)(*[part(item) for item in vars(old).values()])
        return old

    return tuple([part(statement) for statement in block])
