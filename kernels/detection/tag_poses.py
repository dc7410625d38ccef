"""The place and the turn of square tags in front of a camera."""

import math
from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._linear import _solve, cross3, dot3
from pixloom.kernels._rows import LINE, kinds
from pixloom.kernels.contours._polygon import Place, double
from pixloom.kernels.detection._tag_cells import square_to
from pixloom.kernels.geometry._camera import (
    Lens,
    _to_ray,
    lens_of,
    require_calibrated_size,
    to_pixel,
)

Length = Annotated[float, px.Range(1e-6, 1e9)]
Vector = tuple[Any, ...]

_CORNERS = ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))
_MEASURES = ("tx", "ty", "tz", "distance", "yaw", "pitch", "roll", "error")
_STEPS = 12
_DAMPING = 1e-4
"""Keeps the steps short in a direction that the corners say little about."""


class Poses(NamedTuple):
    poses: px.Table
    axes: px.Table[px.Segment]


def _moved(start: Vector, direction: Vector, amount: Any) -> Vector:
    return tuple(a + amount * b for a, b in zip(start, direction, strict=True))


def _unit(a: Vector) -> Vector:
    return _moved((0, 0, 0), a, 1 / px.sqrt(dot3(a, a)))


def _row(pose: Any, index: int) -> Vector:
    return tuple(pose[index, i] for i in range(3))


@px.loop
def _guess(rays: Any, lean: Any, pose: Any) -> None:
    """One of the two poses that fit the perspective at the tag's centre, by the sign of `lean`.

    Seen along the ray to the centre, the sides are the tag's axes without their depths, shrunk by
    the distance. The direction that is longest in the picture has no depth, and so gives that.
    """
    h = square_to(rays[0], rays[1], rays[2], rays[3])
    by_u, by_v = (h.xu, h.yu, h.wu), (h.xv, h.yv, h.wv)
    centre = _moved(_moved((h.x, h.y, 1), by_u, 0.5), by_v, 0.5)
    ahead, length = _unit(centre), px.sqrt(dot3(centre, centre))
    u, v = _moved(by_u, ahead, -dot3(by_u, ahead)), _moved(by_v, ahead, -dot3(by_v, ahead))
    uu, uv, vv = dot3(u, u), dot3(u, v), dot3(v, v)
    longest = (uu + vv + px.hypot(uu - vv, 2 * uv)) / 2
    u_depth, v_depth = px.sqrt(max(longest - uu, 0)), px.sqrt(max(longest - vv, 0))
    pose[0] = _unit(_moved(u, ahead, lean * u_depth))
    pose[1] = _unit(_moved(v, ahead, lean * (-v_depth if uv > 0 else v_depth)))
    pose[2] = _moved((0, 0, 0), ahead, length / px.sqrt(longest))


@px.loop
def _linearise(rays: Any, pose: Any, system: Any) -> Any:
    """Gauss and Newton's equations for a small turn and a shift. Gives the squared misses."""
    system[:] = 0
    squares, slopes = double(0), px.empty(7, px.f64)
    for corner in range(4):
        across, down = ((corner + 1) >> 1 & 1) - 0.5, (corner >> 1) - 0.5
        arm = _moved(_moved((0, 0, 0), _row(pose, 0), across), _row(pose, 1), down)
        x, y, z = _moved(_row(pose, 2), arm, 1)
        for axis in range(2):
            seen, wanted = (x / z, rays[corner].x) if axis == 0 else (y / z, rays[corner].y)
            by_shift = ((1 - axis) / z, axis / z, -seen / z)
            slopes[:] = (*cross3(arm, by_shift), *by_shift, wanted - seen)
            squares += (wanted - seen) ** 2
            for i in range(6):
                for j in range(7):
                    system[i, j] += slopes[i] * slopes[j]
    return squares


@px.loop
def _settle(rays: Any, pose: Any) -> Any:
    """Move a pose to where its corners miss the rays least, and give their squared misses."""
    system, trial = px.empty((6, 7), px.f64), px.empty_like(pose)
    trial[:] = pose
    least, damping = double(math.inf), double(_DAMPING)
    for _ in range(_STEPS):
        squares = _linearise(rays, trial, system)
        if squares < least:
            least, damping = squares, damping / 10
            pose[:] = trial
        else:
            damping = max(100 * damping, _DAMPING)
            _linearise(rays, pose, system)
        for i in range(6):
            system[i, i] += damping * system[3, 3]
        _solve(system, 6)
        turn, shift = [(system[i, 6], system[i + 1, 6], system[i + 2, 6]) for i in (0, 3)]
        right, below = [_moved(_row(pose, i), cross3(turn, _row(pose, i)), 1) for i in (0, 1)]
        right = _unit(right)
        trial[0], trial[1] = right, _unit(_moved(below, right, -dot3(below, right)))
        trial[2] = _moved(_row(pose, 2), shift, 1)
    return least


