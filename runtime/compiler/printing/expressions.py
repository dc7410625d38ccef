"""Prints scalar expressions as C."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pixloom.runtime.compiler.plan.rows import Pitch, RowAddress, RowLoad
from pixloom.runtime.compiler.plan.storage import Storage
from pixloom.runtime.compiler.printing.scalars import Integers, Opcode, choose, promoted
from pixloom.runtime.compiler.printing.text import element_type, literal, value_type
from pixloom.runtime.ir.dtypes import DType, boolean, s32, s64, u64
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.points import Const, Pointwise

_INFIX = {
    Opcode.MUL: ("*", 2), Opcode.DIV: ("/", 2), Opcode.REM: ("%", 2),
    Opcode.ADD: ("+", 3), Opcode.SUB: ("-", 3),
    Opcode.SHR: (">>", 4), Opcode.SHL: ("<<", 4),
    Opcode.AND: ("&", 4), Opcode.OR: ("|", 4), Opcode.XOR: ("^", 4),
    Opcode.LT: ("<", 4), Opcode.LE: ("<=", 4), Opcode.EQ: ("==", 4), Opcode.NE: ("!=", 4),
}  # fmt: skip
"""Each operator, and how loosely it binds."""
_LOGICAL = {Opcode.BOTH: "&&", Opcode.EITHER: "||", Opcode.DIFFER: "!="}
_FUNCTIONS = {
    Opcode.FLOORDIV: "px_floordiv_{lanes}",
    Opcode.MOD: "px_mod_{lanes}",
    Opcode.FMA: "px_fma_{lanes}",
    Opcode.SQRT: "px_sqrt_{lanes}",
    Opcode.FLOOR: "px_floor_{lanes}",
    Opcode.RINT: "px_rint_{lanes}",
    Opcode.ROUND: "px_round_{lanes}_{operand}",
    Opcode.BITCAST: "px_bitcast_{lanes}_{operand}",
}
"""The base header's functions, which convert their own arguments."""
_BIT_COUNTS = frozenset({Opcode.POPCOUNT, Opcode.TRAILING_ZEROS, Opcode.LEADING_ZEROS})
_NESTING = frozenset({Opcode.ADD, Opcode.SUB, Opcode.MUL, Opcode.NEG})
"""Their operands need no name."""
_REPEATING = frozenset({Opcode.MIN, Opcode.MAX, Opcode.ABS})
"""Their macros repeat their operands."""
_LONGEST = 64


class Text(NamedTuple):
    code: str
    dtype: DType
    """The type that C gives it, after any integer promotion."""
    binding: int = 0
    """0 for a name, 1 for a prefix operator, and more for looser operators."""


