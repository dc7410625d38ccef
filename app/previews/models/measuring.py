"""What the ruler and the line profile read from an image."""

from __future__ import annotations

import math

import numpy as np

from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.language.shapes import Segment

_UNITS = ((1.0, "m"), (1e-4, "mm"), (1e-7, "µm"), (0.0, "nm"))
"""The least length in metres that each unit is used for."""
_METRES = {"m": 1.0, "mm": 1e-3, "µm": 1e-6, "nm": 1e-9}
_MOST_SAMPLES = 1 << 16


def ruler_text(line: Segment, pixel_size: tuple[float, float] | None) -> str:
    """The length in pixels, and in a unit if the pixel size is known, and then the angle."""
    across, down = line.x2 - line.x1, line.y2 - line.y1
    parts = [f"{math.hypot(across, down):.1f} px"]
    if pixel_size:
        metres = math.hypot(across * pixel_size[0], down * pixel_size[1])
        unit = next(name for least, name in _UNITS if (metres or pixel_size[0]) >= least)
        parts.append(f"{metres / _METRES[unit]:.4g} {unit}")
    return "   ".join([*parts, f"{math.degrees(math.atan2(down, across)):.1f}°"])


def line_profile(image: NDArray, line: Segment) -> NDArray:
    """(steps, channels): the values at each whole pixel's distance from the start of a line.

    They are interpolated linearly, and NaN outside the image.
    """
    pixels, length = np.atleast_3d(image), math.dist(line[:2], line[2:])
    shares = np.arange(min(math.floor(length) + 1, _MOST_SAMPLES)) / (length or 1)
    places = line.y1 + shares * (line.y2 - line.y1), line.x1 + shares * (line.x2 - line.x1)
    inside, ends = np.ones(len(shares), bool), []
    for place, side in zip(places, pixels.shape, strict=False):
        inside &= (place >= -0.5) & (place <= side - 0.5)
        first, weight = np.divmod(np.clip(place, 0, side - 1), 1)
        index = first.astype(int)
        ends.append([(index, 1 - weight), (index + (weight > 0), weight)])
    with np.errstate(all="ignore"):
        total = sum(pixels[y, x] * (wy * wx)[:, None] for y, wy in ends[0] for x, wx in ends[1])
    return np.where(inside[:, None], total, np.nan)
