"""Sums of products with weights: convolutions, transposed convolutions and matrix products."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pixloom.runtime.ir.dtypes import s32
from pixloom.runtime.language import elements
from pixloom.runtime.language import functions as fn
from pixloom.runtime.networks import sizes
from pixloom.runtime.networks.layers import arranging, reducing
from pixloom.runtime.networks.layers.elementwise import each
from pixloom.runtime.networks.layers.quantising import centred, integers, real
from pixloom.runtime.networks.layers.windows import Sliding, Window
from pixloom.runtime.networks.sizes import identity, plain, replaced
from pixloom.runtime.networks.tensors import Quantisation, Tensor, compute, constant

_Layer = Callable[[Tensor, Tensor, Tensor | None], Tensor]
"""Takes the input, which may have a zero point, and weights and a bias that are plain numbers."""


def _weighted(
    layer: _Layer, x: Tensor, weights: Tensor, bias: Tensor | None, outputs: int, channels: int
) -> Tensor:
    """Apply a layer in integers if its operands are bytes, and otherwise in floats.

    `outputs` and `channels` are the axes of the weights and of the result that belong together.
    An integer bias with no quantisation is in the units of the sum already.
    """
    scales = weights.scale.ravel() * x.scale.flat[0]
    by_output = weights.scale.size == 1 or weights.scale.shape[outputs] == weights.scale.size
    if x.is_8_bit and weights.quantisation and weights.dtype.size == 1 and by_output:
        start = bias
        if bias is not None and (bias.quantisation or bias.dtype.is_float):
            steps = centred(bias)
            start = integers(steps.constant() * bias.scale / scales) if steps.is_constant else None
        if start is not None or bias is None:
            sums = layer(x, centred(weights), start)
            shape = replaced([1] * sums.rank, sums.axis(channels), -1)
            return sums.quantised(Quantisation.of(scales.reshape(shape)))
    if x.quantisation and bias is not None and bias.dtype.is_integer and not bias.quantisation:
        bias = bias.quantised(Quantisation.of(scales))
    return layer(real(x), real(weights), bias and real(bias))


def _start(x: Tensor, bias: Tensor | None, weight_sums: Callable[[], Tensor]) -> Tensor:
    """The bias, less what the input's zero point adds. That leaves plain products to be summed."""
    dtype = s32 if x.dtype.size == 1 else x.dtype
    bias = bias or constant(0, dtype)
    if not x.zero_point:
        return bias
    return each(lambda first, total: first - x.zero_point * total, bias, weight_sums(), dtype=dtype)


def _sums(weights: Tensor, axes: Sequence[int]) -> Tensor:
    if weights.is_constant:
        return constant(weights.constant().sum(tuple(axes), np.int64, keepdims=True), s32)
    return reducing.total(each(lambda number: number, weights, dtype=s32), axes)


def convolution(
    x: Tensor, weights: Tensor, bias: Tensor | None, sliding: Sliding, groups: int = 1
) -> Tensor:
    """The weights' axes are the outputs, the window's axes, and the inputs of one group."""

    def layer(x: Tensor, weights: Tensor, bias: Tensor | None) -> Tensor:
        return _convolved(x, weights, bias, sliding, groups)

    return _weighted(layer, x, weights, bias, 0, sliding.channel_axis)


def _convolved(
    x: Tensor, weights: Tensor, bias: Tensor | None, sliding: Sliding, groups: int
) -> Tensor:
    axis, (outputs, *window, inputs) = sliding.channel_axis, weights.shape
    shape = replaced(sliding.shape(x), axis, outputs)
    sizes.require_equal(x.shape[axis], plain(inputs * groups), "numbers of channels")
    if outputs % groups or window != sliding.sizes or (bias and bias.shape != (outputs,)):
        raise ValueError("its weights, its bias and its groups don't fit each other")
    start = _start(x, bias, lambda: arranging.reshape(_sums(weights, range(1, x.rank)), [-1]))
    read = sliding.reader(x, x.zero_point)

    def element(*index: Any) -> Any:
        output = index[axis]
        first = output // (outputs // groups) * inputs if groups > 1 else 0

        def term(*inner: Any) -> Any:
            *taps, channel = inner
            pixel = read(replaced(index, axis, first + channel), taps)
            return pixel * weights.element(output, *inner)

        return elements.sum_over([*window, inputs], term, start=start.broadcast([output]))

    return compute(shape, start.dtype, element, x, weights, start)


