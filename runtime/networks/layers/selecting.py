"""Layers that rank, suppress or scatter. No formula gives one of their elements, so they loop."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pixloom.runtime.ir.dtypes import f32, s32
from pixloom.runtime.language import arrays
from pixloom.runtime.language import functions as fn
from pixloom.runtime.language.loops.source import library
from pixloom.runtime.language.loops.tracing import trace_call
from pixloom.runtime.networks import sizes
from pixloom.runtime.networks.layers import arranging
from pixloom.runtime.networks.layers.elementwise import each
from pixloom.runtime.networks.layers.quantising import real
from pixloom.runtime.networks.sizes import Size
from pixloom.runtime.networks.tensors import Tensor, compute, traced

JOINS: dict[str, Callable[[Any, Any], Any]] = {
    "none": lambda _, new: new,
    "add": operator.add,
    "mul": operator.mul,
    "min": fn.min,
    "max": fn.max,
}
"""What a scatter makes of an element and its update."""


def _looped(function: Any, **arguments: Any) -> Tensor:
    """Call a function in the loop language. It gets each tensor as a vector, and gives one."""
    given = {
        name: arranging.reshape(x, [-1]).value if isinstance(x, Tensor) else x
        for name, x in arguments.items()
    }
    return traced(trace_call(function, given, lambda result: {"dst": result})["dst"])


@library
def _ranked(numbers: Any, rows: Any, length: Any, count: Any) -> Any:
    places = arrays.empty(rows * count, s32)
    best = arrays.heap(number=numbers.dtype, from_end=s32, capacity=count)  # the worst on top
    for row in range(rows):
        for i in range(length):
            number = numbers[row * length + i]
            if len(best) == count and number > best[0].number:
                best.pop()
            if len(best) < count:
                best.push((number, length - i))
        while best:
            worst = best.pop()
            places[row * count + len(best)] = length - worst.from_end
    return places


def top_k(x: Tensor, axis: int, count: Size, largest: bool = True) -> list[Tensor]:
    """The best elements along an axis in order, and their places. Of equals, the first leads."""
    keys = arranging.move_axis(x.quantised(None) if x.is_8_bit else real(x), axis, -1)
    if not largest:
        keys = each(operator.neg if keys.dtype.is_float else operator.invert, keys)
    *others, length = keys.shape
    fn.require(fn.min(count, length) == count, "needs {} elements, and gets {}", count, length)
    found = _looped(_ranked, numbers=keys, rows=sizes.product(others), length=length, count=count)
    places = arranging.move_axis(arranging.reshape(found, [*others, count]), -1, axis)
    return [arranging.gather_elements(x, places, axis), places]


def _joined(old: Any, new: Any, way: str) -> Any:
    return JOINS[way](old, new)


@library
def _scattered(numbers: Any, places: Any, updates: Any, way: Any) -> Any:
    result = arrays.empty_like(numbers)
    result[:] = numbers
    for i, place in enumerate(places):
        result[place] = _joined(result[place], updates[i], way)
    return result


def scatter(
    x: Tensor, updates: Tensor, target: Callable[..., Sequence[Any]], way: str, *read: Tensor
) -> Tensor:
    """Each update meets the element at the index that `target` gives for it, by one of `JOINS`."""
    places = compute(updates.shape, s32, lambda *i: sizes.flat_place(target(*i), x.shape), *read)
    result = _looped(_scattered, numbers=real(x), places=places, updates=real(updates), way=way)
    return arranging.reshape(result, x.shape)


class Suppression(NamedTuple):
    least_score: float
    most_overlap: float
    most: int
    most_in_group: int


@library
def _overlap(a: Any, b: Any) -> Any:
    """The intersection over the union, or 0 for a box with no area."""
    first, second = (a[2] - a[0]) * (a[3] - a[1]), (b[2] - b[0]) * (b[3] - b[1])
    down, across = min(a[2], b[2]) - max(a[0], b[0]), min(a[3], b[3]) - max(a[1], b[1])
    shared = max(down, 0) * max(across, 0)
    return shared / (first + second - shared) if first > 0 and second > 0 else 0.0


@library
def _survivors(corners: Any, scores: Any, boxes: Any, limits: Any) -> Any:
    waiting = arrays.heap(lack=f32, place=s32, capacity=len(scores))
    for place, score in enumerate(scores):
        if score >= limits.least_score:
            waiting.push((-score, place))
    kept = arrays.empty(limits.most, s32)
    kept[:] = -1
    count = 0
    while waiting and count < limits.most:
        place = waiting.pop().place
        box = [corners[place % boxes * 4 + k] for k in (0, 1, 2, 3)]
        rivals, is_covered = 0, False
        for rival in kept[:count]:
            if rival // boxes == place // boxes:
                other = [corners[rival % boxes * 4 + k] for k in (0, 1, 2, 3)]
                rivals += 1
                is_covered |= _overlap(box, other) > limits.most_overlap
        if rivals < limits.most_in_group and not is_covered:
            kept[count] = place
            count += 1
    return kept


def survivors(corners: Tensor, scores: Tensor, limits: Suppression) -> Tensor:
    """Non-maximum suppression of `corners` (boxes, 4) in each group of `scores` (groups, boxes).

    It gives the places in `scores` of the best that are left, in order, and after those -1.
    """
    return _looped(_survivors, corners=corners, scores=scores, boxes=scores.shape[1], limits=limits)
