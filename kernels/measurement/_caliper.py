"""One caliper: the grey values along a strip of an image, and the edges among them."""

import math
from typing import Any, NamedTuple

import pixloom as px
from pixloom.runtime.media.conversion_kernels import LUMA

_WIDEST = 16
"""The most pixels to each side of an edge that count as its own."""
MARGIN = 2 * _WIDEST
"""How far past its ends a strip may have to be read, to see its edges and their neighbours."""
_ROUNDS = 20
"""A lone edge rests after two or three. Edges that overlap take more."""
_BLOCK = 16
_LEAST_SHARE = 0.25
"""With no contrast given, an edge needs this share of the contrast of the strongest."""


class Strip(NamedTuple):
    """Strands side by side along a curve's normals, whose grey values are averaged.

    They stand evenly over the `share` of the curve around `middle`, and reach from `near` to `far`
    pixels past it.
    """

    middle: Any
    share: Any
    strands: Any
    near: Any
    far: Any


class Step(NamedTuple):
    """An edge in a profile. `contrast` is above 0 if it rises, and `blur` is a variance."""

    at: px.f32
    contrast: px.f32
    blur: px.f32


def longest_profile(src: Any) -> Any:
    """Room for the part of any strip that can lie in the image."""
    return src.width + src.height + 4


@px.loop
def _grey(src: Any, y: Any, x: Any) -> Any:
    """The luma of a colour, and the mean of any other channels."""
    if src.channels == 1:
        return px.cast(src[y, x], px.f32)
    weights = LUMA if src.channels == 3 else [1 / src.channels] * src.channels
    return sum([px.cast(src[y, x, c], px.f32) * weight for c, weight in enumerate(weights)])


@px.loop
def _read_block(src: Any, ray: Any, first: Any) -> Any:
    """Bilinear values along a ray, NaN outside the image, and the twist of each one's four pixels.

    Only the middle loop reads the image, so the other two are vectorised.
    """
    corners, shares = px.empty((2, _BLOCK), px.s32), px.empty((2, _BLOCK), px.f32)
    for k in range(_BLOCK):
        for axis, (at, side) in enumerate(zip(ray.at(first + k), src.shape[1::-1], strict=True)):
            corner = px.floor(px.min(px.max(0.0, at), side - 1))
            corners[axis, k] = px.cast(corner, px.s32)
            shares[axis, k] = px.select((at >= 0) & (at <= side - 1), at - corner, math.nan)
    pixels = px.empty((4, _BLOCK), px.f32)
    for k in range(_BLOCK):
        left, top = corners[0, k], corners[1, k]
        right, bottom = min(left + 1, src.width - 1), min(top + 1, src.height - 1)
        pixels[0, k], pixels[1, k] = _grey(src, top, left), _grey(src, top, right)
        pixels[2, k], pixels[3, k] = _grey(src, bottom, left), _grey(src, bottom, right)
    values, twists = px.empty(_BLOCK, px.f32), px.empty(_BLOCK, px.f32)
    for k in range(_BLOCK):
        a, b, c, d = pixels[:, k]
        twist = (d - c) - (b - a)
        values[k] = a + (b - a) * shares[0, k] + ((c - a) + twist * shares[0, k]) * shares[1, k]
        twists[k] = abs(twist)
    return values, twists


