"""Prints a loop's vector form, in the named operations of `resources/c/base/vectors.h`."""

from __future__ import annotations

import itertools
from collections import Counter

from pixloom.runtime.compiler.plan.rows import is_fixed
from pixloom.runtime.compiler.plan.stages import FOLDED_AT_ONCE, RowLoop
from pixloom.runtime.compiler.plan.vectors import Place, Vector
from pixloom.runtime.compiler.plan.vectors import VectorOp as V
from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.compiler.printing.expressions import Printer
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.points import Const

_INFIX = {
    V.ADD: "+", V.SUB: "-", V.MUL: "*", V.DIV: "/", V.AND: "&", V.OR: "|", V.XOR: "^",
    V.SHL: "<<", V.SHR: ">>", V.LT: "<", V.LE: "<=", V.EQ: "==", V.NE: "!=",
}  # fmt: skip
_COMPARISONS = frozenset({V.LT, V.LE, V.EQ, V.NE})
_FORMS = {
    V.SPLAT: "v_splat({type}, {0})",
    V.REINTERPRET: "({type}){0}",
    V.NEG: "-{0}",
    V.NOT: "~{0}",
    V.PARTIAL: "part{0}",
    V.SELECT: "v_select({type}, {0}, {1}, {2})",
    V.CONVERT: "__builtin_convertvector({0}, {type})",
    V.LOW_HALVES: "v_low_halves({0}, {1})",
    V.IN_ORDER: "v_in_order({0})",
    V.IN_ORDER_TWICE: "v_in_order_twice({0})",
    V.ZIP: "v_zip({bits}, {2}, {0}, {1})",
    V.ZIP_SEGMENTS: "v_zip_segments({2}, {0}, {1})",
    V.REVERSE: "v_reverse({bits}, {0})",
    V.LOAD: "v_load({type}, {0})",
    V.LOAD_WIDENED: "v_load_widened_{lanes}_{1}({0})",
    V.LOAD_CHANNEL: "v_load_channel({type}, {0}, {1}, {2})",
    V.WINDOW: "v_window({type}, {0}, {1}, x, {block}, {2}, {3})",
    V.STORE: "v_store({type}, {0}, {1})",
    V.STORE_PART: "v_store_part({0}, {2}, {1})",
    V.STORE_CHANNEL: "v_store_channel({type}, {0}, {2}, {1})",
    V.STORE_CHANNELS: "v_store_channels({0}, {1}, {2}, {3})",
}
"""Numbers count the operands, and then the constants. The rest are `v_NAME_TYPE(operands)`."""
_PREFIX = frozenset({V.REINTERPRET, V.NEG, V.NOT})
_REPEATING = frozenset({V.EACH, V.IN_ORDER, V.IN_ORDER_TWICE, V.REVERSE, V.STORE_CHANNELS})
"""Their macros repeat their operands, which therefore get names."""
_LONGEST = 44


def _lanes(size: int) -> str:
    return f"V{8 * size}"


def _count(loop: RowLoop, length: str) -> str:
    assert loop.vectors
    return f"{length} - {loop.vectors.spare}" if loop.vectors.spare else length


def plan_windows(loop: RowLoop, printer: Printer) -> list[str]:
    """What a band does for the loop's windows before its first row."""
    lines = []
    for plan, columns, limit, element_size, lane_size in loop.windows:
        assert loop.vectors
        where, length = printer(plan, columns), _count(loop, printer.operand(loop.length))
        sizes = [_lanes(loop.vectors.unit), str(element_size), str(lane_size), *printer(limit)]
        lines += c.call("V_PLAN_WINDOWS", [*where, length, *sizes], ";")
    return lines


def vector_loop(loop: RowLoop, scalars: Printer, prefetches: int) -> list[str]:
    """Statements that take `x` as far along the row as whole blocks can."""
    vectors = loop.vectors
    assert vectors
    block, count = _lanes(vectors.unit), _count(loop, "count")
    printer = _VectorPrinter(scalars, block)
    texts = printer.print(vectors.roots)
    before, body = scalars.lines, printer.lines
    if vectors.partials:
        starts, ends = [], []
        for n, (write, (so_far, start, new)) in enumerate(
            zip(loop.writes, vectors.partials, strict=True), 1
        ):
            kind, macro = c.element_type(write.row.dtype), f"PX_{write.fold}".upper()
            starts.append(f"v{so_far.dtype} part{n} = {texts[start]};")
            body.append(f"part{n} = {texts[new]};")
            ends.append(f"V_FOLD({macro}, {kind}, total{n}, part{n});")
        blocks = c.braced(f"V_WHOLE_BLOCKS(x, {count}, {block}, {FOLDED_AT_ONCE})", body)
        before += c.braced(f"while (x + {block} <= {count})", [*starts, *blocks, *ends])
    else:
        numbers = range(1, prefetches + 1)
        before += [
            f"PX_AHEAD(ahead{n}, next{n}, from{n}, size{n}, {block}, count);" for n in numbers
        ]
        body = [*(f"PX_FETCH(ahead{n})" for n in numbers), *body]
        before += c.braced(f"V_BLOCKS(x, {count}, {block})", body)
    usable = [f"v_windows_usable({scalars.operand(window.plan)})" for window in vectors.windows]
    return c.braced(f"if ({' && '.join([f'{count} >= {block}', *usable])})", before)


