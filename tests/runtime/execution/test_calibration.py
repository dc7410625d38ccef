"""A calibration recovers the camera that pictures were rendered with, and OpenCV's of real ones."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

import pixloom as px
from pixloom.runtime.execution import calibration
from pixloom.runtime.media.calibrations import load_camera
from tests.kernels.detection import boards
from tests.support import SHARED, pixloom

SAMPLES = SHARED / "samples" / "opencv"
BELT = boards.view((25, -10), 8)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boards")
    for i, (x, y) in enumerate([(1, 1), (-1, 1), (1, -1), (-1, -1), (0, 1), (1, 0)]):
        pose = boards.view((25 * y, 25 * x), 9 * i - 20, 140, (28 * x, 24 * y))
        cv2.imwrite(str(folder / f"{i}.png"), boards.photographed(pose))
    cv2.imwrite(str(folder / "belt.png"), boards.photographed(BELT))
    cv2.imwrite(str(folder / "empty.png"), np.zeros((9, 9), np.uint8))
    (folder / "torn.png").write_bytes(b"\x89PNG")
    return folder


@pytest.mark.long
def test_the_command_saves_the_camera_and_its_plane(folder, tmp_path):
    file = tmp_path / "camera.yml"
    done = pixloom(
        "calibrate", folder, "--out", file, "--plane", folder / "belt.png", "--square", 10
    )
    assert done.returncode == 0, done.stderr
    assert "empty.png: no board was found" in done.stdout and "over 7 pictures" in done.stdout
    assert "torn.png can't be read" in done.stdout
    saved = cv2.FileStorage(str(file), cv2.FILE_STORAGE_READ)
    matrix, distortion = (
        saved.getNode(n).mat() for n in ("camera_matrix", "distortion_coefficients")
    )
    assert_allclose(matrix, boards.MATRIX, atol=0.5)
    places = np.array([(0, 0), (80, 50), (-12, 60), (95, -10.0)])
    rays = cv2.undistortPoints(boards.seen(BELT, places)[:, None], matrix, distortion)
    plane = np.reshape(load_camera(file).plane, (3, 3))
    assert_allclose(cv2.perspectiveTransform(rays, plane)[:, 0], places, atol=0.05)


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs OpenCV's sample boards")
def test_real_boards_fit_as_well_as_by_opencv():
    found, theirs = px.calibrate(SAMPLES / "left*.jpg"), []
    for file in SAMPLES.glob("left*.jpg"):
        image = cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)
        rough = cv2.findChessboardCorners(image, (9, 6))[1]
        theirs.append(cv2.cornerSubPix(image, rough, (5, 5), (-1, -1), (3, 30, 0.001)))
    board = np.c_[boards.CORNERS, np.zeros(54)].astype(np.float32)
    error, matrix, *_ = cv2.calibrateCamera([board] * 13, theirs, (640, 480), None, None)
    assert [view.corners for view in found.views] == [54] * 13
    assert found.camera.error < error + 0.05
    assert_allclose([found.camera.fx, found.camera.cx], matrix[0, ::2], atol=2)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("names", "more", "message"),
    [
        (["0", "1", "empty"], {}, "needs 3 pictures of the board, and has 2\n  empty.png: no"),
        (["0", "0", "0"], {}, "faces the same way"),
        (["0", "1", "2"], {"columns": 7, "rows": 7}, "no whole board of 7×7"),
        (["0", "1", "2"], {"plane": "belt"}, "needs square"),
        (["0", "1", "2"], {"plane": "empty", "square": 1}, "plane can't be taken from empty.png"),
        (["0"], {"square": -1}, "above 0"),
        ([], {}, "no pictures"),
    ],
)
def test_what_fixes_no_camera_is_refused(folder, names, more, message):
    more = more | {key: folder / f"{more[key]}.png" for key in more.keys() & {"plane"}}
    with pytest.raises(px.PixloomError, match=message):
        px.calibrate([folder / f"{name}.png" for name in names], **more)


def test_pictures_of_two_sizes_are_refused(folder, tmp_path):
    cv2.imwrite(str(tmp_path / "cut.png"), boards.photographed(BELT)[:, :310])
    with pytest.raises(px.CalibrationError, match=r"cut.png is 310×240, and 0.png is 320×240"):
        px.calibrate([folder / "0.png", tmp_path / "cut.png"])


def test_of_many_pictures_some_are_solved_and_all_are_measured(folder, monkeypatch):
    files = sorted(folder.glob("?.png"))
    whole = px.calibrate(files)
    monkeypatch.setattr(calibration, "_MOST_VIEWS", len(files))
    solved, solve = [], cv2.calibrateCamera
    monkeypatch.setattr(cv2, "calibrateCamera", lambda *a: solved.append(len(a[0])) or solve(*a))
    many = px.calibrate([file for file in files for _ in range(3)])
    assert solved == [len(files)]
    assert_allclose([*many.camera.cells().values()], [*whole.camera.cells().values()], atol=1e-6)
    errors = np.repeat([view.error for view in whole.views], 3)
    assert_allclose([view.error for view in many.views], errors, atol=1e-6)
