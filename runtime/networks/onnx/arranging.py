"""ONNX's operators that move elements, and those that make constants and shapes."""

from __future__ import annotations

from typing import Any

import numpy as np

from pixloom.runtime.ir.dtypes import s64
from pixloom.runtime.media.networks import library
from pixloom.runtime.networks import sizes
from pixloom.runtime.networks.layers import arranging, elementwise, selecting
from pixloom.runtime.networks.onnx.node import Node, Operator
from pixloom.runtime.networks.sizes import identity, plain
from pixloom.runtime.networks.tensors import Tensor, UnsupportedError, constant, listed


def weights(proto: Any) -> Tensor:
    """From a TensorProto."""
    return constant(library("onnx").numpy_helper.to_array(proto))


def _constant(node: Node) -> Tensor:
    for kind, dtype in (("int", np.int64), ("float", np.float32)):
        for name in (f"value_{kind}", f"value_{kind}s"):
            if (numbers := node.attribute(name, None)) is not None:
                return constant(np.array(numbers, dtype))
    if (value := node.attribute("value", None)) is None:
        raise UnsupportedError("with a text or a sparse tensor")
    return weights(value)


def _filled(node: Node) -> Tensor:
    value = node.attribute("value", None)
    fill = constant(np.float32(0)) if value is None else arranging.reshape(weights(value), [])
    return arranging.expand(fill, node.numbers(0))


def _shape(node: Node) -> Tensor:
    shape = node[0].shape[node.attribute("start", 0) : node.attribute("end", None)]
    return listed(shape, (len(shape),))


def _range(node: Node) -> Tensor:
    node.ignore("stash_type")
    (start,), (stop,), (step,) = map(node.numbers, range(3))
    return elementwise.counting(start, stop, step, node[0].dtype)


def _reshape(node: Node) -> Tensor:
    shape = node.numbers(1, "shape")
    if not node.attribute("allowzero", 0):
        shape = [node[0].shape[a] if identity(size) == 0 else size for a, size in enumerate(shape)]
    return arranging.reshape(node[0], shape)


def _flatten(node: Node) -> Tensor:
    shape, axis = node[0].shape, node.attribute("axis", 1)
    return arranging.reshape(node[0], [sizes.product(shape[:axis]), sizes.product(shape[axis:])])


def _slice(node: Node) -> Tensor:
    x, starts, stops = node[0], node.numbers(1, "starts"), node.numbers(2, "ends")
    axes = node.numbers(3, "axes", range(len(starts)))
    for each in zip(axes, starts, stops, node.numbers(4, "", [1] * len(starts)), strict=True):
        x = arranging.cut(x, *each)
    return x


def _split(node: Node) -> list[Tensor]:
    axis, count = node.attribute("axis", 0), node.output_count
    node.require("num_outputs", count)
    most = sizes.ceil_div(size := node[0].shape[axis], count)
    even = [*[most] * (count - 1), plain(size - most * (count - 1))]
    return arranging.split(node[0], axis, node.numbers(1, "split", even))


def _pad(node: Node) -> Tensor:
    x, pads = node[0], node.numbers(1, "pads")
    axes, margins = node.numbers(3, "", range(x.rank)), [(0, 0)] * x.rank
    for axis, before, after in zip(axes, pads[: len(axes)], pads[len(axes) :], strict=True):
        margins[axis] = before, after
    value = node.attribute("value", None)
    fill = node.optional(2) if value is None else constant(np.float32(value))
    return arranging.pad(x, margins, node.attribute("mode", "constant"), fill)


def _scatter(node: Node) -> Tensor:
    x, indices, updates = node.operands
    if (reduction := node.attribute("reduction", "none")) not in selecting.JOINS:
        raise UnsupportedError(f"with reduction={reduction}")
    if node.operator == "ScatterND":
        shape, target = arranging.slices_at(x, indices)
    else:
        shape, target = indices.shape, arranging.along_axis(x, indices, node.attribute("axis", 0))
    for wanted, size in zip(shape, updates.shape, strict=True):
        sizes.require_equal(wanted, size)
    return selecting.scatter(x, updates, target, reduction, indices)


def _blocks(node: Node) -> Tensor:
    layer = arranging.depth_to_space if node.operator[0] == "D" else arranging.space_to_depth
    return layer(node[0], node.attribute("blocksize"), 1, node.attribute("mode", "DCR") == "DCR")


def _dropout(node: Node) -> list[Tensor]:
    node.ignore("ratio", "seed", "is_test")
    if any(node.numbers(2, "", [False])):
        raise UnsupportedError("in training mode")
    kept = arranging.expand(constant(True), node[0].shape) if node.output_count > 1 else node[0]
    return [node[0], kept]


def _top_k(node: Node) -> list[Tensor]:
    node.ignore("sorted")
    (count,), axis = node.numbers(1, "k"), node.attribute("axis", -1)
    best, places = selecting.top_k(node[0], axis, count, node.attribute("largest", 1))
    return [best, elementwise.cast(places, s64)]


OPERATORS: dict[str, Operator] = {
    "Concat": lambda node: arranging.concat(node.operands, node.attribute("axis", 1)),
    "Constant": _constant,
    "ConstantOfShape": _filled,
    "DepthToSpace": _blocks,
    "Dropout": _dropout,
    "Expand": lambda node: arranging.expand(node[0], node.numbers(1)),
    "Flatten": _flatten,
    "Gather": lambda node: arranging.gather(node[0], node[1], node.attribute("axis", 0)),
    "GatherElements": lambda node: arranging.gather_elements(
        node[0], node[1], node.attribute("axis", 0)
    ),
    "GatherND": lambda node: arranging.gather_slices(
        node[0], node[1], node.attribute("batch_dims", 0)
    ),
    "Identity": lambda node: node[0],
    "Pad": _pad,
    "Range": _range,
    "Reshape": _reshape,
    "ScatterElements": _scatter,
    "ScatterND": _scatter,
    "Shape": _shape,
    "Size": lambda node: listed([sizes.product(node[0].shape)], ()),
    "Slice": _slice,
    "SpaceToDepth": _blocks,
    "Split": _split,
    "Squeeze": lambda node: arranging.squeeze(node[0], node.numbers(1, "axes", ())),
    "Tile": lambda node: arranging.tile(node[0], node.numbers(1)),
    "TopK": _top_k,
    "Transpose": lambda node: arranging.transpose(
        node[0], node.attribute("perm", range(node[0].rank)[::-1])
    ),
    "Unsqueeze": lambda node: arranging.unsqueeze(node[0], node.numbers(1, "axes")),
}
