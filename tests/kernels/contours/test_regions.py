"""Regions under a pose, against their formulas and OpenCV."""

import cv2
import numpy as np
import pytest

import pixloom as px

_ROW, _COLUMN = np.mgrid[:80, :100].astype(np.float32)
POSE = {"x": [50.3], "y": [38.6], "angle": [30.0], "scale": [1.25]}
_COS, _SIN = np.cos(np.radians(30)), np.sin(np.radians(30))
U = ((_COLUMN - 50.3) * _COS + (_ROW - 38.6) * _SIN) / 1.25
V = ((_ROW - 38.6) * _COS - (_COLUMN - 50.3) * _SIN) / 1.25
"""Each pixel's place in the frame of the pose."""
RAMPS = np.dstack([U + 100, V + 100]).astype(np.float32)
CORNERS = [(-20, -10), (15, -12), (4, 0), (10, 14)]


def test_a_rectangle_comes_out_upright(run):
    found = run("region", {"rectangle": [5, -3, 20, 10, 90]}, src=RAMPS, pose=POSE)
    assert np.array_equal(found["mask"] > 0, (abs(U - 5) <= 5) & (abs(V + 3) <= 10))
    down, across = np.mgrid[-4.5:5, -9.5:10]
    np.testing.assert_allclose(found["dst"], np.dstack([105 - down, 97 + across]), atol=0.01)
    (placed,) = found["placed"]
    assert (placed["width"], placed["height"], placed["angle"]) == (25, 12.5, 120)


def test_a_circle_is_blank_around_it_and_for_no_pose(run):
    found = run("region", {"circle": [-8, 2, 12]}, src=RAMPS, pose=POSE)
    assert np.array_equal(found["mask"] > 0, np.hypot(U + 8, V - 2) <= 12)
    distance = np.hypot(*np.mgrid[-11.5:12, -11.5:12])
    assert found["dst"][distance < 11.5].all() and not found["dst"][distance > 12.5].any()
    nothing = run("region", {"circle": [-8, 2, 12]}, src=RAMPS, pose=dict.fromkeys(POSE, ()))
    assert not (nothing["dst"].any() or nothing["mask"].any() or len(nothing["placed"]))


def test_a_polygon_follows_the_pose(run):
    params = {"polygon": CORNERS, "width": 36, "height": 27}
    found = run("region", params, src=RAMPS, pose=POSE)
    outline = np.array(CORNERS, np.float32)
    depth = np.vectorize(lambda u, v: cv2.pointPolygonTest(outline, (u, v), True))(U, V)
    assert np.array_equal(found["mask"][abs(depth) > 0.01] > 0, depth[abs(depth) > 0.01] > 0)
    np.testing.assert_allclose(found["dst"][7, 20], (100, 95), atol=0.01)
    assert not found["dst"][26, 0].any()


def test_the_mask_holds_every_row_of_a_table(run):
    boxes = {"left": [3, 40], "top": [5, 50], "width": [10, 4], "height": [2, 6]}
    found = run("region", {"width": 10, "height": 2}, src=_COLUMN, shapes=boxes)
    assert np.count_nonzero(found["mask"]) == 44
    assert np.array_equal(found["dst"], _COLUMN[5:7, 3:13])


def test_two_shapes_are_refused(run):
    with pytest.raises(px.DocumentError, match="together with `ellipse`"):
        run("region", {"circle": [1, 1, 1], "ellipse": [1, 1, 1, 1, 0]}, src=RAMPS)
