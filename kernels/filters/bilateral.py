"""Smoothing that keeps edges."""

import math
from typing import Annotated, Any

import pixloom as px
from pixloom.kernels._types import (
    Image,
    Light,
    Mixed,
)
from pixloom.kernels._windows import Border, BorderValue, bordered, total

_WIDEST_IN_16_BITS = 11
"""In a wider disc, the errors of 15-bit weights could add up to a level."""
_WIDEST_SHARED = 9
"""Two pixels share one stored weight. In a wider disc that would take too many rows."""


@px.kernel(
    aliases="bilateralFilter, denoise_bilateral, edge-preserving smoothing, denoise, remove noise"
)
def bilateral(
    src: Mixed[Light],
    size: Annotated[int, px.Structural, px.Range(3, 21), px.Odd] = 5,
    sigma_colour: Annotated[float, px.Range(0, 65535)] | None = None,
    sigma_space: Annotated[float, px.Range(0.1, 100)] = 3,
    border: Border = "replicate",
    border_value: BorderValue = 0,
) -> px.Image[Light]:
    """Smooth within a disc and keep edges: a neighbour counts less the more its colour differs.

    `sigma_colour` is in the image's own units, and by default a tenth of white. The difference of
    two colours is the sum of their channels' differences.

    Args:
        size: The diameter of the disc, in pixels.
        sigma_colour: The difference in colour that is still smoothed, in the image's own units. By
            default it is a tenth of white.
        sigma_space: The distance in pixels over which a neighbour's weight falls off.
        border: What lies past the image's edge: its pixels repeated, mirrored, 0, or a constant.
        border_value: The value of a `constant` border, in every channel.

    Shown with: size=9, sigma_colour=60
    """
    return bordered(
        src, border, border_value, size, lambda e: _bilateral(e, size, sigma_colour, sigma_space)
    )


def _bilateral(src: Image, size: int, sigma_colour: Any, sigma_space: Any) -> Image:
    radius = size // 2
    sigma = px.cast(src.peak / 10, px.f32) if sigma_colour is None else sigma_colour
    narrow = src.dtype is px.u8 and size <= _WIDEST_IN_16_BITS and src.channels <= 4
    extended = src.padded(radius, radius, radius, radius)
    planes = [channel << 1 if narrow else channel.astype(px.f32) for channel in extended]

    def at(padded: Image, dx: int, dy: int) -> Image:
        return padded.padded(-radius - dx, dx - radius, -radius - dy, dy - radius)

    def nearness(dx: int, dy: int) -> Any:
        return px.exp(-0.5 * (dx**2 + dy**2) / sigma_space**2)

    def weight(dx: int, dy: int) -> Image:
        """In 16 bits it includes the `nearness`."""

        def of(differences: list[Image]) -> Image:
            if not narrow:
                return _range_weight(differences, sigma)
            near = px.clamp((nearness(dx, dy) * 32768).astype(px.u16), 0, 32768)
            return _range_weight_in_16_bits(differences, sigma) * near >> 16

        if size > _WIDEST_SHARED:
            return of([at(plane, dx, dy) - at(plane, 0, 0) for plane in planes])
        if (dy, dx) < (0, 0):  # two pixels give each other the same weight
            return at(of([p.at(-dx, -dy) - p for p in planes]), dx, dy)
        return at(of([p.at(dx, dy) - p for p in planes]), 0, 0)

    rings = [
        [(dx, dy), (-dy, dx), (-dx, -dy), (dy, -dx)]
        for dx in range(1, radius + 1)
        for dy in range(math.isqrt(radius**2 - dx**2) + 1)
    ]
    if narrow:
        weights = {offset: weight(*offset) for ring in rings for offset in ring}
        pairs = zip(*[iter(weights.values())] * 2, strict=True)
        share = 0.5 / (total([a + b for a, b in pairs]) + 32768)
        sums = (total([at(p, *o) * w for o, w in weights.items()]) for p in planes)
        return px.stack(
            [(s + (at(p, 0, 0) << 15)) * share for s, p in zip(sums, planes, strict=True)]
        )
    parts = []
    for ring in rings:
        changes = [[(at(p, *o) - at(p, 0, 0)) * weight(*o) for o in ring] for p in planes]
        fours = (*changes, [weight(*offset) for offset in ring])
        parts.append([total(four) * nearness(*ring[0]) for four in fours])
    totals: list[Image] = [total(column) for column in zip(*parts, strict=True)]
    share = 1 / (1 + totals.pop())
    return px.stack([c + change * share for c, change in zip(src, totals, strict=True)])


def _range_weight(differences: list[Image], sigma: Any) -> Image:
    """The Gaussian of a difference in colour."""
    gap = (
        total([abs(difference) for difference in differences])
        if len(differences) > 1
        else differences[0]
    )
    return _rough_exp2(gap * gap * (-0.5 * math.log2(math.e) / px.max(sigma, 1e-15) ** 2))


def _range_weight_in_16_bits(differences: list[Image], sigma: Any) -> Image:
    """The same in fixed point, from halves to 65536ths.

    It takes exp(-16 s) as (1 - s + 0.455 s²) to the 16th power.
    """
    reach = px.clamp(px.ceil(sigma * 4.8).astype(px.u16), 1, 1020)
    stretch = 65535 // reach
    most = px.min((65536 / (stretch * sigma)) ** 2 / 32, 0.999)
    slope, bend = ((term * 65536).astype(px.u16) for term in (most, 0.455 * most**2))
    gap = (
        px.min(total([abs(difference) for difference in differences]) >> 1, reach) * stretch
    ) & 0xFFFF
    square = (gap * gap) >> 16
    weight = 65535 - ((square * ((slope - ((square * bend) >> 16)) & 0xFFFF)) >> 16)
    for _ in range(4):
        weight = (weight * weight) >> 16
    return weight


def _rough_exp2(exponent: Image) -> Image:
    """2 to a power of at most 0. It is exact enough for a weight, and never subnormal."""
    degree, exponent = 5, px.max(-60.0, exponent)
    # Adding 1.5 × 2²³ rounds, and leaves the whole part in the lowest bits.
    shifted = exponent + (1.5 * 2**23 + 127)
    fraction = exponent - (shifted - (1.5 * 2**23 + 127))
    series = px.cast(math.log(2) ** degree / math.factorial(degree), px.f32)
    for n in reversed(range(degree)):
        series = series * fraction + math.log(2) ** n / math.factorial(n)
    return series * px.bitcast((px.bitcast(shifted, px.s32) & 127) << 23, px.f32)
