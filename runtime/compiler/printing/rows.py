"""Prints the functions that compute one row: a loop in vectors, and then the plain one."""

from __future__ import annotations

import math

from pixloom.runtime.compiler.plan.rows import Index, RowAddress, is_fixed
from pixloom.runtime.compiler.plan.stages import (
    MOVED_BYTES,
    TRANSPOSED_ROWS,
    Move,
    Prefetch,
    Primitive,
    PrimitiveOp,
    RowLoop,
    Transposition,
)
from pixloom.runtime.compiler.plan.storage import Storage
from pixloom.runtime.compiler.printing import text as c
from pixloom.runtime.compiler.printing.expressions import Printer, Text, element_index
from pixloom.runtime.compiler.printing.vectors import vector_loop
from pixloom.runtime.ir.dtypes import s64
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const, Named
from pixloom.runtime.ir.semantics import REDUCTION_LANES

Argument = Expr | Storage | Prefetch

_FLOAT_STARTS = {Op.ADD: 0.0, Op.MIN: math.inf, Op.MAX: -math.inf}


def row_function(
    name: str, loop: RowLoop, prefetches: list[Prefetch]
) -> tuple[list[str], list[Argument]]:
    """A loop's function, and what to pass it."""
    nodes = walk([*loop.roots, *(window.plan for window in loop.windows)], is_fixed)
    targets = list(dict.fromkeys(write.row for write in loop.writes))
    fixed = [e for e in nodes if is_fixed(e) and not isinstance(e, Const)]
    names, plain_nodes = c.Names(), set(loop.nodes)
    printer = Printer(lambda store: store.name, nests=True)
    parameters = []
    for position, row in enumerate(targets):
        printer.name(row, f"out{position if len(targets) > 1 else ''}")
        parameters.append(f"{c.element_type(row.dtype)} *restrict {printer.known[row].code}")
    for expr in fixed:
        if isinstance(expr, RowAddress):
            store, dy = expr.storage, expr.dy
            side = f"{'up' if dy < 0 else 'down'}{abs(dy)}" if dy else "in"
            label = names(expr, store.name, side)
            parameters.append(f"const {c.element_type(expr.dtype)} *restrict {label}")
        else:
            label = names(expr, expr.name if isinstance(expr, Named) else "fixed", "value")
            parameters.append(f"{c.value_type(expr.dtype)} {label}")
        printer.name(expr, label)
        parameters[-1] += " PX_FOR_VECTORS" * (expr not in plain_nodes)
    for expr in nodes:
        if isinstance(expr, Index) and not is_fixed(expr):
            printer.name(expr, "x", s64)
    prefetches = prefetches if loop.vectors else []
    parameters += [f"px_ahead ahead{n} PX_FOR_VECTORS" for n in range(1, len(prefetches) + 1)]
    before, plain, after = (_folds if loop.folds else _writes)(loop, printer.inner())
    body = ["ptrdiff_t x = 0;", *before]
    if loop.vectors:
        body += ["#if PX_VECTOR", *vector_loop(loop, printer.inner(), prefetches), "#endif"]
    head = "PX_REST(x, count)" if loop.vectors else "PX_SCALAR for (; x < count; x++)"
    body += [*c.braced(head, plain), *after]
    lines = c.function(f"PX_ROW_FUNCTION {name}", [*parameters, "ptrdiff_t count"], body)
    return lines, [*targets, *fixed, *prefetches, loop.length]


def _writes(loop: RowLoop, printer: Printer) -> tuple[list[str], list[str], list[str]]:
    """The statements before the plain loop, in it, and after it."""
    values = printer(*(write.value for write in loop.writes))
    for write, value in zip(loop.writes, values, strict=True):
        index = element_index(Text("x", s64), write.step, write.offset)
        plain, kind = (
            value.isidentifier() or write.row.dtype.is_float,
            c.element_type(write.row.dtype),
        )
        stored = value if plain else f"({kind})({value})"
        printer.lines.append(f"{printer.known[write.row].code}[{index}] = {stored};")
    return [], printer.lines, []


