"""Completes strided loads. A vectoriser takes whole groups of elements well, and gaps badly."""

from __future__ import annotations

from pixloom.runtime.compiler.gathers import is_fixed, rewritten
from pixloom.runtime.compiler.plan import ALIGNMENT, Ring, Variant
from pixloom.runtime.ir.build import make
from pixloom.runtime.ir.expr import Expr, walk


def close_gaps(variant: Variant) -> Variant:
    """Also touch the first and last element of each group, where they are sure to be in memory."""
    if variant.passes:
        return variant
    strided: dict[tuple[object, ...], dict[int, Expr]] = {}
    for expr in walk([write.value for write in variant.writes], is_fixed):
        if expr.op == "load" and not is_fixed(expr) and expr.attr.step > 1:
            strided.setdefault((*expr.args, expr.attr.step), {})[expr.attr.offset] = expr
    moved: dict[Expr, Expr] = {}
    touched, gaps = [], False
    for loads in strided.values():
        model = loads[min(loads)]
        (row, x), step = model.args, model.attr.step
        has_slack = isinstance(row.attr.store, Ring) and step * row.dtype.size <= ALIGNMENT
        anchor = min(loads) if has_slack else 0
        for start in sorted({offset - (offset - anchor) % step for offset in loads}):
            # With an address of its own, a group can't be mistaken for parts of its neighbours.
            group = make("row", row.args, row.attr._replace(start=start))
            for n in range(step):
                load = make("load", (group, x), loads.get(start + n, model).attr._replace(offset=n))
                if start + n in loads:
                    moved[loads[start + n]] = load
                elif n in (0, step - 1) and (has_slack or step == row.attr.store.channels):
                    touched.append(load)
                elif n == step - 1:
                    gaps = True
    variant = rewritten(variant, lambda expr: moved.get(expr) or expr)
    return variant._replace(touched=tuple(touched), gaps=gaps)
