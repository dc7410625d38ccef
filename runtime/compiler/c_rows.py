"""Prints the functions that compute one row. They hold the loops that a C compiler vectorises."""

from __future__ import annotations

from pixloom.runtime.compiler import c_text as c
from pixloom.runtime.compiler.c_expr import Printer, Text, element_index
from pixloom.runtime.compiler.plan import ALIGNMENT, Reduction, Store, Variant
from pixloom.runtime.ir.dtypes import boolean, narrowest, s64
from pixloom.runtime.ir.expr import Expr, X, walk
from pixloom.runtime.ir.semantics import REDUCTION_LANES


def _is_fixed(expr: Expr) -> bool:
    return not expr.varies & X


def row_function(name: str, variant: Variant) -> tuple[list[str], list[Expr | Store]]:
    """A variant's function, and what to pass it."""
    nodes = walk([write.value for write in variant.writes], _is_fixed)
    targets = list(dict.fromkeys(write.row for write in variant.writes))
    fixed = [e for e in nodes if _is_fixed(e) and e.op != "const"]
    stores = dict.fromkeys(e.attr.store for e in nodes if e.op == "row" and not _is_fixed(e))
    names = c.Names()
    printer = Printer(lambda store: names(store, store.name, "rows"))
    parameters = []
    for position, row in enumerate(targets):
        printer.name(row, f"out{position if len(targets) > 1 else ''}")
        parameters.append(f"{c.element_type(row.dtype)} *restrict {printer.known[row].code}")
    for expr in fixed:
        if expr.op == "row":
            store, dy = expr.attr
            label = names(
                expr, store.name, f"{'up' if dy < 0 else 'down'}{abs(dy)}" if dy else "in"
            )
            parameters.append(f"const {c.element_type(expr.dtype)} *restrict {label}")
        else:
            label = names(
                expr, expr.attr.name if expr.op in ("symbol", "index") else "fixed", "value"
            )
            parameters.append(f"{c.value_type(expr.dtype)} {label}")
        printer.name(expr, label)
    parameters += [f"px_rows {printer.store_name(store)}" for store in stores]
    for expr in nodes:
        if expr.op == "index" and not _is_fixed(expr):
            printer.name(expr, "x", s64)
    values = printer(*(write.value for write in variant.writes))
    for write, value in zip(variant.writes, values, strict=True):
        index = element_index(Text("x", s64), write.step, write.offset)
        if not value.isidentifier() and not write.row.dtype.is_float:
            value = f"({c.element_type(write.row.dtype)})({value})"
        printer.lines.append(f"{printer.known[write.row].code}[{index}] = {value};")
    body = c.braced(_loop_head(variant, nodes), printer.lines, "});")
    lines = c.function(f"PX_ROW_FUNCTION {name}", [*parameters, "ptrdiff_t count"], body)
    return lines, [*targets, *fixed, *stores, variant.length]


def _loop_head(variant: Variant, nodes: list[Expr]) -> str:
    """Whole blocks, unless a load skips elements: a vector of those reads past its last one."""
    loads = [e for e in nodes if e.op == "load" and not _is_fixed(e)]
    offsets: dict[tuple[Expr, int], set[int]] = {}
    for load in loads:
        if load.args[1].op == "index":
            offsets.setdefault((load.args[0], load.attr.step), set()).add(load.attr.offset)
    if any((max(seen) - min(seen) + 1) % step for (_, step), seen in offsets.items()):
        return "PX_EACH(x, count,"
    widest = max(row.dtype.size for row in [variant.writes[0].row, *(e.args[0] for e in loads)])
    return f"PX_BLOCKS(x, count, {ALIGNMENT // widest},"


def reduction_function(name: str, reduction: Reduction) -> tuple[list[str], list[Expr | Store]]:
    op, source, target, width, like = reduction
    n, kind = like.channels, c.element_type(target.dtype)
    parameters = [
        f"{kind} *restrict out",
        f"const {c.element_type(source.dtype)} *restrict in",
        "ptrdiff_t width",
    ]
    if op == "histogram":
        body = [f"PX_COUNT(out, in, width, {n});"]
    else:
        lanes = target.dtype
        if op == "add" and not lanes.is_float:
            most = -(width.hi // -REDUCTION_LANES)
            lanes = narrowest(min(like.lo, 0) * most, max(like.hi, 0) * most)
        low, high = (0, 1) if lanes is boolean else lanes.limits
        start = c.literal({"add": 0.0 if lanes.is_float else 0, "min": high, "max": low}[op], lanes)
        arguments = f"{c.element_type(lanes)}, {kind}, {start}, {REDUCTION_LANES}, {n}"
        body = [f"PX_REDUCE(PX_{op.upper()}, {arguments}, out, in, width);"]
    return c.function(f"PX_ROW_FUNCTION {name}", parameters, body), [target, source, width]
