"""Resizing, warps and pyramids against OpenCV and SciPy."""

import cv2
import numpy as np
import pytest

from tests.kernels.compare import (
    FORMATS,
    assert_close,
    check,
    images,
    picture,
)
from tests.support import REPLICATE, load_kernel, noise, run_kernel

METHODS = {
    "nearest": cv2.INTER_NEAREST, "linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC,
    "area": cv2.INTER_AREA,
}  # fmt: skip
BORDERS = {
    "constant": cv2.BORDER_CONSTANT, "replicate": cv2.BORDER_REPLICATE,
    "mirror": cv2.BORDER_REFLECT_101,
}  # fmt: skip


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("dtype", "channels"), FORMATS)
def test_resize(method, dtype, channels):
    sources = [*images(dtype, channels), noise((9, 1920, channels), dtype).squeeze()]
    with load_kernel("resize", {"src": sources[0]}, {"method": method}) as graph:
        for size in ((101, 75), (1, 1), (77, 31), (404, 300), (1283, 7), (20, 211)):
            graph.variables.update({"resize.width": size[0], "resize.height": size[1]})
            for src in sources:
                if method != "area" or (size[0] <= src.shape[1] and size[1] <= len(src)):
                    expected = cv2.resize(src, size, interpolation=METHODS[method])
                    assert_close(graph.run({"src": src})["dst"], expected, int(method != "nearest"))


def test_sizes_that_follow_from_others():
    src = [picture()]
    check("resize", {"width": 101}, lambda s: cv2.resize(s, (101, 75)), src, 1)
    check("resize", {"height": 50}, lambda s: cv2.resize(s, (67, 50)), src, 1)
    check("resize", {}, np.copy, src)
    check("rescale", {"factor": 1.5}, lambda s: cv2.resize(s, (303, 225)), src, 1)
    like = [{"src": src[0], "like": noise((40, 33), "float32")}]
    check("resize_like", {}, lambda s, _: cv2.resize(s, (33, 40)), like, 1)


@pytest.mark.parametrize("method", METHODS)
def test_resizing_keeps_all_digits_of_labels(method):
    labels = [np.full((9, 11), 2**30 + 1, "int32")]
    params = {"width": 7, "height": 4, "method": method}
    check("resize", params, lambda s: s[:4, :7], labels)


