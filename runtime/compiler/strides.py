"""Completes strided loads. A vectoriser takes whole groups of elements well, and gaps badly."""

from __future__ import annotations

from pixloom.runtime.compiler.gathers import is_fixed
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
    touched, gaps = [], False
    for loads in strided.values():
        model = loads[min(loads)]
        store, step = model.args[0].attr.store, model.attr.step
        has_slack = isinstance(store, Ring) and step * store.dtype.size <= ALIGNMENT
        anchor = min(loads) if has_slack else 0
        starts = dict.fromkeys(offset - (offset - anchor) % step for offset in sorted(loads))
        missing = [end for start in starts for end in (start, start + step - 1) if end not in loads]
        if has_slack or step == store.channels:
            touched += [make("load", model.args, model.attr._replace(offset=n)) for n in missing]
        else:
            gaps |= bool(missing)
    return variant._replace(touched=tuple(touched), gaps=gaps)
