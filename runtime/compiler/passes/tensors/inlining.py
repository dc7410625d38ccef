"""Decides which tensors are stored. The rest are constants, or become part of their readers."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Mapping
from functools import partial

from pixloom.runtime.compiler.passes.program import ImageProgram
from pixloom.runtime.compiler.passes.tensors import indices
from pixloom.runtime.compiler.passes.tensors.indices import Inside
from pixloom.runtime.compiler.passes.tensors.look_ups import with_whole_tables
from pixloom.runtime.compiler.passes.tensors.siblings import joined_sums
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.element_semantics import constant_value
from pixloom.runtime.ir.elements import (
    Axis,
    Compute,
    Element,
    axes_in,
    changed,
    inner_nodes,
    is_operand,
    substituted,
)
from pixloom.runtime.ir.expr import Expr, Fill, rewrite, walk
from pixloom.runtime.ir.images import Data
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Const, Pointwise

_LARGE = 200
"""An element of this many operations is stored, so that compiles stay linear."""


def inline_tensors(program: ImageProgram, target: Target) -> ImageProgram:
    if not any(isinstance(expr, Compute) for expr in program.became):
        return program
    program = program.rewritten(rewrite(program.roots, _plain))
    while True:  # a tensor with two readers has one, once those have become one
        before = program.roots
        program = _inlined(program)
        if program.roots == before and (joined := joined_sums(before)):
            program = program.rewritten(rewrite(before, lambda e: joined.get(e, e)))
        if program.roots == before:
            return program.rewritten(rewrite(program.roots, partial(_ready, _sizes(program))))


def elements_of(tensor: Compute) -> list[Element]:
    return [expr for expr in inner_nodes(tensor.args) if isinstance(expr, Element)]


def readings(program: ImageProgram) -> tuple[Counter[Expr], set[Expr]]:
    """How many elements read each tensor, and the tensors that anything else needs."""
    count, whole = Counter[Expr](), set(program.roots)
    for expr in filter(is_operand, walk(program.roots)):
        if isinstance(expr, Compute):
            count.update(element.source for element in elements_of(expr))
        else:
            whole.update(expr.args)
    return count, whole


def is_small_table(length: int, expr: Expr) -> bool:
    """Whether a table of this length is about the size of the constants that it comes from."""
    tables = (each for each in walk([expr]) if isinstance(each, Data))
    return length <= 4096 + 4 * sum(math.prod(table.shape) for table in tables)


def _plain(expr: Expr) -> Expr:
    """Arithmetic on whole tensors becomes a tensor too, and what is constant becomes data."""
    if isinstance(expr, Element):
        return _proven(expr.with_args([_as_data(expr.source), *expr.args[1:]]))
    if isinstance(expr, Pointwise) and expr.grid and expr.channels == 1:
        return _by_element(expr)
    return _with_scalars_in_memory(expr) if isinstance(expr, Compute) else expr


def _as_data(source: Expr) -> Expr:
    height, width = source.size
    if isinstance(source, Data) or not isinstance(height, Const) or not isinstance(width, Const):
        return source
    tensors = source.operands if isinstance(source, Compute) else source.args
    if any(each.grid and not isinstance(each, Data | Fill | Pointwise) for each in tensors):
        return source
    values = constant_value(source) if is_small_table(height.hi * width.hi, source) else None
    if values is None:
        return source
    return Data.make(source.dtype, (height.value, width.value, 1), values.tobytes())


def _proven(element: Expr) -> Expr:
    """With no check, or with the one that a margin may spare."""
    if not indices.needs_check(element):
        return element
    assert isinstance(element, Element)
    inside = all(map(indices.fits, element.indices, element.shape))
    return indices.checked(element) if inside or element.outside is None else element


def _by_element(point: Pointwise) -> Expr:
    operands = [arg.source if isinstance(arg, Fill) else arg for arg in point.args]
    shapes = {each.shape if isinstance(each, Compute) else None for each in operands if each.grid}
    if len(shapes) != 1 or (shape := shapes.pop()) is None:
        return point
    value = point.with_args(indices.whole(each, shape) if each.grid else each for each in operands)
    return _with_scalars_in_memory(Compute.make(value, shape))


def _with_scalars_in_memory(tensor: Expr) -> Expr:
    """A tensor's loops take sizes and tunables as they are, and any other scalar from an array."""
    assert isinstance(tensor, Compute)
    scalars = {
        scalar: Inside.make(ar.on_grid(scalar, ar.POINT_GRID), (), ())
        for scalar in tensor.operands
        if not scalar.grid and (scalar.varies or any(e.channels > 1 for e in walk([scalar])))
    }
    return tensor.with_args(substituted(arg, scalars) for arg in tensor.args) if scalars else tensor


