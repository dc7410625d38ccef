"""Prints a fused group: the loop down a band that calls each stage's row function in turn."""

from __future__ import annotations

from pixloom.runtime.compiler import c_text as c
from pixloom.runtime.compiler.c_expr import Printer
from pixloom.runtime.compiler.c_rows import reduction_function, row_function
from pixloom.runtime.compiler.lower import BAND, row_index, row_of
from pixloom.runtime.compiler.plan import Group, Ring, Stage, Store
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.expr import Expr, X, Y, walk


def print_group(group: Group, prefix: str, names: c.Names, printer: Printer) -> list[str]:
    """Append the group function's body to the printer's lines, and give its row functions."""
    printer.name(BAND, "band")
    widths = [ring.grid.width for ring in group.rings if ring.left or ring.right]
    printer.declare(_uniform([*group.roots, *widths]))
    for ring in group.rings:
        if (outside := ring.border.outside) is not None:
            value = c.literal(outside.value, ring.dtype)
            kind, name = c.element_type(ring.dtype), printer.store_name(ring)
            printer.lines.append(
                f"PX_FILL_RING({kind}, {name}, {ring.slots}, {ring.margin.value}, {value});"
            )
    for stage in group.histograms:
        counts = ar.mul(stage.target.grid.width, stage.target.channels)
        row, count = printer(row_of(stage.target, BAND), counts)
        printer.lines.append(f"PX_CLEAR({row}, {count});")
    common, every = printer(group.common_steps, group.all_steps)
    printer.lines += [
        f"const px_span steps = px_share({common}, {every}, band, bands);",
        "if (steps.start == steps.stop) return 0;",
    ]
    functions: list[str] = []
    body: list[str] = []
    for stage in group.stages:
        body += _stage(stage, prefix, names, printer, functions)
    first = f"steps.start - {group.warm_up}" if group.warm_up else "steps.start"
    printer.lines += c.braced(f"for (int32_t step = {first}; step < steps.stop; step++)", body)
    return functions


def _uniform(roots: list[Expr]) -> list[Expr]:
    """The largest parts that are the same for every pixel: a band computes them once."""

    def is_uniform(expr: Expr) -> bool:
        return not expr.varies & (X | Y)

    return [expr for expr in walk(roots, is_uniform) if is_uniform(expr)]


def _describe(stage: Stage) -> str:
    target = stage.target
    kind = f"{target.dtype}{f' x {target.channels}' if target.channels > 1 else ''}"
    where = f"the buffer {target.name}"
    if isinstance(target, Ring):
        where = f"a ring of {target.rows} row{'s' * (target.rows > 1)}"
    return f"{', '.join(stage.nodes) or 'Copy ' + stage.name}: {kind} into {where}."


def _stage(
    stage: Stage, prefix: str, names: c.Names, outer: Printer, functions: list[str]
) -> list[str]:
    printer, y = outer.inner(), row_index(stage.height)
    printer.name(y, "y")
    calls = []
    for position, variant in enumerate(stage.variants or [None]):
        name = prefix + names((stage, position), stage.name, "row")
        if variant is not None:
            lines, arguments = row_function(name, variant)
        else:
            assert stage.reduction is not None
            lines, arguments = reduction_function(name, stage.reduction)
        functions += [*c.comment(_describe(stage)), *lines]
        calls.append((name, arguments))
    conditions = printer(*(variant.condition for variant in stage.variants[:-1]))
    for position, (name, arguments) in enumerate(calls):
        if len(calls) == 1:
            printer.lines += _call(name, arguments, printer)
            continue
        head = f"if ({conditions[position]})" if position < len(conditions) else ""
        head = f"{printer.lines.pop()} else {head}".rstrip() if position else head
        printer.lines += c.braced(head, _call(name, arguments, printer))
    if (
        isinstance(ring := stage.target, Ring)
        and (ring.left or ring.right)
        and not ring.border.outside
    ):
        row, width = printer(row_of(ring, y), ring.grid.width)
        arguments_text = f"{c.element_type(ring.dtype)}, {row}, {width}, {ring.channels}"
        macro = f"PX_{ring.border.mode.upper()}_SIDES"
        printer.lines.append(f"{macro}({arguments_text}, {ring.left}, {ring.right});")
    (height,) = outer(stage.height)
    head = f"PX_ROWS(y, step, steps, {stage.rate}, {stage.lead}, {stage.behind}, {height})"
    return [*c.comment(_describe(stage)), *c.braced(head, printer.lines)]


def _call(name: str, arguments: list[Expr | Store], outer: Printer) -> list[str]:
    printer = outer.inner()
    exprs = [argument for argument in arguments if isinstance(argument, Expr)]
    texts = dict(zip(exprs, printer(*exprs), strict=True))
    passed = [texts[a] if isinstance(a, Expr) else printer.store_name(a) for a in arguments]
    return [*printer.lines, *c.call(name, passed, ";")]
