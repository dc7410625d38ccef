"""Local maxima that stand out from their surroundings."""

from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._rows import CAPACITY, Capacity
from pixloom.kernels._runs import label_runs
from pixloom.kernels._types import Pixel, measured
from pixloom.kernels.segmentation._summits import (
    RING,
    SUMMIT,
    _basins,
    _join_summits,
    _summits_and_passes,
    slopes,
)


class Maxima(NamedTuple):
    points: px.Table[px.Point]
    labels: px.Labels


@px.loop
def _mark_plateau(height: Any, labels: Any, summit: Any, label: Any, waiting: Any) -> Any:
    """Label a summit and the equal pixels that are connected to it. The result is their centre."""
    labels[summit.y, summit.x] = label
    waiting.append((summit.x, summit.y))
    area = sum_x = sum_y = 0
    while waiting:
        x, y = waiting.pop()
        area, sum_x, sum_y = area + 1, sum_x + x, sum_y + y
        for v in range(max(y - 1, 0), min(y + 2, height.height)):
            for u in range(max(x - 1, 0), min(x + 2, height.width)):
                if height[v, u] == summit.height and labels[v, u] == 0:
                    labels[v, u] = label
                    waiting.append((u, v))
    return px.cast(sum_x, px.f64) / area, px.cast(sum_y, px.f64) / area


@px.loop
def _prominent_summits(
    height: px.Image[Any], lowest: px.Scalar[Any], uphill: px.Image[px.u8], higher: px.Image[px.u8],
    critical: px.Image[px.u32], first: px.Tensor[px.s32], spans: px.Tensor[px.s32],
    prominence: float, capacity: Capacity,
) -> Maxima:  # fmt: skip
    summits, passes = _summits_and_passes(height, higher, critical)
    basin = _basins(uphill, first, spans, summits)
    _, joined = _join_summits(summits, passes, higher, basin, lambda lower, upper, col: False)
    points = px.table(capacity, label=px.s32, x=px.f32, y=px.f32, value=px.f32, prominence=px.f32)
    labels, waiting = px.zeros_like(height, px.s32), px.list(x=px.s32, y=px.s32)
    for summit, col in zip(summits, joined, strict=True):
        rise = summit.height - (col if measured(col) else lowest)
        if rise > 0 and rise >= prominence:
            x, y = _mark_plateau(height, labels, summit, len(points) + 1, waiting)
            points.append((len(points) + 1, x, y, summit.height, rise))
    return Maxima(points, labels)


@px.kernel(
    aliases="peak_local_max, h_maxima, local_max, Find Maxima, find peaks, count spots, foci"
)
def local_maxima(
    src: Annotated[px.Image[Pixel], px.Channels(1)],
    prominence: Annotated[float, px.Range(0, 1e9)] = 0,
    level: float | None = None,
    capacity: Capacity = CAPACITY,
) -> Maxima:
    """The peaks of an image, such as spots: their `label`, `x`, `y`, `value` and `prominence`.

    A peak's prominence is how far one must descend from it to reach a higher one, or else to the
    image's least value. Set `prominence` above the noise to get one point for each spot, whatever
    its size. Pixels that aren't above `level` are left out, as NaN is. A flat top is one peak, at
    its centre. `labels` marks the peaks, as markers for `watershed`.

    Args:
        prominence: How far a peak must stand out, in the image's own units. More finds fewer peaks.
        level: The value that a peak must pass. By default any counts.
        capacity: How many rows emitted C has room for. In Python and the editor a table grows.

    Shown with: src="cells", prominence=20
    """
    lowest = px.amin(src)
    inside = src > lowest if level is None else (src > lowest) & (src > level)
    higher, critical = slopes(src, inside)
    uphill: Any = SUMMIT
    for k in range(len(RING)):
        uphill = px.select(higher & 1 << k != 0, k, uphill)
    runs = label_runs(inside.astype(px.u8))
    found: Maxima = _prominent_summits(
        src, lowest, uphill.astype(px.u8), higher, critical, *runs[:2], prominence, capacity
    )
    return found
