"""Evaluates the expressions of a loop kernel: constants in Python, and the rest into the IR."""

from __future__ import annotations

import ast
from collections import ChainMap
from collections.abc import Callable, Collection, Sequence
from functools import partial, reduce
from typing import Any

from pixloom.runtime.errors import KernelError, unknown
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import boolean
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.points import Const, Local
from pixloom.runtime.language import bits, functions
from pixloom.runtime.language.arrays import Made
from pixloom.runtime.language.loops import containers, objects, operators, sequences
from pixloom.runtime.language.loops.builder import BodyBuilder
from pixloom.runtime.language.loops.merging import merged
from pixloom.runtime.language.loops.operators import truth
from pixloom.runtime.language.loops.source import FunctionSource, nodes_under
from pixloom.runtime.language.loops.structures import changing_exprs, is_number, leaves
from pixloom.runtime.language.loops.views import READ_ONLY, Row, View, field_of, snapshot
from pixloom.runtime.language.value import Value, lift

_ONLY_COMPUTE = frozenset(
    {functions.ceil, functions.clamp, functions.floor, functions.max, functions.min,
     functions.round, functions.select, functions.sqrt, *operators.MATHS.values()}
)  # fmt: skip
"""They add no statement and no check, so their results can be used again."""


def unpack(target: ast.expr, item: Any) -> list[tuple[str, Any]]:
    """The names that a loop's target binds to one item."""
    if not isinstance(target, ast.Tuple | ast.List):
        return [(ast.unparse(target), item)]
    return [pair for part, own in zip(target.elts, item, strict=True) for pair in unpack(part, own)]


def _indexes(nodes: list[ast.expr]) -> bool:
    return any(isinstance(inner, ast.Subscript) for node in nodes for inner in nodes_under(node))