class Printer:
    """Appends to `lines` what expressions need. `known` holds those that have a name in scope."""

    def __init__(
        self,
        store_name: Callable[[Storage], str],
        known: dict[Expr, Text] | None = None,
        integers: Integers = "plain",
        numbers: Iterator[int] | None = None,
        nests: bool = False,
    ) -> None:
        """With `nests`, only what is used twice or is long gets a name, as in written code."""
        self._nests = nests
        self.store_name, self.known, self.integers = store_name, dict(known or {}), integers
        self.lines: list[str] = []
        self._numbers = numbers or itertools.count(1)

    def inner(self) -> Printer:
        """A printer for a nested block."""
        return Printer(self.store_name, self.known, self.integers, self._numbers, self._nests)

    def type_of(self, expr: Expr) -> DType:
        widened = self.integers == "wide" and expr.dtype.is_integer and expr.dtype is not u64
        return s64 if widened else expr.dtype

    def name(self, expr: Expr, name: str, dtype: DType | None = None) -> None:
        """Say that a variable of one of C's own types holds an expression."""
        self.known[expr] = Text(name, promoted(dtype or self.type_of(expr)))

    def declare(self, exprs: Iterable[Expr]) -> None:
        """Give each expression a name."""
        exprs = list(exprs)
        self._print(exprs, set(exprs))

    def __call__(self, *roots: Expr) -> list[str]:
        return [text.code for text in self._print(list(roots), set())]

    def operand(self, expr: Expr) -> str:
        """An expression that can stand beside any operator."""
        return _within(self._print([expr], set())[0], 1)

    def as_type(self, expr: Expr, dtype: DType) -> str:
        """An expression for a variable or an element whose type holds its value."""
        (text,) = self._print([expr], set())
        exact = text.dtype is dtype or dtype is boolean or isinstance(expr, Const)
        widens = not dtype.is_float and dtype.holds(text.dtype.lo, text.dtype.hi)
        return text.code if exact or widens else f"({element_type(dtype)}){_within(text, 1)}"

    def _nests_operands(self, expr: Expr) -> bool:
        if not isinstance(expr, Pointwise):
            return True
        opcode, lanes = choose(expr, self.integers)
        if self._nests:
            return opcode not in _REPEATING
        return opcode in _NESTING or (opcode is Opcode.DIV and lanes.is_float)

    def _print(self, roots: list[Expr], named: set[Expr]) -> list[Text]:
        if all(map(self.known.__contains__, roots)):
            return [self.known[root] for root in roots]
        texts: dict[Expr, Text] = {}
        order, used = walk(roots, self.known.__contains__), [*roots]
        for expr in order:
            if expr.args and expr not in self.known:
                used += expr.args
                if not self._nests_operands(expr):
                    named.update(expr.args)
        uses = Counter(used)
        for expr in order:
            if expr in self.known:
                texts[expr] = self.known[expr]
                continue
            text = self._text(expr, [texts[arg] for arg in expr.args])
            wanted = expr in named or uses[expr] > 1 or len(text.code) > _LONGEST
            if wanted and not isinstance(expr, Const) and expr not in self.known:
                text = self._assign(expr, text)
            texts[expr] = text
        return [texts[root] for root in roots]

    def _assign(self, expr: Expr, text: Text) -> Text:
        name, dtype = f"t{next(self._numbers)}", self.type_of(expr)
        self.name(expr, name)
        if isinstance(expr, RowAddress):
            self.lines.append(f"{element_type(expr.dtype)} *const {name} = {text.code};")
            return self.known[expr]
        kind = value_type(dtype)
        as_stored = isinstance(expr, RowLoad) and dtype is expr.row.dtype
        exact = dtype is text.dtype or dtype is boolean or as_stored
        code = text.code if exact else f"({kind}){_within(text, 1)}"
        self.lines.append(f"const {kind} {name} = {code};")
        return self.known[expr]

    def _text(self, expr: Expr, operands: list[Text]) -> Text:
        dtype = expr.dtype
        match expr:
            case Const():
                own_type = dtype.is_float or dtype is u64
                kind = dtype if own_type else s32 if abs(expr.value) <= s32.hi else s64
                return Text(literal(expr.value, dtype), kind)
            case RowAddress():
                rows = self.store_name(expr.storage)
                return Text(
                    f"({element_type(dtype)} *)px_row({rows}, {operands[0].code})", dtype, 1
                )
            case Pitch():
                rows = self.store_name(expr.row.storage)
                return Text(f"(int32_t)({rows}.stride / {expr.row.dtype.size})", s32, 1)
            case RowLoad():
                index = element_index(operands[1], expr.step, expr.offset)
                element = f"{_within(operands[0], 0)}[{index}]"
                if expr.bytes:
                    return Text(f"PX_LOAD({element_type(dtype)}, {element})", promoted(dtype))
                return Text(element, promoted(expr.row.dtype))
        assert isinstance(expr, Pointwise), expr
        return self._operation(expr, operands)

    def _operation(self, expr: Pointwise, operands: list[Text]) -> Text:
        opcode, lanes = choose(expr, self.integers)
        first = operands[0]
        if expr.checked:
            return self._checked(expr, opcode, _converted(expr, operands, opcode, lanes))
        if opcode in (Opcode.FLOORDIV, Opcode.MOD):  # a loop's counter may be wider than its values
            operands = [
                _cast(t, lanes) if t.dtype.size > max(lanes.size, 4) else t for t in operands
            ]
        if opcode in _FUNCTIONS:
            function = _FUNCTIONS[opcode].format(lanes=lanes, operand=expr.args[0].dtype)
            return Text(f"{function}({_listed(operands)})", promoted(lanes))
        if opcode in _LOGICAL:
            return Text(f" {_LOGICAL[opcode]} ".join(_within(t, 1) for t in operands), s32, 4)
        if opcode in _BIT_COUNTS:
            return Text(f"px_{opcode}({first.code})", s32)
        match opcode:
            case Opcode.CONVERT if lanes.size < 4:
                return Text(f"({element_type(lanes)}){_within(first, 1)}", s32, 1)
            case Opcode.CONVERT:
                return _cast(first, lanes)
            case Opcode.NOT:
                return Text(f"!{_within(first, 1)}", s32, 1)
            case Opcode.ABS if lanes.is_float:
                return Text(f"px_abs_{lanes}({first.code})", lanes)
            case Opcode.MULHI:
                product = " * ".join(_within(_cast(text, lanes), 1) for text in operands)
                return Text(f"({product}) >> 16", lanes, 4)
            case Opcode.POW2:
                return Text(f"({value_type(lanes)})1 << {_within(first, 1)}", lanes, 4)
            case Opcode.SELECT:
                a, b = (_within(_cast(text, lanes), 1) for text in operands[1:])
                return Text(f"{_within(first, 4)} ? {a} : {b}", lanes, 5)
        return _arithmetic(expr, opcode, lanes, _converted(expr, operands, opcode, lanes))

    def _checked(self, expr: Expr, opcode: Opcode, operands: list[Text]) -> Text:
        name = f"t{next(self._numbers)}"
        test = f"px_{opcode}_overflows({_listed(operands)}, &{name})"
        self.lines += [f"int64_t {name};", f"if ({test}) return 1;"]
        self.name(expr, name)
        return self.known[expr]