def test_whole_factors():
    check("upsample", {"factor": 3}, lambda s: s.repeat(3, 0).repeat(3, 1), images(channels=3))
    sources = images(channels=3, sizes=[(67, 131), (3, 5)])

    def blocks(src):
        return src[: len(src) // 3 * 3, : src.shape[1] // 3 * 3]

    def means(src):
        return cv2.resize(blocks(src), None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA)

    check("downsample", {"factor": 3}, means, sources)
    check("downsample", {"factor": 3, "method": "nearest"}, lambda s: blocks(s)[::3, ::3], sources)


def test_whole_pixels():
    sources = images("uint8", 3)
    check("crop", {"x": 5, "y": 9, "width": 100}, lambda s: s[9:, 5:105], sources[:2])
    for direction, code in (("horizontal", 1), ("vertical", 0), ("both", -1)):
        check("flip", {"direction": direction}, lambda s, c=code: cv2.flip(s, c), sources)
    for angle in (90, 180, 270):
        check("rotate", {"angle": angle}, lambda s, a=angle: np.rot90(s, -a // 90), sources)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("right", [70, 300])
def test_pad(border, right):
    params = {
        "left": 3,
        "right": right,
        "top": 0,
        "bottom": 5,
        "border": border,
        "colour": [1, 2, 3],
    }

    def framed(src):
        return cv2.copyMakeBorder(src, 0, 5, 3, right, BORDERS[border], value=(1, 2, 3))

    check("pad", params, framed, images("uint8", 3))


@pytest.mark.parametrize(
    ("method", "border", "dtype", "channels"),
    [
        ("nearest", "constant", "uint8", 3), ("linear", "constant", "uint8", 3),
        ("linear", "replicate", "uint16", 1), ("cubic", "constant", "float32", 1),
        ("linear", "constant", "uint8", 1),
    ],
)  # fmt: skip
def test_remap(method, border, dtype, channels):
    frames = []
    for src in images(dtype, channels):
        places = [noise((40, 70), "float32", n) * (src.shape[1 - n] + 8) - 4 for n in (0, 1)]
        frames.append(
            {"src": src} | {k: (a * 32).round() / 32 for k, a in zip("xy", places, strict=True)}
        )

    def mapped(src, x, y):
        return cv2.remap(src, x, y, METHODS[method], None, BORDERS[border], (1, 1, 1))

    check("remap", {"method": method, "border": border, "colour": 1}, mapped, frames, 1)


def test_wild_places_lie_outside():
    x = np.array([[np.nan, np.inf, -np.inf, 1e30, 0]], "float32")
    inputs = {"src": np.full((3, 3), 9, "uint8"), "x": x, "y": np.zeros_like(x)}
    check("remap", {}, lambda *_: np.array([[0, 0, 0, 0, 9]], "uint8"), [inputs])


@pytest.mark.parametrize(("dtype", "channels"), [("uint8", 3), ("float32", 1)])
def test_warps(dtype, channels):
    sources, near = images(dtype, channels), (1, 1e-4)
    full = np.array([[0.9, 0.2, -3], [-0.1, 1.2, 2], [0.002, -0.001, 1]])
    params = {"matrix": full[:2].tolist(), "width": 150, "height": 90}
    check("warp_affine", params, lambda s: cv2.warpAffine(s, full[:2], (150, 90)), sources, *near)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    for params, how in (({}, cv2.INTER_LINEAR), ({"inverse": True}, flags)):
        check(
            "warp_perspective",
            params | {"matrix": full.tolist()},
            lambda s, how=how: cv2.warpPerspective(s, full, s.shape[1::-1], flags=how),
            sources,
            *near,
        )

    def turned(src):
        centre = (np.array(src.shape[1::-1]) - 1) / 2
        return cv2.warpAffine(src, cv2.getRotationMatrix2D(centre, -20, 1), src.shape[1::-1])

    check("rotate_by", {"angle": 20}, turned, sources, *near)
    check("rotate_by", {"angle": 90, "expand": True}, lambda s: np.rot90(s, -1), sources, *near)


def test_rectify():
    corners = np.float32([[20, 10], [180, 30], [190, 140], [5, 120]])
    matrix = cv2.getPerspectiveTransform(corners, np.float32([[0, 0], [99, 0], [99, 59], [0, 59]]))
    params = {"corners": corners.tolist(), "width": 100, "height": 60}
    check("rectify", params, lambda s: cv2.warpPerspective(s, matrix, (100, 60)), [picture()], 1)


def test_undistort():
    lens = {"k1": -0.3, "k2": 0.1, "p1": 0.01, "p2": -0.02, "k3": 0.05}
    camera = np.array([[180, 0, 97], [0, 170, 80], [0, 0, 1.0]])
    maps = cv2.initUndistortRectifyMap(
        camera, np.array([*lens.values()]), None, camera, (202, 150), cv2.CV_32F
    )
    params = lens | {"fx": 180, "fy": 170, "cx": 97, "cy": 80}
    check("undistort", params, lambda s: cv2.remap(s, *maps, cv2.INTER_LINEAR), [picture()], 1)


@pytest.mark.parametrize(("dtype", "channels"), [*FORMATS[:2], ("int16", 1), FORMATS[3]])
def test_pyramid_steps(dtype, channels):
    sources = images(dtype, channels)
    check("pyr_down", {}, cv2.pyrDown, sources)
    check("pyr_up", {}, cv2.pyrUp, sources)
    finer = [{"src": cv2.pyrDown(s), "like": s} for s in sources]
    check("pyr_up", {}, lambda s, like: cv2.pyrUp(s)[: len(like), : like.shape[1]], finer)


@pytest.mark.parametrize("size", [1, 3, 5])
def test_half_scale_gaussian(size):
    def halved(src):
        return cv2.GaussianBlur(src, (size, size), 0, **REPLICATE)[::2, ::2]

    check("half_scale_gaussian", {"size": size}, halved, images())


@pytest.mark.parametrize(("dtype", "channels"), [("uint8", 3), ("uint16", 1), ("float32", 1)])
def test_pyramids(dtype, channels):
    for src in images(dtype, channels, [(67, 131), (1, 1)]):
        levels = run_kernel("gaussian_pyramid", {"src": src}, {"levels": 2})
        half = cv2.pyrDown(src)
        assert_close(levels["level2"], cv2.pyrDown(half))
        bands = run_kernel("laplacian_pyramid", {"src": src}, {"levels": 2})
        detail = np.float64(src) - cv2.pyrUp(half)[: len(src), : src.shape[1]]
        assert_close(bands["band0"], detail.astype(bands["band0"].dtype))
        assert_close(run_kernel("laplacian_reconstruct", bands, {"levels": 2})["dst"], src)
