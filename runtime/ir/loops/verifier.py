"""Checks that a loop kernel's functions are well formed. It doesn't prove indices to be inside."""

from __future__ import annotations

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from pixloom.runtime.ir.dtypes import DType, boolean, s64, u64
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.linear import is_exact
from pixloom.runtime.ir.malformed import require
from pixloom.runtime.ir.points import Const, Local, Pointwise
from pixloom.runtime.ir.routines import Routine

_verified: WeakKeyDictionary[st.Function, frozenset[Pointwise]] = WeakKeyDictionary()
"""A function never changes, and most come through every pass as they are."""


def verify_routine(routine: Routine, args: Sequence[Expr]) -> frozenset[Pointwise]:
    """Raise MalformedError at the first broken rule. Gives the point operations, for their own."""
    function, made = routine.function, routine.allocations
    counts = (len(routine.arrays_at), len(routine.scalars_at))
    require(
        counts == (len(function.arrays), len(function.parameters)),
        routine.name,
        "it miscounts what it takes",
    )
    sizes = [size for allocation in made for size in (allocation.height, allocation.width)]
    inside = all(routine.arrays <= at < len(args) for at in (*routine.scalars_at, *sizes))
    inside &= all(0 <= at < routine.arrays + len(made) for at in routine.arrays_at)
    require(inside, routine.name, "it takes an argument that its call lacks")
    for local, at in zip(function.parameters, routine.scalars_at, strict=True):
        require(_fits(args[at], local.dtype), routine.name, f"{local.name} gets another type")
    for array, at in zip(function.arrays, routine.arrays_at, strict=True):
        if at < routine.arrays:
            require(array.read_only and not array.private, array.name, "an input must be read-only")
        else:
            own, stored = (
                made[at - routine.arrays],
                array.item if isinstance(array.item, DType) else s64,
            )
            require(
                (stored, array.private) == (own.dtype, own.private),
                array.name,
                "its allocation differs",
            )
    return verify_function(function)


def verify_function(function: st.Function) -> frozenset[Pointwise]:
    if function not in _verified:
        verifier = _Verifier(function)
        verifier.run()
        _verified[function] = frozenset(verifier.points).union(
            *map(verify_function, function.callees)
        )
    return _verified[function]


def _fits(value: Expr, dtype: DType) -> bool:
    """Whether a value has the kind of a variable or an element. A truth value is 0 or 1."""
    if dtype.is_float or value.dtype.is_float or u64 in (dtype, value.dtype):
        return value.dtype is dtype
    return dtype is not boolean or boolean.holds(value.lo, value.hi)


