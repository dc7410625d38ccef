"""What cameras and video codecs deliver: Bayer mosaics and YUV frames."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import pixloom as px
from pixloom.kernels._types import (
    Gray,
    Image,
    Light,
    divided,
    saturated,
)
from pixloom.kernels._windows import total
from pixloom.runtime.media.conversion_kernels import RED_AND_BLUE

YuvLayout = Literal["nv12", "nv21", "i420", "yuyv", "uyvy", "yuv444"]
YuvMatrix = Literal["bt601", "bt709", "bt2020"]
ValueRange = Literal["limited", "full"]

_CHANNELS = {"nv12": 1, "nv21": 1, "i420": 1, "yuyv": 2, "uyvy": 2, "yuv444": 3}


@px.kernel(aliases="demosaicing, cvtColor, BayerRG2RGB, cfa_to_rgb, debayer, raw")
def demosaic(
    src: Gray[Light],
    pattern: Literal["rggb", "bggr", "grbg", "gbrg"] = "rggb",
) -> Annotated[px.Image[Light], px.Channels(3)]:
    """RGB from a sensor's Bayer mosaic: each missing colour is the mean of its nearest samples.

    `pattern` names the top left 2×2 pixels in reading order, as data sheets do. The borders are
    mirrored, which keeps the pattern.

    Args:
        pattern: The colours of the top left 2×2 pixels, in reading order.
    """
    x, y = px.coords(src)
    red_y, red_x = divmod(pattern.index("r"), 2)
    red_row, red_column = y % 2 == red_y, x % 2 == red_x
    vertical = src.at(0, -1, mirror=True) + src.at(0, 1, mirror=True)
    horizontal = src.at(-1, 0, mirror=True) + src.at(1, 0, mirror=True)
    corners = total([src.at(dx, dy, mirror=True) for dy in (-1, 1) for dx in (-1, 1)])
    green = px.select(red_row, ~red_column, red_column)
    along = px.select(green, divided(horizontal, 2), src)
    across = px.select(green, divided(vertical, 2), divided(corners, 4))
    return px.stack(
        px.select(red_row, along, across),
        px.select(green, src, divided(horizontal + vertical, 4)),
        px.select(red_row, across, along),
    )


def _levels(src: Image, levels: ValueRange) -> tuple[float, float, float, float]:
    """Black, neutral chroma, and the spans of luma and chroma as fractions of white."""
    is_float, peak = src.dtype.is_float, src.peak
    step = peak / 255 if is_float else (peak + 1) / 256
    if levels == "full":
        return 0, peak / 2 if is_float else 128 * step, 1, 1
    return 16 * step, 128 * step, 219 * step / peak, 224 * step / peak


def _weighted_sum(terms: Sequence[tuple[Image, float]], offset: float, src: Image) -> Image:
    """A weighted sum in the type of `src`.

    For u8 it is computed in 16 bits, of which 5 or 6 are fractional, and is off by under 0.15.
    """
    if src.dtype is not px.u8:
        exact = total([value * weight for value, weight in terms]) + offset
        return saturated(exact, src).astype(src.dtype)
    bits = 6 if sum(abs(weight) for _, weight in terms) < 1.4 else 5
    result = px.cast(round((offset + 0.5) * (1 << bits)), px.s16)
    for value, weight in terms:
        product = (value << 8) * round(abs(weight) * (256 << bits)) >> 16
        result = result + product if weight > 0 else result - product
    return saturated(result >> bits, src).astype(px.u8)


def _rows(src: Image, height: Any, row: Any) -> Image:
    """An image of `height` rows, each of them the row `row(y)` of `src`."""
    x, y = px.coords(src, height=height)
    return src.gather(x, row(y))


def _luma(src: Image, layout: YuvLayout) -> Image:
    if src.channels != _CHANNELS[layout]:
        fitting = [name for name, count in _CHANNELS.items() if count == src.channels]
        message = f"has {src.channels} channels, and {layout} has {_CHANNELS[layout]}"
        message += f"; is the layout {' or '.join(fitting)}?" if fitting else ""
        raise px.PortError("src", message)
    if layout != "yuv444":
        px.require(src.width % 2 == 0, f"{layout} needs an even width, and it is {{}}", src.width)
    if src.channels > 1:
        return src.channel(layout == "uyvy")
    message = f"a frame of {layout} has 3 rows for every 2 of its picture, and this has {{}}"
    px.require(src.height % 3 == 0, message, src.height)
    return _rows(src, px.max(src.height // 3 * 2, 1), lambda y: y)


def _chroma(src: Image, layout: YuvLayout, luma: Image) -> tuple[Image, Image]:
    """U and V at every pixel."""
    height = luma.height
    if layout == "yuv444":
        return src[1], src[2]
    if layout == "i420":
        half = src.width // 2
        x, y = px.coords(width=px.max(px.min(half, src.width - half), 1), height=height)
        planes = []
        for line in (y // 2, y // 2 + height // 2):  # a row of the frame holds two lines
            left, right = (src.gather(x + start, height + line // 2) for start in (0, half))
            plane = px.select(line % 2 == 0, left, right)
            planes.append(px.tile([[plane, plane]], like=luma))
        return planes[0], planes[1]
    if src.channels == 1:
        pairs = _rows(src, height, lambda y: height + y // 2)
    else:
        pairs = src.channel(layout == "yuyv")
    even = px.coords(pairs)[0] % 2 == 0
    first, second = px.select(even, pairs, pairs.at(-1, 0)), px.select(even, pairs.at(1, 0), pairs)
    return (second, first) if layout == "nv21" else (first, second)


@px.kernel(aliases="cvtColor, cvtColorTwoPlane, YUV2RGB, ycbcr2rgb, nv12, yuyv, camera frame")
def yuv_to_rgb(
    src: px.Image[Light],
    layout: YuvLayout = "nv12",
    matrix: YuvMatrix = "bt601",
    range: ValueRange = "limited",
) -> Annotated[px.Image[Light], px.Channels(3)]:
    """RGB from a YUV frame.

    NV12, NV21 and I420 are one channel with 3 rows for every 2 of the picture. YUYV and UYVY are
    two channels, and YUV 4:4:4 is three. HD video is mostly `bt709` with the `limited` range of 16
    to 235, and JPEG is `bt601` with the `full` range.

    Args:
        layout: How the luma and the chroma are arranged in the frame.
        matrix: The standard that weighs red, green and blue. HD video mostly uses `bt709`.
        range: Whether luma runs from 16 to 235, which is `limited`, or from 0 to 255.
    """
    y = _luma(src, layout)
    u, v = _chroma(src, layout, y)
    red, blue = RED_AND_BLUE[matrix]
    black, neutral, luma_span, chroma_span = _levels(src, range)
    from_v, from_u, green = (
        2 * (1 - red) / chroma_span,
        2 * (1 - blue) / chroma_span,
        1 - red - blue,
    )

    def channel(*terms: tuple[Image, float]) -> Image:
        offset = -black / luma_span - neutral * sum(weight for _, weight in terms)
        return _weighted_sum([(y, 1 / luma_span), *terms], offset, src)

    return px.stack(
        channel((v, from_v)),
        channel((u, -from_u * blue / green), (v, -from_v * red / green)),
        channel((u, from_u)),
    )


@px.kernel(aliases="cvtColor, YUV2GRAY, luma")
def yuv_to_gray(
    src: px.Image[Light], layout: YuvLayout = "nv12", range: ValueRange = "limited"
) -> Gray[Light]:
    """The luma of a YUV frame, stretched from black to white. `full` gives it as it is stored.

    Args:
        layout: How the luma and the chroma are arranged in the frame.
        range: Whether luma runs from 16 to 235, which is `limited`, or from 0 to 255.
    """
    luma, (black, _, span, _) = _luma(src, layout), _levels(src, range)
    return luma if range == "full" else _weighted_sum([(luma, 1 / span)], -black / span, src)


@px.kernel(aliases="cvtColor, RGB2YUV, rgb2ycbcr, nv12, i420")
def rgb_to_yuv(
    src: Annotated[px.Image[Light], px.Channels(3, 4), px.Alpha.IGNORED],
    layout: YuvLayout = "nv12",
    matrix: YuvMatrix = "bt601",
    range: ValueRange = "limited",
) -> px.Image[Light]:
    """A YUV frame, laid out as `yuv_to_rgb` takes it. Pixels that share chroma give their mean.

    Args:
        layout: How the luma and the chroma are arranged in the result.
        matrix: The standard that weighs red, green and blue. HD video mostly uses `bt709`.
        range: Whether luma runs from 16 to 235, which is `limited`, or from 0 to 255.
    """
    red, blue = RED_AND_BLUE[matrix]
    black, neutral, luma_span, chroma_span = _levels(src, range)
    shares, planar = (red, 1 - red - blue, blue), _CHANNELS[layout] == 1

    def luma(rgb: Image) -> Image:
        return _weighted_sum([(rgb[i], s * luma_span) for i, s in enumerate(shares)], black, src)

    def chroma(rgb: Image) -> list[Image]:
        differences = []
        for primary in (2, 0):
            scale = chroma_span / (2 * (1 - shares[primary]))
            terms = [(rgb[i], ((i == primary) - share) * scale) for i, share in enumerate(shares)]
            differences.append(_weighted_sum(terms, neutral, src))
        return differences

    if layout == "yuv444":
        return px.stack(luma(src), *chroma(src))
    for side in (src.width, src.height)[: 1 + planar]:
        px.require(side % 2 == 0, f"{layout} needs even sizes, and one is {{}}; crop it", side)
    lines = [(c + c.at(0, 1)).every(1, 2) if planar else c for c in list(src)[:3]]
    u, v = chroma(px.stack([divided((c + c.at(1, 0)).every(2, 1), 2 << planar) for c in lines]))
    pairs = px.tile([[v, u] if layout == "nv21" else [u, v]])
    if not planar:
        return px.stack(luma(src), pairs) if layout == "yuyv" else px.stack(pairs, luma(src))
    x, y = px.coords(src, height=src.height * 3 // 2)
    below = (
        _planes(u, v, x, y - src.height) if layout == "i420" else pairs.gather(x, y - src.height)
    )
    return px.select(y < src.height, luma(src.gather(x, y)), below)


def _planes(u: Image, v: Image, x: Image, y: Image) -> Image:
    """All of `u` and then all of `v`, two of their lines to a row."""
    column = px.select(x < u.width, x, x - u.width)
    left, right = (
        px.select(line < u.height, u.gather(column, line), v.gather(column, line - u.height))
        for line in (2 * y, 2 * y + 1)
    )
    return px.select(x < u.width, left, right)
