"""The polar unwrap, against OpenCV and against its formula."""

import cv2
import numpy as np

from tests.kernels.compare import smooth
from tests.support import run_both

_ROW, _COLUMN = np.mgrid[:90, :120].astype(np.float32)


def test_a_disc_unrolls_as_in_opencv():
    image = smooth((90, 120))
    params = {"circle": [60, 44, 39], "width": 180, "height": 40}
    ours = run_both("unwrap_polar", {"src": image}, params)["dst"]
    theirs = cv2.warpPolar(image, (40, 180), (60, 44), 40, cv2.INTER_LINEAR)
    assert np.abs(ours.astype(int) - theirs.T[::-1]).max() <= 2


def test_an_arc_follows_a_pose_and_keeps_the_size_of_its_pixels(run):
    params = {"circle": [10, 0, 20], "inner": 0.5, "start": -30, "sweep": 90}
    pose = {"x": [50.0], "y": [30.0], "angle": [90.0]}
    xs, ys = (run("unwrap_polar", params, src=ramp, pose=pose)["dst"] for ramp in (_COLUMN, _ROW))
    assert xs.shape == (11, 31)
    radii, angles = np.linspace(20, 10, 11)[:, None], np.radians(60 + 90 * np.arange(31) / 31)
    np.testing.assert_allclose(xs, 50 + radii * np.cos(angles), atol=0.02)
    np.testing.assert_allclose(ys, 40 + radii * np.sin(angles), atol=0.02)


def test_no_pose_gives_a_blank_strip(run):
    pose = {name: np.zeros(0) for name in ("x", "y", "angle")}
    assert not run("unwrap_polar", {"circle": [0, 0, 20]}, src=_ROW + 1, pose=pose)["dst"].any()