class Evaluator:
    """Evaluates with some names. `assigned` are all that the function has, with a value or not."""

    def __init__(
        self, builder: BodyBuilder, names: ChainMap[str, Any], assigned: Collection[str]
    ) -> None:
        self.builder, self.names, self._assigned = builder, names, assigned

    def __call__(self, node: ast.expr) -> Any:
        value = self._evaluate(node)
        if isinstance(value, Value) and isinstance(value.expr, Local):
            here = self.builder.facts.narrowed(value.expr)
            if isinstance(node, ast.Name) or here.hi - here.lo < value.expr.hi - value.expr.lo:
                return value if here is value.expr else Value(here, (), value.declared)
        return value

    def _evaluate(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                for names in self.names.maps:
                    if name in names:
                        return names[name]
                if name not in self._assigned:
                    raise KernelError(unknown("name", name, [*self._assigned, *self.names]))
                raise KernelError(f"{name!r} may have no value here; assign it on every path")
            case ast.Attribute(owner, name):
                return self.attribute(self(owner), name)
            case ast.BinOp(left, op, right):
                return operators.arithmetic(op, self(left), self(right))
            case ast.Subscript(owner, index):
                return self.index(self(owner), self(index))
            case ast.Call():
                return self._call(node)
            case ast.Tuple(items) | ast.List(items):
                return tuple(self._spread(items))
            case ast.Dict(keys, values) if None not in keys:
                return {self(k): self(v) for k, v in zip(keys, values, strict=True) if k}
            case ast.ListComp(item, [clause]) | ast.GeneratorExp(item, [clause]):
                return tuple(inner(item) for inner in self._each(clause))
            case ast.DictComp(key, item, [clause]):
                return {inner(key): inner(item) for inner in self._each(clause)}
            case ast.JoinedStr(parts):
                return "".join(map(self._text, parts))
            case ast.UnaryOp(ast.Not(), operand):
                return Value(ar.negate(self.condition(operand)))
            case ast.UnaryOp(op, operand):
                return operators.arithmetic(op, self(operand))
            case ast.Compare(left, ops, others):
                return self._compare(self(left), ops, others)
            case ast.BoolOp(op, operands):
                return self._short_circuit(isinstance(op, ast.And), operands, self)
            case ast.IfExp(test, body, other):
                arms = (lambda: self(body), lambda: self(other))
                return self._choose(self.condition(test), *arms, _indexes([body, other]))
            case ast.Slice(lower, upper, step):
                return slice(*(part and self(part) for part in (lower, upper, step)))
        raise KernelError(f"a loop kernel can't hold `{ast.unparse(node)}`; use a loop or @px.host")

    def condition(self, node: ast.expr) -> Expr:
        if not isinstance(node, ast.BoolOp):
            return truth(self(node))
        both = isinstance(node.op, ast.And)  # only the truth of each operand matters here
        return truth(self._short_circuit(both, node.values, lambda n: Value(self.condition(n))))

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Row) and name in owner._fields:
            return owner[name]
        if isinstance(owner, tuple) and hasattr(owner, "_fields") and not hasattr(owner, name):
            return field_of(owner, name)
        if name == "sort" and isinstance(owner, View):
            return partial(containers.sort, owner)
        if name in ("append", "extend", "sort", "pop") and isinstance(owner, Value):
            raise KernelError(READ_ONLY)
        if name == "append" and isinstance(owner, tuple | View):
            raise KernelError(
                "append adds a row to a px.table, or an item to a px.list or a px.queue"
            )
        return getattr(owner, name)

    def index(self, owner: Any, index: Any) -> Any:
        owner = objects.opened(owner)
        if isinstance(owner, Made):
            return owner[index]  # type: ignore[index]
        if isinstance(index, Value) and isinstance(index.expr, Const):
            index = index.expr.value
        if isinstance(index, str) and isinstance(owner, tuple):
            return field_of(owner, index)
        if not isinstance(index, Value):
            return owner[index]
        items = tuple(owner)
        if all(is_number(item) and not isinstance(item, Value) for item in items):
            return self.index(functions.constant(items), index)
        if all(isinstance(item, tuple) and len(item) == len(items[0]) for item in items):
            parts = (self.index(column, index) for column in zip(*items, strict=True))
            return tuple.__new__(type(items[0]), parts)
        position = self.builder.index(index, ar.term(len(items)))
        return reduce(
            lambda other, c: operators.either(ar.eq(position, c[0]), c[1], other),
            enumerate(items[1:], 1),
            items[0],
        )

    def _with(self, names: dict[str, Any]) -> Evaluator:
        return Evaluator(self.builder, self.names.new_child(names), self._assigned)

    def _each(self, clause: ast.comprehension) -> list[Evaluator]:
        """A comprehension over a constant sequence is written out once for each item."""
        items = objects.opened(self(clause.iter))
        if isinstance(items, containers.Container) or clause.ifs:
            raise KernelError("a comprehension goes over all of a constant sequence; use a loop")
        return [self._with(dict(unpack(clause.target, item))) for item in items]

    def _text(self, part: ast.expr) -> str:
        value = self(part.value if isinstance(part, ast.FormattedValue) else part)
        if isinstance(value, Value):
            raise KernelError("a text can't hold a number that is known only at run time")
        spec = getattr(part, "format_spec", None)
        return format(value, self(spec) if spec else "")

    def _spread(
        self, nodes: list[ast.expr], evaluate: Callable[[Any], Any] | None = None
    ) -> list[Any]:
        evaluate = evaluate or self
        return [
            item
            for node in nodes
            for item in (self(node.value) if isinstance(node, ast.Starred) else [evaluate(node)])
        ]

    def _short_circuit(
        self, both: bool, operands: list[ast.expr], evaluate: Callable[[ast.expr], Any]
    ) -> Any:
        """As in Python, `and` and `or` give the operand that decides."""
        first = evaluate(operands[0])
        if len(operands) == 1:
            return first
        test = truth(first)
        if isinstance(first, Value) and first.dtype is boolean:
            first = not both
        arms = (lambda: self._short_circuit(both, operands[1:], evaluate), lambda: first)
        return self._choose(test, arms[not both], arms[both], _indexes(operands[1:]))

    def _compare(self, left: Any, ops: list[ast.cmpop], others: list[ast.expr]) -> Any:
        right = self(others[0])
        holds = operators.compare(ops[0], left, right)
        if len(ops) == 1:
            return holds
        return self._choose(truth(holds), lambda: self._compare(right, ops[1:], others[1:]), bool)

    def _choose(
        self,
        test: Expr,
        then: Callable[[], Any],
        otherwise: Callable[[], Any],
        branches: bool = False,
    ) -> Any:
        """One of two values. One that reads memory or may fail is computed only if it is chosen.

        So is one that `branches`, and only then can it have the ranges that the test implies.
        """
        if test.lo == test.hi:
            return then() if test.lo else otherwise()
        builder, blocks, values = self.builder, [], []
        for arm, holds in ((then, True), (otherwise, False)):
            with builder.nested() as block:
                builder.facts.assume(test, holds, narrow=branches)
                values.append(snapshot(arm()))
            blocks.append(block)
        if not branches and not any(blocks) and not st.may_overflow(changing_exprs(values)):
            return operators.either(test, *values)

        def join(arms: Sequence[Expr]) -> Expr:
            local = builder.local_like("choice", *arms)
            for block, value in zip(blocks, arms, strict=True):
                block.append(st.Assign(local, value))
            if local.dtype is boolean:
                builder.facts.define(local, ar.select(test, *arms))
            return local

        result = merged(values, join)
        builder.block.append(st.If(test, tuple(blocks[0]), tuple(blocks[1])))
        return result

    def _argument(self, node: ast.expr) -> Any:
        """An argument may also be a lambda, such as a sort's key."""
        if not isinstance(node, ast.Lambda):
            return self(node)
        names = [parameter.arg for parameter in node.args.args]
        return lambda *args: self._with(dict(zip(names, args, strict=True)))(node.body)

    def _modular(self, node: ast.expr) -> Any:
        """The argument of `px.wrap`, where only the low 64 bits of each step count."""
        match node:
            case ast.BinOp(left, op, right) if isinstance(op, operators.MODULAR):
                second = self(right) if isinstance(op, ast.LShift) else self._modular(right)
                return operators.modular(op, self._modular(left), second)
            case ast.UnaryOp(ast.USub() as minus, operand):
                return operators.modular(minus, self._modular(operand))
        return self(node)

    def _call(self, node: ast.Call) -> Any:
        function = self(node.func)
        args = self._spread(node.args, self._modular if function is bits.wrap else self._argument)
        named: dict[str, Any] = {}
        for keyword in node.keywords:
            value = self._argument(keyword.value)
            named |= {keyword.arg: value} if keyword.arg else value
        if isinstance(source := getattr(function, "source", function), FunctionSource):
            return self.builder.call(source, *args, **named)
        return objects.made(_call_python(function, args, named))


def _call_python(function: Any, args: list[Any], named: dict[str, Any]) -> Any:
    builtin = function if callable(function) and function.__hash__ else None
    if function is print:
        raise KernelError("C can't print; give the value as an output, or use @px.host")
    if function is len and isinstance(items := objects.opened(args[0]), Made):
        return Value(items.length())
    if function is range and leaves(args, Value):
        return sequences.counted_range(*args)
    if builtin in sequences.COUNTED_FORMS and any(map(sequences.is_counted, args)):
        return sequences.COUNTED_FORMS[function](*args, **named)
    if function in (min, max) and not named:
        return operators.extreme(function, args)
    if function in (any, all) and leaves(args, Value):
        truths = [truth(item) for item in args[0]]
        return Value(reduce(ar.bit_or if function is any else ar.bit_and, truths))
    if function is bool and args and isinstance(args[0], containers.Container):
        return Value(truth(args[0]))
    if builtin in operators.ON_VALUES and any(isinstance(arg, Value) for arg in args):
        function, named = operators.ON_VALUES[function], {}
        builtin, args = function, [lift(args[0])] if len(args) == 1 else args
    if not named and builtin in _ONLY_COMPUTE:
        return operators.computed_once(function, args)
    return function(*args, **named)