@px.loop
def _sample(src: Any, curve: Any, strip: Any, margin: Any) -> Any:
    """The profile, a pixel apart and NaN outside the image; where it starts; and its noise.

    Noise is judged by how far four neighbouring pixels are from a plane. An edge hardly adds to
    that, so a fine grating isn't taken for noise.
    """
    ray = curve.normal(strip.middle)
    centre = (src.width / 2 - ray.x) * ray.dx + (src.height / 2 - ray.y) * ray.dy
    reach = (src.width + src.height) / 2
    first = px.floor(max(strip.near - margin, centre - reach))
    count = px.cast(px.floor(min(strip.far + margin, centre + reach)) - first + 1, px.s32)
    room = longest_profile(src)
    profile, twists = (
        px.zeros(px.clamp(count, 1, room), px.f32, capacity=room),
        px.zeros(px.clamp(count, 1, room), px.f32, capacity=room),
    )
    for strand in range(strip.strands):
        ray = curve.normal(strip.middle + ((strand + 0.5) / strip.strands - 0.5) * strip.share)
        for start in range(0, len(profile), _BLOCK):
            values, bends = _read_block(src, ray, first + start)
            for k in range(min(_BLOCK, len(profile) - start)):
                profile[start + k] += values[k]
                twists[start + k] += bends[k]
    total, seen = 0.0, 0.0
    for k in range(len(profile)):
        profile[k] /= strip.strands
        if profile[k] == profile[k]:
            total, seen = total + twists[k], seen + strip.strands
    return profile, first, math.sqrt(math.pi / 8) * total / seen / px.sqrt(strip.strands)


@px.loop
def _flank(slopes: Any, top: Any, way: Any) -> Any:
    """How far from a peak the slope has halved. It is NaN if it passes the peak or ends first."""
    peak, last = slopes[top], 1.0
    for step in range(1, _WIDEST):
        k = top + way * step
        share = slopes[k] / peak if 0 <= k < len(slopes) else math.nan
        if not share <= 1 or (share == 1 and way > 0):  # of equal peaks, the last counts
            break
        if share < 0.5:
            return step - (0.5 - share) / (last - share)
        last = share
    return math.nan


@px.loop
def _rough_steps(profile: Any, least: Any, room: Any, steps: Any) -> None:
    """Add the peaks of the smoothed slope whose contrast is above `least`, in their order.

    Contrast is the height of the whole step, so the same limit suits a sharp and a blurred edge.
    """
    slopes = px.empty(len(profile), px.f32, capacity=room)
    slopes[:] = math.nan
    for k in range(2, len(profile) - 3):
        rises = [profile[k + 1 + i] - profile[k - i] for i in range(3)]
        slopes[k] = (2 * rises[0] + 3 * rises[1] + rises[2]) / 16
    for k in range(1, len(profile) - 1):
        peak = abs(slopes[k])
        if (peak * _WIDEST > least) & (peak >= abs(slopes[k - 1])) & (peak > abs(slopes[k + 1])):
            before, after = _flank(slopes, k, -1), _flank(slopes, k, 1)
            # A Gaussian is 2.355 deviations wide at half its height, and the smoothing adds 1.
            deviation = (before + after) / 2.355
            contrast = slopes[k] * deviation * math.sqrt(2 * math.pi)
            if abs(contrast) > least:
                steps.append(
                    (k + 0.5 + (after - before) / 2, contrast, max(deviation**2 - 1, 0.25))
                )


@px.loop
def _window(profile: Any, steps: Any, i: Any) -> Any:
    """The radius around a step where the profile is there, and if it can be, clear of others.

    A wide window averages the most noise, and depends least on where the edge cuts its pixels.
    """
    step = steps[i]
    own = px.sqrt(step.blur)
    radius = min(4 * own + 2.5, _WIDEST)
    for j in range(max(i - 2, 0), min(i + 3, len(steps))):
        if j != i:
            radius = min(radius, abs(steps[j].at - step.at) - 2.5 * px.sqrt(steps[j].blur))
    radius = max(radius, 3 * own + 0.5)
    for k in range(int(px.floor(step.at - radius)) - 1, int(step.at + radius) + 3):
        if not (0 <= k < len(profile) and profile[k] == profile[k]):
            radius = min(radius, abs(k - step.at) - 1)
    return radius


