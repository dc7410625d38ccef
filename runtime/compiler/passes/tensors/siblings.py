"""Joins narrow sums that weigh the same values, such as a detector's heads, to fill the lanes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from pixloom.runtime.compiler.passes.tensors import indices
from pixloom.runtime.compiler.passes.tensors.constants import as_data, constants_in
from pixloom.runtime.compiler.plan.nests import PANEL
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.elements import Axis, Compute, ExactProduct, axes_in, substituted
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const

_FEWEST_TERMS = 32
"""A shorter sum doesn't repay the copy out of the joined one."""


class _Sum(NamedTuple):
    """It keeps some axes of its values, and may have one more, along its results."""

    tensor: Compute
    value: Expr
    weight: Expr
    kept: list[Axis]
    results: Axis | None

    @property
    def width(self) -> int:
        return self.results.hi + 1 if self.results else 1

    @property
    def over(self) -> tuple[Expr, ...]:
        return self.tensor.extents[self.tensor.rank :]

    def renumbered(self, root: Expr, kept: int, result: Expr = ar.ONE) -> Expr:
        """With the folded axes after `kept` others, and an index for the axis of its results."""
        new: dict[Expr, Expr] = {old: Axis.make(n, old.extent) for n, old in enumerate(self.kept)}
        folded = zip(self.tensor.axes[self.tensor.rank :], self.over, strict=True)
        new |= {old: Axis.make(n, extent) for n, (old, extent) in enumerate(folded, kept)}
        return substituted(root, new | ({self.results: result} if self.results else {}))


def joined_sums(roots: Iterable[Expr]) -> dict[Expr, Expr]:
    """For each sum that has siblings, an equal tensor that reads their joined one."""
    families: dict[object, list[_Sum]] = defaultdict(list)
    for found in filter(None, map(_narrow_sum, walk(roots))):
        value = found.renumbered(found.value, len(found.kept) + 1)
        families[value, found.over, type(found.tensor.value)].append(found)
    return {old: new for sums in families.values() if sums[1:] for old, new in _joined(sums)}


def _narrow_sum(tensor: Expr) -> _Sum | None:
    if not isinstance(tensor, Compute) or tensor.fold is not Op.ADD:
        return None
    term, over = tensor.value, tensor.extents[tensor.rank :]
    is_product = term.op is Op.MUL or isinstance(term, ExactProduct)
    if not is_product or not isinstance(terms := indices.product(over), Const):
        return None
    if terms.value < _FEWEST_TERMS:
        return None
    constants = constants_in([term, tensor.start])
    weight, value = sorted(term.args, key=lambda factor: factor not in constants)
    kept = [axis for axis in axes_in(value) if axis.number < tensor.rank]
    own = [axis for axis in axes_in(weight, tensor.start) if axis.number < tensor.rank]
    if value in constants or not {weight, tensor.start} <= constants or set(own) & set(kept):
        return None
    if own[1:] or any(axis.extent.hi >= PANEL for axis in own):
        return None
    return _Sum(tensor, value, weight, kept, own[0] if own else None)


def _joined(sums: Sequence[_Sum]) -> Iterable[tuple[Expr, Expr]]:
    first, starts = sums[0], [0, *accumulate(each.width for each in sums)]
    count, rank = ar.term(starts[-1]), len(first.kept) + 1
    shape, results = [*(axis.extent for axis in first.kept), count], Axis.make(0, count)

    def table(parts: Sequence[Expr], over: Sequence[Expr]) -> Expr:
        entry = None
        for each, part, start in zip(sums, parts, starts, strict=False):
            own = each.renumbered(part, 1, ar.clamp(ar.sub(results, start), 0, each.width - 1))
            entry = own if entry is None else ar.select(ar.lt(results, start), entry, own)
        assert entry is not None
        at = (Axis.make(n, extent) for n, extent in enumerate([count, *over], rank - 1))
        data = as_data(Compute.make(entry, [count, *over]))
        return indices.Inside.make(data, at, [count, *over])

    value, weight = first.renumbered(first.value, rank), table([s.weight for s in sums], first.over)
    multiply = ExactProduct.make if isinstance(first.tensor.value, ExactProduct) else ar.mul
    start = table([each.tensor.start for each in sums], ())
    joined = Compute.folding(Op.ADD, multiply(value, weight), start, shape, first.over)
    for (tensor, _, _, kept, own), offset in zip(sums, starts, strict=False):
        element = indices.Inside.make(joined, [*kept, ar.add(own or 0, offset)], shape)
        element = ar.clamp(element, tensor.lo, tensor.hi) if tensor.dtype.is_integer else element
        yield tensor, Compute.make(element, tensor.shape)
