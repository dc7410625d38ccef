"""Filled shapes, against tests of each pixel's centre."""

import cv2
import numpy as np
import pytest
from skimage import draw

import pixloom as px
from tests.kernels.contours.geometry import loaded, stars
from tests.kernels.measuring import masks
from tests.support import write

BLANK = np.zeros((50, 61), np.uint8)
Y, X = np.indices(BLANK.shape)
NAN = float("nan")


def test_contours_give_their_mask_back(tmp_path):
    nodes = {
        "c": {"kernel": "contours", "params": {"holes": True}, "in": {"src": "src"}},
        "f": {"kernel": "fill_shapes", "in": {"src": "src", "shapes": "c.polygons"}},
    }
    outputs = {"mask": {"from": "f.mask"}}
    graph = px.load(
        write(tmp_path, "g.graph.json", inputs={"src": {}}, nodes=nodes, outputs=outputs)
    )
    for src in masks():
        np.testing.assert_array_equal(graph.run({"src": src})["mask"], src)


def test_polygons_cover_the_pixels_in_and_on_them(tmp_path):
    run = loaded(tmp_path, "fill_shapes", src=None, shapes=px.Polygon)
    tangled = np.random.default_rng(0).integers(-9, 70, (3, 9, 2)).astype(np.float32)
    polygons = [*tangled, *stars(6, size=60), *(star.round() for star in stars(6, 1, 60))]
    expected = np.zeros(BLANK.shape, np.int32)
    for label, points in enumerate(polygons, 1):
        for y, x in np.ndindex(BLANK.shape):
            if cv2.pointPolygonTest(points, (x, y), False) >= 0:
                expected[y, x] = label
    found = run(src=BLANK, shapes=[*polygons, [], [(NAN, 1)], [(1e30, 0), (1e30, -1e30), (99, 0)]])
    np.testing.assert_array_equal(found["labels"], expected)
    np.testing.assert_array_equal(found["mask"], (expected > 0) * 255)
    assert not run(src=BLANK, shapes=[])["mask"].any()


def turned(x, y, degrees):
    return (X - x + 1j * (Y - y)) * np.exp(-1j * np.radians(degrees))


def pixels(rows, columns):
    return np.isin(Y * 100 + X, np.multiply(rows, 100) + columns)


OWN = turned(50.2, 20.5, 30)


@pytest.mark.sampled(every=7)
@pytest.mark.parametrize(
    ("shape", "numbers", "expected"),
    [
        (px.Circle, (3, 40, 13), np.hypot(X - 3, Y - 40) <= 13),
        (px.Ellipse, (50.2, 20.5, 44, 18, 30), np.hypot(OWN.real / 22, OWN.imag / 9) <= 1),
        (px.Rectangle, (50.2, 20.5, 44, 18, 30), (abs(OWN.real) <= 22) & (abs(OWN.imag) <= 9)),
        (px.Box, (-2, 7, 9, 4), (X < 7) & (Y >= 7) & (Y < 11)),
        (px.Segment, (20, 3, 9, 60), pixels(*draw.line(3, 20, 60, 9))),
        (px.Point, (4.2, 6.7), pixels(7, 4)),
    ],
)
def test_each_shape(tmp_path, shape, numbers, expected):
    run = loaded(tmp_path, "fill_shapes", src=None, shapes=shape)
    found = run(src=BLANK, shapes=[(NAN, *numbers[1:]), numbers])
    np.testing.assert_array_equal(found["labels"], expected * 2)
