"""Where a result's pixels lie in an input, so that its pixel size and map place can go with it.

Each node's traced expression says how its output lies over its first image. Point operations,
neighbourhoods, rate changes and borders are followed, and so is a gather that `Value.showing`
describes. Any other gather of the image, such as a flip or a warp, ends the trail. A loop or host
kernel's result of an input's size lies over that input, unless its trace says that it may not.
"""

from __future__ import annotations

import enum
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.calls import Result
from pixloom.runtime.ir.dtypes import f64
from pixloom.runtime.ir.elements import Compute
from pixloom.runtime.ir.expr import MEMORY, Expr, Grid, walk
from pixloom.runtime.ir.images import Channel, Gather, Histogram, Planes, Reduce, Sample, Tile
from pixloom.runtime.ir.points import const
from pixloom.runtime.ir.scalars import Scalars
from pixloom.runtime.language.tracing import Region
from pixloom.runtime.media.geometry import Affine, compose
from pixloom.runtime.model.typed import Model


class Placement(NamedTuple):
    input: str
    to_source: Affine
    """From a point of the result to the input's. Both count from the top left corner."""


def placement(model: Model, tensor: str, scalars: Scalars) -> Placement | None:
    """How an image lies over one of the model's inputs, or None if it doesn't or that isn't known.

    `scalars` has the sizes and the tunables of the run.
    """
    if (trail := _trail(model, tensor, scalars)) is None:
        return None
    source, steps = trail
    to_source: Affine = (1, 0, 0, 0, 1, 0)
    for step in steps:
        to_source = compose(_affine(step), to_source)
    return Placement(source, to_source)


def magnification(model: Model, tensor: str, scalars: Scalars) -> tuple[str, list[Expr]] | None:
    """An image's input, and the width and height of a pixel in that input's, for any sizes."""
    if (trail := _trail(model, tensor, scalars)) is None:
        return None
    source, steps = trail
    scales: list[Expr] = [const(1, f64)] * 2
    for step in steps:
        for axis, ratios in enumerate((step.x.ratios, step.y.ratios)):
            for ratio in ratios:
                covered, pixels = (ar.cast(ar.term(number), f64) for number in ratio)
                scales[axis] = ar.mul(scales[axis], ar.div(covered, pixels))
    return source, scales


def _trail(model: Model, tensor: str, scalars: Scalars) -> tuple[str, list[_ImageMap]] | None:
    """The input that an image comes from, and each node's map on the way back to it."""
    name, steps = model.resolve(tensor), list[_ImageMap]()
    while model.tensors[name].type.is_image:
        if name in model.flat.document.sources:
            return name, steps
        if (step := _map_in_node(model, name, scalars)) is None:
            break
        name = step[0]
        steps.append(step[1])
    return None


def placement_in_node(model: Model, tensor: str, scalars: Scalars) -> Placement | None:
    """How a node's output lies over the first of its images that the output depends on."""
    step = _map_in_node(model, tensor, scalars)
    return step and Placement(step[0], _affine(step[1]))


def _map_in_node(model: Model, tensor: str, scalars: Scalars) -> tuple[str, _ImageMap] | None:
    name = tensor.rpartition(".")[0]
    if name not in model.traces:
        return None
    node, output = model.flat.nodes[name], model.tensors[tensor].expr
    wired = [node.inputs[p] for p in node.signature.inputs if p in node.inputs.keys() - node.later]
    # Taking a channel of a stack skips the stack, so the channels stand for an input too.
    aliases = {
        source: {expr, *(Channel.make(expr, index) for index in range(expr.channels))}
        for source in wired
        for expr in [model.tensors[source].expr]
    }
    leaves = set[Expr]().union(*aliases.values())
    order = [expr for expr in walk([output], leaves.__contains__) if expr not in leaves]
    for source in wired:
        if not model.tensors[source].type.is_image:
            continue
        tracker = _InputTracker(aliases[source], model.traces[name].regions, scalars)
        mapping = tracker.follow(order).get(output)
        if isinstance(mapping, _ImageMap) and tracker.fits(mapping, output):
            return source, mapping
        if mapping is not None:
            break
    return None


_Ratio = tuple[Expr | int, Expr | int]
"""So many pixels of a source, for so many of its result."""
_Step = tuple[float, float, _Ratio]
"""The arguments of `_AxisMap.mapped`."""


class _AxisMap(NamedTuple):
    """Position p is made of the input from `p * scale + first` to `p * scale + last`."""

    scale: float = 1
    first: float = 0
    last: float = 0
    ratios: tuple[_Ratio, ...] = ()
    """Their product is `scale`, at any sizes."""

    def mapped(self, scale: float, offset: float, ratio: _Ratio) -> _AxisMap:
        """The axis of an image whose position p shows this one's `p * scale + offset`."""
        shift = offset * self.scale
        ratios = self.ratios if ratio[0] == ratio[1] else (*self.ratios, ratio)
        return _AxisMap(self.scale * scale, self.first + shift, self.last + shift, ratios)

    @property
    def offset(self) -> float:
        """A lopsided window, such as an even one, doesn't move the pixel that it surrounds."""
        surrounds = math.isclose(self.scale, 1) and self.first <= 0 <= self.last
        return 0 if surrounds else (self.first + self.last) / 2


