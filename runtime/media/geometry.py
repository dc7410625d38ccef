"""The size of an image's pixels and its place on a map, and how both follow a resampling.

Coordinates here count from the image's top left corner, so the first pixel's centre is (0.5, 0.5).
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

Affine = tuple[float, float, float, float, float, float]
"""(a, b, c, d, e, f) takes (x, y) to (a·x + b·y + c, d·x + e·y + f)."""

INCH, CENTIMETRE = 0.0254, 0.01
"""In metres."""
RESOLUTION_UNITS = {2: INCH, 3: CENTIMETRE}
"""By the code that TIFF and EXIF give them."""
METRES = {"nm": 1e-9, "um": 1e-6, "mm": 1e-3, "cm": CENTIMETRE, "m": 1.0, "in": INCH}
"""In each unit of length."""
_SCREEN_DPI = (72, 96)
"""What programs write when they know nothing."""


def is_square(width: Any, height: Any) -> Any:
    """Whether a pixel's sides agree within 1%, as after a resize to whole pixels."""
    return abs(width - height) <= width / 100


@dataclass(frozen=True)
class MapPlace:
    """A GeoTIFF's georeference. It has a transform or control points."""

    transform: Affine | None = None
    """From the image to the map."""
    control_points: tuple[tuple[float, float, float, float, float], ...] = ()
    """Each is x and y in the image, and then x, y and height on the map."""
    keys: tuple[int, ...] = ()
    """The coordinate system: GeoTIFF's key directory, which points into `numbers` and `text`."""
    numbers: tuple[float, ...] = ()
    text: str = ""


@dataclass(frozen=True)
class Geometry:
    """What a file says of its pixels' size and place. `Geometry()` says nothing."""

    pixel_size: tuple[float, float] | None = None
    """A pixel's width and height in metres."""
    place: MapPlace | None = None

    @classmethod
    def from_size(cls, width: float, height: float) -> Geometry:
        """Files write 0 for a size that isn't known."""
        return cls((width, height) if 0 < width < math.inf and 0 < height < math.inf else None)

    @classmethod
    def from_density(cls, across: float, down: float, unit: float | None) -> Geometry:
        """From the pixels in a unit of so many metres. Files write 0 for a density not known."""
        return cls.from_size(unit / across, unit / down) if unit and across and down else cls()

    @property
    def is_calibrated(self) -> bool:
        """Whether the pixel size may be a measurement. Files round a screen's to 0.05% or so."""
        return self.pixel_size is not None and not any(
            all(math.isclose(INCH / side, dpi, rel_tol=1e-3) for side in self.pixel_size)
            for dpi in _SCREEN_DPI
        )

    @property
    def calibrated_size(self) -> tuple[float, float]:
        """The pixel size to measure by, or zeros."""
        return self.pixel_size if self.pixel_size and self.is_calibrated else (0.0, 0.0)

    def density(self, unit: float, largest: float) -> tuple[float, float] | None:
        """The pixels in a unit, if whole numbers up to `largest` can state them within 0.5%."""
        if self.pixel_size is None:
            return None
        across, down = (unit / size for size in self.pixel_size)
        fits = all(n <= largest and abs(round(n) - n) <= n / 200 for n in (across, down))
        return (across, down) if fits else None

    def mapped(self, to_source: Affine) -> Geometry:
        """The geometry of a result whose point (x, y) shows this image's point `to_source`."""
        a, b, _, d, e, _ = to_source
        if a * e == b * d:
            return Geometry()
        size, place = self.pixel_size, self.place
        if size is not None:
            size = math.hypot(a * size[0], d * size[1]), math.hypot(b * size[0], e * size[1])
        if place is not None:
            back = _inverse(to_source)
            place = replace(
                place,
                transform=place.transform and compose(place.transform, to_source),
                control_points=tuple((*_apply(back, *p[:2]), *p[2:]) for p in place.control_points),
            )
        return Geometry(size, place)


def compose(outer: Affine, inner: Affine) -> Affine:
    """The map that applies `inner` and then `outer`."""
    a, b, _, d, e, _ = outer
    x, y = _apply(outer, inner[2], inner[5])
    return (
        *(a * inner[0] + b * inner[3], a * inner[1] + b * inner[4], x),
        *(d * inner[0] + e * inner[3], d * inner[1] + e * inner[4], y),
    )


def _apply(transform: Affine, x: float, y: float) -> tuple[float, float]:
    a, b, c, d, e, f = transform
    return a * x + b * y + c, d * x + e * y + f


def _inverse(transform: Affine) -> Affine:
    a, b, c, d, e, f = transform
    k = 1 / (a * e - b * d)
    return e * k, -b * k, (b * f - c * e) * k, -d * k, a * k, (c * d - a * f) * k
