"""A background model: Zivkovic's mixture of Gaussians at each pixel.

The modes are kept in no order, so each pixel takes the same steps and the update is vectorised.
Memory sets the speed, so a weight has 16 bits, and a mean or a variance only 8. Their rounding is
dithered from frame to frame, so that steps of less than one unit still add up.
"""

import functools
import operator
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._types import Flag, Image, Light, Share, measured

_WEIGHT_UNIT, _VARIANCE_UNIT = 60_000, 3
_NEW_VARIANCE, _LEAST_VARIANCE, _MOST_VARIANCE = 15, 4, 75
"""Summed over the channels, in 8-bit gray levels squared."""
_FITS = 3
"""A pixel within so many standard deviations of a mode updates it. Any other starts a new one."""
_PRUNING = 0.05
"""A mode that is seen in a smaller share of the frames loses all its weight."""
_DARKEST_SHADOW = 0.5


class Separated(NamedTuple):
    dst: px.Mask
    background: px.Image[Any]


class _Mode(NamedTuple):
    weight: Image
    variance: Image
    means: tuple[Image, ...]


def _chosen(flags: Sequence[Image], modes: Sequence[_Mode]) -> _Mode:
    """At each pixel, the one mode whose flag is set."""

    def pick(values: Sequence[Image]) -> Image:
        result = values[-1]
        for flag, value in zip(flags[:-1], values[:-1], strict=True):
            result = px.select(flag, value, result)
        return result

    weights, variances, means = zip(*modes, strict=True)
    return _Mode(pick(weights), pick(variances), tuple(map(pick, zip(*means, strict=True))))


def _greatest(scores: Sequence[Image]) -> list[Image]:
    """A flag for each score, which is set for the first of the greatest."""
    best = px.max(*scores)
    flags: list[Image] = []
    for score in scores:
        flags.append(functools.reduce(lambda flag, before: flag & ~before, flags, score == best))
    return flags


def _distance(levels: Sequence[Image], mode: _Mode) -> Image:
    """From a pixel to a mode's mean, squared. It saturates far beyond any threshold."""
    total: Any = 0
    for level, mean in zip(levels, mode.means, strict=True):
        offset = px.clamp(px.max(level, mean) - px.min(level, mean), 0, 127)
        total = px.min(total + offset * offset, 0xFFFF)
    return px.cast(total, px.u16)


def _weight_within(mode: _Mode, distance: Image, deviations: Any) -> Image:
    """The mode's weight where the pixel is near it, and otherwise 0."""
    factor = px.cast(deviations * deviations * (256 / _VARIANCE_UNIT), px.u16)
    return px.select(distance < (mode.variance << 8) * factor >> 16, mode.weight, 0)


def _total(weights: Sequence[Image]) -> Any:
    """In a coarser unit, so that it stays within 16 bits."""
    return sum(weight >> (len(weights) - 1).bit_length() for weight in weights)


def _in_shadow(levels: Sequence[Image], mode: _Mode, threshold: Any) -> Image:
    """Whether a pixel has the mode's colour, and is somewhat darker."""
    means = [px.as_float(mean) for mean in mode.means]
    gain = sum(map(operator.mul, levels, means)) / sum(mean * mean for mean in means)
    distance = sum((level - gain * mean) ** 2 for level, mean in zip(levels, means, strict=True))
    limit = mode.variance * (threshold * threshold / _VARIANCE_UNIT) * gain * gain
    shaded: Image = (gain >= _DARKEST_SHADOW) & (gain <= 1) & (distance < limit)
    return shaded


