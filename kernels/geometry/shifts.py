"""The shift between two images, by phase correlation."""

import math
from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._gray import View, brightness
from pixloom.kernels._rows import require_same_size
from pixloom.kernels._types import Image, Light
from pixloom.kernels.filters.fourier import fft, inverse_fft

_TAPER = 0.2
"""The share of a side, at each end, over which an image fades out."""
_QUICK = (16, 18, 20, 24, 25, 27, 30, 32)
"""These lengths are quick to transform, also when doubled any number of times."""


class Shift(NamedTuple):
    matrix: px.Tensor[px.f64]
    shift: px.Table


def _quick_length(side: Any) -> Any:
    """As a formula, which sizes can use."""
    unit = px.max([1, *(px.select(side > _QUICK[0] << n, 1 << n, 1) for n in range(1, 16))])
    longest = _QUICK[-1] * unit
    return px.min([px.select(n * unit >= side, n * unit, longest) for n in _QUICK])


def _fade(at: Image, side: Any) -> Image:
    inside = px.clamp(px.min(at + 0.5, side - 0.5 - at) / (_TAPER * side), 0, 1)
    return inside * inside * (3 - 2 * inside)


def _waves(src: Image) -> Image:
    """The spectrum. Unless the image fades to its mean, its edges would match with no shift."""
    gray = brightness(src)
    known = abs(gray) < math.inf if gray.dtype.is_float else True
    count = px.sum(px.select(known, 1, 0)) if gray.dtype.is_float else gray.width * gray.height
    mean = (px.sum(px.select(known, gray, 0)).astype(px.f64) / count).astype(px.f32)
    x, y = px.coords(width=_quick_length(gray.width), height=_quick_length(gray.height))
    change = gray.gather(x, y) - mean
    change = px.select(abs(change) < math.inf, change, 0)
    return fft((change * _fade(x, gray.width) * _fade(y, gray.height)).holding())


def _bell(at: Any, side: Any, blur: Any) -> Any:
    """Along one axis, the spectrum of a Gaussian."""
    cycles = px.min(at, side - at) / side
    return px.exp(px.max(cycles * cycles * (-2 * math.pi**2 * blur * blur), -25))


def _summit(before: Any, middle: Any, after: Any) -> Any:
    """Where a Gaussian through three values peaks."""
    left, right = (px.log(px.max(side / middle, 1e-6)) for side in (before, after))
    return px.select(left + right < 0, (left - right) / (2 * (left + right)), 0)


@px.loop
def _bell_sums(side: Any, blur: Any) -> Any:
    weights = squares = 0.0
    for at in range(side):
        weight = _bell(at, side, blur)
        weights, squares = weights + weight, squares + weight * weight
    return weights / side, squares / side


@px.loop
def _peak(
    surface: px.Image[px.f32], tops: px.Tensor[px.f32], blur: float, min_peak: float
) -> Shift:
    """`tops` has the highest value of each row."""
    matrix, shift = px.empty((2, 3), px.f64), px.table(1, x=px.f32, y=px.f32, score=px.f32)
    matrix[:] = math.nan
    width, height, x, y = surface.width, surface.height, 0, 0
    for row in range(height):
        y = row if tops[row] > tops[y] else y
    for column in range(width):
        x = column if surface[y, column] > surface[y, x] else x
    (across, across_squares), (down, down_squares) = [_bell_sums(n, blur) for n in (width, height)]
    top = surface[y, x]
    # With unrelated phases, the surface is noise of this deviation.
    if top > min_peak * math.sqrt(across_squares * down_squares / (width * height)):
        dx = _summit(surface[y, (x - 1) % width], top, surface[y, (x + 1) % width])
        dy = _summit(surface[(y - 1) % height, x], top, surface[(y + 1) % height, x])
        right = (x + width // 2) % width - width // 2 + dx
        below = (y + height // 2) % height - height // 2 + dy
        summit = top * math.exp((dx * dx + dy * dy) / (2 * blur * blur))
        shift.append((right, below, min(summit / (across * down), 1)))
        matrix[0], matrix[1] = (1, 0, right), (0, 1, below)
    return Shift(matrix, shift)


@px.kernel(
    aliases="phaseCorrelate, phase_cross_correlation, phase_correlation_fft, drift, register, align"
)
def phase_correlate(
    a: View[Light],
    b: View[Light],
    blur: Annotated[float, px.Range(0.5, 16)] = 1,
    min_peak: Annotated[float, px.Range(0, 1000)] = 8,
) -> Shift:
    """How far right and down the contents of `a` have moved in `b`, to a fraction of a pixel.

    It needs no corners and bears noise and changed light, but no turn or change of size. `shift`
    has one row of `x`, `y` and a `score`, which is 1 for a perfect match. `matrix` lays `a` over
    `b` in `warp_affine`. If no shift stands out, there is no row and the matrix is NaN.

    Args:
        blur: The size of the finest detail that counts, in pixels. Raise it for images that are
            blurred and noisy, or slightly turned.
        min_peak: How many times higher than chance the correlation's peak must be. Raising it
            refuses more pairs.
    """
    require_same_size(a, b)
    (p, q), (r, s) = _waves(a), _waves(b)
    lengths = px.sqrt(p * p + q * q) * px.sqrt(r * r + s * s)
    x, y = px.coords(lengths)
    bell = _bell(x, lengths.width, blur) * _bell(y, lengths.height, blur)
    weight = px.select(lengths > 0, bell / lengths, 0)
    surface = inverse_fft(px.stack((r * p + s * q) * weight, (s * p - r * q) * weight))
    return _peak(surface, px.amax(surface, axis="x"), blur, min_peak)
