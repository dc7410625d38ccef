"""The formula language, and its meaning for pixels. The text is parsed, and never run as Python.

`scalar_formulas` and `loops/column_formulas` give the same language its meaning for tables.
"""

from __future__ import annotations

import ast
import inspect
import itertools
import keyword
import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from pixloom.runtime.errors import KernelError, PortError, unknown
from pixloom.runtime.ir.dtypes import boolean, f32, s32
from pixloom.runtime.ir.expr import walk
from pixloom.runtime.ir.points import Const
from pixloom.runtime.language import functions, maths, reductions
from pixloom.runtime.language.value import Value, lift

MAX_CHARACTERS = 2000
MAX_DEPTH = 100
MAX_OPERATIONS = 4000
"""After functions are spelled out: `pow` takes about a hundred."""

Term = Value[Any]


def _mean(image: Term) -> Term:
    total, count = reductions.sum(image), image.width * image.height
    if image.dtype.is_float:
        measured = image == image
        total, count = (
            reductions.sum(functions.select(measured, image, 0)),
            reductions.sum(measured),
        )
    return functions.cast(total / count, f32)


def _lowest(image: Term) -> Term:
    return reductions.amin(image)


def _highest(image: Term) -> Term:
    return reductions.amax(image)


def _power(base: Term, power: Term) -> Term:
    small = isinstance(power.expr, Const) and power.dtype.is_integer and 0 <= power.expr.hi <= 8
    if not small:
        return maths.pow(base, power)
    exact = base.dtype.size * power.expr.hi < 8
    return (base if exact else functions.as_float(base)) ** power.expr.hi


FUNCTIONS: dict[str, Any] = {
    "abs": lambda x: abs(x), "min": functions.min, "max": functions.max, "clamp": functions.clamp,
    "floor": functions.floor, "ceil": functions.ceil, "round": functions.round,
    "int": lambda x: x.astype(s32), "float": functions.as_float, "select": functions.select,
    "xor": lambda a, b: a ^ b, "sqrt": functions.sqrt, "cbrt": maths.cbrt, "pow": _power,
    "exp": maths.exp, "log": maths.log, "log2": maths.log2, "log10": maths.log10,
    "sin": maths.sin, "cos": maths.cos, "tan": maths.tan, "asin": maths.asin, "acos": maths.acos,
    "atan": maths.atan, "atan2": maths.atan2, "tanh": maths.tanh, "hypot": maths.hypot,
    "missing": lambda x: x != x,
}  # fmt: skip
OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.Div: operator.truediv, ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod,
    ast.Pow: _power, ast.LShift: operator.lshift, ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.And: operator.and_,
    ast.Or: operator.or_, ast.USub: operator.neg, ast.UAdd: operator.pos,
    ast.Invert: operator.invert, ast.Not: lambda x: ~x.astype(boolean), ast.Eq: operator.eq,
    ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}  # fmt: skip
OVER_AN_IMAGE = {"mean": _mean, "lowest": _lowest, "highest": _highest}
_CHANNELS = {"r": 0, "g": 1, "b": 2}
_TOKEN = re.compile(r"""`[^`\n]+`|"[^"\n]*"|'[^'\n]*'|(?:#.*|\s)+|\w+""")
_KEYWORDS = {"and", "or", "not", "if", "else", "in", "is", "for", "True", "False"}
"""Python's other keywords are names here, since `class` and `pass` are columns."""


class Formula(NamedTuple):
    value: Term
    lists_channels: bool
    """Whether commas make channels anywhere in it."""


def read_formula(text: str, names: Mapping[str, Term | None], port: str) -> Formula:
    """The value of a formula for each pixel. A name of None is an unwired input."""
    reader = _PixelReader(text, names, port)
    result = reader.read(reader.tree)
    reader.limit_operations(result)
    return Formula(result, any(isinstance(node, ast.Tuple) for node in ast.walk(reader.tree)))


def _on_one_line(token: re.Match[str]) -> str:
    return " " if token[0][0] == "#" or token[0][0].isspace() else token[0]


def _as_python(token: re.Match[str]) -> str:
    """A name that Python would refuse becomes one of as many bytes, so that places stay put."""
    word = token[0]
    refused = word[0] == "`" or (keyword.iskeyword(word) and word not in _KEYWORDS)
    return "_" * len(word.encode()) if refused else word