def _is_scalar(expr: Expr) -> bool:
    return not isinstance(expr, Vector)


def _vector_operands(expr: Vector) -> tuple[Expr, ...]:
    """A shift of all lanes by one count takes it as a scalar, which is cheaper."""
    last = expr.args[-1] if expr.opcode in (V.SHL, V.SHR) else None
    return expr.args[:1] if isinstance(last, Vector) and last.opcode is V.SPLAT else expr.args


class _VectorPrinter:
    """What holds for the whole row goes to the lines of `scalars`, and the rest to its own."""

    def __init__(self, scalars: Printer, block: str) -> None:
        self._scalars, self._block = scalars, block
        self._texts: dict[Expr, str] = {}
        self._bare: set[Expr] = set()
        """Those whose text needs brackets beside an operator."""
        self.lines: list[str] = []

    def print(self, roots: list[Expr]) -> dict[Expr, str]:
        order = [e for e in walk(roots, _is_scalar) if isinstance(e, Vector)]
        uses = Counter([*roots, *(arg for expr in order for arg in _vector_operands(expr))])
        numbers = itertools.count(1)
        named = {arg for expr in order if expr.opcode in _REPEATING for arg in expr.args}
        for expr in order:
            if not uses[expr]:
                continue
            text = self._text(expr)
            if expr.opcode.name.startswith("STORE"):
                self.lines.append(f"{text};")
                continue
            plain = self._number(expr) is not None or expr.opcode is V.PARTIAL
            shared = uses[expr] > 1 or is_fixed(expr) or len(text) > _LONGEST
            if expr in named or (shared and not plain):
                name = f"v{next(numbers)}"
                lines = self._scalars.lines if is_fixed(expr) else self.lines
                lines.append(f"const v{expr.dtype} {name} = {text};")
                text = name
            elif expr.opcode in _INFIX or expr.opcode in (V.COLUMNS, V.NEG):
                self._bare.add(expr)
            self._texts[expr] = text
        return self._texts

    def _number(self, expr: Expr) -> str | None:
        """The literal that a vector has in every lane."""
        if isinstance(expr, Vector) and expr.opcode is V.SPLAT and isinstance(expr.args[0], Const):
            return c.literal(expr.args[0].value, expr.dtype)
        return None

    def _operand(self, expr: Expr, beside_operator: bool = False) -> str:
        if isinstance(expr, Place):
            return self._address(expr)
        if not isinstance(expr, Vector):
            return self._scalars.operand(expr)
        return (
            f"({self._texts[expr]})"
            if beside_operator and expr in self._bare
            else self._texts[expr]
        )

    def _text(self, expr: Vector) -> str:
        opcode, lanes, bits = expr.opcode, expr.dtype, 8 * expr.dtype.size
        if opcode in _INFIX:
            a, b = expr.args
            right = self._number(b)
            if right is None and len(_vector_operands(expr)) == 1:
                right = f"(v{lanes}_lane){self._scalars.operand(b.args[0])}"
            right = right or self._operand(b, True)
            text = f"{self._operand(a, True)} {_INFIX[opcode]} {right}"
            return f"(v{lanes})({text})" if opcode in _COMPARISONS else text
        operands = [self._operand(arg, opcode in _PREFIX) for arg in expr.args]
        constants = expr.constants
        match opcode:
            case V.COLUMNS:
                first = f"x + {constants[0]} * V{bits}" if constants[0] else "x"
                return f"v_ramp({bits}) + v_splat(v{lanes}, {first})"
            case V.EACH:
                macro = "v_each" if len(operands) == 1 else "v_each_pair"
                return f"{macro}(v{lanes}, {bits}, {constants[0]}, {', '.join(operands)})"
            case V.LOOK_UP if bits == 8:
                table = f"(const uint8_t *){operands[0]}"
                return f"v_look_up_8({table}, {constants[1]}, {operands[1]})"
            case V.GATHER | V.LOOK_UP:
                element, amount, offset = constants
                first = f"{operands[0]} + {offset}" if offset else operands[0]
                return f"v_{opcode}({bits}, {element}, {first}, {amount}, {operands[1]})"
        if opcode in _FORMS:
            words = {"type": f"v{lanes}", "lanes": lanes, "bits": bits, "block": self._block}
            return _FORMS[opcode].format(*operands, *constants, **words)
        return f"v_{opcode}_{lanes}({', '.join(operands)})"

    def _address(self, place: Place) -> str:
        sign, shift = "-" if place.backwards else "+", place.shift
        pixel = "x"
        if place.backwards or shift.lo or shift.hi:
            pixel = f"({self._scalars.operand(shift)} {sign} x)"
        terms = [pixel if place.step == 1 else f"{place.step} * {pixel}"]
        if place.vectors:
            terms.append(
                f"{sign} {f'{place.vectors} * ' * (place.vectors > 1)}{_lanes(place.lane_size)}"
            )
        if place.offset:
            terms.append(f"{'+' if place.offset > 0 else '-'} {abs(place.offset)}")
        return f"&{self._scalars.operand(place.row)}[{' '.join(terms)}]"
