"""Distances and intersections, against OpenCV's, dense samples and known figures."""

import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree

import pixloom as px
from tests.kernels.contours.geometry import loaded, pairs, stars

RANDOM = np.random.default_rng(0)
SHAPES = {
    px.Polygon: stars(8),
    px.Segment: RANDOM.uniform(0, 100, (8, 4)),
    px.Circle: [(50, 50, 45), (50, 50, 4), *RANDOM.uniform(2, (100, 100, 30), (6, 3))],
    px.Ellipse: RANDOM.uniform(5, (100, 100, 70, 30, 180), (8, 5)),
}


def dense(shape, row):
    """Points of an outline, at most 0.05 apart."""
    if shape in (px.Circle, px.Ellipse):
        x, y, width, height, angle = row if len(row) == 5 else (*row[:2], *[2 * row[2]] * 2, 0)
        t = np.linspace(0, 2 * np.pi, 6000)
        z = (width * np.cos(t) + 1j * height * np.sin(t)) / 2 * np.exp(1j * np.radians(angle))
        return np.c_[x + z.real, y + z.imag]
    corners = np.reshape(row, (-1, 2))
    sides = zip(corners, np.roll(corners, -1, 0), strict=True)
    return np.concatenate([np.linspace(a, b, 2 + int(20 * np.hypot(*b - a))) for a, b in sides])


def test_points_in_polygons(tmp_path):
    run = loaded(tmp_path, "shape_distance", a=px.Point, b=px.Polygon)
    polygons = [star.round() for star in stars(9)]
    points = np.r_[RANDOM.integers(0, 100, (400, 2)), polygons[0]].astype(float)
    signed = np.array([[cv2.pointPolygonTest(b, tuple(a), True) for b in polygons] for a in points])
    found = run(a=points, b=polygons)["dst"]
    inside = (signed >= 0).any(1)
    least = np.where(inside[:, None] & (signed < 0), np.inf, abs(signed)).min(1)
    assert found["inside"].tolist() == inside.tolist()
    np.testing.assert_allclose(found["distance"], least, atol=1e-5)
    np.testing.assert_allclose(abs(signed[range(len(points)), found["nearest"]]), least, atol=1e-5)
    for missing in (run(a=[(1, 2)], b=[]), run(a=[(np.nan, 2)], b=polygons)):
        (row,) = missing["dst"][["tag", "nearest", "distance", "inside"]].tolist()
        np.testing.assert_equal(row, (100, -1, np.nan, 0))
        assert len(missing["gaps"]) == 0


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("a", "b"), [(px.Circle, px.Circle), (px.Polygon, px.Circle), (px.Ellipse, px.Segment)]
)
def test_gaps_and_crossings_lie_on_both_outlines(tmp_path, a, b):
    distance, intersect = (
        loaded(tmp_path, k, a=a, b=b) for k in ("shape_distance", "intersect_shapes")
    )
    for first in SHAPES[a][:4]:
        own = KDTree(dense(a, first))
        for second in SHAPES[b][4:]:
            other = KDTree(dense(b, second))
            (gap,) = distance(a=[first], b=[second])["gaps"]
            apart = other.query(own.data[::4])[0]
            assert gap["distance"] == pytest.approx(apart.min(), abs=0.11)
            assert own.query(gap[["x1", "y1"]].item())[0] < 0.04
            assert other.query(gap[["x2", "y2"]].item())[0] < 0.04
            points = pairs(intersect(a=[first], b=[second])["dst"])
            assert (len(points) > 0) == (gap["distance"] == 0)
            assert all(tree.query(point)[0] < 0.04 for point in points for tree in (own, other))
            assert b is px.Segment or len(points) % 2 == 0


def test_lines_meet_at_an_angle(tmp_path):
    a, b = [(0, 0, 10, 0)], [(5, -5, 5, 5), (21, 1, 22, 2), (0, 3, 9, 3), (10, 0, 11, -1)]
    for extend, expected in ((False, []), (True, [(0, 1, 20, 0, 45)])):
        run = loaded(tmp_path, "intersect_shapes", {"extend": extend}, a=px.Segment, b=px.Segment)
        assert run(a=a, b=b)["dst"].tolist() == [(0, 0, 5, 0, 90), *expected, (0, 3, 10, 0, -45)]
        assert len(run(a=[], b=b)["dst"]) == 0
    found = loaded(tmp_path, "shape_distance", a=px.Segment, b=px.Segment)(a=b, b=a)["dst"]
    np.testing.assert_allclose(found["turn"], [90, -45, 0, 45], atol=1e-5)
    np.testing.assert_allclose(found["distance"], [0, np.hypot(11, 1), 3, 0], atol=1e-5)


def test_a_shared_corner_and_a_tangent_count_once(tmp_path):
    run = loaded(tmp_path, "intersect_shapes", a=px.Box, b=px.Segment)
    found = run(a=[(0.5, 0.5, 4, 4)], b=[(-1, -1, 9, 9)])["dst"]
    assert pairs(found).tolist() == [[0, 0], [4, 4]]
    run = loaded(tmp_path, "intersect_shapes", a=px.Circle, b=px.Segment)
    assert run(a=[(0, 0, 5)], b=[(-8, 5, 8, 5)])["dst"].tolist() == [(0, 0, 0, 5, 0)]