class Reader:
    """What every formula has: numbers, names, operators and functions.

    A mistake raises a PortError that blames `port`, the parameter that holds the text.
    """

    functions: Mapping[str, Any] = FUNCTIONS

    def __init__(self, text: str, names: Mapping[str, Term | None], port: str) -> None:
        self.names, self.port, self._depth = names, port, 0
        if len(text) > MAX_CHARACTERS:
            raise PortError(port, f"can have {MAX_CHARACTERS} characters, and has {len(text)}")
        self.text = _TOKEN.sub(_on_one_line, text).strip()
        if not self.text:
            raise PortError(port, "is empty; try a * 2")
        try:
            source = _TOKEN.sub(_as_python, self.text)
            self.tree = ast.parse(source, mode="eval").body
        except SyntaxError as error:
            rest = self.text[len(self._before(source, error.offset)) :] if error.offset else ""
            place = f" at {rest[:20]!r}" if rest else ""
            cause = "write == to compare" if re.match("=[^=]", rest) else error.msg
            raise PortError(port, f"can't be read{place}: {cause}") from None
        except ValueError as error:
            raise PortError(port, f"can't be read: {error}") from None
        except (RecursionError, MemoryError):
            raise PortError(port, f"is nested more than {MAX_DEPTH} deep") from None

    def _before(self, source: str, offset: int) -> str:
        """The text before the place where Python's parser stopped in `source`."""
        return self.text.encode()[: len(source[: offset - 1].encode())].decode(errors="ignore")

    def written(self, node: ast.expr) -> str:
        return self.text.encode()[node.col_offset : node.end_col_offset].decode()

    def fault(self, node: ast.expr, cause: str) -> PortError:
        place = "" if node is self.tree and isinstance(node, ast.Name) else self.written(node)
        return PortError(self.port, f"in {place!r:.60}: {cause}" if place else cause)

    def limit_operations(self, result: Term) -> None:
        given = {value.expr for value in self.names.values() if value is not None}
        if len(walk([result.expr], given.__contains__)) > MAX_OPERATIONS:
            message = f"takes more than {MAX_OPERATIONS} operations; split it between nodes"
            raise PortError(self.port, message)

    def read(self, node: ast.expr) -> Term:
        result: Term = self.guarded(self.value, node)
        return result

    def guarded(self, read: Callable[[ast.expr], Any], node: ast.expr) -> Any:
        """`read(node)`, with the depth limited and the node named in any mistake."""
        if self._depth > MAX_DEPTH:
            raise PortError(self.port, f"is nested more than {MAX_DEPTH} deep")
        self._depth += 1
        try:
            return read(node)
        except PortError:
            raise
        except KernelError as error:
            raise self.fault(node, error.message.partition(";")[0]) from None
        finally:
            self._depth -= 1

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() | float() as number):
                return self.literal(number)
            case ast.Name():
                return self.named(node)
            case ast.BinOp(op=ast.BitXor()):
                raise self.fault(node, "write ** for a power, or xor(a, b)")
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                return self.apply(OPERATORS[type(op)], [self.read(left), self.read(right)])
            case ast.UnaryOp(op, operand):
                return OPERATORS[type(op)](self.read(operand))
            case ast.BoolOp(op, operands):
                return reduce(OPERATORS[type(op)], [self.read(x).astype(boolean) for x in operands])
            case ast.Compare(first, ops, others) if all(type(op) in OPERATORS for op in ops):
                sides = zip(ops, itertools.pairwise(map(self.read, [first, *others])), strict=True)
                return reduce(operator.and_, [OPERATORS[type(op)](*two) for op, two in sides])
            case ast.IfExp(condition, a, b):
                return functions.select(self.read(condition), self.read(a), self.read(b))
            case ast.Call(ast.Name(name), arguments, []):
                return self.call(node, name, [self.read(argument) for argument in arguments])
        raise self.fault(node, "a formula holds numbers, names, operators and functions")

    def literal(self, number: float) -> Term:
        return lift(number)

    def apply(self, function: Callable[..., Any], operands: Sequence[Term]) -> Term:
        return lift(function(*operands))

    def named(self, node: ast.expr) -> Any:
        name = self.written(node)
        if name not in self.names:
            if name == "pi":
                return self.literal(math.pi)
            raise PortError(self.port, unknown("name", name, [*self.names, "pi"]))
        if (value := self.names[name]) is None:
            raise PortError(self.port, f"uses {name!r}, which isn't wired")
        return value

    def function_names(self) -> Iterable[str]:
        return self.functions

    def call(self, node: ast.expr, name: str, arguments: list[Term]) -> Term:
        if name not in self.functions:
            raise PortError(self.port, unknown("function", name, self.function_names()))
        wanted = inspect.signature(self.functions[name]).parameters
        if not arguments or (len(arguments) != len(wanted) and name not in ("min", "max")):
            raise self.fault(node, f"write {name}({', '.join(wanted)})")
        return self.apply(self.functions[name], arguments)


class _PixelReader(Reader):
    """Adds channels, neighbours, and functions of a whole image."""

    functions = FUNCTIONS | OVER_AN_IMAGE

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Tuple([_, *_] as channels):
                return functions.stack([self.read(channel) for channel in channels])
            case ast.Subscript(image, ast.Constant(int() as channel)):
                return self.read(image).channel(channel)
            case ast.Attribute(image, name) if name in _CHANNELS:
                return self.read(image).channel(_CHANNELS[name])
            case ast.Attribute(image, "alpha"):
                source = self.read(image)
                if source.alpha is None:
                    raise self.fault(node, "this image has no alpha; the fourth channel is [3]")
                return source.channel(source.alpha)
            case ast.Attribute():
                raise self.fault(node, "a channel is .r, .g, .b, .alpha or [0]")
        return super().value(node)

    def call(self, node: ast.expr, name: str, arguments: list[Term]) -> Term:
        if name in self.names and isinstance(node, ast.Call):
            offsets = [a.expr.value for a in arguments if isinstance(a.expr, Const)]
            if len(arguments) != 2 or [*map(type, offsets)] != [int, int]:
                raise self.fault(node, f"a neighbour is {name}(dx, dy), with two whole numbers")
            return self.read(node.func).at(*offsets)
        if name in OVER_AN_IMAGE and len(arguments) == 1 and len(arguments[0].dims) != 2:
            raise self.fault(node, f"{name} takes an image")
        return super().call(node, name, arguments)
