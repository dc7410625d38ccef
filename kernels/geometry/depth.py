"""From a map of disparities to one without specks or gaps, and to depth."""

import math
from typing import Annotated, Any

import pixloom as px

Disparities = Annotated[px.Image[px.f32], px.Channels(1)]


@px.loop
def _drop_specks(dst: Any, min_area: Any, max_step: Any) -> None:
    """Flood each patch until it is large enough, or meets a pixel that is known to be kept."""
    unseen, flooded, kept = 0, 1, 2
    state = px.zeros(dst.shape, px.u8)
    patch = px.list(x=px.s32, y=px.s32, capacity=min_area + 4)
    for y in range(dst.height):
        for x in range(dst.width):
            if state[y, x] != unseen or math.isnan(dst[y, x]):
                continue
            if x > 0 and abs(dst[y, x] - dst[y, x - 1]) <= max_step:  # that one has been kept
                state[y, x] = kept
                continue
            patch.clear()
            patch.append((x, y))
            state[y, x], done, is_large = flooded, 0, min_area <= 1
            while done < len(patch) and not is_large:
                column, row = patch[done]
                done += 1
                for dx, dy in ((0, -1), (-1, 0), (1, 0), (0, 1)):
                    u = px.clamp(column + dx, 0, dst.width - 1)
                    v = px.clamp(row + dy, 0, dst.height - 1)
                    if abs(dst[v, u] - dst[row, column]) <= max_step:
                        if state[v, u] == unseen:
                            state[v, u] = flooded
                            patch.append((u, v))
                        is_large = is_large or state[v, u] == kept or len(patch) >= min_area
            for column, row in patch:
                state[row, column] = kept
                dst[row, column] = dst[row, column] if is_large else math.nan


@px.loop
def _fill_row(row: Any) -> None:
    """A gap is most often what a nearer thing hides from one camera, so it takes the far side."""
    start = 0
    for end in range(len(row) + 1):
        if end < len(row) and math.isnan(row[end]):
            continue
        if start < end:
            before, after = row[max(start - 1, 0)], row[min(end, len(row) - 1)]
            row[start:end] = after if math.isnan(before) or after < before else before
        start = end + 1


@px.loop(aliases="filterSpeckles, remove speckles, fill occlusions, dense disparity")
def clean_disparity(
    src: Disparities,
    min_area: Annotated[int, px.Range(0, 1_000_000)] = 100,
    max_step: Annotated[float, px.Range(0, 256)] = 1,
    fill: bool = False,
) -> px.Image[px.f32]:
    """Drop the small patches of a disparity map, since most are false, and optionally fill gaps.

    Args:
        min_area: The pixels that a patch needs to be kept. Raising it also drops small objects.
        max_step: How much neighbours of one patch may differ, in pixels of disparity.
        fill: Give each gap in a row the farther of the values at its ends. That is a guess: good
            for a picture, but not for a measurement.
    """
    dst = px.empty_like(src)
    dst[:] = src
    _drop_specks(dst, min_area, max_step)
    if fill:
        for y in px.rows(dst.height):
            _fill_row(dst[y])
    return dst


@px.kernel(aliases="reprojectImageTo3D, disparity_to_distance, stereo depth, range image")
def disparity_to_depth(
    src: Disparities,
    fx: Annotated[float, px.Range(1, 1e6)],
    baseline: Annotated[float, px.Range(1e-6, 1e6)],
    offset: Annotated[float, px.Range(-1e4, 1e4)] = 0,
) -> px.Image[px.f32]:
    """Each pixel's distance along the cameras' axis: `fx` times `baseline` over its disparity.

    It is NaN where there is no disparity, or one that no point in front of the cameras can have.

    Args:
        fx: The focal length of the rectified images, in pixels. A camera can be wired to it.
        baseline: The distance between the cameras. The depth has the same unit.
        offset: The right image's optical centre `cx` less the left's, in pixels.
    """
    shift = src + offset
    return px.select(shift > 0, fx * baseline / shift, math.nan).holding()
