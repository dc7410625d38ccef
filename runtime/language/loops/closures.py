"""Closes a block into a function: whatever it uses and doesn't make becomes a parameter."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.loops.linear import is_exact
from pixloom.runtime.ir.loops.passes import drop_dead_code
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const, Local, Pointwise, Symbol


class Closure(NamedTuple):
    function: st.Function
    arrays: tuple[st.ArrayRef, ...]
    arguments: tuple[Expr, ...]
    """What the caller passes, for the parameters after the leading ones."""


def close(
    name: str, block: Sequence[st.Statement], hints: Mapping[Hashable, str],
    declared: Mapping[str, Local], *, leading: Sequence[Local] = (),
    results: Sequence[Local] = (), stack: Mapping[st.ArrayRef, int] | None = None,
) -> Closure:  # fmt: skip
    """`hints` has the author's names for locals (by name), fixed expressions and arrays."""
    body, stack = drop_dead_code(tuple(block)), stack or {}
    written = _written(body)
    closer = _Closer(hints, declared)
    closer.own = {t.name for s in st.statements(body) for t in st.targets(s)}
    closer.own |= {local.name for local in leading}
    inside = {
        array: replace(array, name=closer.name(array, "array"), read_only=not writes)
        for array, writes in written.items()
    }
    body = st.substituted(body, closer.expr, inside.__getitem__)
    arrays = tuple(array for array in inside if array not in stack)
    function = st.Function(
        name,
        tuple(inside[array] for array in arrays),
        (*map(closer.local, leading), *closer.captured.values()),
        body,
        tuple(_named(f"result{i or ''}", result) for i, result in enumerate(results)),
        tuple((inside[array], stack[array]) for array in inside if array in stack),
    )
    return Closure(function, arrays, tuple(closer.captured))


def unclosed(name: str, block: Sequence[st.Statement]) -> Closure:
    """A quick stand-in for `close`, which says only which arrays the block reads and writes."""
    written = _written(block)
    inside = tuple(replace(array, read_only=not writes) for array, writes in written.items())
    return Closure(st.Function(name, inside, (), tuple(block)), tuple(written), ())


def _written(block: Sequence[st.Statement]) -> dict[st.ArrayRef, bool]:
    written: dict[st.ArrayRef, bool] = {}
    for array, writes in st.array_uses(block):
        written[array] = writes or written.get(array, False)
    return written


def _named(name: str, like: Expr) -> Local:
    return Local.make(name, like.dtype, like.lo, like.hi)


def _is_leaf(expr: Expr) -> bool:
    """A fixed expression is computed once and passed, unless it is as plain as `width - 1`."""
    offset = expr.op in (Op.ADD, Op.SUB) and is_exact(expr) and isinstance(expr.args[1], Const)
    return st.is_fixed(expr) and not offset


class _Closer:
    def __init__(self, hints: Mapping[Hashable, str], declared: Mapping[str, Local]) -> None:
        self.hints, self.declared = hints, declared
        self.own: set[str] = set()
        self.captured: dict[Expr, Local] = {}
        self._names: dict[Hashable, str] = {}
        self._taken: set[str] = set()
        self._new: dict[Expr, Expr] = {}

    def name(self, key: Hashable, default: str) -> str:
        if key not in self._names:
            name = stem = self.hints.get(key, default)
            number = 1
            while name in self._taken:
                name = f"{stem}{(number := number + 1)}"
            self._taken.add(name)
            self._names[key] = name
        return self._names[key]

    def local(self, local: Local) -> Local:
        name = self.name(local.name, local.name.partition("#")[0])
        if local.name not in self.own:
            whole = self.declared[local.name]
            self.captured[whole] = _named(name, whole)
        return _named(name, local)

    def expr(self, root: Expr) -> Expr:
        if root in self._new:
            return self._new[root]
        for expr in walk([root], lambda e: e in self._new or _is_leaf(e)):
            if expr not in self._new:
                self._new[expr] = self._closed(expr)
        return self._new[root]

    def _closed(self, expr: Expr) -> Expr:
        if isinstance(expr, Const):
            return expr
        if isinstance(expr, Local):
            return self.local(expr)
        if _is_leaf(expr):
            self.captured[expr] = _named(self.name(expr, _stem(expr)), expr)
            return self.captured[expr]
        if not isinstance(expr, Pointwise):
            raise KernelError("index an array in the loop kernel itself, not in a plain function")
        return expr.with_args(self._new[arg] for arg in expr.args)


def _stem(expr: Expr) -> str:
    if isinstance(expr, Symbol):
        return expr.name.replace(".", "/").rpartition("/")[2]
    return "fixed"
