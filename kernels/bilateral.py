"""Smoothing that keeps edges."""

import math
from typing import Annotated, Any

import pixloom as px
from pixloom.kernels._types import Light
from pixloom.kernels._windows import total

Image = px.Value[Any]
Offsets = list[tuple[int, int]]

_WIDEST_IN_16_BITS = 7
"""In a wider disc, the errors of 16-bit products could add up to half a level."""


@px.kernel
def bilateral(
    src: px.Image[Light],
    size: Annotated[int, px.Structural, px.Range(3, 21), px.Odd] = 5,
    sigma_colour: Annotated[float, px.Range(0, 65535)] | None = None,
    sigma_space: Annotated[float, px.Range(0.1, 100)] = 3,
) -> px.Image[Light]:
    """Smooth within a disc and keep edges: a neighbour counts less the more its colour differs.

    `sigma_colour` is in the image's own units, and by default a tenth of white. The difference of
    two colours is the sum of their channels' differences.
    """
    radius = size // 2
    sigma = px.cast(src.dtype.peak / 10, px.f32) if sigma_colour is None else sigma_colour
    narrow = src.dtype is px.u8 and size <= _WIDEST_IN_16_BITS and src.channels <= 4
    planes = [channel << 6 if narrow else channel.astype(px.f32) for channel in src]
    weigh = _sums_in_16_bits if narrow else _sums_in_floats
    rings = []
    for dx in range(1, radius + 1):
        for dy in range(math.isqrt(radius**2 - dx**2) + 1):
            turned = [(dx, dy), (-dy, dx), (-dx, -dy), (dy, -dx)]
            steps = [[plane.at(*offset) - plane for plane in planes] for offset in turned]
            nearness = px.exp(-0.5 * (dx**2 + dy**2) / sigma_space**2)
            rings.append(weigh(steps, sigma, nearness))
    *changes, weight = (total(column) for column in zip(*rings, strict=True))
    share = 1 / (1 + weight)
    return px.stack([c + change * share for c, change in zip(src, changes, strict=True)])


def _sums(steps: list[list[Image]], weights: list[Image], shift: int = 0) -> list[Image]:
    """Each channel's weighted sum of steps."""
    products = [[step * w for step in row] for row, w in zip(steps, weights, strict=True)]
    return [total([p >> shift if shift else p for p in c]) for c in zip(*products, strict=True)]


def _sums_in_floats(steps: list[list[Image]], sigma: Any, nearness: Image) -> list[Image]:
    """For four neighbours at one distance: each channel's weighted steps, and then the weights."""
    halvings = -0.5 * math.log2(math.e) / px.max(sigma, 1e-15) ** 2
    apart = [total([abs(step) for step in row]) if len(row) > 1 else row[0] for row in steps]
    weights = [_falloff(gap * gap * halvings) for gap in apart]
    return [part * nearness for part in (*_sums(steps, weights), total(weights))]


def _sums_in_16_bits(steps: list[list[Image]], sigma: Any, nearness: Image) -> list[Image]:
    """The same from steps of 64ths, with exp(-16 s) as (1 - s + 0.455 s²) to the power 16."""
    reach = px.clamp(px.ceil(sigma * 4.8).astype(px.u16), 1, 1020)
    stretch = 65535 // reach
    most = px.min((65536 / (stretch * sigma)) ** 2 / 32, 0.999)
    slope, bend = ((term * 65536).astype(px.u16) for term in (most, 0.455 * most**2))
    weights = []
    for row in steps:
        gap = px.min(total([abs(step) for step in row]) >> 6, reach) * stretch & 0xFFFF
        square = gap * gap >> 16
        weight = 65535 - (square * (slope - (square * bend >> 16) & 0xFFFF) >> 16)
        for _ in range(4):
            weight = weight * weight >> 16
        weights.append(weight >> 1)
    # Adding 2 makes up for the four products' rounding down.
    changes = [(change + 2) * (nearness / 32) for change in _sums(steps, weights, 16)]
    return [*changes, total([weight >> 1 for weight in weights]) * (nearness / 16384)]


def _falloff(exponent: Image) -> Image:
    """2 to a power of at most 0. It has only the digits that a weight needs, and is never tiny."""
    degree, exponent = 5, px.max(-60.0, exponent)
    # Adding 1.5 × 2²³ rounds, and leaves the whole part in the lowest bits.
    shifted = exponent + (1.5 * 2**23 + 127)
    fraction = exponent - (shifted - (1.5 * 2**23 + 127))
    series = px.cast(math.log(2) ** degree / math.factorial(degree), px.f32)
    for n in reversed(range(degree)):
        series = series * fraction + math.log(2) ** n / math.factorial(n)
    return series * px.bitcast((px.bitcast(shifted, px.s32) & 127) << 23, px.f32)