class _Verifier:
    def __init__(self, function: st.Function) -> None:
        self.function = function
        self.arrays = [*function.arrays, *(array for array, _ in function.stack)]
        self.declared: dict[str, Local] = {}
        self.points: set[Pointwise] = set()

    def run(self) -> None:
        function = self.function
        self._require(
            len({a.name for a in self.arrays}) == len(self.arrays), "two arrays share a name"
        )
        for array in self.arrays:
            self._require(isinstance(array.item, DType) or not array.has_rows, "records have rows")
        for array, length in function.stack:
            self._require(length > 0 and not array.has_rows, f"{array.name} can't be on the stack")
        for call in st.statements(function.body):
            if isinstance(call, st.Invoke | st.Fork):
                self._passed(call.arrays, call.function)
        for array, written in st.array_uses(function.body):
            self._require(array in self.arrays, f"{array.name} is no array of its own")
            self._require(not (written and array.read_only), f"it writes to {array.name}")
        parameters = {local.name for local in function.parameters}
        self._require(len(parameters) == len(function.parameters), "two parameters share a name")
        self.declared = {local.name: local for local in function.parameters}
        for local in (t for s in st.statements(function.body) for t in st.targets(s)):
            self._require(local.name not in parameters, f"it assigns the parameter {local.name}")
            same = self.declared.setdefault(local.name, local) is local
            self._require(same, f"{local.name} is assigned with two types")
        at_end = self._block(function.body, parameters, None)
        self._require(at_end is None or not function.results, "it may end without a result")

    def _require(self, holds: bool, message: str) -> None:
        require(holds, self.function.name, message)

    def _block(
        self, block: st.Block, assigned: set[str], breaks: list[set[str]] | None
    ) -> set[str] | None:
        """Gives the locals that surely have a value at its end, or None if it has no end."""
        assigned = set(assigned)
        for statement in block:
            self._operands(statement, assigned)
            self._types(statement)
            ends: list[set[str] | None] = [assigned | {t.name for t in st.targets(statement)}]
            match statement:
                case st.If(_, then, otherwise):
                    ends = [self._block(arm, assigned, breaks) for arm in (then, otherwise)]
                case st.For(local, body=body):
                    self._block(body, assigned | {local.name}, [])
                    ends = [assigned]
                case st.Forever(body):
                    exits: list[set[str]] = []
                    self._block(body, assigned, exits)
                    ends = [*exits]
                case st.Break() | st.Continue():
                    self._require(breaks is not None, "a jump stands outside any loop")
                    if breaks is not None and isinstance(statement, st.Break):
                        breaks.append(assigned)
                    ends = []
                case st.Return() | st.Fail():
                    ends = []
            if not (reached := [end for end in ends if end is not None]):
                return None
            assigned = set.intersection(*reached)
        return assigned

    def _operands(self, statement: st.Statement, assigned: set[str]) -> None:
        for expr in walk(st.operands(statement)):
            self._require(
                isinstance(expr, Const | Local | Pointwise), f"{expr!r} is no scalar of its own"
            )
            if isinstance(expr, Pointwise):
                self.points.add(expr)
            elif isinstance(expr, Local):
                self._require(expr.name in assigned, f"{expr.name} may have no value")
                whole = self.declared[expr.name]
                narrowed = is_exact(expr) and whole.lo <= expr.lo and expr.hi <= whole.hi
                self._require(expr is whole or narrowed, f"{expr.name} is read as another type")

    def _types(self, statement: st.Statement) -> None:
        match statement:
            case st.Assign(local, value):
                self._all_fit([value], [local])
            case st.Load(local, element):
                self._element(element)
                self._require(_fits(local, element.dtype), f"{local.name} loads another type")
            case st.Store(element, value):
                self._element(element)
                inside = not is_exact(value) or element.dtype.holds(value.lo, value.hi)
                self._require(_fits(value, element.dtype) and inside, "a stored value doesn't fit")
            case st.CheckIndex(index, size):
                self._integers(index, size)
            case st.If(condition):
                self._require(condition.dtype is boolean, "a condition is no truth value")
            case st.For(local, start, stop, step, body):
                self._integers(local, start, stop, step)
                self._require(step.lo > 0 or step.hi < 0, "a step may be 0 or have either sign")
                fixed = {e.name for e in st.locals_in([local, start, stop, step])}
                changed = {t.name for s in st.statements(body) for t in st.targets(s)}
                self._require(fixed.isdisjoint(changed), "a loop changes its counter or a bound")
            case st.Return(values):
                self._all_fit(values, self.function.results)
            case st.Invoke(callee, _, arguments, results):
                self._all_fit([*arguments, *callee.results], [*callee.parameters, *results])
                self._require(len(results) == len(callee.results), "a call miscounts its results")
            case st.Fork(callee, _, arguments, bands):
                self._all_fit([bands, *arguments], callee.parameters)
                self._require(not callee.forks and not callee.results, "a band forks or returns")

    def _integers(self, *exprs: Expr) -> None:
        self._require(
            all(is_exact(e) or e.dtype is boolean for e in exprs), "an index is no integer"
        )

    def _all_fit(self, values: Sequence[Expr], locals_: Sequence[Local]) -> None:
        self._require(len(values) == len(locals_), "it passes too many or too few values")
        for value, local in zip(values, locals_, strict=True):
            self._require(_fits(value, local.dtype), f"{local.name} gets another type")

    def _passed(self, arrays: Sequence[st.ArrayRef], callee: st.Function) -> None:
        self._require(len(set(arrays)) == len(arrays), "it passes an array twice")
        kinds = [
            [(a.item, a.has_rows, a.private) for a in side] for side in (arrays, callee.arrays)
        ]
        self._require(kinds[0] == kinds[1], f"{callee.name} takes other arrays")

    def _element(self, element: st.Element) -> None:
        self._integers(element.row, element.column)
        self._require(len({array.item for array in element.arrays}) == 1, "a choice mixes types")
        item = element.arrays[0].item
        fields = [None] if isinstance(item, DType) else [column.name for column in item]
        self._require(element.field in fields, f"there is no field {element.field!r}")
