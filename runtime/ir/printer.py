"""Expressions as text for people to read: a numbered line for each operation."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from pixloom.runtime.ir.calls import Call
from pixloom.runtime.ir.dtypes import boolean, u64
from pixloom.runtime.ir.elements import Compute, Element
from pixloom.runtime.ir.expr import Expr, Grid, walk
from pixloom.runtime.ir.images import Array, Data, Sample, Sampling
from pixloom.runtime.ir.points import Const, Named, Pointwise

Describe = Callable[[Expr, list[str]], str | None]
"""Gives the text of another level's operation from that of its operands, or None."""


class ExprPrinter:
    """Gives expressions' names, after adding to `lines` the definitions that they still need.

    A line reads `%3: u16 in 0..510 [height × width] = add(%1, %2)`.
    """

    def __init__(self, describe: Describe = lambda expr, operands: None) -> None:
        self.lines: list[str] = []
        self._indent = ""
        self._describe = describe
        self._names: dict[Expr, str] = {}
        self._count = 0

    def add(self, line: str) -> None:
        self.lines.append(self._indent + line)

    @contextmanager
    def block(self, head: str, scoped: bool = True) -> Iterator[None]:
        """Indent lines under a heading. If `scoped`, what they define is forgotten after them."""
        self.add(f"{head}:")
        indent, defined = self._indent, len(self._names)
        self._indent += "  "
        yield
        self._indent = indent
        while scoped and len(self._names) > defined:
            self._names.popitem()

    def __call__(self, root: Expr) -> str:
        for expr in walk([root], self._names.__contains__):
            if expr not in self._names:
                self._names[expr] = self._define(expr)
        return self._names[root]

    def all(self, roots: Iterable[Expr]) -> str:
        return ", ".join([self(root) for root in roots])

    def grid(self, grid: Grid) -> str:
        return f"[{self(grid.height)} × {self(grid.width)}]"

    def _define(self, expr: Expr) -> str:
        if isinstance(expr, Const):
            return str(bool(expr.value)).lower() if expr.dtype is boolean else repr(expr.value)
        if isinstance(expr, Named):
            return expr.name
        operands = [self._names[arg] for arg in expr.args]
        text = self._describe(expr, operands) or _operation(expr, operands)
        kind = "" if isinstance(expr, Call) else f": {self._type(expr)}"
        self._count += 1
        self.add(f"%{self._count}{kind} = {text}")
        return f"%{self._count}"

    def _type(self, expr: Expr) -> str:
        text = f"{expr.dtype}{f'×{expr.channels}' if expr.channels > 1 else ''}"
        if expr.dtype is not u64 and (expr.lo, expr.hi) != (expr.dtype.lo, expr.dtype.hi):
            text += f" in {expr.lo}..{expr.hi}"
        return f"{text} {self.grid(expr.grid)}" if expr.grid else text


def describe_sampling(sampling: Sampling) -> list[str]:
    """The fields that differ from reading the pixel itself."""
    fields = zip(Sampling._fields, sampling, Sampling(), strict=True)
    parts = [
        f"{name}={value}" for name, value, usual in fields if value != usual and name != "border"
    ]
    mode, outside = sampling.border
    if outside is not None:
        return [*parts, f"outside={outside.value!r}"]
    return parts if mode == "replicate" else [*parts, mode]


def _operation(expr: Expr, operands: list[str]) -> str:
    name = type(expr).__name__.lower()
    match expr:
        case Pointwise():
            return f"{'checked ' * expr.checked}{expr.op}({', '.join(operands)})"
        case Array():
            return f"array({expr.name!r})"
        case Data():
            return f"data({len(expr.content)} bytes)"
        case Sample():
            parts = [operands[0], *describe_sampling(expr.sampling)]
        case Element():
            outside = "" if expr.outside is None else f", else {expr.outside.value!r}"
            indices, shape = (operands[1:][: len(expr.shape)], operands[1:][len(expr.shape) :])
            return f"{operands[0]}[{', '.join(indices)}] of ({', '.join(shape)}){outside}"
        case Compute():
            value, start, *extents = operands
            over = f"{expr.fold} from {start} over ({', '.join(extents[expr.rank :])}) of "
            return f"compute({', '.join(extents[: expr.rank])}): {over * bool(expr.fold)}{value}"
        case Call():
            name, parts = f"call {expr.routine.name}", operands
        case _:
            fields = zip(expr.attribute_names, expr.attributes, strict=True)
            parts = [*operands, *(f"{field}={value}" for field, value in fields)]
    return f"{name}({', '.join(parts)})"
