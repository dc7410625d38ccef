"""Poses from corners that OpenCV projects, and against its solver."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

import pixloom as px
from scripts.samples.markers import POSES, rotation
from tests.support import EXAMPLE, photo, write_kernels

MATRIX = np.array([[700, 0, 310.5], [0, 690, 245.0], [0, 0, 1]])
DISTORTION = np.array([-0.2, 0.05, 0.001, -0.002, 0.01])
SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * 40.0
FEEDS = """
@px.host(gives=lambda: px.table((200, 800), points=list[px.Point]))
def quads(src: px.Tensor[px.f64]) -> px.Table:
    return {"points": [[tuple(p) for p in row.reshape(4, 2) if p[0] == p[0]] for row in src]}

NAMES = "fx fy cx cy k1 k2 p1 p2 k3".split()

@px.host(gives=lambda: px.table(1, **dict.fromkeys(NAMES, px.f64)))
def lens(src: px.Tensor[px.f64]) -> px.Table:
    return np.asarray(src)
"""


@pytest.fixture(scope="module")
def solve(tmp_path_factory):
    folder = tmp_path_factory.mktemp("poses")
    write_kernels(folder, FEEDS)
    build = px.Builder(folder / "poses.graph.json")
    tags = build.node("workspace:quads", src=build.input("corners", px.f64, channels=1))
    camera = build.node("workspace:lens", src=build.input("numbers", px.f64, channels=1))
    build.output("poses", build.node("tag_poses", tags=tags, camera=camera, size=80)["poses"])
    graph, lens = px.Graph(build.document), np.array([[700, 690, 310.5, 245, *DISTORTION]])
    return lambda corners: graph.run({"corners": np.reshape(corners, (-1, 8)), "numbers": lens})[
        "poses"
    ]


def projected(points):
    return cv2.projectPoints(points, np.zeros(3), np.zeros(3), MATRIX, DISTORTION)[0][:, 0]


def cases(count):
    random = np.random.default_rng(0)
    angles = random.uniform((-55, -55, -180), (55, 55, 180), (count, 3))
    angles[0] = 0
    centres = random.uniform((-0.3, -0.2, 1), (0.3, 0.2, 1), (count, 3))
    centres *= random.uniform(200, 1500, (count, 1))
    corners = [projected(SQUARE @ rotation(*a).T + c) for a, c in zip(angles, centres, strict=True)]
    return centres, angles, np.array(corners)


def test_exact_corners_give_the_pose_back_through_a_bending_lens(solve):
    centres, angles, corners = cases(100)
    poses = solve(corners)
    assert_allclose(poses[["tx", "ty", "tz"]].tolist(), centres, atol=0.02)
    assert_allclose(poses[["yaw", "pitch", "roll"]].tolist(), angles, atol=0.02)
    assert_allclose(poses["distance"], np.linalg.norm(centres, axis=1), atol=0.02)


def test_noisy_corners_fit_as_well_as_by_opencv(solve):
    corners = cases(100)[2] + np.random.default_rng(1).normal(0, 0.3, (100, 4, 2))
    for quad, pose in zip(corners, solve(corners), strict=True):
        _, turn, shift = cv2.solvePnP(SQUARE, quad, MATRIX, DISTORTION)
        misses = projected(SQUARE @ cv2.Rodrigues(turn)[0].T + shift.T) - quad
        assert pose["error"] < np.sqrt(np.square(misses).sum(1).mean()) + 0.005


def test_a_triangle_and_a_point_have_no_pose(solve):
    poses = solve([[0, 0, 50, 0, 50, 50, np.nan, np.nan], [9.0] * 8])
    assert np.isnan(poses[["tz", "yaw", "error"]].tolist()).all()


def test_it_needs_a_camera_or_an_image(tmp_path):
    build = px.Builder(tmp_path / "a.graph.json")
    write_kernels(tmp_path, FEEDS)
    tags = build.node("workspace:quads", src=build.input("corners", px.f64, channels=1))
    build.output("poses", build.node("tag_poses", tags=tags)["poses"])
    with pytest.raises(px.DocumentError, match="wire `image`"):
        px.Graph(build.document)


@pytest.mark.long
def test_the_example_finds_the_poses_that_its_picture_was_drawn_from():
    image = photo("tags.jpg")
    with px.load(EXAMPLE / "tags.graph.json") as graph:
        poses = graph.run({"image": image})["poses"]
        assert len(graph.run({"image": np.zeros_like(image)})["poses"]) == 0
    assert poses["id"].tolist() == list(POSES)
    for pose, (centre, angles) in zip(poses, POSES.values(), strict=True):
        assert_allclose(pose[["tx", "ty", "tz"]].tolist(), centre, atol=1)
        turn = rotation(*pose[["yaw", "pitch", "roll"]].tolist())
        assert_allclose(turn, rotation(*angles), atol=0.01)
