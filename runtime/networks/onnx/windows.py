"""ONNX's convolutions, pools, matrix products and resizing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pixloom.runtime.ir.dtypes import f32, s32
from pixloom.runtime.language import functions as fn
from pixloom.runtime.language import maths
from pixloom.runtime.networks import sizes
from pixloom.runtime.networks.layers import arranging, products, resizing, selecting, windows
from pixloom.runtime.networks.layers.elementwise import each
from pixloom.runtime.networks.layers.quantising import real
from pixloom.runtime.networks.layers.resizing import Resampling
from pixloom.runtime.networks.layers.windows import Sliding, Window
from pixloom.runtime.networks.onnx.node import Node, Operator
from pixloom.runtime.networks.sizes import Size, plain
from pixloom.runtime.networks.tensors import Tensor, UnsupportedError, constant


def _windows(node: Node, kernel: Sequence[int]) -> list[Window]:
    rank = len(kernel)
    strides, dilations = (node.attribute(name, [1] * rank) for name in ("strides", "dilations"))
    pads = node.attribute("pads", [0] * 2 * rank)
    if node.attribute("auto_pad", "") == "VALID":
        pads = [0] * 2 * rank
    fields = zip(kernel, strides, dilations, pads[:rank], pads[rank:], strict=True)
    return [Window(*each) for each in fields]


def _sliding(node: Node, x: Tensor, kernel: Sequence[int] | None = None) -> Sliding:
    """Without a `kernel` it is a pool, whose lone window ONNX Runtime lets overhang the input."""
    node.ignore("kernel_shape")
    padding, ceil = node.attribute("auto_pad", ""), node.attribute("ceil_mode", 0)
    pairs = zip(_windows(node, kernel or node.attribute("kernel_shape")), x.shape[2:], strict=True)
    if padding.startswith("SAME"):
        return Sliding([window.same(size, padding == "SAME_LOWER") for window, size in pairs], 2)
    return Sliding([window.over(size, ceil, not kernel) for window, size in pairs], 2)


def convolution(node: Node, x: Tensor, weights: Tensor, bias: Tensor | None) -> Tensor:
    sliding, groups = _sliding(node, x, weights.shape[2:]), node.attribute("group", 1)
    return products.convolution(x, arranging.move_axis(weights, 1, -1), bias, sliding, groups)


def _transposed_convolution(node: Node) -> Tensor:
    node.ignore("kernel_shape")
    x, weights, groups = node[0], node[1], node.attribute("group", 1)
    inputs, outputs, *kernel = weights.shape
    if groups > 1:
        grouped = arranging.reshape(weights, (groups, inputs // groups, outputs, *kernel))
        shape = (groups * outputs, *kernel, inputs // groups)
        weights = arranging.reshape(arranging.move_axis(grouped, 1, -1), shape)
    else:
        weights = arranging.move_axis(weights, 0, -1)
    padding, slid = node.attribute("auto_pad", ""), []
    extras = node.attribute("output_padding", [0] * len(kernel))
    wanted = node.attribute("output_shape", [None] * len(kernel))[-len(kernel) :]
    axes = zip(_windows(node, kernel), x.shape[2:], extras, wanted, strict=True)
    for window, size, extra, places in axes:
        beyond, before = window.span + extra - window.stride, window.before
        cut = before + window.after
        if places is not None or padding.startswith("SAME"):
            cut = beyond if places is None else size * window.stride + beyond - places
            cut = plain(fn.max(cut, 0))
            before = plain((cut + (padding != "SAME_UPPER")) // 2)
        places = places or plain(size * window.stride + (beyond - cut))
        slid.append(window._replace(before=before, places=places))
    return products.transposed_convolution(x, weights, node.optional(2), Sliding(slid, 2), groups)


def _max_pool(node: Node) -> list[Tensor]:
    x, sliding = node[0], _sliding(node, node[0])
    if node.output_count == 1:
        node.ignore("storage_order")
        return [windows.max_pool(x, sliding)]
    node.require("storage_order", 0)
    return [best := windows.max_pool(x, sliding), windows.places_in_windows(x, best, sliding)]


def _max_unpool(node: Node) -> Tensor:
    """The indices count through the whole result."""
    x, indices = node[0], node[1]
    slid = zip(_windows(node, node.attribute("kernel_shape")), x.shape[2:], strict=True)
    shape = [*x.shape[:2], *((n - 1) * w.stride + w.span - w.before - w.after for w, n in slid)]
    for wanted, size in zip(node.numbers(2, "", shape), shape, strict=True):
        if not sizes.same([wanted], [size]):  # the standard and ONNX Runtime differ
            raise UnsupportedError("with another output_shape than its own")
    zeros = arranging.expand(constant(0, real(x).dtype), [sizes.product(shape)])
    filled = selecting.scatter(zeros, x, lambda *i: [indices.element(*i)], "none", indices)
    return arranging.reshape(filled, shape)


def average_pool(node: Node, x: Tensor) -> Tensor:
    sliding, with_padding = _sliding(node, x), node.attribute("count_include_pad", 0)
    dilated = any(window.dilation > 1 for window in sliding.windows)
    if with_padding and dilated and node.attribute("ceil_mode", 0):
        # The standard and ONNX Runtime count the elements of the last window differently.
        raise UnsupportedError(
            "with dilations, ceil_mode and count_include_pad", [sliding.shape(x)]
        )
    return windows.average_pool(x, sliding, with_padding)


def _power_pool(node: Node) -> Tensor:
    power = node.attribute("p", 2)
    powers = each(lambda number: abs(number) ** power, node[0])
    sums = windows.window_sums(powers, _sliding(node, powers))
    return each(fn.sqrt if power == 2 else lambda total: maths.pow(total, 1 / power), sums)


def dense(node: Node, a: Tensor, b: Tensor, bias: Tensor | None) -> Tensor:
    node.ignore("broadcast")
    a = arranging.move_axis(a, -1, -2) if node.attribute("transA", 0) else a
    b = arranging.move_axis(b, -1, -2) if node.attribute("transB", 0) else b
    alpha, beta = node.attribute("alpha", 1.0), node.attribute("beta", 1.0)
    if bias and beta != 1:
        bias = each(lambda number: number * beta, bias)
    if alpha == 1:
        return products.matrix_product(a, b, bias)
    if bias and bias.dtype.is_integer and not bias.quantisation:
        raise UnsupportedError("with alpha and an integer bias")
    product = products.matrix_product(a, b)
    return each(lambda p, c=0.0: p * alpha + c, product, *([bias] if bias else []))


def _resize(node: Node) -> Tensor:
    node.ignore("extrapolation_value")
    x, is_old = node[0], node.operator == "Upsample" or node.version < 11
    mode = node.attribute("mode", "nearest")
    transform = node.attribute("coordinate_transformation_mode", "half_pixel")
    transform = "asymmetric" if is_old else transform
    rounding = node.attribute("nearest_mode", "round_prefer_floor")
    a, only_inside = node.attribute("cubic_coeff_a", -0.75), node.attribute("exclude_outside", 0)
    targets = _targets(node, is_old)
    shape = tuple(targets[i][0] if i in targets else size for i, size in enumerate(x.shape))
    if transform not in _TRANSFORMS:
        raise UnsupportedError(f"with {transform}", [shape])
    axes, smooths = {}, node.attribute("antialias", 0) and mode != "nearest"
    for axis, (size, scale) in targets.items():
        old, known = x.shape[axis], fn.known(scale)
        if known == 1:
            continue
        is_whole = node.numbers(3, "", ()) or not fn.known(scale * old - size)
        if transform == "align_corners" and not is_whole:  # the standard and ONNX Runtime differ
            raise UnsupportedError("with align_corners and a size that isn't whole", [shape])
        source = _source(transform, old, size, scale)
        if mode == "nearest":
            way = ("floor" if known is None or known >= 1 else "ceil") if is_old else rounding
            source = _nearest(source, way, known, (transform, way) in _REPEATING)
        if smooths and known is None:
            raise UnsupportedError("with antialias and an open size", [shape])
        axes[axis] = Resampling(size, source, max(1 / known, 1) if smooths and known else 1)
    if mode == "cubic" or smooths:
        weights = resizing.keys_cubic(a) if mode == "cubic" else resizing.TRIANGLE
        return resizing.filtered(x, axes, weights, only_inside)
    layers = {"nearest": resizing.nearest, "linear": resizing.linear, "bilinear": resizing.linear}
    return layers[mode](x, axes)


def _targets(node: Node, is_old: bool) -> dict[int, tuple[Size, Any]]:
    """For each axis that is named, its new size and its scale as an f32."""
    x, policy = node[0], node.attribute("keep_aspect_ratio_policy", "stretch")
    axes = [*map(x.axis, node.attribute("axes", range(x.rank)))]
    olds = [x.shape[axis] for axis in axes]
    if news := node.numbers(3, "", ()):
        pairs = zip(olds, news, strict=True)
        scales = [
            fn.cast(1, f32) if sizes.same([a], [b]) else fn.cast(b, f32) / a for a, b in pairs
        ]
        if policy != "stretch":
            scales = [(fn.min if policy == "not_larger" else fn.max)(scales)] * len(axes)
            news = [sizes.as_size(scales[0] * old + 0.5) for old in olds]
    else:
        scales = [fn.cast(n, f32) for n in node.numbers(1 if is_old else 2, "scales")]
        news = [*map(resizing.scaled_size, olds, scales)]
    return dict(zip(axes, zip(news, scales, strict=True), strict=True))


def _source(transform: str, old: Size, new: Size, scale: Any) -> Callable[[Any], Any]:
    function = _TRANSFORMS[transform]
    return lambda i: function(fn.cast(i, f32), fn.cast(old, f32), fn.cast(new, f32), scale)


def _nearest(
    source: Callable[[Any], Any], way: str, scale: Any, repeats: bool
) -> Callable[[Any], Any]:
    if repeats and scale is not None and scale == int(scale):
        return lambda i: i // int(scale)
    return lambda i: _ROUNDINGS[way](source(i)).astype(s32)


_TRANSFORMS: dict[str, Callable[[Any, Any, Any, Any], Any]] = {
    "align_corners": lambda i, old, new, _: i * (old - 1) / fn.max(new - 1, 1),
    "asymmetric": lambda i, _old, _new, scale: i / scale,
    "half_pixel": lambda i, _old, _new, scale: (i + 0.5) / scale - 0.5,
    "half_pixel_symmetric": lambda i, old, new, scale: (
        old / 2 * (1 - new / (scale * old)) + (i + 0.5) / scale - 0.5
    ),
    "pytorch_half_pixel": lambda i, _, new, scale: fn.select(new > 1, (i + 0.5) / scale - 0.5, 0.0),
    "tf_half_pixel_for_nn": lambda i, _old, _new, scale: (i + 0.5) / scale,
}
"""Where an index of the result lies in the input, from both sizes and the scale."""
_ROUNDINGS: dict[str, Callable[[Any], Any]] = {
    "ceil": fn.ceil,
    "floor": fn.floor,
    "round_prefer_ceil": lambda x: fn.floor(x + 0.5),
    "round_prefer_floor": lambda x: fn.ceil(x - 0.5),
}
_REPEATING = {
    ("asymmetric", "floor"),
    ("half_pixel", "round_prefer_ceil"),
    ("half_pixel", "round_prefer_floor"),
    ("pytorch_half_pixel", "round_prefer_ceil"),
    ("pytorch_half_pixel", "round_prefer_floor"),
    ("tf_half_pixel_for_nn", "floor"),
}
"""With these, a whole scale repeats each element that often, which needs no float."""

OPERATORS: dict[str, Operator] = {
    "AveragePool": lambda node: average_pool(node, node[0]),
    "Conv": lambda node: convolution(node, node[0], node[1], node.optional(2)),
    "ConvTranspose": _transposed_convolution,
    "Gemm": lambda node: dense(node, node[0], node[1], node.optional(2)),
    "LpPool": _power_pool,
    "MatMul": lambda node: products.matrix_product(node[0], node[1]),
    "MaxPool": _max_pool,
    "MaxUnpool": _max_unpool,
    "Resize": _resize,
    "Upsample": _resize,
}
