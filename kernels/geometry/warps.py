"""Warps: each new pixel is read from a computed place. Pixel centres have whole coordinates."""

import math
from typing import Annotated, Any, Literal

import pixloom as px
from pixloom.kernels._types import (
    Colour,
    Flag,
    Image,
    Mixed,
    Pixel,
    Side,
    fill_colour,
)
from pixloom.kernels.geometry._camera import (
    Lens,
    distortion,
    inverted,
    lens_of,
    require_calibrated_size,
)
from pixloom.kernels.geometry._interpolation import Method, sampled

Border = Literal["constant", "replicate"]
Matrix = tuple[tuple[Annotated[float | Any, px.f64], ...], ...]
Map = Annotated[px.Image[px.f32], px.Channels(1)]
Focal = Annotated[float, px.Range(1, 1e6)]
Coefficient = Annotated[float, px.Range(-100, 100)]


@px.kernel(aliases="map_coordinates, map_image, warp, displacement, distort")
def remap(
    src: px.Image[Pixel],
    x: Map,
    y: Map,
    method: Method = "linear",
    border: Border = "constant",
    colour: Colour[Pixel] = (0,),
) -> px.Image[Pixel]:
    """Read each new pixel at the place that the maps `x` and `y` give. They set the size.

    Around the image lies `colour`, or with the border `replicate` its edge's pixels. In all warps,
    labels take the `nearest` pixel, whatever the `method`.

    Args:
        method: How a value between pixels is found. `nearest` is the fastest, and `cubic` the
            sharpest.
        border: What lies around the image: `colour`, or the pixels of its edge.
        colour: The colour around the image: one value, or one for each channel.
    """
    outside = fill_colour("colour", colour, src) if border == "constant" else None
    if method == "nearest" or src.labels:
        return sampled(src, x, y, "nearest", outside)
    return _interpolated(src, x, y, method, None if outside is None else tuple(outside))


@px.kernel
def _interpolated(
    src: Mixed[Pixel], x: Map, y: Map, method: Method, outside: Colour[Pixel] | None = None
) -> px.Image[Pixel]:
    return sampled(src, x, y, method, None if outside is None else px.stack(outside))


def _projected(
    src: Image, matrix: Any, rows: int, width: Any, height: Any, inverse: bool
) -> tuple[Image, Image]:
    """Where each new pixel lies in `src`."""
    if (len(matrix), len(matrix[0])) != (rows, 3):
        found = f"{len(matrix)} of {len(matrix[0])}"
        raise px.PortError("matrix", f"needs {rows} rows of 3 numbers, and has {found}")
    m: Any = [*matrix, (0, 0, 1)][:3]
    if not inverse:
        m, determinant = inverted(m)
        px.require(determinant != 0, "the matrix has no inverse: it flattens the image to a line")
    x, y = px.coords(
        width=px.select(width > 0, width, src.width),
        height=px.select(height > 0, height, src.height),
    )
    across, down, *depth = (
        (x * a).astype(px.f32) + (y * b + c).astype(px.f32) for a, b, c in m[:rows]
    )
    return (across / depth[0], down / depth[0]) if depth else (across, down)


@px.kernel(aliases="AffineTransform, affine_trans_image, Translate, shift, shear, align")
def warp_affine(
    src: px.Image[Pixel],
    matrix: Matrix = ((1, 0, 0), (0, 1, 0)),
    width: Side = 0,
    height: Side = 0,
    inverse: Flag = False,
    method: Method = "linear",
    border: Border = "constant",
    colour: Colour[Pixel] = (0,),
) -> px.Image[Pixel]:
    """Shift, turn, scale and shear: the pixel at x, y moves to `matrix` times (x, y, 1).

    With `inverse`, the matrix says where each new pixel comes from. A side of 0 keeps the input's.

    Args:
        matrix: Two rows of three numbers, which take (x, y, 1) to the new x and y.
        width, height: A side of the result, in pixels. At 0 it is the input's.
        inverse: Whether the matrix leads from the result to the input instead.
        method: How a value between pixels is found. `nearest` is the fastest, and `cubic` the
            sharpest.
        border: What lies around the image: `colour`, or the pixels of its edge.
        colour: The colour around the image: one value, or one for each channel.

    Shown with: matrix=[[1, 0.3, -30], [0, 1, 0]]
    """
    return remap(src, *_projected(src, matrix, 2, width, height, inverse), method, border, colour)


