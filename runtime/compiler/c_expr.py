"""Prints scalar expressions as C, each step in the narrowest type that holds it."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from pixloom.runtime.compiler.c_text import element_type, literal, value_type
from pixloom.runtime.compiler.plan import Store
from pixloom.runtime.ir.build import CHECKED
from pixloom.runtime.ir.dtypes import DType, boolean, f32, narrowest, s16, s32, s64, u16
from pixloom.runtime.ir.expr import Expr, X, walk

_INFIX = {
    "mul": ("*", 2), "div": ("/", 2), "floordiv": ("/", 2), "mod": ("%", 2), "add": ("+", 3),
    "sub": ("-", 3), "shr": (">>", 4), "and": ("&", 4), "or": ("|", 4), "xor": ("^", 4),
    "lt": ("<", 4), "le": ("<=", 4), "eq": ("==", 4), "ne": ("!=", 4),
}  # fmt: skip
_LOGICAL = {"and": "&&", "or": "||", "xor": "!="}
_MODULAR = frozenset({"add", "sub", "mul", "div", "neg", "load", "row"})
"""Their operands need no name. The others' get one, whose type tells the vectoriser its lanes."""
_LONGEST = 64
_EXACT_IN_F32 = 1 << 24

Integers = Literal["lanes", "plain", "wide"]
"""How integers are held. `lanes` uses the header's u8 to s16, which clang doesn't promote to `int`
and so vectorises at their own width. `wide` is 64 bits throughout, which suits indices."""


class Text(NamedTuple):
    code: str
    dtype: DType
    """The type that C gives it, after any integer promotion."""
    binding: int = 0
    """0 for a name, 1 for a prefix operator, and more for looser operators."""


def promoted(dtype: DType) -> DType:
    return s32 if dtype.size < 4 else dtype


def _c_type(dtype: DType) -> str:
    return dtype.name if dtype.is_integer and dtype.size < 4 else value_type(dtype)


