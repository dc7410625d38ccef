"""Where an edge is, to a fraction of a pixel, from the brightness along a line across it.

The template and the image are measured alike, so what a corner or a nearby edge shifts cancels.
"""

from itertools import pairwise
from typing import Any

import pixloom as px


@px.loop
def _brightness(image: Any, x: Any, y: Any) -> Any:
    """Between pixels, and with the border repeated."""
    x, y = min(max(0.0, x), image.width - 1.001), min(max(0.0, y), image.height - 1.001)
    left, top = px.clamp(int(x), 0, image.width - 2), px.clamp(int(y), 0, image.height - 2)
    a, b, c, d = [px.cast(image[top + i // 2, left + i % 2], px.f32) for i in range(4)]
    upper, lower = a + (b - a) * (x - left), c + (d - c) * (x - left)
    return upper + (lower - upper) * (y - top)


def centroid(profile: list[Any]) -> Any:
    """How many steps past the middle of seven samples the rise is.

    Unlike a parabola's top, the centroid of the slopes has no pull towards whole pixels.
    """
    slopes = [after - before for before, after in pairwise(profile)]
    a, b, c, d = (px.max(slope, 0.0) for slope in slopes[1:5])
    rise = a + b + c + d
    # A wide edge spills out of the window, and so moves the centroid less than it moves itself.
    spilt = slopes[0] + slopes[1] + slopes[4] + slopes[5]
    return (1.5 * (d - a) + 0.5 * (c - b)) / px.clamp(rise - spilt, 0.4 * rise, rise)