def _seen(lens: Lens, point: Vector) -> tuple[Any, Any]:
    depth = px.select(point[2] > 0, point[2], math.nan)
    return to_pixel(lens, point[0] / depth, point[1] / depth)


@px.loop
def _best_pose(lens: Any, points: Any, pose: Any) -> None:
    """Fill in a tag's x axis, its y axis and its centre, in lengths of its side, or else NaN."""
    pose[:] = math.nan
    if len(points) != 4:
        return
    rays, other = px.empty(4, Place), px.empty_like(pose)
    for i in range(4):
        rays[i] = _to_ray(lens, points[i].x, points[i].y)
    least = double(math.inf)
    for lean in px.constant((-1, 1)):
        _guess(rays, lean, other)
        squares = _settle(rays, other)
        if squares < least:
            least = squares
            pose[:] = other


def _lens(camera: Any, image: Any, focal: Any) -> Lens:
    if camera is not None:
        return lens_of(camera)
    length = double(image.width if focal is None else focal)
    return Lens(length, length, double(image.width - 1) / 2, double(image.height - 1) / 2)


@px.loop
def _poses(
    tags: px.Table, size: Length, fx: px.Scalar[px.f64], fy: px.Scalar[px.f64],
    cx: px.Scalar[px.f64], cy: px.Scalar[px.f64], k1: px.Scalar[px.f64], k2: px.Scalar[px.f64],
    p1: px.Scalar[px.f64], p2: px.Scalar[px.f64], k3: px.Scalar[px.f64],
) -> Poses:  # fmt: skip
    lens = Lens(fx, fy, cx, cy, k1, k2, p1, p2, k3)
    poses = px.table(px.capacity(tags), **(kinds(tags) | dict.fromkeys(_MEASURES, px.f64)))
    axes = px.table(3 * px.capacity(tags), row=px.s32, axis=px.s32, **dict.fromkeys(LINE, px.f32))
    pose = px.empty((3, 3), px.f64)
    for number, tag in enumerate(tags):
        _best_pose(lens, tag.points, pose)
        right, below, centre = _row(pose, 0), _row(pose, 1), _row(pose, 2)
        behind, squares = cross3(right, below), double(math.nan)
        if centre[2] > 0:
            squares = 0
            for i, (across, down) in enumerate(_CORNERS):
                x, y = _seen(lens, _moved(_moved(centre, right, across), below, down))
                squares += (x - tag.points[i].x) ** 2 + (y - tag.points[i].y) ** 2
            for axis, (direction, length) in enumerate(
                ((right, 0.5), (below, 0.5), (behind, -0.5))
            ):
                tip = _seen(lens, _moved(centre, direction, length))
                axes.append((number, axis, *_seen(lens, centre), *tip))
        tx, ty, tz = [size * part for part in centre]
        degrees = double(180) / math.pi
        poses.append(
            tag, tx=tx, ty=ty, tz=tz, distance=size * px.sqrt(dot3(centre, centre)),
            yaw=degrees * px.atan2(behind[0], behind[2]),
            pitch=degrees * px.atan2(-behind[1], px.hypot(behind[0], behind[2])),
            roll=degrees * px.atan2(right[1], below[1]), error=px.sqrt(squares / 4),
        )  # fmt: skip
    return Poses(poses, axes)


@px.kernel(aliases="solvePnP, estimatePoseSingleMarkers, vector_to_pose, 3-D pose, marker distance")
def tag_poses(
    tags: px.Table[px.Polygon],
    image: px.Image[Any] | None = None,
    camera: px.Table | None = None,
    size: Length = 100,
    focal: Length | None = None,
) -> Poses:
    """Where each square tag is in space, and how it is turned, from its four corners.

    `poses` adds the centre `tx`, `ty`, `tz`, to the camera's right, below it and ahead, and its
    `distance`. `yaw`, `pitch` and `roll` are degrees about y, then x, then z, and all 0 for an
    upright tag that faces the camera. `error` is how far the corners are from the pose's, in
    pixels. A polygon without four corners has missing values. `axes` has three segments to draw for
    each tag: `axis` 0 points to its right, 1 down, and 2 out of its face.

    Args:
        image: The image that the tags were found in. Without `camera`, its centre is the lens's.
        camera: A calibrated camera, as `read_camera` gives it.
        size: The side of a tag's black square. Distances are in the same unit, such as millimetres.
        focal: Without `camera`, the focal length in pixels. By default it is the image's width.
    """
    if camera is None and image is None:
        raise px.PortError("camera", "needs a wire, or else wire `image` and give `focal`")
    if camera is not None and focal is not None:
        raise px.PortError("focal", "is part of the `camera` that is wired; give only one of them")
    if camera is not None and image is not None:
        require_calibrated_size(camera, image)
    found: Poses = _poses(tags, size, *map(double, _lens(camera, image, focal)))
    return found