def _inlined(program: ImageProgram) -> ImageProgram:
    count, whole = readings(program)
    private: set[Expr] = set()
    new: dict[Expr, Expr] = {}
    for expr in walk(program.roots):
        new[expr] = rebuilt = expr.with_args(new[arg] for arg in expr.args)
        if isinstance(rebuilt, Compute):
            rule = partial(_taken_in, rebuilt, private)
            new[expr] = rebuilt.with_args(changed(arg, rule) for arg in rebuilt.args)
            if count[expr] == 1 and expr not in whole:
                private.add(new[expr])
    return program.rewritten(new)


def _taken_in(reader: Compute, private: Collection[Expr], element: Expr) -> Expr:
    """An element as the expression that defines it, if that repeats no work."""
    if not isinstance(element, Element) or not isinstance(source := element.source, Compute):
        return element
    if source.fold is not None:
        return element
    view = source.value if isinstance(source.value, Element) else None
    if indices.needs_check(element):
        return _past_transposition(element, source)
    at = indices.reshaped(element.indices, element.shape, source.shape)
    value = indices.simplified(substituted(source.value, dict(zip(source.axes, at, strict=True))))
    if view and len([e for e in inner_nodes([view]) if isinstance(e, Element)]) == 1:
        straight = isinstance(value, Element) and all(map(indices.is_affine, value.indices))
        return _proven(value) if straight or reader.fold is None else element
    if reader.fold is not None and any(_is_fold(each.source) for each in elements_of(source)):
        return element  # it finishes that reduction, and is most often narrower
    once = source in private and _reads_once(reader, at) and len(inner_nodes([value])) < _LARGE
    return changed(value, _proven) if once else element


def _is_fold(source: Expr) -> bool:
    return isinstance(source, Compute) and source.fold is not None


def _reads_once(reader: Compute, at: list[Expr]) -> bool:
    """Whether no two places along the reader's axes are likely to read the same element."""
    axes = {axis for axis in reader.axes if isinstance(axis, Axis)}
    if reader.fold is not None:
        return axes <= set(at)
    parts = {indices.division(e): e.args[0] for e in inner_nodes(at) if indices.division(e)}
    repeats = any(part and not part[1] and (part[0], True) not in parts for part in parts)
    return axes <= set(axes_in(*at)) and not repeats


def _past_transposition(element: Element, source: Compute) -> Expr:
    """A read with a margin goes to the tensor that a transposition comes from."""
    view = source.value
    if not isinstance(view, Inside) or element.shape != source.shape:
        return element
    places = dict(zip(source.axes, element.indices, strict=True))
    sizes = dict(zip(source.axes, source.shape, strict=True))
    same = Counter(zip(view.indices, view.shape, strict=True)) == Counter(sizes.items())
    if not same or len(places) < source.rank:
        return element
    return Element.make(
        view.source, map(places.__getitem__, view.indices), view.shape, element.outside
    )


def _sizes(program: ImageProgram) -> dict[Expr, Expr]:
    """The open sizes that a check pins to one number, as a network does with those of its input."""
    equal = (check.condition.args for check in program.job.checks if check.condition.op is Op.EQ)
    pairs = (pair for a, b in equal for pair in ((a, b), (b, a)) if isinstance(pair[1], Const))
    return {size: number for size, number in pairs if size.dtype.is_integer and not size.grid}


def _in_own_shape(sizes: Mapping[Expr, Expr], element: Inside) -> Expr:
    """An element in the shape of its source, with these numbers for sizes."""
    groups = (element.indices, element.shape, indices.own_shape(element.source))
    roots = [expr for group in groups for expr in group]

    def is_leaf(expr: Expr) -> bool:
        """An axis with another extent would no longer be its tensor's."""
        return expr in sizes or isinstance(expr, Axis) or bool(expr.grid)

    new = rewrite(roots, lambda e: sizes.get(e, e), is_leaf)
    at, shape, own = ([new[expr] for expr in group] for group in groups)
    return Inside.make(element.source, indices.reshaped(at, shape, own), own)


def _ready(sizes: Mapping[Expr, Expr], tensor: Expr) -> Expr:
    """Each element is `Inside` its source's own shape, or reads the margin of a stored tensor."""
    if not isinstance(tensor, Compute):
        return tensor

    def settled(expr: Expr) -> Expr:
        if isinstance(expr, Inside):
            return _in_own_shape({} if isinstance(expr.source, Compute) else sizes, expr)
        if not isinstance(expr, Element):
            return expr
        source = expr.source
        if tensor.fold is None or isinstance(source, Data) or not indices.margins(expr):
            return changed(indices.checked(expr), settled)
        if not isinstance(source, Compute) or source.shape != expr.shape:
            source = Compute.make(settled(indices.whole(source, expr.shape)), expr.shape)
        return expr.with_args([source, *expr.args[1:]])

    return tensor.with_args(changed(with_whole_tables(arg), settled) for arg in tensor.args)