def _folds(loop: RowLoop, printer: Printer) -> tuple[list[str], list[str], list[str]]:
    before, after = [], []
    values = printer(*(write.value for write in loop.writes))
    for n, (write, value) in enumerate(zip(loop.writes, values, strict=True), 1):
        like, macro, kind = write.value, f"PX_{write.fold}".upper(), c.element_type(write.row.dtype)
        result = f"{printer.known[write.row].code}[{write.offset}]"
        if write.fold and write.folds_floats:
            first = c.literal(_FLOAT_STARTS[write.fold], write.row.dtype)
            before.append(f"PX_START_TOTALS({kind}, totals{n}, {REDUCTION_LANES}, {first});")
            total = f"PX_TOTAL(totals{n}, x)"
            after.append(f"PX_JOIN_TOTALS({macro}, {result}, totals{n});")
        else:
            start = like.hi if write.fold is Op.MIN else like.lo if write.fold is Op.MAX else 0
            total = f"total{n}"
            before.append(f"{kind} {total} = {c.literal(start, like.dtype)};")
            after.append(f"{result} = {total};")
        printer.lines.append(f"{total} = ({kind}){macro}({total}, ({kind})({value}));")
    return before, printer.lines, after


def primitive_function(
    name: str, primitive: Primitive | Move | Transposition
) -> tuple[list[str], list[Argument]]:
    source, target = primitive.source, primitive.target
    if isinstance(primitive, Transposition):
        sizes = ["ptrdiff_t first", "ptrdiff_t height", "ptrdiff_t width"]
        arguments = [
            str(primitive.channels * source.dtype.size),
            str(TRANSPOSED_ROWS),
            *(str(int(m)) for m in primitive.mirrored),
        ]
        body = c.call("PX_TRANSPOSE", ["out", "in", "first", "height", "width", *arguments], ";")
        lines = c.function(f"PX_ROW_FUNCTION {name}", ["px_rows out", "px_rows in", *sizes], body)
        return lines, [target.storage, source.storage, primitive.first, *primitive.size]
    kind = c.element_type(target.dtype)
    parameters = [
        f"{kind} *restrict out",
        f"const {c.element_type(source.dtype)} *restrict in",
        "ptrdiff_t width",
    ]
    if isinstance(primitive, Move):
        parameters.append("ptrdiff_t first")
        lines = c.function(f"PX_ROW_FUNCTION {name}", parameters, _move(primitive))
        return lines, [target, source, primitive.width, primitive.first]
    op, n = primitive.op, primitive.channels
    if op is PrimitiveOp.HISTOGRAM:
        body = [f"PX_COUNT(out, in, width, {n}, {target.storage.grid.width.hi});"]
    else:
        body = [f"px_{op.value}_row(out, in, width);"]
    return c.function(f"PX_ROW_FUNCTION {name}", parameters, body), [
        target,
        source,
        primitive.width,
    ]


def _move(move: Move) -> list[str]:
    """A shuffle reads and writes more than its whole pixels, so a plain loop takes the last few."""
    size, step, channels = move.source.dtype.size, move.source.storage.channels, len(move.order)
    pixels = MOVED_BYTES // (size * max(step, channels))
    touched = -(MOVED_BYTES // -(size * min(step, channels)))
    at = f"{step} * (first {'+' if move.direction > 0 else '-'} x)"
    # Backwards, the bytes that are read end with the first pixel.
    before = 0 if move.direction > 0 else MOVED_BYTES // size - step
    elements = [before + move.direction * step * i + n for i in range(pixels) for n in move.order]
    places = [size * element + byte for element in elements for byte in range(size)]
    places += [0] * (MOVED_BYTES - len(places))
    ends = [f"&out[{channels} * x]", f"&in[{at}{f' - {before}' * bool(before)}]"]
    shuffle = c.call("PX_MOVE", [*ends, *map(str, places)], ";")
    plain = [f"out[{channels} * x + {i}] = in[{at} + {n}];" for i, n in enumerate(move.order)]
    return [
        "ptrdiff_t x = 0;",
        "#if PX_VECTOR",
        *c.braced(f"PX_UNROLLED for (; x <= width - {touched}; x += {pixels})", shuffle),
        "#endif",
        *c.braced("PX_SCALAR for (; x < width; x++)", plain),
    ]
