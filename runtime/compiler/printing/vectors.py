"""Prints a loop's vector form, in the named operations of `resources/c/base/vectors.h`."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence

from pixloom.runtime.compiler.plan.rows import is_fixed
from pixloom.runtime.compiler.plan.stages import FOLDED_AT_ONCE, Prefetch, RowLoop
from pixloom.runtime.compiler.plan.vectors import Body, Place, Vector, VectorLoop
from pixloom.runtime.compiler.plan.vectors import VectorOp as V
from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.compiler.printing.expressions import Printer
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const
from pixloom.runtime.ir.semantics import REDUCTION_LANES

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
    V.MUL_SHIFTED: "v_mul_shifted_s32({0}, {1}, {2}, {3})",
    V.ADD_QUADS: "v_add_quads_{3}({0}, {1}, {2})",
    V.START_QUADS: "v_start_quads_{2}({0}, {1})",
    V.PACK_EXACT: "v_pack_exact({lanes}, {0}, {1})",
    V.LOW_HALVES: "v_low_halves({0}, {1})",
    V.IN_ORDER: "v_in_order({0})",
    V.IN_ORDER_TWICE: "v_in_order_twice({0})",
    V.ZIP: "v_zip({bits}, {2}, {0}, {1})",
    V.ZIP_SEGMENTS: "v_zip_segments({2}, {0}, {1})",
    V.UNZIP_SEGMENTS: "v_unzip_segments({2}, {0}, {1})",
    V.UNPACK_LOW: "v_unpack_low({lanes}, {half_bits}, {0})",
    V.UNPACK_HIGH: "v_unpack_high({lanes}, {half_bits}, {0})",
    V.UNPACK_MASK: "({type})v_unpack({bits}, {1}, {0}, {0})",
    V.REVERSE: "v_reverse({bits}, {0})",
    V.LOAD: "v_load({type}, {0})",
    V.LOAD_NEAR: "v_load_near({type}, {0}, {1})",
    V.LOAD_WIDENED: "v_load_widened_{lanes}_{1}({0})",
    V.LOAD_CHANNEL: "v_load_channel({type}, {0}, {1}, {2})",
    V.DOT_CHANNELS: "v_dot_channels({3}, {0}, {4}, {5}, {1}, {6}, {2})",
    V.DOT_BYTES: "({type})v_dot_bytes({2}, {0}, {3}, {1}, {4})",
    V.WINDOW: "v_window({type}, {0}, {1}, x, {block}, {2}, {3})",
    V.GATHER_PAIRS: "v_gather_pairs({4}, {0} + {3}, {2}, {1})",
    V.OF_PAIRS: "v_of_pairs({2}, {0}, {1})",
    V.PREFETCH: "v_prefetch({0}, {1}, {2})",
    V.STORE: "v_store({type}, {0}, {1})",
    V.STORE_PART: "v_store_part({0}, {2}, {1})",
    V.STORE_UP_TO: "v_store_up_to({0}, {1}, x, {2})",
    V.STORE_CHANNEL: "v_store_channel({type}, {0}, {2}, {1})",
    V.STORE_CHANNELS: "v_store_channels({0}, {1}, {2}, {3})",
    V.STORE_THRICE: "v_store_thrice({0}, {1})",
    V.STORE_FOLDED: "v_store_folded({type}, {3}, totals{1}, px_turn + {2} * V{bits}, {0})",
}
"""Numbers count the operands, and then the constants. The rest are `v_NAME_TYPE(operands)`."""
_PREFIX = frozenset({V.REINTERPRET, V.NEG, V.NOT})
_BY_NAME = frozenset(
    {
        V.EACH,
        V.IN_ORDER,
        V.IN_ORDER_TWICE,
        V.REVERSE,
        V.STORE_CHANNELS,
        V.STORE_THRICE,
        V.UNPACK_MASK,
        V.GATHER,
        V.GATHER_PAIRS,
        V.PREFETCH,
        V.LOOK_UP,
    }
)
"""Their macros repeat their operands or take their addresses, and those therefore get names."""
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
        where = [*printer(plan, columns[0], columns[-1]), str(len(columns))]
        length = _count(loop, printer.operand(loop.length))
        sizes = [_lanes(loop.vectors.unit), str(element_size), str(lane_size), *printer(limit)]
        lines += c.call("V_PLAN_WINDOWS", [*where, length, *sizes], ";")
    return lines


def vector_loop(loop: RowLoop, scalars: Printer, prefetches: list[Prefetch]) -> list[str]:
    """Statements that take `x` as far along the row as whole blocks can."""
    vectors = loop.vectors
    assert vectors
    block, count = _lanes(vectors.unit), _count(loop, "count")
    printer = VectorPrinter(scalars, block)
    numbers = dict(enumerate(prefetches, 1))
    in_runs = bool(vectors.body.ahead or vectors.shortcuts)
    has_turns = in_runs or vectors.abreast > 1
    turn = f"abreast * {block}" if has_turns else block
    paced = block if in_runs else turn
    fetches = [f"PX_FETCH(ahead{n}, {each.usual} * {paced});" for n, each in numbers.items()]
    if loop.folds:
        blocks = _folds(loop, printer.inner(), count)
    elif in_runs:
        blocks = c.braced(f"V_RUNS(x, {count}, {turn})", _run(vectors, printer, fetches))
    else:
        stores = printer.inner().print(vectors.body.stores, vectors.body.order)
        stores = c.braced(f"V_ABREAST(x, {block})", stores) if has_turns else stores
        blocks = c.braced(f"V_BLOCKS(x, {count}, {turn})", [*fetches, *stores])
    ahead = [f"PX_PACE(ahead{n}, {paced}, count);" for n in numbers]
    before = [*scalars.lines, *ahead, *blocks]
    usable = [f"v_windows_usable({scalars.operand(window.plan)})" for window in vectors.windows]
    lines = c.braced(f"if ({' && '.join([f'{count} >= {turn}', *usable])})", before)
    return [*[f"enum {{ abreast = PX_ABREAST({vectors.abreast}) }};"] * has_turns, *lines]


def _is_scalar(expr: Expr) -> bool:
    return not isinstance(expr, Vector)


def _vector_operands(expr: Vector) -> tuple[Expr, ...]:
    """A shift of all lanes by one count takes it as a scalar, which is cheaper."""
    last = expr.args[-1] if expr.opcode in (V.SHL, V.SHR) else None
    return expr.args[:1] if isinstance(last, Vector) and last.opcode is V.SPLAT else expr.args


def _folds(loop: RowLoop, printer: VectorPrinter, count: str) -> list[str]:
    assert loop.vectors
    starts, steps, ends, partials = [], [], [], loop.vectors.partials
    body = printer.print([*loop.vectors.body.stores, *(part for each in partials for part in each)])
    integers = [(n, write) for n, write in enumerate(loop.writes, 1) if not write.folds_floats]
    for (n, write), (so_far, start, new) in zip(integers, partials, strict=True):
        kind, macro = c.element_type(write.row.dtype), f"PX_{write.fold}".upper()
        lanes, first = so_far.dtype, f"part{n}[0]"
        starts.append(f"v{lanes} part{n} = {printer.texts[start]};")
        steps.append(f"part{n} = {printer.texts[new]};")
        if write.fold is Op.ADD:
            ends.append(f"V_FOLD_INTO_FIRST(PX_ADD, v{lanes}, part{n});")
            first = f"(int{8 * lanes.size}_t){first}" if write.value.lo < 0 else first
        elif lanes.size < 8:
            ends.append(f"V_EXTREME_INTO_FIRST({write.fold}, {lanes}, part{n});")
        else:
            ends.append(f"V_EACH_INTO_FIRST({macro}, part{n});")
        ends.append(f"total{n} = ({kind}){macro}(total{n}, ({kind}){first});")
    span = printer.block
    if loop.vectors.body.stores:
        span = f"PX_MAX({span}, {REDUCTION_LANES})"
        head = f"V_WHOLE_ROUNDS(x, {count}, {span}, {printer.block}, {FOLDED_AT_ONCE})"
    else:
        head = f"V_WHOLE_BLOCKS(x, {count}, {span}, {FOLDED_AT_ONCE})"
    chunk = [*starts, *c.braced(head, [*body, *steps]), *ends]
    return c.braced(f"while (x + {span} <= {count})", chunk)


def _run(loop: VectorLoop, printer: VectorPrinter, fetches: list[str]) -> list[str]:
    """The passes over a run of blocks."""

    def passes(
        body: Body, first_lines: list[str], mask: Expr | None
    ) -> tuple[list[str], list[str]]:
        """Those up to the one that finds the mask, and the rest."""
        head, kept = f"V_IN_RUN(i, x, {printer.block})", dict[Expr, str]()
        arrays, loops = list[str](), list[list[str]]()
        for values in body.ahead or [()]:
            each, masks = printer.inner(kept), [mask] if mask and not loops else []
            lines = [*([] if loops else first_lines), *each.print([*values, *masks])]
            for expr in values:
                name = f"kept{len(kept) + 1}"
                arrays.append(f"V_KEPT(v{expr.dtype}, {name});")
                lines.append(f"{name}[i] = {each.texts[expr]};")
                kept[expr] = f"{name}[i]"
            lines += [f"V_END_RUN_UNLESS({each.texts[expr]});" for expr in masks]
            loops.append(c.braced(head, lines) if lines else [])
        loops.append(c.braced(head, printer.inner(kept).print([*body.prefetches, *body.stores])))
        return [*arrays, *loops[0]], [line for lines in loops[1:] for line in lines]

    run: list[str] = []
    for mask, body in loop.shortcuts:
        before, rest = passes(body, fetches, mask)
        *rest, _ = c.braced("if (V_ANY_IN_RUN())", rest)
        run, fetches = [*run, *c.braced("", [*before, *rest, "    continue;", "}"])], []
    run += ["V_SHORTEN_RUN();"] * bool(loop.shortcuts)
    return [*run, *(line for lines in passes(loop.body, fetches, None) for line in lines)]


class VectorPrinter:
    """What holds for the whole row goes to the lines of `scalars`, before the loop."""

    def __init__(self, scalars: Printer, block: str) -> None:
        self._scalars, self.block = scalars, block
        self._numbers, self._fixed = itertools.count(1), dict[Expr, str]()
        self.texts: dict[Expr, str] = {}
        self._bare: set[Expr] = set()
        """Those whose text needs brackets beside an operator."""

    def inner(self, known: Mapping[Expr, str] | None = None) -> VectorPrinter:
        """A printer for one loop, which finds the `known` values under these texts."""
        inner = VectorPrinter(self._scalars, self.block)
        inner._numbers, inner._fixed = self._numbers, self._fixed
        inner.texts |= known or {}
        return inner

    def print(self, roots: Sequence[Expr], first: Sequence[Expr] = ()) -> list[str]:
        """The statements after which `texts` has the roots. Of their operands, these go `first`."""
        self.texts |= self._fixed
        found = walk([*first, *roots], lambda expr: _is_scalar(expr) or expr in self.texts)
        order = [e for e in found if isinstance(e, Vector) and e not in self.texts]
        uses = Counter([*roots, *(arg for expr in order for arg in _vector_operands(expr))])
        named = {arg for expr in order if expr.opcode in _BY_NAME for arg in expr.args}
        lines: list[str] = []
        for expr in filter(uses.__contains__, order):
            text = self._text(expr)
            if expr.opcode.name.startswith(("STORE", "PREFETCH")):
                lines.append(f"{text};")
                continue
            plain = self._number(expr) is not None or expr.opcode is V.PARTIAL
            shared = uses[expr] > 1 or is_fixed(expr) or len(text) > _LONGEST
            if expr in named or (shared and not plain):
                name = f"v{next(self._numbers)}"
                where = self._scalars.lines if is_fixed(expr) else lines
                where.append(f"const v{expr.dtype} {name} = {text};")
                text = name
                if is_fixed(expr):
                    self._fixed[expr] = name
            elif expr.opcode in _INFIX or expr.opcode in (V.COLUMNS, V.NEG):
                self._bare.add(expr)
            self.texts[expr] = text
        return lines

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
            f"({self.texts[expr]})" if beside_operator and expr in self._bare else self.texts[expr]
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
            words = {
                "type": f"v{lanes}",
                "lanes": lanes,
                "bits": bits,
                "half_bits": bits // 2,
                "block": self.block,
            }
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
