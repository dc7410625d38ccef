"""Smoothing and sharpening filters."""

import math
from collections import defaultdict
from functools import reduce
from typing import Annotated, Any, Literal

import numpy as np

import pixloom as px
from pixloom.kernels._types import (
    AnyWindow,
    Colours,
    Flag,
    Image,
    Light,
    Mixed,
    Pixel,
    Window,
    alpha_weighted,
    divided,
    saturated,
    signed,
)
from pixloom.kernels._windows import Border, BorderValue, bordered, correlate, total, window_sum
from pixloom.runtime.limits import MAX_WINDOW

Sigma = Annotated[float, px.f64, px.Range(0, 100), px.TunableWith("size")]
Weights = Annotated[tuple[float, ...], px.Structural]
Result = Literal["same", "signed", "f32"]

_INTEGER_GAUSSIANS = {
    1: (1,), 3: (1, 2, 1), 5: (1, 4, 6, 4, 1), 7: (2, 7, 14, 18, 14, 7, 2),
    9: (4, 13, 30, 51, 60, 51, 30, 13, 4),
}  # fmt: skip
_WIDEST_IN_16_BITS = 63
"""In a wider Gaussian, the errors of 16-bit products could add up to a quarter of a level."""
_MOST_WEIGHTS = 31 * 31


@px.kernel(aliases="blur, boxFilter, uniform_filter, mean_image, mean filter, average, smooth")
def box_blur(
    src: Mixed[Pixel],
    size: AnyWindow = 3,
    border: Border = "replicate",
    border_value: BorderValue = 0,
) -> px.Image[Pixel]:
    """The mean of a square around each pixel.

    In all filters, `border` is what lies past the edge: the edge's pixels, the image mirrored about
    them, which is OpenCV's default, 0, or `border_value`. Where alpha weights the pixels, that
    value is how opaque a white border is.

    Args:
        size: The side of the square, in pixels.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.

    Shown with: size=9
    """
    sums = bordered(
        src, border, border_value, size, lambda e: window_sum(window_sum(e, "y", size), "x", size)
    )
    return divided(sums, size * size)


@px.kernel(
    aliases="gaussian, gaussian_filter, gauss_filter, smooth_image, smooth, soften, denoise, "
    "low-pass"
)
def gaussian_blur(
    src: Mixed[Pixel],
    size: Window | None = None,
    sigma: Sigma = 0,
    border: Border = "replicate",
    border_value: BorderValue = 0,
) -> px.Image[Pixel]:
    """Blur with a Gaussian. Give its `size` or its `sigma`, and the other follows.

    With neither, the size is 5. With both, the curve is cut off at `size`, and `sigma` can be wired
    and changes with no compile.

    Args:
        size: The side of the filter, in pixels. By default it follows from `sigma`.
        sigma: The Gaussian's standard deviation, in pixels. More blurs more. At 0 it follows from
            `size`.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.

    Shown with: sigma=3
    """
    if size is None:
        if (fixed := px.known(sigma)) is None:
            raise px.PortError("size", "needs a value, since `sigma` is wired; try 6 × sigma + 1")
        size = 2 * min(math.ceil(3 * fixed), MAX_WINDOW) + 1 if fixed else 5
    return bordered(src, border, border_value, size, lambda image: _gaussian(image, size, sigma))


def _gaussian(src: Image, size: int, sigma: Any) -> Image:
    if px.known(sigma) == 0 and size in _INTEGER_GAUSSIANS:
        weights = _INTEGER_GAUSSIANS[size]
        return divided(correlate(correlate(src, "y", weights), "x", weights), sum(weights) ** 2)
    shares = _gaussian_weights(size, sigma)
    if src.dtype is px.u8 and size <= _WIDEST_IN_16_BITS:
        return _gaussian_in_16_bits(src, shares, sigma)
    rows = correlate(src, "y", shares)
    if src.dtype.is_float or size not in _INTEGER_GAUSSIANS:
        return correlate(rows, "x", shares)
    # At a `sigma` of 0 this must round exactly as the integer weights above do.
    rounded = px.floor(correlate(rows, "x", shares) + 0.5)
    if src.dtype.hi * sum(_INTEGER_GAUSSIANS[size]) ** 2 <= 1 << 24:
        return rounded
    exact = px.floor(correlate(rows, "x", shares, dtype=px.f64) + 0.5)
    return px.select(sigma == 0, exact.astype(px.f32), rounded)


