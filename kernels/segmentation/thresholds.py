"""From images to masks."""

import math
from typing import Annotated, Any, Literal, NamedTuple

import pixloom as px
from pixloom.kernels._bits import Connectivity, flood
from pixloom.kernels._types import (
    Colours,
    Flag,
    Image,
    Light,
    Number,
    Window,
    measured,
    require_ordered,
    zero_if_missing,
)
from pixloom.kernels._windows import window_sum
from pixloom.kernels.filters.linear import box_blur, gaussian_blur

Level = Annotated[Number, px.RoundedDown]
"""For an integer image a fraction rounds down, since what is above 127.5 is above 127."""
_FLOAT_BINS = 256
_SPREAD = (0.1587, 0.5, 0.8413)
"""The shares of normal noise below its mean less a standard deviation, its mean, and one more."""


def _mask_or_inverse(chosen: Image, invert: bool, src: Image) -> Image:
    """A pixel with no data is in neither a mask nor its inverse."""
    return ~chosen & measured(src) if invert else chosen


@px.kernel(aliases="THRESH_BINARY, binarise, binarize, segment, black and white")
def threshold(src: Colours[Number], level: Level[Number], invert: Flag = False) -> px.Mask:
    """A mask of the pixels above `level`, or with `invert` of the others.

    Args:
        level: The value that a pixel must pass, in the image's own units.
        invert: Whether to take the pixels at or below the level instead.

    Shown with: src="gray", level=127
    """
    return _mask_or_inverse(src > level, invert, src)


@px.kernel(aliases="inRange, band threshold, between, density slice")
def threshold_range(
    src: Colours[Number], low: Number, high: Number, invert: Flag = False
) -> px.Mask:
    """A mask of the values from `low` to `high`, both included, in each channel by itself.

    Args:
        low: The least value that counts.
        high: The greatest value that counts.
        invert: Whether to take the values outside the range instead.

    Shown with: src="gray", low=80, high=160
    """
    require_ordered(low, high)
    return _mask_or_inverse((src >= low) & (src <= high), invert, src)


@px.kernel(aliases="apply_hysteresis_threshold, hysteresis_threshold, double threshold")
def threshold_hysteresis(
    src: Annotated[px.Image[Number], px.Channels(1)],
    low: Level[Number],
    high: Level[Number],
    connectivity: Connectivity = 8,
) -> px.Mask:
    """A mask of the areas above `low` that rise above `high` somewhere.

    Args:
        low: The value down to which an area extends.
        high: The value that an area must pass somewhere.
        connectivity: Whether pixels touch only by their sides (4), or by their corners too (8).

    Shown with: src="gray", low=100, high=200
    """
    require_ordered(low, high)
    return flood(src > high, src > low, connectivity)


class _Classes(NamedTuple):
    split: px.Scalar[px.s32]
    """The last bin of the lower class."""
    are_two: px.Scalar[px.bool]


@px.loop
def _otsu_classes(counts: px.Tensor[px.s64]) -> _Classes:
    """The split with the greatest variance between the classes. A single value is the lower one."""
    splits = px.zeros((), px.s32, channels=counts.channels)
    are_two = px.zeros((), px.bool, channels=counts.channels)
    for c in range(counts.channels):
        pixels = px.cast(0, px.f64)
        weight = px.cast(0, px.f64)
        for i in range(counts.width):
            pixels += counts[i, c]
            weight += i * counts[i, c]
        lower = px.cast(0, px.f64)
        lower_weight = px.cast(0, px.f64)
        best = px.cast(0, px.f64)
        for i in range(counts.width):
            if counts[i, c]:
                lower += counts[i, c]
                lower_weight += i * counts[i, c]
                gap = weight * lower - lower_weight * pixels
                if lower < pixels and gap * gap / (lower * (pixels - lower)) > best:
                    best = gap * gap / (lower * (pixels - lower))
                    splits[c], are_two[c] = i, True
                elif lower == counts[i, c]:
                    splits[c] = i
    return _Classes(splits, are_two)


@px.loop
def _quantile(counts: Any, rank: Any) -> Any:
    """The value that `rank` pixels lie below, where each bin's are spread evenly over its width."""
    below = px.cast(0, px.f64)
    for i, count in enumerate(counts):
        if count and below + count >= rank:
            return i - 0.5 + (rank - below) / count
        below += count
    return px.cast(len(counts), px.f64)


