"""Warps against OpenCV."""

import itertools

import cv2
import numpy as np
import pytest

import pixloom as px
from tests.kernels.compare import (
    BORDERS,
    METHODS,
    assert_close,
    check,
    images,
    picture,
    result,
)
from tests.support import load_kernel, noise, run_both, write, write_kernels


@pytest.mark.sampled(every=3)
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


@pytest.mark.sampled(every=2)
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


PAGE = [(40, 12), (170, 30), (150, 140), (15, 110)]


def test_rectify_takes_a_polygon_in_any_order():
    src, size = picture(), {"width": 90, "height": 70}
    expected = result("rectify", src, corners=PAGE, **size)
    with load_kernel("rectify", {"src": src}, {"polygon": PAGE, **size}) as graph:
        for points in (*itertools.permutations(PAGE), [*PAGE, PAGE[0]]):
            graph.set("rectify.polygon", points)
            assert_close(graph.run({"src": src})["dst"], expected)
        flat, dented = [(i, 2 * i) for i in range(4)], [*PAGE[:3], (120, 60)]
        for points in ([], PAGE[:3], [*PAGE, (5, 60)], [(9, 9)] * 4, flat, dented):
            graph.set("rectify.polygon", points)
            assert_close(graph.run({"src": src})["dst"], np.zeros_like(expected))


@pytest.mark.parametrize("backend", ["native", "reference"])
def test_rectify_is_blank_if_nothing_is_found(tmp_path, backend):
    source = f"""
        @px.loop
        def page(count: int = 0) -> px.Table[px.Polygon]:
            pages = px.table((1, 4), px.Polygon)
            for _ in range(count):
                pages.append(points={tuple(PAGE)})
            return pages
    """
    write_kernels(tmp_path, source)
    nodes = {
        "find": {"kernel": "workspace:page"},
        "flat": {"kernel": "rectify", "in": {"src": "src", "polygon": "find.dst"}},
    }
    tree = {"inputs": {"src": {}}, "nodes": nodes, "outputs": {"out": {"from": "flat.dst"}}}
    graph, src = px.load(write(tmp_path, "g.graph.json", **tree), backend=backend), picture()
    assert_close(graph.run({"src": src})["out"], np.zeros((256, 256, 3), np.uint8))
    graph.set("find.count", 1)
    assert_close(graph.run({"src": src})["out"], result("rectify", src, corners=PAGE))


def test_five_channels_of_bytes():
    src = noise((12, 70, 5))
    found = run_both("warp_affine", {"src": src}, {"matrix": [[1, 0, 2], [0, 1, 1]]})["dst"]
    np.testing.assert_array_equal(found[1:, 2:], src[:-1, :-2])
