"""The indices of elements: as sums of axes, inside their bounds, and in their source's shape."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce

from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.elements import Axis, Compute, Element, changed
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops.linear import is_exact, linear
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const
from pixloom.runtime.limits import MAX_PIXELS, MAX_WINDOW

Factors = dict[Expr, int]
_DIVISIONS = (Op.FLOORDIV, Op.MOD, Op.SHR, Op.AND)


class Inside(Element):
    """An element whose indices are known to be in range."""


def whole(source: Expr, shape: Sequence[Expr]) -> Expr:
    """The element of a copy."""
    return Inside.make(source, (Axis.make(*axis) for axis in enumerate(shape)), shape)


def summands(index: Expr) -> tuple[Factors, int]:
    """An integer as multiples of what is no sum, and a constant."""
    factors, constant = linear(index, {})
    return {atom: n for atom, n in factors.items() if isinstance(atom, Expr)}, constant


def summed(factors: Factors, constant: int = 0) -> Expr:
    return reduce(ar.add, (ar.mul(atom, n) for atom, n in factors.items()), ar.term(constant))


def is_affine(index: Expr) -> bool:
    return all(isinstance(atom, Axis) for atom in summands(index)[0])


def product(sizes: Iterable[Expr]) -> Expr:
    """It stops at twice the limit of a tensor's length, which keeps its range within 64 bits."""
    return reduce(
        lambda a, b: ar.minimum(ar.mul(a, ar.minimum(b, MAX_PIXELS)), 2 * MAX_PIXELS), sizes, ar.ONE
    )


def division(expr: Expr) -> tuple[int, bool] | None:
    """If it divides by a positive constant: that divisor, and whether it gives the remainder."""
    if expr.op not in _DIVISIONS or not is_exact(expr) or not isinstance(by := expr.args[1], Const):
        return None
    divisor = {Op.SHR: 1 << min(abs(by.value), 63), Op.AND: by.value + 1}.get(expr.op, by.value)
    if divisor < 2 or (expr.op is Op.AND and divisor & (divisor - 1)):
        return None
    return divisor, expr.op in (Op.MOD, Op.AND)


def simplified(root: Expr) -> Expr:
    """With the multiples of a divisor taken out of its divisions of axes."""

    def reduced(expr: Expr) -> Expr:
        if (found := division(expr)) is None:
            return expr
        (divisor, remainder), (factors, constant) = found, summands(expr.args[0])
        whole = {atom: n // divisor for atom, n in factors.items() if n % divisor == 0}
        if not any(isinstance(atom, Axis) for atom in whole):
            return expr
        rest = summed({a: n for a, n in factors.items() if a not in whole}, constant % divisor)
        if remainder:
            new = rest if 0 <= rest.lo <= rest.hi < divisor else ar.mod(rest, divisor)
        else:
            new = ar.add(summed(whole, constant // divisor), ar.floordiv(rest, divisor))
        return new if expr.lo <= new.lo and new.hi <= expr.hi else expr

    return changed(root, reduced)


def fits(index: Expr, size: Expr) -> bool:
    own = isinstance(index, Axis) and index.extent is size
    return own or (index.lo >= 0 and index.hi < size.lo)


def needs_check(expr: Expr) -> bool:
    return type(expr) is Element


def checked(element: Element) -> Expr:
    """With its clamps and its choice of `outside` written out."""
    conditions, indices = [], []
    for index, size in zip(element.indices, element.shape, strict=True):
        if not fits(index, size):
            conditions += [ar.ge(index, 0), ar.lt(index, size)]
            index = ar.clamp(index, 0, ar.sub(size, 1))
        indices.append(index)
    inside = Inside.make(element.source, indices, element.shape)
    if element.outside is None:
        return inside
    return ar.select(ar.every(conditions), inside, element.outside)


def margins(element: Element) -> list[tuple[Expr, Expr]] | None:
    """How far it reaches before and after each dimension, if a margin in memory can hold that."""
    found = []
    for index, size in zip(element.indices, element.shape, strict=True):
        factors, last = summands(index)
        if fits(index, size):
            found.append((ar.term(0), ar.term(0)))
            continue
        if not is_affine(index) or index.lo < -MAX_WINDOW:
            return None
        ends = (ar.mul(ar.sub(a.args[0], 1), n) for a, n in factors.items() if n > 0)
        after = ar.clamp(ar.sub(reduce(ar.add, ends, ar.term(last + 1)), size), 0, MAX_PIXELS)
        if after.lo > MAX_WINDOW:
            return None
        found.append((ar.term(max(-index.lo, 0)), after))
    return found


def own_shape(source: Expr) -> tuple[Expr, ...]:
    """Anything but a `Compute` is rows of elements."""
    if isinstance(source, Compute):
        return source.shape
    return source.size.height, ar.mul(source.size.width, source.channels)


def reshaped(indices: Sequence[Expr], old: Sequence[Expr], new: Sequence[Expr]) -> list[Expr]:
    """The indices of the same place in another shape."""
    had = [pair for pair in zip(indices, old, strict=True) if pair[1] is not ar.ONE]
    sizes = [size for size in new if size is not ar.ONE]
    first: list[Expr] = []
    last: list[Expr] = []
    while had and sizes and had[0][1] is sizes[0]:
        first.append(had.pop(0)[0])
        del sizes[0]
    while had and sizes and had[-1][1] is sizes[-1]:
        last.insert(0, had.pop()[0])
        del sizes[-1]
    place = ar.term(0)
    for index, size in had:
        place = ar.add(ar.mul(ar.minimum(place, MAX_PIXELS), size), index)
    while sizes:
        size = sizes.pop()
        last.insert(0, simplified(ar.mod(place, size)) if sizes else place)
        place = simplified(ar.floordiv(place, size))
        place = place if isinstance(size, Const) else ar.minimum(place, MAX_PIXELS)
    found = iter([*first, *last])
    return [ar.term(0) if size is ar.ONE else next(found) for size in new]