@px.kernel(aliases="ProjectiveTransform, projective_trans_image, homography, keystone")
def warp_perspective(
    src: px.Image[Pixel],
    matrix: Matrix = ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    width: Side = 0,
    height: Side = 0,
    inverse: Flag = False,
    method: Method = "linear",
    border: Border = "constant",
    colour: Colour[Pixel] = (0,),
) -> px.Image[Pixel]:
    """View a plane from elsewhere, by a 3×3 homography. The rest is as in `warp_affine`.

    Args:
        matrix: The 3×3 homography, which takes (x, y, 1) to the new place.
        width, height: A side of the result, in pixels. At 0 it is the input's.
        inverse: Whether the matrix leads from the result to the input instead.
        method: How a value between pixels is found. `nearest` is the fastest, and `cubic` the
            sharpest.
        border: What lies around the image: `colour`, or the pixels of its edge.
        colour: The colour around the image: one value, or one for each channel.

    Shown with: matrix=[[1, 0.3, 0], [0, 1.2, 0], [0, 0.002, 1]]
    """
    return remap(src, *_projected(src, matrix, 3, width, height, inverse), method, border, colour)


@px.loop
def _corners_in_order(polygons: px.Table[px.Polygon]) -> px.Tensor[px.f64]:
    """The first polygon's corners, clockwise from the top left. NaN unless there are four."""
    corners = px.empty((4, 2), px.f64)
    corners[:] = math.nan
    if len(polygons) == 0:
        return corners
    points = polygons[0].points
    is_closed = len(points) == 5 and (points[0].x, points[0].y) == (points[4].x, points[4].y)
    if len(points) != 4 and not is_closed:
        return corners
    centre_x = sum([px.cast(points[i].x, px.f64) for i in range(4)]) / 4
    centre_y = sum([px.cast(points[i].y, px.f64) for i in range(4)]) / 4
    ring = px.list(x=px.f64, y=px.f64, capacity=4)
    for point in points[:4]:
        ring.append(x=point.x, y=point.y)
    ring.sort(key=lambda point: px.atan2(point.y - centre_y, point.x - centre_x))
    # The top is the side that, with its opposite, points most nearly to the right.
    best = px.cast(-math.inf, px.f64)
    for top in range(4):
        a, b, c, d = [ring[(top + i) % 4] for i in range(4)]
        right_x, right_y = b.x - a.x + c.x - d.x, b.y - a.y + c.y - d.y
        down_x, down_y = d.x - a.x + c.x - b.x, d.y - a.y + c.y - b.y
        upright = right_x / px.hypot(right_x, right_y) + down_y / px.hypot(down_x, down_y)
        if upright > best:
            best = upright
            corners[0], corners[1], corners[2], corners[3] = a, b, c, d
    return corners


@px.kernel(
    aliases="getPerspectiveTransform, four point transform, bird's-eye view, scan document, deskew"
)
def rectify(
    src: px.Image[Pixel],
    corners: Matrix = ((0, 0), (255, 0), (255, 255), (0, 255)),
    width: Annotated[int, px.Range(2, 16384)] = 256,
    height: Annotated[int, px.Range(2, 16384)] = 256,
    method: Method = "linear",
    polygon: px.Polygon | None = None,
) -> px.Image[Pixel]:
    """Straighten a page, a sign or a road: its four corners become those of the new image.

    `corners` are x, y pairs: top left, top right, bottom right and bottom left. A `polygon` of
    four points, in any order, takes their place, and is turned as little as it can be. If there is
    none, or it has another number of points or isn't convex, the result is blank.

    Args:
        corners: The x and y of the top left, top right, bottom right and bottom left corners.
        width, height: A side of the result, in pixels.
        method: How a value between pixels is found. `nearest` is the fastest, and `cubic` the
            sharpest.
        polygon: Four points in any order, drawn or wired, which take the place of `corners`.
    """
    if polygon is not None:
        found = _corners_in_order(polygon)
        corners = tuple((found.gather(0, i), found.gather(1, i)) for i in range(4))
    if (len(corners), len(corners[0])) != (4, 2):
        raise px.PortError("corners", "needs four pairs of x and y")
    (x0, y0), (x1, y1), (x2, y2), (x3, y3) = corners
    # The map from the unit square to a quadrilateral, after Heckbert (1989).
    skew_x, skew_y = x0 - x1 + x2 - x3, y0 - y1 + y2 - y3
    area = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2)
    g = (skew_x * (y3 - y2) - (x3 - x2) * skew_y) / area
    h = ((x1 - x2) * skew_y - skew_x * (y1 - y2)) / area
    convex = (area != 0) & (g > -1) & (h > -1) & (g + h > -1)
    if polygon is None:
        px.require(convex, "the corners must go round a convex shape in order")
    else:
        g = px.select(convex, g, math.nan)  # every pixel then comes from outside the image
    rows = [
        (x1 - x0 + g * x1, x3 - x0 + h * x3, x0),
        (y1 - y0 + g * y1, y3 - y0 + h * y3, y0),
        (g, h, 1.0),
    ]
    matrix = tuple((a / (width - 1), b / (height - 1), c) for a, b, c in rows)
    return warp_perspective(src, matrix, width, height, inverse=True, method=method)


