"""The background model against true masks and OpenCV's MOG2."""

import cv2
import numpy as np
import pytest

from benchmarks import belt_scene
from benchmarks.tracking import f_score, faint
from tests.support import assert_same, load_kernel

GREEN = np.full((4, 40, 3), (60, 160, 80), np.uint8)


def model(**params):
    graph = load_kernel("find_foreground", {"src": GREEN}, params)
    return lambda frame: graph.run({"src": frame})


@pytest.mark.long
@pytest.mark.parametrize("changed", [list, faint])
def test_it_is_as_good_as_mog2(changed):
    frames, truths = zip(*belt_scene.frames(belt_scene.items(4, seed=3)), strict=True)
    frames, ours, rival = (
        changed(frames),
        model(),
        cv2.createBackgroundSubtractorMOG2(500, 16, False),
    )
    masks, theirs = [ours(f)["dst"].copy() for f in frames], [rival.apply(f) for f in frames]
    assert not masks[0].any()
    assert f_score(masks[1:], truths[1:]) > f_score(theirs[1:], truths[1:]) - 0.01 > 0.5


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(("persistence", "frames"), [(0.1, 11), (0.3, 36)])
def test_what_stands_still_becomes_background(persistence, frames):
    run = model(history=100, persistence=persistence)
    for _ in range(300):
        run(GREEN)
    assert sum(run(255 - GREEN)["dst"].all() for _ in range(50)) == pytest.approx(frames, abs=2)
    assert not run(GREEN)["dst"].any()


def test_a_drift_of_far_less_than_a_level_a_frame_is_followed():
    run = model(history=100)
    for frame in range(1500):
        result = run(GREEN + np.uint8(frame // 50))
        assert not result["dst"].any()
    assert abs(result["background"].astype(int) - GREEN - 29).max() <= 3


def test_a_shadow_can_be_ignored_and_a_dark_object_is_not():
    run = model(ignore_shadows=True)
    for _ in range(100):
        run(GREEN)
    frame = GREEN.copy()
    frame[1], frame[2], frame[3] = (42, 112, 56), (12, 32, 16), (112, 42, 56)
    assert run(frame)["dst"][:, 0].tolist() == [0, 0, 255, 255]


def test_the_reference_agrees_over_many_frames():
    random = np.random.default_rng(0)
    native = load_kernel("find_foreground", {"src": GREEN})
    reference = load_kernel("find_foreground", {"src": GREEN}, backend="reference")
    for _ in range(25):
        frame = GREEN + 40 * random.integers(0, 2, GREEN.shape) + random.integers(0, 5, GREEN.shape)
        inputs = {"src": frame.astype(np.uint8)}
        assert_same(native.run(inputs), reference.run(inputs))
