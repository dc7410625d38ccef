"""Lines that were drawn are followed, and nothing else is."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support import load_kernel, noise

Y, X = np.indices((180, 320))
UP = 179 - np.arange(180)


@pytest.fixture(scope="module")
def follow():
    graph = load_kernel("sliding_windows", {"src": X.astype(np.uint8)})

    def found(mask, start=(0, 0.5)):
        graph.set("sliding_windows.start_from", start[0])
        graph.set("sliding_windows.start_to", start[1])
        return graph.run({"src": mask.astype(np.uint8) * 255})

    return found


def line(columns):
    return abs(X - columns[:, None]) < 3


@pytest.mark.parametrize("columns", [90 + 0 * UP, 20 + 1.4 * UP, 60 + 0.005 * UP**2])
def test_a_dashed_line_is_followed_past_other_paint(follow, columns):
    dashes = line(columns) & (Y % 60 < 35)
    mask = (dashes | line(columns + 120) | (noise(X.shape, "float32") < 0.002)).astype(np.uint8)
    cv2.rectangle(mask, (0, 100), (319, 104), 1, -1)
    cv2.circle(mask, (int(columns[150]) + 40, 150), 9, 1, -1)
    found = follow(mask, (0, 0.35))
    points = found["dst"]
    assert (abs(points["x"] - columns[points["y"].astype(int)]) < 1).mean() > 0.97
    assert len(points) > 0.85 * dashes.any(axis=1).sum() and points["y"].min() < 5
    assert len(found["windows"]) == 9 and not found["windows"]["pass"].all()


def test_a_line_that_leaves_by_the_side(follow):
    columns = -40 + 1.1 * UP
    points = follow(line(columns), (-0.5, 0.5))["dst"]
    assert len(points) > 130
    assert_allclose(points["x"], columns[points["y"].astype(int)], atol=0.6)


@pytest.mark.parametrize(
    "mask", [X < 0, X >= 0, noise(X.shape, "float32") < 0.003, line(290 - 0.8 * UP)]
)
def test_no_line_is_made_up(follow, mask):
    assert not any(map(len, follow(mask).values()))
