"""Chessboards against rendered ones whose corners are known."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

import pixloom as px
from tests.kernels.detection.boards import CORNERS, photographed, seen, view
from tests.support import load_kernel, noise, photo


@pytest.fixture(scope="module")
def find():
    graph = load_kernel("find_chessboard", {"src": noise((9, 9), "uint16")})

    def found(image, columns=0, rows=0):
        graph.set("find_chessboard.columns", columns)
        graph.set("find_chessboard.rows", rows)
        return graph.run({"src": image.astype(np.uint16)})["dst"]

    return found


def pixels(rows):
    return np.c_[rows["x"], rows["y"]]


@pytest.mark.parametrize(
    ("pose", "blur", "noise", "error"),
    [
        (view(), 0.4, 2, 0.04),
        (view((35, -20), 25), 0.7, 2, 0.04),
        (view((0, 62), -40, 160), 0.7, 2, 0.06),
        (view((10, 10), 10, 420), 0.5, 2, 0.06),
        (view((20, 0), -10), 3, 2, 0.12),
        (view((20, 0), -10), 1, 20, 0.3),
    ],
    ids=["sharp", "turned", "steep", "small", "blurred", "noisy"],
)
@pytest.mark.parametrize("size", [(0, 0), (9, 6)])
def test_corners_lie_where_they_were_drawn(find, pose, blur, noise, error, size):
    rows = find(photographed(pose, blur=blur, noise=noise), *size)
    assert (np.c_[rows["column"], rows["row"]] * 10).tolist() == CORNERS.tolist()
    assert np.sqrt(np.mean((pixels(rows) - seen(pose, CORNERS)) ** 2)) < error


@pytest.mark.parametrize("turn", [70, 170, -110])
def test_columns_count_to_the_right(find, turn):
    image = photographed(view(turn=turn, distance=170))
    for size in ((0, 0), (9, 6), (6, 9)):
        rows = find(image, *size)
        grid = pixels(rows).reshape(rows["row"].max() + 1, -1, 2)
        (ux, uy), (vx, vy) = grid[0, 1] - grid[0, 0], grid[1, 0] - grid[0, 0]
        assert ux > (0 if size[0] else abs(uy)) and ux * vy - uy * vx > 0
        assert len(rows) == 54 and size[0] in (0, grid.shape[1])


def test_a_board_that_is_partly_hidden(find):
    pose = view((10, 15), 5, aside=(40, 0))
    image = photographed(pose)
    cv2.circle(image, (215, 120), 14, 150, -1)
    rows = find(image)
    assert 30 < len(rows) < 50 and len(find(image, 9, 6)) == 0
    assert_allclose(pixels(rows), seen(pose, np.c_[rows["column"], rows["row"]] * 10), atol=0.4)


def test_a_large_soft_picture_among_clutter(find):
    pose = view((20, 20), 15)
    scene = np.tile(photo()[:, :, 1], (3, 4))
    board = cv2.resize(photographed(pose), None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC)
    scene[100:1300, 200:1800] = board
    rows = find(scene // 8 + 900.0, 9, 6)
    assert_allclose((pixels(rows) - (202, 102)) / 5, seen(pose, CORNERS), atol=0.2)


@pytest.mark.parametrize(
    "image", [np.zeros((50, 60)), noise((240, 320)), photo()[:, :, 0], np.ones((1, 1))]
)
def test_no_board_is_made_up(find, image):
    assert len(find(image)) == 0


def test_a_board_of_another_size_is_not_taken(find):
    image = photographed(view())
    assert len(find(image, 8, 6)) == len(find(image, 9, 7)) == 0
    with pytest.raises(px.RunError, match="both be 0"):
        find(image, 9, 0)
