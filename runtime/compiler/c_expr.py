"""Prints scalar expressions as C, each step in the narrowest type that holds it."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pixloom.runtime.compiler.c_text import element_type, literal, value_type
from pixloom.runtime.compiler.plan import Store
from pixloom.runtime.ir.build import CHECKED
from pixloom.runtime.ir.dtypes import DType, boolean, f32, narrowest, s32, s64
from pixloom.runtime.ir.expr import Expr, walk

_INFIX = {
    "mul": ("*", 2), "div": ("/", 2), "floordiv": ("/", 2), "mod": ("%", 2), "add": ("+", 3),
    "sub": ("-", 3), "shr": (">>", 4), "and": ("&", 4), "or": ("|", 4), "xor": ("^", 4),
    "lt": ("<", 4), "le": ("<=", 4), "eq": ("==", 4), "ne": ("!=", 4),
}  # fmt: skip
_MODULAR = frozenset({"add", "sub", "mul", "div", "neg", "load", "row"})
"""Their operands need no name. The others' get one, whose type tells the vectoriser its lanes."""
_LONGEST = 64
_EXACT_IN_F32 = 1 << 24


class Text(NamedTuple):
    code: str
    dtype: DType
    """The type that C gives it, after integer promotion."""
    binding: int = 0
    """0 for a name, 1 for a prefix operator, and more for looser operators."""


def promoted(dtype: DType) -> DType:
    return s32 if dtype.size < 4 else dtype


