"""Gives each `px.PixelSize` parameter that is left at 0 the pixel size of a run's inputs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pixloom.runtime.documents.document import EACH, ROWS
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType, f64
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.points import Symbol, const
from pixloom.runtime.ir.scalars import Scalars
from pixloom.runtime.language.parameters import leaves
from pixloom.runtime.language.value import Value
from pixloom.runtime.media.geometry import METRES, Geometry, is_square
from pixloom.runtime.model.each import entry_name
from pixloom.runtime.model.flat import FlatNode
from pixloom.runtime.model.placement import magnification
from pixloom.runtime.model.typed import Model

Shapes = Mapping[str, tuple[int, ...]]


def metres_path(source: str) -> str:
    """The variable of emitted C that holds an input's pixel size."""
    return f"{source}.pixel_metres"


def metres_symbols(source: str) -> list[Symbol]:
    """The width and the height of an input's pixels in metres, or 0 if they aren't known."""
    return [Symbol.make(f"{metres_path(source)}/{axis}", f64) for axis in range(2)]


def stated_name(symbol: str) -> str:
    """A parameter's own value, where `symbol` stands for the one that a kernel gets."""
    return f"{symbol} stated"


def pixel_size_formulas(model: Model, shapes: Shapes) -> dict[str, Expr]:
    """What each symbol of such a parameter is, from its stated value and `metres_symbols`.

    The formulas hold for any sizes. `shapes` only help to follow the images through the nodes.
    """
    found: dict[str, Expr] = {}
    for path, parameter in model.tunables.items():
        node = model.flat.nodes[path.rpartition(".")[0]] if parameter.pixel_size else None
        sides = [name for name, _ in leaves(path, (0, 0)) if name in model.symbols]
        if not (node and sides and (image := _image_of(model, node))):
            continue
        try:
            followed = magnification(model, image, model.scalars(shapes))
        except KeyError:  # an input that it comes from couldn't be read
            continue
        if followed is None:
            continue
        source, scales = followed
        width, height = metres_symbols(source)
        metres = (width, ar.select(ar.eq(height, 0), width, height))
        unit = const(METRES[node.params.get("unit", "m")], f64)
        size = [ar.div(ar.mul(side, by), unit) for side, by in zip(metres, scales, strict=True)]
        dtype = parameter.dtype
        assert isinstance(dtype, DType)
        stated = [Symbol.make(stated_name(side), dtype) for side in sides]
        applies = [ar.eq(side, 0) for side in stated]
        if len(sides) == 1:
            applies.append(is_square(*map(Value, size)).expr)
        for name, own, computed in zip(sides, stated, size, strict=False):
            found[name] = ar.select(ar.every(applies), ar.cast(computed, dtype), own)
    return found


def measured_inputs(model: Model, formulas: Mapping[str, Expr]) -> list[str]:
    """The inputs whose pixel sizes the formulas use."""
    used = set(walk(formulas.values()))
    return [name for name in model.flat.document.sources if metres_symbols(name)[0] in used]


def with_pixel_sizes(
    model: Model, geometries: Mapping[str, Geometry], shapes: Shapes
) -> Mapping[str, Any]:
    """The model's symbols for inputs of these geometries and shapes."""
    if not (formulas := pixel_size_formulas(model, shapes)):
        return model.symbols
    given = {stated_name(name): model.symbols[name] for name in formulas}
    for name in measured_inputs(model, formulas):
        size = geometries.get(name, Geometry()).calibrated_size
        given |= {
            symbol.name: side for symbol, side in zip(metres_symbols(name), size, strict=True)
        }
    scalars = Scalars({**model.scalars(shapes).symbols, **given})
    found = {name: scalars(formula) for name, formula in formulas.items()}
    unchanged = all(value == model.symbols[name] for name, value in found.items())
    return model.symbols if unchanged else model.symbols | found


def _image_of(model: Model, node: FlatNode) -> str | None:
    """The image whose pixels a node counts in: its first, or else that of its first table."""
    while True:
        wired = model.wired(node)
        if images := [tensor for tensor in wired if model.tensors[tensor].type.is_image]:
            return None if model.each_of(images[0]) else images[0]
        table = next((tensor for tensor in wired if model.tensors[tensor].type.columns), "")
        name, _, port = table.rpartition(".")
        while name in model.traces and model.flat.nodes[name].kernel.kind == "each":
            if port != ROWS:  # it was measured inside, perhaps at another scale
                return None
            name, _, port = model.flat.nodes[entry_name(name)].inputs[EACH].rpartition(".")
        if name not in model.traces:
            return None
        node = model.flat.nodes[name]