def _gaussian_in_16_bits(src: Image, shares: list[Any], sigma: Any) -> Image:
    """Both passes add up the high halves of products, in 256ths of a level.

    The weights add up to 1 and the errors to under half a level, so a flat area keeps its value.
    """
    radius = len(shares) // 2
    pairs = [(share * 131072).astype(px.u16) for share in shares[radius + 1 :]]
    weights = [px.clamp(65536 - sum(pairs), 0, 65535), *pairs]

    def mixed(means: list[Image]) -> Image:
        return total([mean * weight >> 16 for mean, weight in zip(means, weights, strict=True)])

    offsets = range(1, radius + 1)
    rows = mixed([src << 8, *((src.at(0, -n) + src.at(0, n)) << 7 for n in offsets)]) & 0xFFFF
    both = mixed([rows, *((rows.at(-n, 0) + rows.at(n, 0) + 1) >> 1 for n in offsets)])
    # On average, each product of the two passes dropped a half.
    rounded = ((both + 128 + radius + 1) & 0xFFFF) >> 8
    if (whole := _INTEGER_GAUSSIANS.get(len(shares))) is None:
        return rounded
    # At a `sigma` of 0 the first pass is exact, and this rounds as the integer weights do.
    return px.select(sigma == 0, divided(correlate(rows, "x", whole), 256 * sum(whole)), rounded)


def _gaussian_weights(size: int, sigma: Any) -> list[Any]:
    """Weights that add up to 1. Each height follows from the one before, so one `exp` is enough."""
    radius = size // 2
    spread = px.select(sigma == 0, 0.3 * (radius - 1) + 0.8, px.max(sigma, 0.01))
    ratio = px.exp(-0.5 / (spread * spread))
    heights, fall = [px.cast(1, px.f64)], ratio
    for _ in range(radius):
        heights.append(heights[-1] * fall)
        fall *= ratio * ratio
    if size in _INTEGER_GAUSSIANS:
        whole = _INTEGER_GAUSSIANS[size][radius:]
        heights = [px.select(sigma == 0, *pair) for pair in zip(whole, heights, strict=True)]
    area = 2 * total(heights) - heights[0]
    # Subnormal weights would change nothing, and be slow.
    half = [px.select(height > 1e-9, height / area, 0).astype(px.f32) for height in heights]
    return [*half[:0:-1], *half]


@px.kernel(aliases="emphasize, sharpen, enhance detail")
def unsharp_mask(
    src: px.Image[Light],
    size: Window | None = None,
    sigma: Sigma = 0,
    amount: Annotated[float, px.Range(0, 10)] = 1,
    threshold: Light | Any = 0,
    border: Border = "replicate",
    border_value: BorderValue = 0,
) -> px.Image[Light]:
    """Sharpen: add `amount` times the difference from the `gaussian_blur`.

    Differences under `threshold` are left alone, so that noise in flat areas isn't raised.

    Args:
        size: The side of the blur, in pixels. By default it follows from `sigma`.
        sigma: The scale of the detail that is raised, in pixels. At 0 it follows from `size`.
        amount: How much of the detail is added. At 0 nothing changes.
        threshold: The least difference from the blur that is raised, in the image's own units.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.

    Shown with: sigma=2, amount=2
    """
    colours = src.colours
    detail = colours - gaussian_blur(src, size, sigma, border, border_value).colours
    detail = px.select(threshold > 0, px.select(abs(detail) < threshold, 0, detail), detail)
    if src.dtype is px.u8:
        quarters = (detail << 7) * px.cast(amount * 2048, px.s16) >> 16
        sharp = colours + (quarters + 2 >> 2)
    else:
        sharp = colours + detail * amount
    return saturated(sharp, src).astype(src.dtype).with_alpha_of(src)


@px.kernel(aliases="laplace, second derivative, high-pass, focus measure")
def laplacian(
    src: Colours[Pixel],
    size: Annotated[int, px.Structural, px.Range(1, 7), px.Odd] = 1,
    border: Border = "replicate",
    border_value: BorderValue = 0,
) -> px.Image[Any]:
    """The sum of the second derivatives: s16 from u8, s32 from 16 bits, f32 from f32.

    A `size` of 1 uses the four nearest pixels, and larger ones smooth as `sobel` does.

    Args:
        size: The side of the filter, in pixels. 1 uses the four nearest pixels.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.
    """
    return bordered(src, border, border_value, max(size, 3), lambda image: _laplacian(image, size))


