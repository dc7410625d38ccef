"""The kernels that take a camera, against OpenCV and against scenes of a known size."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

import pixloom as px
from pixloom.runtime.media.calibrations import Camera
from tests.kernels.compare import smooth
from tests.kernels.detection.boards import DISTORTION, MATRIX, SIZE, photographed, seen, view

BELT = view((30, -15), 8)
PLANE = np.linalg.inv(np.c_[BELT[0][:, :2], BELT[1]])


def camera_of(plane):
    numbers = *MATRIX.diagonal()[:2], *MATRIX[:2, 2], *DISTORTION
    return Camera(*numbers, SIZE, plane if plane is None else tuple(plane.flat))


def camera_row():
    return {name: [cell] for name, cell in camera_of(PLANE).cells().items()}


def camera_graph(folder, kernel, plane=PLANE, feed=None, **params):
    """A kernel on the input `src`, or on what `feed` makes of it, with the boards' camera."""
    camera_of(plane).save(folder / "a.yml")
    build = px.Builder(folder / "g.graph.json")
    src, camera = build.input("src"), build.node("read_camera", file="a.yml")
    build.output(
        "out", build.node(kernel, src=feed(build, src) if feed else src, camera=camera, **params)
    )
    return px.Graph(build.document)


def test_an_image_is_undistorted_as_by_opencv(tmp_path):
    image, graph = smooth(SIZE[::-1]), camera_graph(tmp_path, "undistort")
    expected = cv2.undistort(image, MATRIX, DISTORTION)
    assert_allclose(graph.run({"src": image})["out"], expected, atol=1)
    with pytest.raises(px.RunError, match="calibrated at 320×240, and this image is 320×100"):
        graph.run({"src": image[:100]})


def test_points_are_undistorted_as_by_opencv(run):
    points = np.random.default_rng(0).uniform(0, SIZE, (50, 2))
    rows = {"x": [*points[:, 0], np.nan], "y": [*points[:, 1], 0], "tag": np.arange(51)}
    found = run("undistort_points", src=rows, camera=camera_row())["dst"]
    rays = np.c_[(np.c_[found["x"], found["y"]][:50] - MATRIX[:2, 2]) / (300, 302), np.ones(50)]
    back = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), MATRIX, DISTORTION)[0]
    assert_allclose(back[:, 0], points, atol=1e-3)
    assert found["tag"].tolist() == [*range(51)] and np.isnan(found["x"][50])


def test_a_polygons_corners_move(tmp_path):
    edge = seen(BELT, np.c_[np.linspace(-10, 90, 9), np.full(9, -10)])
    mask = cv2.fillPoly(np.zeros(SIZE[::-1], np.uint8), [edge.round().astype(np.int32)], 255)
    graph = camera_graph(
        tmp_path, "undistort_points", feed=lambda b, src: b.node("contours", src=src)["polygons"]
    )
    points = graph.run({"src": mask})["out"]["points"][0]
    outline = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][0]
    expected = cv2.undistortPoints(outline.astype(np.float32), MATRIX, DISTORTION, P=MATRIX)[:, 0]
    assert_allclose(sorted(points.tolist()), sorted(expected.tolist()), atol=0.02)


def test_a_plane_is_seen_from_above(tmp_path):
    def waves(x, y):
        return 128 + 100 * np.sin(x / 5) * np.cos(y / 7)

    params = {"pixel_size": 0.5, "width": 150, "height": 100, "corner": px.Point(3, -2)}
    graph = camera_graph(tmp_path, "rectify_plane", **params)
    y, x = np.indices((100, 150)) * 0.5
    found = graph.run({"src": photographed(BELT, waves, 0.2, 0)})["out"]
    assert_allclose(found, waves(x + 3, y - 2), atol=2.5)


def test_only_what_the_camera_sees_is_shown(tmp_path):
    """Neither the plane behind the camera nor the lens's fold shows the picture a second time."""
    graph = camera_graph(tmp_path, "rectify_plane", pixel_size=8)
    found = graph.run({"src": np.full(SIZE[::-1], 255, np.uint8)})["out"]
    assert cv2.connectedComponents(found)[0] == 2 and found[120, 160] == 255


def test_a_camera_without_a_plane_is_refused(tmp_path):
    with pytest.raises(px.DocumentError, match="has no plane"):
        camera_graph(tmp_path, "rectify_plane", None).run({"src": smooth(SIZE[::-1])})


def test_places_and_lengths_in_millimetres(run):
    starts, ends = np.array([(0, 0), (70, 5), (10, 50.0)]), np.array([(30, 40), (70, 45), (11, 50)])
    rows = dict(
        zip(("x1", "y1", "x2", "y2"), np.c_[seen(BELT, starts), seen(BELT, ends)].T, strict=True)
    )
    rows["width"] = np.hypot(rows["x2"] - rows["x1"], rows["y2"] - rows["y1"])
    found = run("to_units", {"unit": "cm"}, src=rows, camera=camera_row())["dst"]
    assert_allclose(
        found[["x1_cm", "y1_cm", "x2_cm", "y2_cm"]].tolist(), np.c_[starts, ends] / 10, atol=1e-4
    )
    assert_allclose(found["width_cm"], [5, 4, 0.1], 1e-4)


def test_areas_and_circles_on_a_slanted_plane(run):
    """A perimeter runs every way, so where the scale depends on the direction it is missing."""
    turns = np.linspace(0, 2 * np.pi, 720)
    outline = seen(BELT, (60, 30) + 3 * np.c_[np.cos(turns), np.sin(turns)]).astype(np.float32)
    (x, y), area = seen(BELT, [(60.0, 30)])[0], cv2.contourArea(outline)
    rows = {"x": [x], "y": [y], "radius": [np.sqrt(area / np.pi)], "area": [area], "perimeter": [9]}
    (row,) = run("to_units", src=rows, camera=camera_row())["dst"]
    found = [row[name] for name in ("x_mm", "y_mm", "radius_mm", "area_mm2", "perimeter_mm")]
    assert_allclose(found, [60, 30, 3, 9 * np.pi, np.nan], 2e-3)