def _learnt(
    old: Sequence[_Mode], fitting: Sequence[Image], levels: Sequence[Image], rate: Any, dither: Any
) -> list[_Mode]:
    """The heaviest mode that fits moves to the pixel. If none does, the lightest starts anew."""
    fits = px.max(*fitting) > 0
    owns = _greatest(
        [px.select(fits, f, 0xFFFF - m.weight) for f, m in zip(fitting, old, strict=True)]
    )
    owner = _chosen(owns, old)
    remains = px.cast((1 - rate) * 2**16, px.u16)
    gained = px.cast((2**16 - remains) * (_WEIGHT_UNIT / 2**16), px.u16)
    # The shift below rounds down, which already takes half a unit.
    pruned = px.cast(_PRUNING * gained - 0.5 + dither, px.u16)
    weight = px.min((px.select(fits, owner.weight, 0) * remains >> 16) + gained, 0xFFFF)
    share = gained / weight
    offsets = [px.as_float(level - mean) for level, mean in zip(levels, owner.means, strict=True)]
    # The dithered mean jitters in proportion to the offsets, which is no noise of the pixel's.
    spread = sum(abs(offset) * (abs(offset) - 0.25) for offset in offsets) * _VARIANCE_UNIT
    variance = (owner.variance + share * (spread - owner.variance) + dither).astype(px.u8)
    variance = px.clamp(variance, _LEAST_VARIANCE * _VARIANCE_UNIT, _MOST_VARIANCE * _VARIANCE_UNIT)
    variance = px.select(fits, variance, _NEW_VARIANCE * _VARIANCE_UNIT)
    moves = zip(owner.means, offsets, strict=True)
    means = [(mean + share * offset + dither).astype(px.u8) for mean, offset in moves]
    return [
        _Mode(
            px.select(own, weight, mode.weight * remains >> 16) - pruned,
            px.select(own, variance, mode.variance),
            tuple(px.select(own, *pair) for pair in zip(means, mode.means, strict=True)),
        )
        for own, mode in zip(owns, old, strict=True)
    ]


def _keep(states: Sequence[Sequence[px.State]], modes: Sequence[_Mode]) -> None:
    for planes, mode in zip(states, modes, strict=True):
        for plane, value in zip(planes, (mode.weight, mode.variance, *mode.means), strict=True):
            plane.keep(value)


@px.kernel(
    aliases="createBackgroundSubtractorMOG2, MOG2, run_bg_esti, background subtraction, "
    "mixture of Gaussians, moving objects"
)
def find_foreground(
    src: Annotated[px.Image[Light], px.Alpha.IGNORED],
    history: Annotated[int, px.Range(1, 5000)] = 500,
    threshold: Annotated[float, px.Range(1, 11)] = 4,
    persistence: Share = 0.1,
    ignore_shadows: Flag = False,
    modes: Annotated[int, px.Structural, px.Range(2, 8)] = 4,
) -> Separated:
    """A mask of what moves before a fixed camera, against a background that it learns.

    Each pixel remembers a few colours with their noise, so leaves and flicker become background.
    The first frame is all background. `background` has each pixel's most frequent colour.

    Args:
        history: About how many frames are remembered. Until there have been half as many, it
            learns faster.
        threshold: How many standard deviations a pixel must be from the background. Raising it
            gives fewer specks, and misses faint objects.
        persistence: The share of those frames for which a colour must be seen to become background.
            Raise it for slow objects or dense traffic.
        ignore_shadows: Leave out what has the background's colour and at least half its brightness.
            In a gray image, that is any object that is a little darker.
        modes: The colours that each pixel remembers. Each takes time and memory.
    """
    seen = px.State(px.cast(0, px.s64))
    frame = px.clamp(seen.previous, 0, 2**40)
    seen.keep(frame + 1)
    rate = 1 / px.clamp(2 * frame, 1, history).astype(px.f32)
    dither = ((frame * 40_503 & 0xFFFF) - 32_767.5) * (1 / 2**16)  # steps of the golden ratio

    scaled = src if src.peak == 255 else src * (255 / src.peak)
    levels = [channel.astype(px.u8) for channel in scaled]
    blank = px.coords(src)[0] * 0
    types = [px.u16] + [px.u8] * (1 + src.channels)
    states = [[px.State(blank.astype(dtype)) for dtype in types] for _ in range(modes)]
    old: list[_Mode] = [
        _Mode(w.previous, v.previous, tuple(m.previous for m in ms)) for w, v, *ms in states
    ]

    distances = [(each, _distance(levels, each)) for each in old]

    near = px.max(*(_weight_within(*pair, threshold) for pair in distances))
    heavier = _total([px.select(mode.weight > near, mode.weight, 0) for mode in old])
    enough = (
        _total([mode.weight for mode in old]) * px.cast((1 - persistence) * 2**16, px.u16) >> 16
    )
    moving = (heavier >= enough) & (heavier > 0)
    usual = _chosen(_greatest([mode.weight for mode in old]), old)
    if ignore_shadows:
        moving &= ~_in_shadow(levels, usual, threshold)
    if src.dtype.is_float:
        moving &= functools.reduce(operator.and_, measured(src))

    fitting = [_weight_within(*pair, _FITS) for pair in distances]
    _keep(states, _learnt(old, fitting, levels, rate, dither))

    colour = px.stack(usual.means) * (src.peak / 255)
    return Separated(moving, px.select(frame > 0, colour.astype(src.dtype), src))