def transposed_convolution(
    x: Tensor, weights: Tensor, bias: Tensor | None, sliding: Sliding, groups: int = 1
) -> Tensor:
    """The weights are as for `convolution`. The windows slide over the result, of size `places`.

    The elements of the result that lie a stride apart meet the same weights. So each such phase is
    an ordinary convolution, and no product is taken with the zeros between the input's elements.
    """
    windows, axis = sliding.windows, sliding.channel_axis
    phases = math.prod(window.stride for window in windows)
    outputs, inputs = weights.shape[0], weights.shape[-1]
    per_group = outputs // groups
    skipped = [plain(window.before // window.stride) for window in windows]
    shifts = [plain(window.before % window.stride) for window in windows]

    def forward(window: Window, skip: Any, shift: Any) -> Window:
        size = sizes.ceil_div(window.span, window.stride)
        places = sizes.ceil_div(window.places + shift, window.stride)
        return Window(size, before=plain(size - 1 - skip), places=places, overhangs=True)

    inner = Sliding([*map(forward, windows, skipped, shifts)], sliding.first)

    def output_of(channel: Any) -> Any:
        """The convolution's channels are ordered by group, then phase, then output."""
        return channel // (per_group * phases) * per_group + channel % per_group

    def layer(x: Tensor, weights: Tensor, bias: Tensor | None) -> Tensor:
        def weight(channel: Any, *index: Any) -> Any:
            phase, taps = channel // per_group, list[Any]()
            for window, size, k in reversed([*zip(windows, inner.sizes, index[:-1], strict=True)]):
                offset = phase % window.stride + (size - 1 - k) * window.stride
                on_tap = offset % window.dilation == 0
                taps.insert(0, fn.select(on_tap, offset // window.dilation, -1))
                phase //= window.stride
            return weights.element(output_of(channel), *taps, index[-1], outside=0)

        def source(*index: Any) -> Sequence[Any]:
            phase, places = index[axis] // per_group if groups > 1 else 0, []
            for window, shift, at in zip(windows, shifts, sliding.spatial(index), strict=True):
                phase = phase * window.stride + (at + shift) % window.stride
                places.append((at + shift) // window.stride)
            channel = phase * per_group + index[axis] % per_group
            return replaced(sliding.with_spatial(index, places), axis, channel)

        spread = compute([outputs * phases, *inner.sizes, inputs], weights.dtype, weight, weights)
        biases = bias and arranging.remapped(bias, [outputs * phases], lambda c: [output_of(c)])
        sums = _convolved(x, spread, biases, inner, groups)
        return arranging.remapped(sums, replaced(sliding.shape(x), axis, outputs), source)

    if outputs % groups or (bias and bias.shape != (outputs,)):
        raise ValueError("its weights, its bias and its groups don't fit each other")
    return _weighted(layer, x, weights, bias, 0, axis)


def matrix_product(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """As NumPy's `matmul`, plus a bias that broadcasts over the result."""
    if a.rank == 1 or b.rank == 1:
        rows = arranging.unsqueeze(a, [0]) if a.rank == 1 else a
        columns = arranging.unsqueeze(b, [1]) if b.rank == 1 else b
        added = [axis for axis, operand in ((-2, a), (-1, b)) if operand.rank == 1]
        return arranging.squeeze(matrix_product(rows, columns, bias), added)
    return _weighted(_multiplied, a, b, bias, -1, -1)


def _multiplied(a: Tensor, b: Tensor, bias: Tensor | None) -> Tensor:
    sizes.require_equal(a.shape[-1], b.shape[-2], "numbers of columns and rows")
    depth = b.shape[-2] if isinstance(b.shape[-2], int) else a.shape[-1]
    shape = (*sizes.broadcast(a.shape[:-2], b.shape[:-2]), a.shape[-2], b.shape[-1])
    start = _start(a, bias, lambda: _sums(b, [b.rank - 2]))
    if len(sizes.broadcast(shape, start.shape)) > len(shape) or identity(depth) == 0:
        raise ValueError("its bias has too many dimensions, or its matrices are empty")

    def element(*index: Any) -> Any:
        *batch, row, column = index

        def term(k: Any) -> Any:
            return a.broadcast([*batch, row, k]) * b.broadcast([*batch, k, column])

        return elements.sum_over([depth], term, start=start.broadcast(index))

    return compute(shape, start.dtype, element, a, b, start)