@px.loop
def _refined(profile: Any, steps: Any, i: Any, radius: Any) -> Any:
    """A step moved towards the centroid of the slope within `radius` of it, with Tukey's weights.

    The window ends up centred on the step, so an even blur and a slope of the light don't move it.
    The slopes of its neighbours, taken as Gaussians, are subtracted: they would push it away.
    """
    step, scale = steps[i], 1 / radius
    total = moment = second = change = 0.0
    last = min(int(px.floor(step.at + radius - 0.5)), len(profile) - 2)
    for k in range(max(int(px.ceil(step.at - radius - 0.5)), 0), last + 1):
        slope = profile[k + 1] - profile[k]
        for j in range(max(i - 2, 0), min(i + 3, len(steps))):
            if j != i and (k + 0.5 - steps[j].at) ** 2 < 16 * steps[j].blur:
                bell = px.exp(-((k + 0.5 - steps[j].at) ** 2) / (2 * steps[j].blur))
                slope -= steps[j].contrast * bell / px.sqrt(2 * math.pi * steps[j].blur)
        t = (k + 0.5 - step.at) * scale
        change += slope * (1 - t * t) * (1 - 5 * t * t)
        part = slope * (1 - t * t) ** 2
        total, moment, second = total + part, moment + part * t, second + part * t * t
    if not (change * step.contrast > 0 and total * step.contrast > 0):
        return step
    # The window trims the slope's sum and variance. The polynomials undo that for a Gaussian.
    seen = px.clamp(second / total, -0.09, 0.09)
    blur = radius * radius * seen / (1 - seen * (3.74 + 21.4 * seen))
    contrast = total / (1 - seen * (2.08 + 113 * seen * seen))
    at = step.at + px.clamp(radius * moment / change, -1, 1)
    return Step._make((at, contrast, max(blur, 0.1)))


@px.loop
def _refine(profile: Any, steps: Any, room: Any) -> None:
    """Refine the steps in turn until they rest. Each changes what is subtracted for the next."""
    radii = px.empty(len(steps), px.f32, capacity=room)
    for i in range(len(steps)):
        radii[i] = _window(profile, steps, i)
    for _ in range(_ROUNDS):
        moved = 0.0
        for i in range(len(steps)):
            step = _refined(profile, steps, i, radii[i])
            moved = max(moved, abs(step.at - steps[i].at))
            steps[i] = step
        if moved < 0.002:
            break


@px.loop
def _find_steps(
    src: Any, curve: Any, strip: Any, margin: Any, sign: Any, contrast: Any, found: Any
) -> None:
    """Fill `found` with a strip's edges, each `at` its distance from the curve.

    `sign` is 1 for rising edges, -1 for falling ones and 0 for both. With a `contrast` of 0, an
    edge must stand out from the noise, from rounding, and beside the strongest.
    """
    found.clear()
    profile, first, noise = _sample(src, curve, strip, margin)
    rounding = 4.0  # a slope of the light rises in steps of one grey value
    if src.dtype.is_float or src.dtype is px.bool:
        rounding = 0.0
        for value in profile:
            rounding = max(rounding, abs(value) / 100)
    least = contrast if contrast > 0 else max(rounding, 5 * noise)
    room = longest_profile(src)
    rough = px.list(Step, capacity=room)
    # A rough contrast may be a quarter too low, so the limit itself is applied at the end.
    _rough_steps(profile, 0.75 * least, room, rough)
    near, far, strongest = strip.near - first, strip.far - first, 0.0
    for step in rough:
        if near - 1 <= step.at <= far + 1 and step.contrast * sign >= 0:
            strongest = max(strongest, abs(step.contrast))
    if contrast == 0:
        least = max(least, _LEAST_SHARE * strongest)
    steps = px.list(Step, capacity=room)
    for step in rough:  # with the unwanted ones that are strong enough to disturb
        if strongest > 0 and abs(step.contrast) > least / 2:
            steps.append(step)
    _refine(profile, steps, room)
    for step in steps:
        if near <= step.at <= far and step.contrast * sign >= 0 and abs(step.contrast) >= least:
            # Of the slope's variance, 1/12 comes from taking it over a whole pixel.
            found.append((step.at + first, step.contrast, step.blur - 1 / 12))