def _laplacian(src: Image, size: int) -> Image:
    smooth = [math.comb(size - 1, i) for i in range(size)]
    inner = max(size - 3, 0)
    bend = np.convolve([math.comb(inner, i) for i in range(inner + 1)], [1, -2, 1]).tolist()
    if size <= 3:
        rows = np.outer(np.pad(smooth, (3 - size) // 2), bend)
        return _weighted_sum(src, (rows + rows.T).tolist()).astype(signed(src.dtype))
    across = correlate(correlate(src, "y", smooth), "x", bend)
    return (across + correlate(correlate(src, "y", bend), "x", smooth)).astype(signed(src.dtype))


def _weighted_sum(src: Image, rows: Any) -> Image:
    """Pixels with the same weight share a product, and whole weights keep integers exact."""
    pixels = defaultdict(list)
    for y, row in enumerate(rows):
        for x, weight in enumerate(row):
            if weight:
                pixels[weight].append(src.at(x - len(row) // 2, y - len(rows) // 2))
    whole = all(weight == int(weight) and abs(weight) < 1 << 15 for weight in pixels)
    kind = int if whole else float
    return total([total(same) * kind(weight) for weight, same in pixels.items()] or [src * 0])


def _filtered(
    src: Image,
    passes: list[Any],
    divisor: float,
    offset: float,
    dtype: Result,
    border: Border,
    border_value: float,
) -> Image:
    """`src` under each set of weights in turn, over `divisor`, plus `offset`.

    A filter that leaves a flat area unchanged mixes pixels, so alpha weights them. Any other would
    make opaque pixels translucent, so it gets only the colours.
    """
    if divisor == 0:
        raise px.PortError("divisor", "must not be 0")
    target = {"same": src.dtype, "signed": signed(src.dtype), "f32": px.f32}[dtype]
    size = max(max(np.shape(weights)) for weights in passes)

    def apply(image: Image, stored: px.DType) -> Image:
        result = bordered(
            image, border, border_value, size, lambda e: reduce(_weighted_sum, passes, e)
        )
        if stored.is_float or divisor != int(divisor) or not 0 < divisor < 1 << 31:
            result = result / divisor
        else:
            result = divided(result, int(divisor))
        if offset:
            result += int(offset) if offset == int(offset) and abs(offset) < 1 << 31 else offset
        return (saturated(result, image) if dtype == "same" else result).astype(stored)

    gain = math.prod(float(np.sum(weights)) for weights in passes) / divisor
    if src.alpha is None or offset or abs(gain - 1) > 1e-3:
        return apply(src.colours, target).with_alpha_of(src)
    widened = src.astype(target).holding(alpha=src.alpha, white=src.peak)
    return alpha_weighted(lambda image: apply(image, image.dtype), widened)


@px.kernel(aliases="filter2D, correlate, convol_image, custom filter, convolution kernel")
def convolve(
    src: px.Image[Pixel],
    weights: tuple[Weights, ...] = ((0, -1, 0), (-1, 5, -1), (0, -1, 0)),
    divisor: Annotated[float, px.Structural] = 1,
    offset: Annotated[float, px.Structural] = 0,
    flip: Flag = False,
    dtype: Result = "same",
    border: Border = "replicate",
    border_value: BorderValue = 0,
) -> px.Image[Any]:
    """Your own filter: the weighted sum around each pixel, over `divisor`, plus `offset`.

    `weights` lie on the image as they are written, centred on the pixel. `flip` turns them half a
    turn first, as a convolution in mathematics does. Whole numbers are fastest. `dtype` `signed`
    keeps negative results: s16 from u8, and s32 from 16 bits.

    Args:
        weights: The factor on each pixel around the centre, row by row.
        divisor: What the weighted sum is divided by. The sum of the weights keeps the brightness.
        offset: What is added after the division.
        flip: Whether to turn the weights half a turn first.
        dtype: The result's element type. `signed` keeps negative results.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.
    """
    if np.size(weights) > _MOST_WEIGHTS or max(np.shape(weights)) > MAX_WINDOW:
        message = f"can hold {_MOST_WEIGHTS} numbers, {MAX_WINDOW} a side; try separable_filter"
        raise px.PortError("weights", message)
    rows = [row[::-1] for row in weights[::-1]] if flip else weights
    return _filtered(src, [rows], divisor, offset, dtype, border, border_value)


@px.kernel(aliases="sepFilter2D, convolve1d, row and column filter")
def separable_filter(
    src: px.Image[Pixel],
    across: Weights = (1, 2, 1),
    down: Weights = (1, 2, 1),
    divisor: Annotated[float, px.Structural] = 16,
    offset: Annotated[float, px.Structural] = 0,
    dtype: Result = "same",
    border: Border = "replicate",
    border_value: BorderValue = 0,
) -> px.Image[Any]:
    """`convolve` with weights that are a column times a row, which is much faster when large.

    Args:
        across: The weights along a row.
        down: The weights along a column.
        divisor: What the weighted sum is divided by.
        offset: What is added after the division.
        dtype: The result's element type. `signed` keeps negative results.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.
    """
    for name, weights in (("across", across), ("down", down)):
        if len(weights) > MAX_WINDOW:
            raise px.PortError(name, f"can hold {MAX_WINDOW} numbers, and has {len(weights)}")
    return _filtered(
        src, [[[weight] for weight in down], [across]], divisor, offset, dtype, border, border_value
    )
