"""Camera files as Pixloom, OpenCV and ROS write them, and as people spoil them."""

import cv2
import numpy as np
import pytest

from pixloom.runtime.errors import MediaError
from pixloom.runtime.media.calibrations import Camera, load_camera

CAMERA = Camera(500.5, 501, 320, 240, -0.25, 1e-05, 0.001, 0, 0.1, (640, 480))
ROS = """\
image_width: 640
image_height: 480
camera_name: left
camera_matrix:
  rows: 3
  cols: 3
  data: [500.5, 0, 320, 0, 501, 240, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  data:
  - -0.25
  - 1e-05
  - 0.001
  - 0
  - 0.1
"""


def loaded(folder, text):
    (folder / "a.yml").write_bytes(text.encode())
    return load_camera(folder / "a.yml")


def test_what_is_saved_is_read_to_the_last_digit(tmp_path):
    camera = Camera(*np.random.default_rng(0).random(9).tolist(), (7, 5), (1 / 3,) * 9)
    camera.save(tmp_path / "a.yml")
    assert load_camera(tmp_path / "a.yml") == camera
    with pytest.raises(MediaError, match="can't be written"):
        camera.save(tmp_path / "none" / "a.yml")


def test_the_files_of_opencv_and_ros(tmp_path):
    storage = cv2.FileStorage(".yml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.write("camera_matrix", np.array([[500.5, 0, 320], [0, 501, 240], [0, 0, 1]]))
    storage.write("distortion_coefficients", np.array([[-0.25, 1e-5, 0.001, 0, 0.1, 0, 0, 0]]).T)
    new = storage.releaseAndGetString()
    old = "%YAML:1.0\n" + new.partition("\n")[2]
    for text in (new, old, ROS, "\ufeff" + old.replace("\n", "\r\n")):
        assert loaded(tmp_path, text) == CAMERA


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("500.5", "500,5", "line 5: camera_matrix needs 9 numbers, and has 10"),
        ("0.001", "0,001", "line 13: distortion_coefficients needs a number, and has '0,001'"),
        ("0.001", ".nan", "needs a number"),
        ("500.5, 0,", "500.5, 2,", "must be fx, 0, cx"),
        ("plumb_bob", "equidistant", "line 8: only a lens with"),
        ("- 0.1\n", "- 0.1\n" + "  - 0.2\n" * 3, "after k3"),
        ("image_height: 480", "", "no image_height"),
        ("640", "640.5", "whole number"),
        ("camera_name", "image_width", "line 3: image_width is given twice"),
        ("distortion_coefficients", "dist", "no distortion_coefficients"),
        ("0, 1]", "0, 1", "no valid YAML"),
        (ROS, "", "no YAML file with a camera_matrix"),
        pytest.param("left", "x" * 2**20, "the limit of 1 MB", id="long"),
        ("[500.5, 0, 320, 0, 501, 240, 0, 0, 1]", "[&a [1, 2], *a, *a]", "9 numbers, and has 6"),
    ],
)
def test_a_fault_is_named(tmp_path, old, new, message):
    with pytest.raises(MediaError, match=message):
        loaded(tmp_path, ROS.replace(old, new))