@px.kernel(aliases="getRotationMatrix2D, rotate_image, rotate any angle, straighten, tilt")
def rotate_by(
    src: px.Image[Pixel],
    angle: Annotated[float, px.f64, px.Range(-360, 360)] = 0,
    expand: Flag = False,
    method: Method = "linear",
    border: Border = "constant",
    colour: Colour[Pixel] = (0,),
) -> px.Image[Pixel]:
    """Turn clockwise about the centre by `angle` degrees. `expand` makes room for the corners.

    Args:
        angle: The turn in degrees, clockwise.
        expand: Whether the result grows to hold the corners.
        method: How a value between pixels is found. `nearest` is the fastest, and `cubic` the
            sharpest.
        border: What lies around the image: `colour`, or the pixels of its edge.
        colour: The colour around the image: one value, or one for each channel.

    Shown with: angle=20
    """
    cos, sin = px.cos(angle * (math.pi / 180)), px.sin(angle * (math.pi / 180))
    width, height = src.width, src.height
    if expand:
        width, height = (
            px.ceil(abs(cos) * a + abs(sin) * b - 1e-6).astype(px.s32)
            for a, b in ((width, height), (height, width))
        )
    x, y, new_x, new_y = (
        (side - 1).astype(px.f64) / 2 for side in (src.width, src.height, width, height)
    )
    matrix = ((cos, sin, x - cos * new_x - sin * new_y), (-sin, cos, y + sin * new_x - cos * new_y))
    return warp_affine(src, matrix, width, height, True, method, border, colour)


@px.kernel(
    aliases="initUndistortRectifyMap, change_radial_distortion_image, lens correction, barrel"
)
def undistort(
    src: px.Image[Pixel],
    k1: Annotated[float, px.Range(-10, 10)] = 0,
    k2: Coefficient = 0,
    p1: Annotated[float, px.Range(-1, 1)] = 0,
    p2: Annotated[float, px.Range(-1, 1)] = 0,
    k3: Coefficient = 0,
    fx: Focal | None = None,
    fy: Focal | None = None,
    cx: float | None = None,
    cy: float | None = None,
    method: Method = "linear",
    camera: px.Table | None = None,
) -> px.Image[Pixel]:
    """Straighten the lines that a lens bends, with the numbers of an OpenCV calibration.

    `k1`, `k2` and `k3` are radial, and a negative `k1` undoes a barrel. `p1` and `p2` are
    tangential. `fx` and `fy` are the focal length in pixels, and `cx`, `cy` is the optical centre.
    By default `fx` is the image's width, `fy` is `fx`, and the centre is the image's.

    Args:
        camera: From `read_camera`. If it is wired, it takes the place of all the numbers.
        k1: The first radial coefficient. A negative one undoes a barrel.
        k2, k3: A higher radial coefficient, which acts mostly near the corners.
        p1, p2: A tangential coefficient, for a lens that isn't parallel to the sensor.
        fx: The focal length in pixel widths. By default it is the image's width.
        fy: The focal length in pixel heights. By default it is `fx`.
        cx, cy: The optical centre, in pixels. By default it is the image's centre.
        method: How a value between pixels is found. `nearest` is the fastest, and `cubic` the
            sharpest.

    Shown with: k1=-0.4
    """
    if camera is None:
        focal_x = src.width if fx is None else fx
        centre_x = (src.width - 1) / 2 if cx is None else cx
        centre_y = (src.height - 1) / 2 if cy is None else cy
        lens = Lens(focal_x, focal_x if fy is None else fy, centre_x, centre_y, k1, k2, p1, p2, k3)
    else:
        require_calibrated_size(camera, src)
        lens = lens_of(camera, px.f32)
    column, row = px.coords(src)
    across, down = distortion(lens, (column - lens.cx) / lens.fx, (row - lens.cy) / lens.fy)
    return remap(src, column + across * lens.fx, row + down * lens.fy, method)