def _converted(expr: Expr, operands: list[Text], opcode: Opcode, lanes: DType) -> list[Text]:
    """The operands in the lane type, with no cast where C converts by itself."""
    if opcode in (Opcode.SHR, Opcode.SHL):
        return [_cast(operands[0], lanes), operands[1]]
    beside_wide = len(operands) == 2 and lanes.size >= 4
    return [
        text if beside_wide and isinstance(arg, Const) and text.dtype is s32 else _cast(text, lanes)
        for arg, text in zip(expr.args, operands, strict=True)
    ]


def _arithmetic(expr: Expr, opcode: Opcode, lanes: DType, operands: list[Text]) -> Text:
    a, b, last = operands[0], operands[-1], expr.args[-1]
    if opcode in (Opcode.MIN, Opcode.MAX):
        return Text(f"PX_{opcode.name}({a.code}, {b.code})", lanes)
    if opcode is Opcode.ABS:
        return Text(f"PX_MAX({a.code}, ({value_type(lanes)})-{_within(a, 0)})", lanes)
    if opcode is Opcode.NEG:
        return Text(f"-{_within(a, 0)}", lanes, 1)
    symbol, binding = _INFIX[opcode]
    negative = isinstance(last, Const) and -s32.hi <= last.hi < 0
    if opcode is Opcode.ADD and lanes.size >= 4 and negative:
        symbol, b = "-", Text(str(-last.hi), s32)
    sides = (binding, binding - 1) if binding < 4 else (1, 1)
    code = f"{_within(a, sides[0])} {symbol} {_within(b, sides[1])}"
    return Text(code, s32 if expr.dtype is boolean else lanes, binding)


def _listed(texts: list[Text]) -> str:
    return ", ".join(text.code for text in texts)


def _within(text: Text, binding: int) -> str:
    return text.code if text.binding <= binding else f"({text.code})"


def _cast(text: Text, dtype: DType) -> Text:
    return (
        text if text.dtype is dtype else Text(f"({value_type(dtype)}){_within(text, 1)}", dtype, 1)
    )


def element_index(index: Text, step: int, offset: int) -> str:
    if step == 1 and not offset:
        return index.code
    code = _within(index, 1) if index.dtype is s64 else f"(ptrdiff_t){_within(index, 1)}"
    scaled = code if step == 1 else f"{step} * {code}"
    return scaled + (f" {'+' if offset > 0 else '-'} {abs(offset)}" if offset else "")
