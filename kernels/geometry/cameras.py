"""A calibrated camera: reading it, and taking points and images out of its view."""

from pathlib import Path
from typing import Annotated, Any

import pixloom as px
from pixloom.kernels._rows import kinds
from pixloom.kernels._types import Pixel, Side
from pixloom.kernels.geometry._camera import (
    _to_ray,
    inverted,
    lens_of,
    plane_of,
    projected,
    require_calibrated_size,
    stretch,
    to_pixel,
)
from pixloom.kernels.geometry._interpolation import Method
from pixloom.kernels.geometry.warps import remap
from pixloom.runtime.files import read_once
from pixloom.runtime.ir.tensors import Column
from pixloom.runtime.language.rows import known_row
from pixloom.runtime.media.calibrations import load_camera

_POINTS = {px.Point: (("x", "y"),), px.Segment: (("x1", "y1"), ("x2", "y2"))}


@px.kernel(aliases="calibrateCamera, read_cam_par, camera matrix, intrinsics, calibration, lens")
def read_camera(file: Path) -> px.Table:
    """The camera that `pixloom calibrate` saved, as one row that is compiled in.

    Its columns are `fx`, `fy`, `cx`, `cy`, `k1`, `k2`, `p1`, `p2` and `k3`, as in OpenCV. If the
    file has them, `image_width` and `image_height` follow, and a plane's `h11` to `h33`.

    Args:
        file: A YAML file from `pixloom calibrate`, OpenCV or ROS.

    Shown with: file="camera.yml"
    """
    if not Path(file).name:
        raise px.PortError("file", "choose a .yml file, such as `pixloom calibrate` writes")
    try:
        cells = read_once(file, load_camera).cells()
    except px.MediaError as error:
        raise px.PortError("file", f"{Path(file).name}: {error}") from None
    numbers = {name: px.cast(number, px.f64).expr for name, number in cells.items()}
    return known_row([Column(name, px.f64) for name in cells], numbers)


@px.loop(aliases="change_radial_distortion_points, correct lens distortion of points")
def undistort_points(src: px.Table, camera: px.Table) -> px.Table:
    """Move points, segments and polygons to where `undistort` would show them.

    That costs far less than straightening the image. Of other shapes the centre moves, and the
    other columns stay. A point that the lens's model doesn't reach becomes NaN.

    Shown with: src="polygons", camera="camera"
    """
    held, lens = px.shapes_of(src), lens_of(camera)
    pairs = _point_columns(held)
    columns = kinds(src) | dict.fromkeys(sum(pairs, ()), px.f32)
    if px.Polygon in held:
        columns = columns | {"points": list[px.Point]}
        corners = px.list(px.Point)
    moved = px.table(px.capacity(src), **columns)
    for row in src:
        places = [_straightened(lens, row[x], row[y]) for x, y in pairs]
        cells = dict(zip(sum(pairs, ()), sum(places, ()), strict=True))
        if px.Polygon in held:
            corners.clear()
            for corner in row.points:
                corners.append(_straightened(lens, corner.x, corner.y))
            moved.append(row, points=corners, **cells)
        else:
            moved.append(row, **cells)
    return moved


def _point_columns(held: tuple[type, ...]) -> list[tuple[str, str]]:
    pairs = [pair for shape, own in _POINTS.items() if shape in held for pair in own]
    if not pairs and px.Polygon not in held:
        raise px.PortError("src", "needs a table of points, segments or polygons")
    return pairs


@px.loop
def _straightened(lens: Any, column: Any, row: Any) -> Any:
    x, y = _to_ray(lens, column, row)
    return x * lens.fx + lens.cx, y * lens.fy + lens.cy


@px.kernel(aliases="image_to_world_plane, bird's-eye view, top view, inverse perspective mapping")
def rectify_plane(
    src: px.Image[Pixel],
    camera: px.Table,
    pixel_size: Annotated[float, px.Range(1e-6, 1e6)] = 1,
    width: Side = 0,
    height: Side = 0,
    corner: px.Point | None = None,
    method: Method = "linear",
) -> px.Image[Pixel]:
    """The camera's plane seen from straight above, with no distortion and square pixels.

    Circles on the plane are round there, and every length is its pixels times `pixel_size`. What
    the camera doesn't see is black.

    Args:
        pixel_size: The side of a new pixel, in millimetres.
        width, height: The new size. At 0 it is that of `src`.
        corner: Where on the plane the top left pixel lies, in millimetres. By default the view is
            centred on the point that the lens looks at.
        method: How a value between pixels is found. `nearest` is the fastest, and `cubic` the
            sharpest.

    Shown with: src="photo", camera="camera"
    """
    require_calibrated_size(camera, src)
    lens, plane = lens_of(camera, px.f32), plane_of(camera)
    wide, high = px.select(width > 0, width, src.width), px.select(height > 0, height, src.height)
    if corner is None:
        middle = projected(plane, 0, 0)
        left, top = (
            m - (n - 1) / 2 * pixel_size for m, n in zip(middle, (wide, high), strict=True)
        )
    else:
        left, top = px.first(corner, px.Point)
    to_ray = [
        [n.astype(px.f32) for n in (a * pixel_size, b * pixel_size, a * left + b * top + c)]
        for a, b, c in inverted(plane)[0]
    ]
    x, y = projected(to_ray, *px.coords(width=wide, height=high))
    column, row = to_pixel(lens, x, y)
    xx, xy, yy = stretch(lens, x, y)
    # Far outside the view the model folds back, and would show the scene a second time.
    return remap(src, px.select((xx > 0) & (xx * yy > xy * xy), column, -9), row, method)
