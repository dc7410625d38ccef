"""A camera's model: between pixels, rays and the places on a plane.

A camera is a table of one row. A ray is the point (x, y, 1) in the camera's frame, whose x points
right, y down and z ahead. The lens bends it by the Brown-Conrady model, as in OpenCV.
"""

import math
from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels._rows import kinds
from pixloom.runtime.ir.tensors import MissingColumnError
from pixloom.runtime.media.calibrations import PLANE, SIZE


class Lens(NamedTuple):
    """The focal lengths and the optical centre in pixels, and the coefficients of distortion."""

    fx: Any
    fy: Any
    cx: Any
    cy: Any
    k1: Any = 0
    k2: Any = 0
    p1: Any = 0
    p2: Any = 0
    k3: Any = 0


def lens_of(camera: Any, dtype: px.DType = px.f64) -> Lens:
    """The lens in the first row of the input `camera`. With no row, its numbers are NaN."""
    columns = kinds(camera)
    if missing := [name for name in Lens._fields[:4] if name not in columns]:
        message = (
            f"needs a camera, as `read_camera` gives it; this table lacks {', '.join(missing)}"
        )
        raise px.PortError("camera", message) from MissingColumnError(missing[0], columns)
    row = px.first(camera)
    numbers = (getattr(row, name) if name in columns else 0 for name in Lens._fields)
    return Lens(*(px.cast(number, dtype) for number in numbers))


def plane_of(camera: Any, millimetre: float = 1) -> tuple[tuple[Any, ...], ...]:
    """The rows of the homography to the plane, in a unit of which a `millimetre` is so many.

    The third row gives a number above 0 for the rays that hit the plane.
    """
    if missing := [name for name in PLANE if name not in kinds(camera)]:
        message = "has no plane; give `pixloom calibrate` one with --plane"
        raise px.PortError("camera", message) from MissingColumnError(missing[0], [])
    row = px.first(camera)
    numbers = [px.cast(getattr(row, name), px.f64) for name in PLANE]
    numbers[:6] = [number * millimetre for number in numbers[:6]]
    return tuple(tuple(numbers[i : i + 3]) for i in (0, 3, 6))


def require_calibrated_size(camera: Any, image: Any) -> None:
    """A model's numbers are in the pixels of the images that it was made from."""
    if kinds(camera).keys() >= set(SIZE):
        row = px.first(camera)
        width, height = (getattr(row, name).astype(px.s32) for name in SIZE)
        px.require(
            (width == 0) | ((width == image.width) & (height == image.height)),
            "the camera was calibrated at {}×{}, and this image is {}×{}",
            *(width, height, image.width, image.height),
        )


def distortion(lens: Lens, x: Any, y: Any) -> tuple[Any, Any]:
    """How far the lens moves a ray."""
    square = x * x + y * y
    radial = square * (lens.k1 + square * (lens.k2 + square * lens.k3))
    bulge = radial + (2 * lens.p2 * x + 2 * lens.p1 * y)
    return x * bulge + lens.p2 * square, y * bulge + lens.p1 * square


def to_pixel(lens: Lens, x: Any, y: Any) -> tuple[Any, Any]:
    """The column and the row at which the camera sees a ray."""
    across, down = distortion(lens, x, y)
    return (x + across) * lens.fx + lens.cx, (y + down) * lens.fy + lens.cy


def stretch(lens: Lens, x: Any, y: Any) -> tuple[Any, Any, Any]:
    """The symmetric derivative of the bent ray by the ray: its xx, xy and yy."""
    square = x * x + y * y
    scale = 1 + square * (lens.k1 + square * (lens.k2 + square * lens.k3))
    growth = 2 * lens.k1 + square * (4 * lens.k2 + square * 6 * lens.k3)
    return (
        scale + growth * x * x + 6 * lens.p2 * x + 2 * lens.p1 * y,
        growth * x * y + 2 * lens.p1 * x + 2 * lens.p2 * y,
        scale + growth * y * y + 2 * lens.p2 * x + 6 * lens.p1 * y,
    )


@px.loop
def _to_ray(lens: Any, column: Any, row: Any) -> Any:
    """The ray that a pixel sees, by Newton's method. It is NaN where the model has none."""
    bent_x = (px.cast(column, px.f64) - lens.cx) / lens.fx
    bent_y = (px.cast(row, px.f64) - lens.cy) / lens.fy
    x, y = bent_x, bent_y
    for _ in range(20):
        across, down = distortion(lens, x, y)
        miss_x, miss_y = x + across - bent_x, y + down - bent_y
        xx, xy, yy = stretch(lens, x, y)
        determinant = xx * yy - xy * xy
        if not (determinant > 0 and xx > 0):  # far out, the polynomial folds back on itself
            break
        if abs(miss_x) + abs(miss_y) < 1e-12:
            return x, y
        x -= (yy * miss_x - xy * miss_y) / determinant
        y -= (xx * miss_y - xy * miss_x) / determinant
    return px.cast(math.nan, px.f64), px.cast(math.nan, px.f64)


def projected(matrix: Any, x: Any, y: Any) -> tuple[Any, Any]:
    """A point through a homography. It is NaN past the horizon."""
    across, down, depth = (a * x + b * y + c for a, b, c in matrix)
    scale = px.select(depth > 0, 1 / depth, math.nan)
    return across * scale, down * scale


def inverted(m: Any) -> tuple[list[list[Any]], Any]:
    """The inverse of a 3×3 matrix, and its determinant."""
    cofactors = [
        [m[i - 2][j - 2] * m[i - 1][j - 1] - m[i - 2][j - 1] * m[i - 1][j - 2] for i in range(3)]
        for j in range(3)
    ]
    determinant = sum(m[0][j] * cofactors[j][0] for j in range(3))
    return [[entry / determinant for entry in row] for row in cofactors], determinant
