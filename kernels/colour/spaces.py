"""Colour spaces, and masks of colours. Colour is RGB."""

from collections.abc import Sequence
from functools import reduce
from typing import Annotated, Any

import numpy as np

import pixloom as px
from pixloom.kernels._lookup import tabulated
from pixloom.kernels._types import (
    Colour,
    Gray,
    Image,
    Light,
    Number,
    Plane,
    per_channel,
    require_ordered,
    saturated,
)
from pixloom.kernels._windows import total
from pixloom.runtime.media.conversion_kernels import luma

Rgb = Annotated[px.Image[Light], px.Channels(3, 4), px.Alpha.IGNORED]
"""RGB, with or without a fourth channel."""
ThreeChannels = Annotated[px.Image[Light], px.Channels(3)]

_HUE_TURN: dict[px.DType, int] = {px.u8: 180, px.u16: 36000, px.f32: 360}
_RGB_TO_XYZ = np.array([
    [0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227],
])  # fmt: skip
_RGB_TO_RELATIVE_XYZ = _RGB_TO_XYZ / _RGB_TO_XYZ.sum(axis=1, keepdims=True)
_RELATIVE_XYZ_TO_RGB = np.linalg.inv(_RGB_TO_RELATIVE_XYZ).round(7)
_LAB_KNEE = 6 / 29
_CUBE_ROOT = (-0.019611, 0.5511093, 0.6947508, -0.2987479, 0.0724988)
_SRGB_CURVE = (-0.0095773, 0.1895295, 1.0541134, -0.3065703, 0.0725047)
"""The powers 1 / 3 and 1 / 2.4 from their knees to 1, as polynomials of the fourth root. They are
within 0.00007, which is enough for u8."""


@px.kernel(
    aliases="cvtColor, BGR2GRAY, rgb2gray, rgb1_to_gray, 8-bit, grayscale, convert to gray, "
    "monochrome, desaturate"
)
def rgb_to_gray(src: Rgb[Light]) -> Gray[Light]:
    """The luma of a colour image, with the weights of BT.601. Alpha is ignored."""
    r, g, b, *_ = src
    return luma(r, g, b)


@px.kernel(aliases="cvtColor, GRAY2BGR, gray2rgb, RGB Color")
def gray_to_rgb(src: Gray[Light]) -> ThreeChannels[Light]:
    """A grey image as three equal channels, to draw on or to mix with a colour image."""
    return px.stack(src, src, src)


@px.kernel(aliases="cvtColor, BGR2HSV, rgb2hsv, trans_from_rgb, HSB Stack, hue, colour space")
def rgb_to_hsv(src: Rgb[Light]) -> ThreeChannels[Light]:
    """Hue, saturation and value. Red has the hue 0, and alpha is dropped.

    A full turn of hue is 180 in u8, 36000 in u16 and 360 in f32.
    """
    r, g, b, *_ = src
    value = px.max(r, g, b)
    spread = px.max(value - px.min(r, g, b), 0)
    return px.stack(_hue(src, value, spread), _saturation(spread, value, src.dtype), value)