@px.loop
def _clear_of_noise(
    counts: px.Tensor[px.s64], splits: px.Scalar[px.s32], margin: float, invert: Flag
) -> px.Scalar[px.s32]:
    """Each split, moved until it is `margin` standard deviations from the background's median.

    The background is the class that isn't in the mask, so it is measured again after each move.
    Quantiles give its spread, since the rims of objects would inflate a sum of squares.
    """
    moved = px.zeros((), px.s32, channels=counts.channels)
    for c in range(counts.channels):
        bins = counts[::-1, c] if invert else counts[:, c]
        last = len(bins) - 2 - splits[c] if invert else splits[c]
        while margin > 0 and 0 <= last < len(bins) - 1:
            pixels = px.cast(0, px.f64)
            for count in bins[: last + 1]:
                pixels += count
            low, median, high = [_quantile(bins, pixels * share) for share in _SPREAD]
            reach = px.cast(px.ceil(median + margin * (high - low) / 2 - 0.5), px.s32)
            if reach <= last:
                break
            last = min(reach, len(bins))
        moved[c] = len(bins) - 2 - last if invert else last
    return moved


class MaskAndLevel(NamedTuple):
    dst: px.Mask
    level: px.Scalar[Any]


@px.kernel(
    aliases="THRESH_OTSU, binary_threshold, Auto Threshold, Make Binary, binarise, binarize, "
    "segment"
)
def threshold_otsu(
    src: Colours[Light],
    invert: Flag = False,
    noise_margin: Annotated[float, px.Range(0, 20)] | None = None,
) -> MaskAndLevel:
    """A mask of the pixels above the `level` that best parts dark from bright, by Otsu's method.

    Each channel has its own level. One that has a single value gives an empty mask, with `invert`
    too. Floats are counted in 256 bins between their finite extremes.

    The method always finds two classes, so it halves a field that has only noise. Where a frame may
    be empty, or have very few objects, give a `noise_margin`.

    Args:
        invert: Whether to take the dark pixels instead of the bright ones.
        noise_margin: Keeps the level so many standard deviations of the background away from the
            background's median. At 4, hardly a pixel of noise passes. More loses faint objects.

    Shown with: src="cells"
    """

    def classes(counts: Image) -> tuple[Image, Image]:
        split, are_two = _otsu_classes(counts)
        if noise_margin is None:
            return split, are_two
        split = _clear_of_noise(counts, split, noise_margin, invert)
        return split, are_two & (split >= 0)

    if src.dtype.is_float:
        finite = px.select(abs(src) < math.inf, src, math.nan)
        least = px.amin(finite)
        step = px.amax(finite) / _FLOAT_BINS - least / _FLOAT_BINS
        index = px.min(px.floor((finite - least) / step), _FLOAT_BINS - 1)
        counts = px.histogram(px.select(index >= 0, index, -1).astype(px.s16), _FLOAT_BINS)
        split, are_two = classes(counts)
        level = least + (split + 0.5) * step
    else:
        split, are_two = classes(px.histogram(src, src.dtype.peak + 1))
        level = split.astype(src.dtype)
    return MaskAndLevel((src <= level) & are_two if invert else src > level, level)


@px.kernel(
    aliases="adaptiveThreshold, threshold_local, dyn_threshold, Auto Local Threshold, uneven light"
)
def threshold_adaptive(
    src: Colours[Light],
    size: Window = 15,
    offset: Annotated[float, px.Range(-65535, 65535)] = 0,
    method: Literal["mean", "gaussian"] = "mean",
    invert: Flag = False,
) -> px.Mask:
    """A mask of the pixels above their surroundings less `offset`, for uneven light.

    Choose a `size` of a few times the width of what you look for.

    Args:
        size: The side of the surroundings, in pixels: a few times the width of what you look for.
        offset: What is subtracted from the surroundings' mean. More takes more pixels.
        method: Whether the surroundings count equally, or less with distance.
        invert: Whether to take the dark pixels instead of the bright ones.

    Shown with: src="gray", offset=5
    """
    around = (box_blur if method == "mean" else gaussian_blur)(zero_if_missing(src), size)
    if src.dtype.is_float:  # the mean of the pixels that have data
        missing = (~measured(src)).astype(px.u8)
        if method == "mean":
            around /= 1 - window_sum(window_sum(missing, "y", size), "x", size) * (1 / size**2)
        else:
            around /= 1 - gaussian_blur(missing.astype(px.f32), size)
    excess = src - around
    margin = -offset if src.dtype.is_float else px.floor(-offset).astype(excess.dtype)
    return _mask_or_inverse(excess > margin, invert, src)
