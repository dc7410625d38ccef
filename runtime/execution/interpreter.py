"""Runs a loop kernel's IR in Python: the reference for its C.

For speed, the statements are printed as one Python function. Only numbers from the IR and names
made up here enter its text.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pixloom.runtime.errors import RunError
from pixloom.runtime.ir import routines as rt
from pixloom.runtime.ir import semantics
from pixloom.runtime.ir.build import CHECKED
from pixloom.runtime.ir.dtypes import s64
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.tensors import NDArray

# Python's own operators, where they mean what `semantics.POINT` says. Floats are NumPy scalars.
_PYTHON = {
    "add": "{0} + {1}", "sub": "{0} - {1}", "mul": "{0} * {1}", "div": "{0} / {1}",
    "floordiv": "{0} // {1} if {1} else 0", "mod": "{0} % {1} if {1} else 0", "shr": "{0} >> {1}",
    "pow2": "1 << {0}", "and": "{0} & {1}", "or": "{0} | {1}", "xor": "{0} ^ {1}",
    "min": "{1} if {1} < {0} else {0}", "max": "{1} if {1} > {0} else {0}",
    "lt": "1 if {0} < {1} else 0", "le": "1 if {0} <= {1} else 0", "eq": "1 if {0} == {1} else 0",
    "ne": "1 if {0} != {1} else 0", "select": "{1} if {0} else {2}", "neg": "-{0}",
    "abs": "abs({0})",
}  # fmt: skip


def run_loop(
    routine: rt.Routine, node: str, args: Sequence[Any], results: Sequence[NDArray]
) -> None:
    """`args` are the call's: stored arrays, then scalars. It fills `results`."""
    arrays = [*args[: routine.arrays], *results]
    rows = [_rows(array) for array in arrays]
    with np.errstate(all="ignore"):
        fault = _translated(routine)(rows, args[routine.arrays :])
    if fault:
        raise RunError(f"{node}: {routine.faults[fault - 1]}")
    for result, filled in zip(results, rows[routine.arrays :], strict=True):
        if result.dtype.kind != "f":
            result[...] = np.array(filled, result.dtype).reshape(result.shape)


def _rows(array: NDArray) -> Any:
    flat = array.reshape(len(array), -1)
    return flat if array.dtype.kind == "f" else flat.astype(np.int64).tolist()


@functools.lru_cache(maxsize=256)
def _translated(routine: rt.Routine) -> Callable[..., int]:
    translator = _Translator(routine)
    body = translator.block(routine.body)
    lines = ["def run(arrays, scalars):", *_indented([*translator.preamble, *body, "return 0"])]
    exec("\n".join(lines), translator.scope)  # noqa: S102
    return translator.scope["run"]  # type: ignore[no-any-return]


def _indented(lines: list[str]) -> list[str]:
    return [" " + line for line in lines or ["pass"]]


def _native(expr: Expr) -> Callable[[Any], Any]:
    return expr.dtype.numpy.type if expr.dtype.is_float else int


class _Translator:
    def __init__(self, routine: rt.Routine) -> None:
        self.faults = routine.faults
        self.scope: dict[str, Any] = {}
        self.names: dict[Expr, str] = {}
        count = routine.arrays + len(routine.allocations)
        self.preamble = [f"a{i} = arrays[{i}]" for i in range(count)]

    def _share(self, value: Any) -> str:
        name = f"k{len(self.scope)}"
        self.scope[name] = value
        return name

    def _name(self, expr: Expr) -> str:
        if expr not in self.names:
            self.names[expr] = name = f"v{len(self.names)}"
            if expr.op == "const":
                self.preamble.append(f"{name} = {self._share(_native(expr)(expr.value))}")
            elif expr.op == "local" and expr.attr.name.isdigit():
                convert = self._share(_native(expr))
                self.preamble.append(f"{name} = {convert}(scalars[{int(expr.attr.name)}])")
        return self.names[expr]

    def _compute(self, roots: list[Expr]) -> list[str]:
        lines = []
        for expr in walk(roots):
            name, operands = self._name(expr), [self._name(arg) for arg in expr.args]
            if expr.op in _PYTHON:
                lines.append(f"{name} = {_PYTHON[expr.op].format(*operands)}")
            elif expr.op == "round":
                low, high = expr.attr.limits
                lines.append(f"{name} = float({operands[0]})")
                inside = f"round({name}) if {low} < {name} < {high}"
                lines.append(
                    f"{name} = {inside} else {high} if {name} > 0 else {low} if {name} < 0 else 0"
                )
            elif expr.op == "float" and expr.args[0].dtype is not s64:
                lines.append(f"{name} = {self._share(_native(expr))}({operands[0]})")
            elif expr.args:
                lines.append(
                    f"{name} = {self._share(functools.partial(_apply, expr))}({operands[0]})"
                )
            if expr.attr == CHECKED:
                lines.append(f"if not {s64.lo} <= {name} <= {s64.hi}: return 1")
        return lines

    def block(self, block: rt.Block) -> list[str]:
        return [line for statement in block for line in self._statement(statement)]

    def _statement(self, statement: rt.Statement) -> list[str]:
        before = self._compute(
            [part for part in vars(statement).values() if isinstance(part, Expr)]
        )
        n = self._name
        match statement:
            case rt.Assign(local, value):
                lines = [f"{n(local)} = {n(value)}"]
            case rt.Load(local, array, row, column):
                lines = [f"{n(local)} = a{array:d}[{n(row)}][{n(column)}]"]
            case rt.Store(array, row, column, value):
                lines = [f"a{array:d}[{n(row)}][{n(column)}] = {n(value)}"]
            case rt.Clear(array, start, stop):
                lines = [f"for row in a{array:d}[{n(start)}:{n(stop)}]: row[:] = [0] * len(row)"]
            case rt.If(condition, then, otherwise):
                lines = [f"if {n(condition)}:", *_indented(self.block(then))]
                lines += ["else:", *_indented(self.block(otherwise))] if otherwise else []
            case rt.For(local, start, stop, step, body):
                head = f"for {n(local)} in range({n(start)}, {n(stop)}, {step:d}):"
                lines = [head, *_indented(self.block(body))]
            case rt.Forever(body):
                lines = ["while True:", *_indented(self.block(body))]
            case rt.Jump(keyword):
                lines = ["break" if keyword == "break" else "continue"]
            case rt.Fail(message):
                lines = [f"return {self.faults.index(message) + 1}"]
        return [*before, *lines]


def _apply(expr: Expr, operand: Any) -> Any:
    typed = np.asarray(operand, semantics.working_type(expr.args[0].dtype))
    return _native(expr)(semantics.apply(expr.op, expr.dtype, expr.attr, [typed]))
