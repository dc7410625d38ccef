"""Morphological reconstruction of grey images and masks."""

from typing import Annotated, Any, Literal

import pixloom as px
from pixloom.kernels._bits import Connectivity
from pixloom.kernels._types import Number, measured

Method = Literal["dilation", "erosion"]


def _further(a: Any, b: Any, method: Method) -> Any:
    return a > b if method == "dilation" else a < b


def _spread(sources: list[Any], limit: Any, method: Method) -> Any:
    most, least = (px.max, px.min) if method == "dilation" else (px.min, px.max)
    return least(most(sources), limit)


@px.loop
def _reconstruct(
    seed: px.Image[Any], limit: px.Image[Any], connectivity: Connectivity, method: Method
) -> px.Image[Any]:
    """Vincent's hybrid: a sweep down, a sweep up, and a queue for what the two leave.

    The outermost pixels are at their limit already, which is the value that never spreads.
    """
    level, queued = px.empty_like(seed), px.zeros_like(seed, px.u8)
    level[:] = seed
    waiting = px.queue(x=px.s32, y=px.s32)
    row = (-1, 0, 1) if connectivity == 8 else (0,)
    ahead = [(1, 0)] + [(dx, 1) for dx in row]
    for y in range(1, seed.height - 1):
        for x in range(1, seed.width - 1):
            sources = [level[y, x]] + [level[y - 1, x + dx] for dx in row]
            level[y, x] = _spread([*sources, level[y, x - 1]], limit[y, x], method)
    for y in range(seed.height - 2, 0, -1):
        for x in range(seed.width - 2, 0, -1):
            sources = [level[y, x]] + [level[y + 1, x + dx] for dx in row]
            level[y, x] = value = _spread([*sources, level[y, x + 1]], limit[y, x], method)
            spreads = False
            for dx, dy in ahead:
                reached = _spread([value], limit[y + dy, x + dx], method)
                spreads = spreads | _further(reached, level[y + dy, x + dx], method)
            if spreads:
                waiting.append((x, y))
                queued[y, x] = 1
    while waiting:
        x, y = waiting.popleft()
        queued[y, x], value = 0, level[y, x]
        for dx, dy in ahead + [(-dx, -dy) for dx, dy in ahead]:
            reached = _spread([value], limit[y + dy, x + dx], method)
            if _further(reached, level[y + dy, x + dx], method):
                level[y + dy, x + dx] = reached
                if not queued[y + dy, x + dx]:
                    waiting.append((x + dx, y + dy))
                    queued[y + dy, x + dx] = 1
    return level


@px.kernel(
    aliases="reconstruction, binary_propagation, geodesic dilation, region growing, "
    "flood from seeds"
)
def reconstruct(
    src: Annotated[px.Image[Number], px.Channels(1)],
    seed: Annotated[px.Image[Number], px.Channels(1)],
    method: Method = "dilation",
    connectivity: Connectivity = 8,
) -> px.Image[Number]:
    """Dilate `seed` again and again, but never above `src`, until nothing changes.

    Of a mask this keeps the parts that the seed touches, whole. With `erosion` the seed sinks
    instead, and never below `src`. Nothing spreads through a NaN of `src`, which stays.

    Args:
        method: Whether the seed rises towards `src` or sinks towards it.
        connectivity: Whether pixels touch only by their sides (4), or by their corners too (8).
    """
    inert = src.dtype.limits[0 if method == "dilation" else 1]
    limit, start = (px.select(measured(image), image, inert) for image in (src, seed))
    start = _spread([start], limit, method)
    start, limit = (v.astype(src.dtype).padded(1, 1, 1, 1, outside=inert) for v in (start, limit))
    level = _reconstruct(start, limit, connectivity, method).padded(-1, -1, -1, -1)
    return px.select(measured(src), level, src)