def _hue(src: Image, value: Image, spread: Image) -> Image:
    (r, g, b, *_), turn = src, _HUE_TURN[src.dtype]
    is_red, is_green = value == r, value == g

    def by_greatest(red: Any, green: Any, blue: Any) -> Image:
        return px.select(is_red, red, px.select(is_green, green, blue))

    if src.dtype is px.u8:  # choosing comes first, while a vector holds the most pixels
        start = by_greatest(px.select(g < b, 6, 0), 2, 4)
        sixths = by_greatest(g, b, r) - by_greatest(b, r, g) + start * spread
        hue = ((sixths * 30 + spread // 2) & 0xFFFF) // px.max(spread, 1) & 255
        return px.select(hue == turn, 0, hue)
    sixths = by_greatest(
        g - b + px.select(g < b, 6 * spread, 0), b - r + 2 * spread, r - g + 4 * spread
    )
    hue = px.select(spread > 0, sixths * (turn / 6) / spread, 0).astype(src.dtype)
    return px.select(hue == turn, 0, hue)


def _saturation(spread: Image, most: Image, dtype: px.DType) -> Image:
    if dtype is px.u8:
        return (spread * 255 + most // 2) // px.max(most, 1) & 255
    return px.select(most > 0, spread / most * dtype.peak, 0).astype(dtype)


def _from_hue(hue: Image, value: Image, spread: Image, dtype: px.DType) -> Image:
    turns = hue * (1 / _HUE_TURN[dtype])
    sixths = (turns - px.floor(turns)) * 6
    missing = (2 - abs(sixths - 3), abs(sixths - 2) - 1, abs(sixths - 4) - 1)
    return px.stack([(value - spread * px.clamp(m, 0, 1)).astype(dtype) for m in missing])


def _from_hue_in_16_bits(hue: Image, value: Image, spread: Image) -> Image:
    """As `_from_hue`, for u8, within a tenth of a level. `spread` is in 255ths of one."""
    hue = hue - px.select(hue >= 180, 180, 0) & 255
    missing = (60 - abs(hue - 90), abs(hue - 60) - 30, abs(hue - 120) - 30)
    lost = (spread * (px.clamp(m, 0, 30) * 2184) >> 16 for m in missing)
    return px.stack([px.max(value - ((each + 133) * 257 >> 16), 0) for each in lost])


@px.kernel(aliases="cvtColor, HSV2BGR, hsv2rgb, trans_to_rgb")
def hsv_to_rgb(src: ThreeChannels[Light]) -> ThreeChannels[Light]:
    """The inverse of `rgb_to_hsv`. A hue past a full turn goes round again.

    Shown with: src="hsv"
    """
    hue, saturation, value = src
    if src.dtype is px.u8:
        return _from_hue_in_16_bits(hue, value, value * saturation)
    return _from_hue(hue, value, value * (saturation * (1 / src.dtype.peak)), src.dtype)


@px.kernel(aliases="cvtColor, BGR2HLS, trans_from_rgb, hsl, lightness, colour space")
def rgb_to_hls(src: Rgb[Light]) -> ThreeChannels[Light]:
    """Hue, lightness and saturation, with the scales of `rgb_to_hsv`. Alpha is dropped."""
    r, g, b, *_ = src
    value, least = px.max(r, g, b), px.min(r, g, b)
    spread, both = px.max(value - least, 0), value + least
    saturation = _saturation(spread, px.max(src.peak - abs(both - src.peak), spread), src.dtype)
    lightness = both / 2 if src.dtype.is_float else (both + 1) >> 1
    return px.stack(_hue(src, value, spread), lightness, saturation)


@px.kernel(aliases="cvtColor, HLS2BGR, trans_to_rgb, hsl")
def hls_to_rgb(src: ThreeChannels[Light]) -> ThreeChannels[Light]:
    """The inverse of `rgb_to_hls`. A hue past a full turn goes round again."""
    hue, lightness, saturation = src
    half = px.min(lightness, src.peak - lightness) * (saturation * (1 / src.dtype.peak))
    return _from_hue(hue, lightness + half, 2 * half, src.dtype)


def _times_matrix(matrix: Any, channels: Sequence[Image]) -> list[Image]:
    return [total([c * weight for c, weight in zip(channels, row, strict=True)]) for row in matrix]


def _rough_power(share: Image, terms: Sequence[float]) -> Image:
    root = px.sqrt(px.sqrt(share))
    return reduce(
        lambda so_far, term: so_far * root + term, terms[-2::-1], px.cast(terms[-1], px.f32)
    )


def _lab_coding(src: Image) -> list[tuple[float, float]]:
    """The scale and the offset with which an image stores each of L, a and b."""
    if src.dtype.is_float:
        return [(1, 0)] * 3
    return [(src.peak / 100, 0), *[(src.peak / 255, 128 * src.peak / 255)] * 2]


@px.kernel(aliases="cvtColor, BGR2Lab, rgb2lab, trans_from_rgb, Lab Stack, cielab, colour space")
def rgb_to_lab(src: Rgb[Light]) -> ThreeChannels[Light]:
    """From sRGB to CIE L*a*b* under D65, where distances follow how different colours look.

    In f32, L runs from 0 to 100, and a and b from about -128 to 127. Integers spread
    those ranges from 0 to white, so grey has a = b = 128 in u8. Alpha is dropped.
    """

    def linear(level: Image) -> Image:
        share = px.clamp(level * (1 / src.peak), 0, 1)
        curved = px.exp2(px.log2((share + 0.055) * (1 / 1.055)) * 2.4)
        return px.select(share > 0.04045, curved, share * (1 / 12.92))

    def cube_root(share: Image) -> Image:
        return _rough_power(share, _CUBE_ROOT) if src.dtype is px.u8 else px.cbrt(share)

    x, y, z = (
        px.select(t > _LAB_KNEE**3, cube_root(t), t * (1 / (3 * _LAB_KNEE**2)) + 4 / 29)
        for t in _times_matrix(_RGB_TO_RELATIVE_XYZ, [tabulated(linear, c) for c in list(src)[:3]])
    )
    lab = zip((116 * y - 16, 500 * (x - y), 200 * (y - z)), _lab_coding(src), strict=True)
    return px.stack([c * scale + offset for c, (scale, offset) in lab])


@px.kernel(aliases="cvtColor, Lab2BGR, lab2rgb, trans_to_rgb")
def lab_to_rgb(src: ThreeChannels[Light]) -> ThreeChannels[Light]:
    """The inverse of `rgb_to_lab`. Colours that sRGB lacks are clipped."""
    coded = zip(src, _lab_coding(src), strict=True)
    lightness, a, b = ((c - offset) * (1 / scale) for c, (scale, offset) in coded)
    y = (lightness + 16) * (1 / 116)
    shares = [
        px.select(t > _LAB_KNEE, t**3, (t - 4 / 29) * (3 * _LAB_KNEE**2))
        for t in (y + a * (1 / 500), y, y - b * (1 / 200))
    ]
    linear = px.clamp(px.stack(_times_matrix(_RELATIVE_XYZ_TO_RGB, shares)), 0, 1)
    if src.dtype is px.u8:
        curved = _rough_power(linear, _SRGB_CURVE)
    else:
        root = px.cbrt(linear)
        curved = root * px.sqrt(px.sqrt(root))  # the power 1 / 2.4 is a third and a twelfth
    return px.select(linear > 0.0031308, curved * 1.055 - 0.055, linear * 12.92) * src.peak


@px.kernel(
    aliases="transform, linear_trans_color, channel mixer, colour correction, ccm, sepia, unmix"
)
def colour_matrix(
    src: px.Image[Light],
    matrix: tuple[tuple[float, ...], ...] = ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
) -> px.Image[Light]:
    """Mix channels: each row of `matrix` weighs the input's channels to make one of the output's.

    A further column is added as an offset. Alpha is kept, unless the matrix has a row and a column
    for it too.

    Args:
        matrix: A row for each channel of the result, and a column for each of the input.

    Shown with: matrix=[[0.39, 0.77, 0.19], [0.35, 0.69, 0.17], [0.27, 0.53, 0.13]]
    """
    rows, columns = len(matrix), len(matrix[0])
    mixes_alpha = columns > src.channels or rows == columns == src.channels
    channels: list[Image] = list(src if mixes_alpha else src.colours)
    if columns not in (len(channels), len(channels) + 1):
        message = f"needs a column for each of the {len(channels)} channels, and has {columns}"
        raise px.PortError("matrix", message)
    mixed = px.stack(_times_matrix(matrix, [*channels, px.cast(1, px.f32)][:columns]))
    result = saturated(mixed, src).astype(src.dtype)
    return result if mixes_alpha else result.with_alpha_of(src)


@px.kernel(aliases="Color Threshold, colour segmentation, chroma key, select colour")
def in_range(
    src: px.Image[Number],
    low: Colour[Number] = (0,),
    high: Colour[Number] = (127,),
) -> Plane:
    """A mask of the pixels whose every channel is from `low` to `high`, both included.

    Each holds one value, or one for each channel. Alpha counts only if it has a value of its own.
    For hues that wrap through red, use `hsv_range`.

    Args:
        low: The least value that counts: one for all channels, or one for each.
        high: The greatest value that counts: one for all channels, or one for each.
    """
    if max(len(low), len(high)) < src.channels:
        src = src.colours
    first, last = per_channel("low", low, src), per_channel("high", high, src)
    for channel in range(src.channels):
        require_ordered(first[channel % first.channels], last[channel % last.channels])
    inside, *others = (src >= first) & (src <= last)
    for other in others:
        inside &= other
    return inside


@px.kernel(aliases="inRange, Color Threshold, hue threshold, find colour, colour segmentation")
def hsv_range(
    src: ThreeChannels[Light],
    low: Colour[Light] = (170, 100, 100),
    high: Colour[Light] = (10, 255, 255),
) -> Plane:
    """A mask of the pixels of an HSV image from `low` to `high`, both included.

    When the hue of `low` is above that of `high` the range wraps through red, as 170 to 10 does.

    Args:
        low: The least hue, saturation and value that count.
        high: The greatest hue, saturation and value that count.

    Shown with: src="hsv"
    """
    for name, bound in (("low", low), ("high", high)):
        if len(bound) != 3:
            raise px.PortError(name, f"needs hue, saturation and value, and has {len(bound)}")
    hue, *others = src
    after, before = hue >= low[0], hue <= high[0]
    hues = (after & before) | ((low[0] > high[0]) & (after | before))
    return px.mask(hues) & in_range(px.stack(others), low[1:], high[1:])