class _ImageMap(NamedTuple):
    """How an image of the size `grid` lies over the input.

    An expression of another size, such as packed bits or a list of runs, passes it on unchanged,
    and it holds again for an image of that size which is made from them.
    """

    grid: Grid
    x: _AxisMap = _AxisMap()
    y: _AxisMap = _AxisMap()


class _Lost(enum.Enum):
    MOVED = "The pixels come from the input, from places that aren't followed."


def _affine(mapping: _ImageMap) -> Affine:
    return mapping.x.scale, 0, mapping.x.offset, 0, mapping.y.scale, mapping.y.offset


class _InputTracker:
    """Follows one input of a node through the node's expressions."""

    def __init__(self, aliases: set[Expr], regions: dict[Expr, Region], scalars: Scalars) -> None:
        self._maps: dict[Expr, _ImageMap | _Lost] = {expr: _ImageMap(expr.size) for expr in aliases}
        self._regions, self._scalars = regions, scalars

    def follow(self, order: list[Expr]) -> dict[Expr, _ImageMap | _Lost]:
        for expr in order:
            if expr.grid is not None and (mapping := self._map(expr)) is not None:
                self._maps[expr] = mapping
        return self._maps

    def fits(self, mapping: _ImageMap, expr: Expr) -> bool:
        """Whether an expression has a map's size. That of a transposed square doesn't count."""
        if expr.size == mapping.grid:
            return True
        swapped = expr.size == mapping.grid[::-1]
        return not swapped and self._scalars.all(expr.size) == self._scalars.all(mapping.grid)

    def _map(self, expr: Expr) -> _ImageMap | _Lost | None:
        if (region := self._regions.get(expr)) is not None:
            if not region.rectangle:
                known = self._merged(expr.call.arrays, expr) if isinstance(expr, Result) else None
                fits = isinstance(known, _ImageMap) and self.fits(known, expr)
                return _Lost.MOVED if fits or known is _Lost.MOVED else None
            if any(side.varies & MEMORY for side in region.rectangle):
                return _Lost.MOVED if region.image in self._maps else None
            left, top, width, height = self._scalars.all(region.rectangle)
            rows, columns = self._scalars.all(expr.size)
            x: _Step = width / columns, left, (region.rectangle[2], expr.size.width)
            y: _Step = height / rows, top, (region.rectangle[3], expr.size.height)
            return self._mapped(expr, [region.image], x, y)
        if isinstance(expr, Reduce | Histogram | Planes):
            return None
        if isinstance(expr, Compute):
            return _Lost.MOVED if any(each in self._maps for each in expr.operands) else None
        if isinstance(expr, Sample):
            at = expr.sampling
            x, y = ((n, d + (1 - n) / 2, (n, 1)) for n, d in ((at.sx, at.dx), (at.sy, at.dy)))
            return self._mapped(expr, [expr.source], x, y)
        if isinstance(expr, Tile):
            x, y = ((1 / n, 0, (1, n)) for n in (expr.across, expr.down))
            return self._mapped(expr, expr.args, x, y)
        if isinstance(expr, Gather):
            source, *indices = expr.args
            mapping = self._maps.get(source)
            is_table = mapping is None or (
                isinstance(mapping, _ImageMap) and not self.fits(mapping, source)
            )
            return self._merged(indices, expr) if is_table else _Lost.MOVED
        return self._merged(expr.call.arrays if isinstance(expr, Result) else expr.args, expr)

    def _mapped(
        self, expr: Expr, sources: Sequence[Expr], x: _Step, y: _Step
    ) -> _ImageMap | _Lost | None:
        mapping = self._merged(sources, sources[0])
        if not isinstance(mapping, _ImageMap) or not self.fits(mapping, sources[0]):
            return mapping
        return _ImageMap(expr.size, mapping.x.mapped(*x), mapping.y.mapped(*y))

    def _merged(self, operands: Iterable[Expr], expr: Expr) -> _ImageMap | _Lost | None:
        """The map of an expression that combines its operands' pixels in place."""
        found = [self._maps[operand] for operand in operands if operand in self._maps]
        maps = [mapping for mapping in found if isinstance(mapping, _ImageMap)]
        if len(maps) < len(found):
            return _Lost.MOVED
        fitting = [mapping for mapping in maps if self.fits(mapping, expr)]
        if not fitting:
            return maps[0] if maps else None
        merged = []
        for axes in ([mapping.x for mapping in fitting], [mapping.y for mapping in fitting]):
            scales, firsts, lasts, ratios = zip(*axes, strict=True)
            if not math.isclose(min(scales), max(scales)):
                return _Lost.MOVED
            merged.append(_AxisMap(scales[0], min(firsts), max(lasts), ratios[0]))
        return _ImageMap(expr.size, *merged)
