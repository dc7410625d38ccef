"""Handles and outlines, against the kernels' own placing of shapes and OpenCV's geometry."""

import cv2
import numpy as np
import pytest

import pixloom as px
from pixloom.app.previews.models import handles
from pixloom.app.previews.models.outlines import Outlines

SHAPES = (
    px.Point(3, 4),
    px.Segment(1, 2, 30, 9),
    px.Box(4, 6, 20, 10),
    px.Rectangle(10, 20, 30, 14, 25),
    px.Ellipse(-5, 8, 12, 40, -100),
    px.Circle(7, -3, 11),
    px.Polygon([px.Point(0, 0), px.Point(20, 3), px.Point(9, 30)]),
    px.Pose(5, 6, 70),
)
POSE = px.Pose(100, 50, 33, 1.5)


def corners(shape):
    return Outlines.of_one(shape).paths(np.arange(1), 1)[0]


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: type(shape).__name__)
def test_each_handle_goes_where_it_is_dragged(shape):
    for handle in handles.handles_of(shape, 10):
        assert np.allclose(corners(handles.dragged(shape, handle, handle.at))[0], corners(shape)[0])
        if handle.kind in ("turn", "radius") or (handle.kind == "side" and abs(handle.which) == 1):
            continue  # these follow only one of the mouse's two directions
        moved = handles.dragged(shape, handle, to := handle.at + 3 - 2j)
        assert min(abs(other.at - to) for other in handles.handles_of(moved, 10)) < 1e-9


def test_a_side_leaves_its_opposite_in_place_and_never_passes_it():
    shape = px.Rectangle(10, 20, 30, 14, 25)
    places = {handle.which: handle for handle in handles.handles_of(shape, 10)}
    for to in (60 + 70j, -90 - 90j):
        moved = handles.dragged(shape, places[1 + 1j], to)
        assert handles.handles_of(moved, 10)[0].at == pytest.approx(places[-1 - 1j].at)
        assert min(moved.width, moved.height) >= 1


@pytest.mark.parametrize("shape", SHAPES[:4] + SHAPES[6:], ids=lambda shape: type(shape).__name__)
def test_a_pose_places_a_shape_as_an_affine_map_does_and_back(shape):
    matrix = cv2.getRotationMatrix2D((0, 0), -POSE.angle, POSE.scale)
    placed = handles.in_image(shape, POSE)
    assert np.allclose(corners(placed), corners(shape) @ matrix[:, :2].T + POSE[:2])
    assert np.allclose(corners(handles.in_image(placed, handles.inverse(POSE))), corners(shape))


def test_a_box_is_the_pixels_around_an_area():
    assert handles.converted(px.Rectangle(13.5, 10.5, 20, 10, 0), px.Box) == (4, 6, 20, 10)
    assert handles.converted(px.Rectangle(13.5, 10.5, 10, 20, 90), px.Box) == (4, 6, 20, 10)
    assert handles.converted(px.Circle(10, 20, 4.5), px.Box) == (6, 16, 9, 9)
    assert handles.converted(px.Segment(0, 0, 5, 5), px.Box) is None


def test_the_smallest_shape_around_a_point_is_hit_and_a_missing_one_never():
    rows = [(50, 50, 40), (np.nan, 50, 5), (50, 50, 10), (50, 50, np.inf)]
    outlines = Outlines(np.array(rows, [(n, "f4") for n in px.Circle._fields]), px.Circle)
    hits = [outlines.row_at(x, 50, 2) for x in (50, 70, 91, 95)]
    assert hits == [2, 0, 0, None]


def test_a_table_without_a_usable_pose_gives_none():
    kind = [(name, "f4") for name in px.Pose._fields]
    for rows in ([], [(np.nan, 0, 0, 1)], [(0, 0, 0, 0)]):
        assert handles.first_pose(np.array(rows, kind)) is None


def test_polygons_without_points_or_with_a_missing_one_are_nowhere():
    table, kind = np.empty(4, [("points", object)]), [("x", "f4"), ("y", "f4")]
    for row, points in enumerate(([], [(1, 2), (9, 2), (5, 8)], [(np.nan, 0), (5, 5)], [])):
        table["points"][row] = np.array(points, kind)
    assert Outlines(table, px.Polygon).rows_within(0, 0, 10, 10).tolist() == [1]
    assert Outlines(table, px.Polygon).bounds[1].tolist() == [1, 2, 9, 8]
    assert Outlines(table[:0], px.Polygon).row_at(5, 5, 2) is None
