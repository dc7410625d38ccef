"""An image at ever coarser scales. Each level has half the size of the one before, rounded up."""

from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import pixloom as px
from pixloom.kernels._types import (
    Image,
    Mixed,
    Pixel,
    divided,
    saturated,
    signed,
)
from pixloom.kernels._windows import Axis, along, correlate

Level = TypeVar("Level", px.u8, px.u16, px.s16, px.s32, px.f32)
Band = TypeVar("Band", px.s16, px.s32, px.f32)
Levels = Annotated[int, px.Structural, px.Range(1, 12)]
Ports = tuple[list[px.Port], list[px.Port]]

_GAUSSIAN = (1, 4, 6, 4, 1)


@px.kernel(aliases="halve, decimate, shrink by two")
def half_scale_gaussian(src: Mixed[Pixel], size: Literal[1, 3, 5] = 5) -> px.Image[Pixel]:
    """`gaussian_blur`, then every second pixel of every second row.

    Args:
        size: The side of the blur, in pixels. 1 doesn't blur.
    """
    if size == 1:
        return src.every(2, 2, ceil=True)
    return _halved(src, _GAUSSIAN if size == 5 else (1, 2, 1), mirror=False)


def _halved(src: Image, weights: tuple[int, ...], mirror: bool) -> Image:
    rows = correlate(src, "y", weights, mirror).every(1, 2, ceil=True)
    return divided(correlate(rows, "x", weights, mirror).every(2, 1, ceil=True), sum(weights) ** 2)


@px.kernel(aliases="pyramid_reduce, halve, shrink by two")
def pyr_down(src: Mixed[Level]) -> px.Image[Level]:
    """The next coarser level of a pyramid: blur by 5×5 with mirrored borders, then halve."""
    return _halved(src, _GAUSSIAN, mirror=True)


def _doubled(src: Image, axis: Axis) -> list[Image]:
    """Eight times the two pixels that each one becomes."""
    after = along(src, axis, 1)
    return [along(src, axis, -1, mirror=True) + src * 6 + after, (src + after) * 4]


@px.kernel(aliases="pyramid_expand, double size")
def pyr_up(src: Mixed[Level], like: px.Image[Any] | None = None) -> px.Image[Level]:
    """Double the size smoothly. Wire the finer level of a pyramid to `like` to get its size."""
    rows = [[divided(cell, 64) for cell in _doubled(row, "x")] for row in _doubled(src, "y")]
    doubled = px.tile([[cell.astype(src.dtype) for cell in row] for row in rows], like=like)
    # The first pixel of each pair lies on the old pixel's centre, where `pyr_down` took it from.
    return doubled.showing(src, 0.25, 0.25, doubled.width / 2, doubled.height / 2)


def _levels(levels: int) -> Ports:
    return [], [px.Port(f"level{n}") for n in range(1, levels + 1)]


@px.kernel(ports=_levels, aliases="buildPyramid, pyramid_gaussian, gen_gauss_pyramid, multi-scale")
def gaussian_pyramid(src: px.Image[Pixel], levels: Levels = 3) -> dict[str, Any]:
    """`pyr_down` again and again: `level1` has half the size, `level2` a quarter, and so on.

    Args:
        levels: How many smaller images are made. Each is an output.
    """
    return {f"level{n}": (src := pyr_down(src)) for n in range(1, levels + 1)}


class BandAndBase(NamedTuple):
    band: px.Image[Any]
    base: px.Image[Any]


@px.kernel(aliases="band-pass, detail layer, frequency separation")
def laplacian_step(src: px.Image[Pixel]) -> BandAndBase:
    """Split into a half-size `base` and the `band` of detail that `pyr_up` of it lacks.

    The band is s16 from u8, s32 from 16 bits and f32 from f32.
    """
    base = pyr_down(src)
    # A band has no alpha, so both ways take the plain `pyr_up` and the round trip is exact.
    return BandAndBase(
        (src - pyr_up(base.holding(), src)).astype(signed(src.dtype)).holding(), base
    )


def _bands_out(levels: int) -> Ports:
    return [], [*(px.Port(f"band{n}") for n in range(levels)), px.Port("base")]


@px.kernel(
    ports=_bands_out, aliases="pyramid_laplacian, band-pass, multi-scale, multi-band blending"
)
def laplacian_pyramid(src: px.Image[Pixel], levels: Levels = 3) -> dict[str, Any]:
    """`laplacian_step` again and again: `band0` is the finest detail, and `base` what is left.

    Args:
        levels: How many bands are made. Each is an output.
    """
    bands = {}
    for n in range(levels):
        bands[f"band{n}"], src = laplacian_step(src)
    return bands | {"base": src}


def _bands_in(levels: int) -> Ports:
    return [px.Port(f"band{n}", dtype=Band) for n in range(levels)], [px.Port("dst")]


@px.kernel(ports=_bands_in, aliases="collapse pyramid, multi-band blending")
def laplacian_reconstruct(
    base: px.Image[Pixel], levels: Levels = 3, **bands: Any
) -> dict[str, Any]:
    """The image that a Laplacian pyramid was made from, exactly, in the type of `base`.

    Bands that were changed may push a level past that type's range, and for u8 from -256 to 511.

    Args:
        levels: How many bands there are. Each is an input.

    Shown with: base="base", band0="band", levels=1
    """
    image = base.holding()
    for n in reversed(range(levels)):
        band = bands[f"band{n}"]
        if band.channels != base.channels:
            message = f"has {band.channels} channels, and 'base' has {base.channels}"
            raise px.PortError(f"band{n}", message)
        image = (pyr_up(image, band) + band).astype(band.dtype).holding()
        if base.dtype is px.u8 and n:
            image = px.clamp(image, -256, 511)  # which keeps the next step in 16 bits
    restored = saturated(image, base).astype(base.dtype)
    return {"dst": restored.holding(alpha=base.alpha, white=base.peak)}