class Printer:
    """Appends to `lines` what expressions need. `known` holds those that have a name in scope.

    `wide` keeps every integer 64 bits wide, which suits the indices of loop kernels.
    """

    def __init__(
        self,
        store_name: Callable[[Store], str],
        known: dict[Expr, Text] | None = None,
        wide: bool = False,
        numbers: Iterator[int] | None = None,
    ) -> None:
        self.store_name, self.known, self.wide = store_name, dict(known or {}), wide
        self.lines: list[str] = []
        self._numbers = numbers or itertools.count(1)

    def inner(self) -> Printer:
        """A printer for a nested block."""
        return Printer(self.store_name, self.known, self.wide, self._numbers)

    def type_of(self, expr: Expr) -> DType:
        return s64 if self.wide and expr.dtype.is_integer else expr.dtype

    def name(self, expr: Expr, name: str, dtype: DType | None = None) -> None:
        self.known[expr] = Text(name, promoted(dtype or self.type_of(expr)))

    def declare(self, exprs: Iterable[Expr]) -> None:
        """Give each expression a name."""
        exprs = list(exprs)
        self._print(exprs, set(exprs))

    def __call__(self, *roots: Expr) -> list[str]:
        return [text.code for text in self._print(list(roots), set())]

    def _print(self, roots: list[Expr], named: set[Expr]) -> list[Text]:
        texts: dict[Expr, Text] = {}
        order = walk(roots, self.known.__contains__)
        uses = Counter(roots)
        for expr in order:
            if expr not in self.known:
                uses.update(expr.args)
                if expr.op not in _MODULAR:
                    named.update(expr.args)
        for expr in order:
            if expr in self.known:
                texts[expr] = self.known[expr]
                continue
            text = self._text(expr, [texts[arg] for arg in expr.args])
            wanted = expr in named or uses[expr] > 1 or len(text.code) > _LONGEST
            if wanted and expr.op != "const" and expr not in self.known:
                text = self._assign(expr, text)
            texts[expr] = text
        return [texts[root] for root in roots]

    def _assign(self, expr: Expr, text: Text) -> Text:
        name, dtype = f"t{next(self._numbers)}", self.type_of(expr)
        if expr.op == "row":
            self.lines.append(f"{element_type(expr.dtype)} *const {name} = {text.code};")
        else:
            exact = (
                dtype is text.dtype
                or dtype is boolean
                or (expr.op == "load" and dtype is expr.args[0].dtype)
            )
            code = text.code if exact else f"({value_type(dtype)}){_within(text, 1)}"
            self.lines.append(f"const {value_type(dtype)} {name} = {code};")
        self.name(expr, name)
        return self.known[expr]

    def _working_type(self, expr: Expr) -> DType:
        """The type in which an operation is exact."""
        if expr.args[-1].dtype.is_float:
            return expr.args[-1].dtype
        if self.wide or (expr.op == "shr" and expr.args[1].hi > 31):
            return s64
        parts = [expr, *expr.args]
        return promoted(narrowest(min(p.lo for p in parts), max(p.hi for p in parts)))

    def _text(self, expr: Expr, operands: list[Text]) -> Text:
        op, dtype = expr.op, expr.dtype
        if op == "const":
            return Text(
                literal(expr.value, dtype),
                dtype if dtype.is_float else s32 if abs(expr.value) <= s32.hi else s64,
            )
        if op == "row":
            store = self.store_name(expr.attr.store)
            return Text(f"({element_type(dtype)} *)px_row({store}, {operands[0].code})", dtype, 1)
        if op == "load":
            index = element_index(operands[1], expr.attr.step, expr.attr.offset)
            return Text(f"{_within(operands[0], 0)}[{index}]", promoted(expr.args[0].dtype))
        if op == "float":
            return Text(f"({element_type(dtype)}){_within(operands[0], 1)}", dtype, 1)
        if op in ("round", "bitcast"):
            return Text(
                f"px_{op}_{dtype}_{expr.args[0].dtype}({operands[0].code})", promoted(dtype)
            )
        if op in ("sqrt", "floor", "rint") or (op == "abs" and dtype.is_float):
            return Text(f"px_{op}_{dtype}({operands[0].code})", dtype)
        work = self._working_type(expr)
        if op == "select":
            a, b = (_within(_cast(text, work), 1) for text in operands[1:])
            return Text(f"{operands[0].code} ? {a} : {b}", work, 5)
        if dtype is boolean and op == "xor" and expr.args[1].lo == 1:
            return Text(f"!{operands[0].code}", s32, 1)
        return self._arithmetic(expr, operands, work)

    def _arithmetic(self, expr: Expr, operands: list[Text], work: DType) -> Text:
        op = expr.op
        if all(arg.dtype is boolean for arg in expr.args) and op in ("and", "or", "xor"):
            work = s32
        # C converts a literal beside an operand of the working type.
        texts = [
            text
            if arg.op == "const" and len(operands) == 2 and text.dtype is s32 and op != "shr"
            else _cast(text, work)
            for arg, text in zip(expr.args, operands, strict=True)
        ]
        a, b = texts[0], texts[-1]
        if expr.attr == CHECKED:
            name = f"t{next(self._numbers)}"
            arguments = ", ".join(text.code for text in texts)
            self.lines += [
                f"int64_t {name};",
                f"if (px_{op}_overflows({arguments}, &{name})) return 1;",
            ]
            self.name(expr, name)
            return self.known[expr]
        if op in ("min", "max"):
            first, second = _within(a, 1), _within(b, 1)
            return Text(
                f"{second} {'<' if op == 'min' else '>'} {first} ? {second} : {first}", work, 5
            )
        if op == "abs":
            return Text(f"{a.code} < 0 ? -{_within(a, 0)} : {a.code}", work, 5)
        if op == "neg":
            return Text(f"-{_within(a, 0)}", work, 1)
        if op == "pow2":
            return Text(f"({element_type(work)})1 << {operands[0].code}", work, 4)
        if op in ("floordiv", "mod"):
            top, bottom = expr.args
            if top.lo < 0 or bottom.lo <= 0:
                return Text(
                    f"px_{op}_{s64 if work is not s32 else s32}({a.code}, {b.code})",
                    s64 if work is not s32 else s32,
                )
            if op == "floordiv" and bottom.op != "const" and top.hi + bottom.hi < _EXACT_IN_F32:
                # Vector units divide floats and not integers, and this quotient truncates right.
                quotient = f"{_cast(operands[0], f32).code} / {_cast(operands[1], f32).code}"
                return Text(f"(int32_t)({quotient})", s32, 1)
        symbol, binding = _INFIX[op]
        left, right = (
            _within(a, min(binding, 3) if binding < 4 else 1),
            _within(b, min(binding - 1, 2) if binding < 4 else 1),
        )
        return Text(f"{left} {symbol} {right}", s32 if expr.dtype is boolean else work, binding)


def _within(text: Text, binding: int) -> str:
    return text.code if text.binding <= binding else f"({text.code})"


def _cast(text: Text, dtype: DType) -> Text:
    return (
        text
        if text.dtype is dtype
        else Text(f"({element_type(dtype)}){_within(text, 1)}", dtype, 1)
    )


def element_index(index: Text, step: int, offset: int) -> str:
    code = index.code if step == 1 and not offset else _within(index, 1)
    if step != 1:
        code = f"{step} * {code if index.dtype is s64 else f'(ptrdiff_t){code}'}"
    return code + (f" {'+' if offset > 0 else '-'} {abs(offset)}" if offset else "")
