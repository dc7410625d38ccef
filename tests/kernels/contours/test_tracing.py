"""Contours of known shapes, and against OpenCV's."""

import cv2
import numpy as np
import pytest
from scipy import ndimage, spatial
from skimage import measure

from tests.kernels.measuring import black, images, masks, results
from tests.support import run_kernel


def test_contours():
    scene = black()
    scene[10:41, 20:71], scene[20:25, 30:40] = 255, 0
    found = run_kernel("contours", {"src": scene}, {"holes": True})
    outer, inner = found["shapes"]
    assert outer[["parent", "hole", "corners", "area", "perimeter", "solidity"]].item() == (
        -1,
        0,
        4,
        1500,
        160,
        1,
    )
    assert outer[["left", "top", "width", "height"]].item() == (20, 10, 51, 31)
    assert (inner["parent"], inner["hole"]) == (0, 1)
    sides = found["lines"][found["lines"]["contour"] == 0]
    assert (abs(sides["x2"] - sides["x1"]) + abs(sides["y2"] - sides["y1"])).sum() == 160
    for src, found in results("contours", masks(), {"holes": True}):
        assert (found["shapes"]["hole"] == 0).sum() == ndimage.label(src, np.ones((3, 3)))[1]


@pytest.mark.parametrize(("holes", "tolerance"), [(True, 0), (False, 0), (True, 1), (False, 2.5)])
def test_they_are_opencvs_corner_for_corner(holes, tolerance):
    mode = cv2.RETR_TREE if holes else cv2.RETR_EXTERNAL
    for src, found in results("contours", masks(), {"holes": holes, "tolerance": tolerance}):
        outlines, links = cv2.findContours(src, mode, cv2.CHAIN_APPROX_SIMPLE)
        polygons, shapes = found["polygons"], found["shapes"]
        parents = links.reshape(-1, 4)[:, 3].tolist() if outlines else []
        assert polygons["parent"].tolist() == shapes["parent"].tolist() == parents
        sides = []
        for i, (exact, polygon, row) in enumerate(zip(outlines, polygons, shapes, strict=True)):
            outline = (cv2.approxPolyDP(exact, tolerance, True) if tolerance else exact).reshape(
                -1, 2
            )
            corners = list(map(tuple, outline.tolist()))
            assert polygon["points"].tolist() == corners
            sides += [(i, *a, *b) for a, b in zip(corners, corners[1:] + corners[:1], strict=True)]
            area = cv2.contourArea(outline)
            assert row[["area", "perimeter"]].item() == (area, cv2.arcLength(outline, True))
            assert row["solidity"] == (area and area / cv2.contourArea(cv2.convexHull(outline)))
            assert row[["left", "top", "width", "height"]].item() == cv2.boundingRect(outline)
            centre, radius = cv2.minEnclosingCircle(outline)
            assert row[["x", "y", "radius"]].item() == pytest.approx((*centre, radius), abs=1e-4)
        assert found["lines"].tolist() == sides


def test_tables_grow_to_hold_what_is_found():
    specks = np.zeros((40, 40), np.uint8)
    specks[::2, ::2] = 255
    found = run_kernel("contours", {"src": specks}, {"capacity": 3})
    assert [len(table) for table in found.values()] == [400] * 3


def corner_set(points):
    return np.unique(np.array(points, np.float32).reshape(-1, 2), axis=0)


@pytest.mark.long
@pytest.mark.parametrize(("dtype", "level"), [("uint8", 120.5), ("float32", None)])
def test_level_contours_are_scikit_images(dtype, level):
    """A rim far below the level closes its outlines along the edge, as ours are."""
    for src, found in results("level_contours", images(dtype), {"level": level}):
        at = level or float((src.min() + src.max()) / 2)
        rimmed = np.pad(src.astype(float), 1, constant_values=-1e300)
        lines = [line[:, ::-1] - 1 for line in measure.find_contours(rimmed, at, "high")]
        found = found["dst"]
        if min(src.shape) > 1:
            assert len(found) == len(lines)
            areas = sorted(cv2.contourArea(line.astype(np.float32)) for line in lines)
            np.testing.assert_allclose(np.sort(found["area"]), areas, atol=1e-3)
        if lines:
            ours = corner_set([p for points in found["points"] for p in points.tolist()])
            assert spatial.distance.directed_hausdorff(ours, np.concatenate(lines))[0] < 1e-4
            assert spatial.distance.directed_hausdorff(np.concatenate(lines), ours)[0] < 1e-4


def test_a_level_contour_finds_a_ring_to_a_fraction_of_a_pixel():
    y, x = np.indices((60, 70))
    src = (5 - abs(np.hypot(x - 33.3, y - 29.6) - 20)).astype(np.float32)
    flat, gap = np.zeros_like(src), src.copy()
    gap[:, 34:] = np.nan
    (_, ring), (_, none), (_, half) = results("level_contours", (src, flat, gap), {"level": 0})
    assert ring["dst"][["parent", "hole"]].tolist() == [(-1, 0), (0, 1)]
    for points, radius in zip(ring["dst"]["points"], (25, 15), strict=True):
        assert abs(np.hypot(points["x"] - 33.3, points["y"] - 29.6) - radius).max() < 0.01
    assert len(none["dst"]) == 0
    assert [points["x"].max() for points in half["dst"]["points"]] == [33]
