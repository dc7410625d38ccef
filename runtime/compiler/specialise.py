"""Simplifies a stage's loops: choices that hold for a row, like channels, and narrow lanes."""

from __future__ import annotations

from collections import Counter

from pixloom.runtime.compiler.gathers import is_fixed, rewritten
from pixloom.runtime.compiler.plan import Variant, Write
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.build import const, make, rewrite
from pixloom.runtime.ir.dtypes import boolean, s16, u16
from pixloom.runtime.ir.expr import Expr, walk

_MOST_SPLITS = 2
"""Each split doubles the code of a stage."""
_WORTH_SPLITTING = 3


def specialise(variants: list[Variant], x: Expr) -> tuple[Variant, ...]:
    for _ in range(_MOST_SPLITS):
        variants = [part for variant in variants for part in _split(variant)]
    if len({variant[1:] for variant in variants}) == 1:
        variants = variants[:1]
    return tuple(_flattened(rewritten(v, _narrowed), x) for v in variants)


def _size(variant: Variant) -> int:
    return sum(not is_fixed(e) for e in walk([w.value for w in variant.writes], is_fixed))


def _split(variant: Variant) -> list[Variant]:
    """Make two loops of one that chooses the same way at every pixel, if that saves work."""
    nodes = walk([write.value for write in variant.writes], is_fixed)
    choices = Counter(
        e.args[0] for e in nodes if e.op == "select" and not is_fixed(e) and is_fixed(e.args[0])
    )
    best, most = [variant], _WORTH_SPLITTING - 1
    for condition, _ in choices.most_common(4):
        sides = [
            rewritten(variant, lambda e, c=condition, v=value: const(v, boolean) if e is c else e)
            for value in (1, 0)
        ]
        if (saved := _size(variant) - min(map(_size, sides))) > most:
            both = ar.every([variant.condition, condition])
            best, most = [sides[0]._replace(condition=both), sides[1]], saved
    return best


def _flattened(variant: Variant, x: Expr) -> Variant:
    """Treat the row as one long channel, if each channel is computed alike from its own kind."""
    n = variant.writes[0].step
    if n <= 1:
        return variant
    flat = make("index", (), x.attr._replace(hi=(x.hi + 1) * n - 1))
    values = set()
    for write in variant.writes:

        def shifted(expr: Expr, channel: int = write.offset) -> Expr:
            if expr.op != "load" or expr.args[1] is not x:
                return expr
            if expr.attr.step != n or (expr.attr.offset - channel) % n:
                return expr
            return make(
                "load",
                (expr.args[0], flat),
                expr.attr._replace(step=1, offset=expr.attr.offset - channel),
            )

        values.add(value := rewrite([write.value], shifted, is_fixed)[write.value])
        if len(values) > 1 or x in walk([value], is_fixed):
            return variant
    return Variant(
        variant.condition, ar.mul(variant.length, n), (Write(variant.writes[0].row, 1, 0, value),)
    )


def _narrowed(expr: Expr) -> Expr:
    """An equal form whose steps all fit the lanes of its operands."""
    inner = expr.args[0] if expr.args else expr
    if expr.op == "shr" and inner.op == "mul" and expr.args[1].op == "const" and not is_fixed(expr):
        return _high_half(inner, expr.args[1].value) or expr
    if inner.op != "sub" or inner.dtype.is_float or is_fixed(expr):
        return expr
    a, b = inner.args
    if inner.dtype.size <= max(a.dtype.size, b.dtype.size):
        return expr
    if expr.op == "abs":
        return ar.sub(make("max", (a, b)), make("min", (a, b)))
    if expr.op == "max" and expr.args[1].lo == expr.args[1].hi == 0:
        return ar.sub(make("max", (a, b)), b)
    return expr


def _high_half(product: Expr, shift: int) -> Expr | None:
    """A shifted product of 16-bit factors as the high half that vector units give directly."""
    scale = 1 << max(16 - shift, 0)
    fixed_first = sorted(product.args, key=lambda factor: not is_fixed(factor))
    for scaled, other in (fixed_first, fixed_first[::-1]) * (product.dtype.size > 2):
        lo, hi = min(scaled.lo * scale, other.lo), max(scaled.hi * scale, other.hi)
        if u16.holds(lo, hi) or s16.holds(lo, hi):
            high = make("mulhi", (other, ar.mul(scaled, scale)))
            return ar.binary("shr", high, max(shift - 16, 0))
    return None
