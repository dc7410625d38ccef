"""Tags in rendered scenes with known corners, in real photos, and in pictures that have none."""

import functools
from typing import get_args

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from skimage import data

from benchmarks.tag_scenes import CONDITIONS, dictionary, paste_tag, scene, score
from pixloom.kernels.detection._tag_families import FamilyName, load_family
from tests.support import SHARED, assert_same, load_kernel, noise, photo, run_kernel

PHOTOS = SHARED / "samples" / "tags"
SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2


@functools.cache
def finder(family):
    return load_kernel("find_tags", {"src": np.zeros((9, 9), np.uint8)}, {"family": family})


def find(image, family="tag36h11"):
    return finder(family).run({"src": np.ascontiguousarray(image)})["tags"]


def pairs(tags):
    return [(tag["id"], np.array(tag["points"].tolist())) for tag in tags]


def one_tag(corners, number=5, size=(80, 100)):
    image = np.full(size, 120, np.float32)
    paste_tag(image, "tag36h11", number, corners)
    return image.round().astype(np.uint8)


@pytest.mark.parametrize("name", get_args(FamilyName))
def test_the_words_are_opencvs(name):
    family, codes = load_family(name), dictionary(name)
    assert (family.side, len(family.words)) == (codes.markerSize, len(codes.bytesList))
    for number in (0, len(family.words) - 1):
        cells = codes.generateImageMarker(number, family.side + 2)[1:-1, 1:-1] > 0
        bits = cells.ravel()[:: -1 if name.startswith("tag") else 1]
        assert f"{family.words[number]:0{bits.size}b}" == "".join("01"[int(b)] for b in bits)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("family", ["tag36h11", "aruco_4x4_1000"])
@pytest.mark.parametrize("kind", CONDITIONS)
def test_it_finds_as_many_as_opencv_and_no_false_one(family, kind):
    ground = cv2.resize(data.camera(), (480, 400))
    rival, errors, theirs = cv2.aruco.ArucoDetector(dictionary(family)), [], 0
    for seed in (500, 501, 502):
        image, truth = scene(ground, family, CONDITIONS[kind], seed)
        found = pairs(find(image, family))
        assert len(score(found, truth)) == len(found)
        errors += score(found, truth)
        corners, ids, _ = rival.detectMarkers(image)
        theirs += 0 if ids is None else len(score([*zip(ids.flat, corners, strict=True)], truth))
    assert len(errors) >= theirs > 0
    assert np.median(errors) < {"plain": 0.05, "large": 0.05, "blurred": 0.5}.get(kind, 0.3)


@pytest.mark.parametrize("angle", [0, 37, 90, 170, -100])
def test_the_corners_start_at_the_tags_own_top_left(angle):
    turn = cv2.getRotationMatrix2D((0, 0), -angle, 36)[:, :2]
    corners = SQUARE @ turn.T + (50.25, 40.5)
    (tag,) = find(one_tag(corners))
    assert (tag["id"], tag["errors"]) == (5, 0)
    assert_allclose(tag["points"].tolist(), corners, atol=0.1)
    assert_allclose(tag[["x", "y", "angle", "side"]].tolist(), (50.25, 40.5, angle, 36), atol=0.15)


def test_a_spoilt_cell_is_corrected_and_a_mirrored_tag_is_none():
    image = one_tag(SQUARE * 40 + (49.5, 39.5))
    assert len(find(image[:, ::-1])) == 0
    image[30:35, 40:45] = 255 - image[30:35, 40:45]
    assert find(image)[["id", "errors"]].tolist() == [(5, 1)]


def test_a_board_of_tags_with_thin_margins_comes_in_the_order_of_the_ids():
    board = cv2.aruco.GridBoard((12, 9), 6, 1, dictionary("aruco_4x4_1000"))
    tags = find(board.generateImage((506, 380), marginSize=4), "aruco_4x4_1000")
    assert tags["id"].tolist() == list(range(108))


@pytest.mark.parametrize("family", ["tag36h11", "aruco_4x4_1000"])
def test_pictures_without_tags_give_no_rows(family):
    pictures = [photo("page.jpg"), photo("desk.jpg"), photo(), data.text(), data.checkerboard()]
    pictures += [noise(shape) for shape in ((1, 1), (3, 200), (200, 2), (150, 161))]
    for picture in [*pictures, np.zeros((40, 64), np.uint8)]:
        assert len(find(picture if picture.ndim == 2 else picture[:, :, 1], family)) == 0


@pytest.mark.skipif(not PHOTOS.exists(), reason="needs the shared samples")
def test_real_photos_have_at_least_the_tags_that_apriltag_finds():
    for file in PHOTOS.glob("*.jpg"):
        tags = find(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE))
        assert set(tags["id"]) == {0}
        assert len(tags) >= len(file.with_suffix(".txt").read_text().splitlines())


def test_deep_colour_gives_the_same_tag():
    gray = one_tag(SQUARE * 20 + 15.5, size=(32, 32))
    inputs = {"src": np.dstack([gray * np.uint16(257)] * 3)}
    assert_same(run_kernel("find_tags", inputs, backend="reference"), {"tags": find(gray)})