class Printer:
    """Appends to `lines` what expressions need. `known` holds those that have a name in scope."""

    def __init__(
        self,
        store_name: Callable[[Store], str],
        known: dict[Expr, Text] | None = None,
        integers: Integers = "plain",
        numbers: Iterator[int] | None = None,
    ) -> None:
        self.store_name, self.known, self.integers = store_name, dict(known or {}), integers
        self.lines: list[str] = []
        self._numbers = numbers or itertools.count(1)

    def inner(self) -> Printer:
        """A printer for a nested block."""
        return Printer(self.store_name, self.known, self.integers, self._numbers)

    def type_of(self, expr: Expr) -> DType:
        return s64 if self.integers == "wide" and expr.dtype.is_integer else expr.dtype

    def name(self, expr: Expr, name: str, dtype: DType | None = None) -> None:
        """Say that a variable of one of C's own types holds an expression."""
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
        self.name(expr, name)
        if expr.op == "row":
            self.lines.append(f"{element_type(expr.dtype)} *const {name} = {text.code};")
            return self.known[expr]
        kind = value_type(dtype)
        if self.integers == "lanes" and dtype.is_integer:
            kind, self.known[expr] = _c_type(dtype), Text(name, dtype)
        as_stored = expr.op == "load" and dtype is expr.args[0].dtype
        exact = dtype is text.dtype or dtype is boolean or as_stored
        code = text.code if exact else f"({kind}){_within(text, 1)}"
        self.lines.append(f"const {kind} {name} = {code};")
        return self.known[expr]

    def _working_type(self, expr: Expr) -> DType:
        """The type in which an operation is exact."""
        if expr.args[-1].dtype.is_float:
            return expr.args[-1].dtype
        if self.integers == "wide":
            return s64
        parts = [expr, *expr.args]
        if all(arg.dtype is boolean for arg in expr.args):
            return s32
        lo, hi = min(part.lo for part in parts), max(part.hi for part in parts)
        if expr.op == "shr":  # C can't shift by a type's width or more
            hi = max(hi, (1 << expr.args[1].hi) >> (expr.args[1].hi == 63))
        dtype = narrowest(lo, hi)
        return dtype if self.integers == "lanes" else promoted(dtype)

    def _text(self, expr: Expr, operands: list[Text]) -> Text:
        op, dtype = expr.op, expr.dtype
        if op == "const":
            whole = s32 if abs(expr.value) <= s32.hi else s64
            return Text(literal(expr.value, dtype), dtype if dtype.is_float else whole)
        if op == "row":
            store = self.store_name(expr.attr.store)
            row = Text(f"({element_type(dtype)} *)px_row({store}, {operands[0].code})", s64, 1)
            return Text(element_index(row, 1, expr.attr.start), dtype, 3 if expr.attr.start else 1)
        if op == "pitch":
            top = expr.args[0]
            return Text(
                f"(int32_t)({self.store_name(top.attr.store)}.stride / {top.dtype.size})", s32, 1
            )
        if op == "load":
            index = element_index(operands[1], expr.attr.step, expr.attr.offset)
            element = f"{_within(operands[0], 0)}[{index}]"
            if expr.attr.bytes:
                return Text(f"PX_LOAD({element_type(dtype)}, {element})", promoted(dtype))
            return Text(element, promoted(expr.args[0].dtype))
        if op == "float":
            return _cast(operands[0], dtype)
        if op in ("round", "bitcast"):
            return Text(
                f"px_{op}_{dtype}_{expr.args[0].dtype}({operands[0].code})", promoted(dtype)
            )
        if op in ("sqrt", "floor", "rint") or (op == "abs" and dtype.is_float):
            return Text(f"px_{op}_{dtype}({operands[0].code})", dtype)
        if op == "mulhi":
            return _high_half(expr, operands)
        work = self._working_type(expr)
        if op == "select":
            a, b = (_within(_cast(text, work), 1) for text in operands[1:])
            return Text(f"{operands[0].code} ? {a} : {b}", work, 5)
        if dtype is boolean and op == "xor" and expr.args[1].lo == 1:
            return Text(f"!{operands[0].code}", s32, 1)
        if dtype is boolean and op in _LOGICAL:
            # As integers, truth values that are used twice would leave their mask registers.
            a, b = (_within(text, 1) for text in operands)
            return Text(f"{a} {_LOGICAL[op]} {b}", s32, 4)
        if op in ("floordiv", "mod") and expr.attr != CHECKED:
            top, bottom = expr.args
            if top.lo < 0 or bottom.lo <= 0:
                wide = s32 if promoted(work) is s32 else s64
                return Text(f"px_{op}_{wide}({operands[0].code}, {operands[1].code})", wide)
            if op == "floordiv" and bottom.op != "const" and top.hi + bottom.hi < _EXACT_IN_F32:
                # Vector units divide floats and not integers, and this quotient truncates right.
                quotient = " / ".join(_cast(operand, f32).code for operand in operands)
                return Text(f"(int32_t)({quotient})", s32, 1)
        return self._arithmetic(expr, operands, work)

    def _arithmetic(self, expr: Expr, operands: list[Text], work: DType) -> Text:
        op = expr.op
        # C converts a literal that stands beside an operand of a wide working type.
        loose = len(operands) == 2 and op != "shr" and work.size >= 4
        texts = [
            text if loose and arg.op == "const" and text.dtype is s32 else _cast(text, work)
            for arg, text in zip(expr.args, operands, strict=True)
        ]
        a, b = texts[0], operands[1] if op == "shr" else texts[-1]
        if expr.attr == CHECKED:
            name, arguments = f"t{next(self._numbers)}", ", ".join(text.code for text in texts)
            test = f"px_{op}_overflows({arguments}, &{name})"
            self.lines += [f"int64_t {name};", f"if ({test}) return 1;"]
            self.name(expr, name)
            return self.known[expr]
        if op in ("min", "max"):
            return Text(f"PX_{op.upper()}({a.code}, {b.code})", work)
        if op == "abs":
            return Text(f"PX_MAX({a.code}, ({_c_type(work)})-{_within(a, 0)})", work)
        if op == "neg":
            return Text(f"-{_within(a, 0)}", work, 1)
        if op == "pow2":
            return Text(f"({_c_type(work)})1 << {operands[0].code}", work, 4)
        symbol, binding = _INFIX[op]
        if op == "add" and loose and expr.args[1].op == "const" and -s32.hi <= expr.args[1].hi < 0:
            symbol, b = "-", Text(str(-expr.args[1].value), s32)
        sides = (binding, binding - 1) if binding < 4 else (1, 1)
        code = f"{_within(a, sides[0])} {symbol} {_within(b, sides[1])}"
        return Text(code, s32 if expr.dtype is boolean else work, binding)


def _high_half(expr: Expr, operands: list[Text]) -> Text:
    lane = s16 if any(arg.lo < 0 for arg in expr.args) else u16
    factors = []
    for arg, text, other in zip(expr.args, operands, operands[::-1], strict=True):
        if arg.op == "const" or (arg.op == "load" and arg.args[0].dtype is lane and arg.varies & X):
            factors.append(text.code)
        elif arg.varies & X:
            factors.append(f"PX_HIDDEN({lane}, {text.code})")
        else:
            factors.append(f"PX_HIDDEN_BESIDE({lane}, {text.code}, {other.code})")
    return Text(f"px_high_{lane}({', '.join(factors)})", lane, 1)


def _within(text: Text, binding: int) -> str:
    return text.code if text.binding <= binding else f"({text.code})"


def _cast(text: Text, dtype: DType) -> Text:
    return text if text.dtype is dtype else Text(f"({_c_type(dtype)}){_within(text, 1)}", dtype, 1)


def element_index(index: Text, step: int, offset: int) -> str:
    if step == 1 and not offset:
        return index.code
    code = _within(index, 1) if index.dtype is s64 else f"(ptrdiff_t){_within(index, 1)}"
    scaled = code if step == 1 else f"{step} * {code}"
    return scaled + (f" {'+' if offset > 0 else '-'} {abs(offset)}" if offset else "")
