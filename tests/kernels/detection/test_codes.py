"""Codes that OpenCV and zxing-cpp have written are read back, with their places."""

import csv
import subprocess
import sys

import cv2
import numpy as np
import pytest
import zxingcpp
from numpy.testing import assert_allclose

from tests.support import pixloom, run_kernel, write
from tests.test_manual import run_page


def qr(text):
    return cv2.QRCodeEncoder.create().encode(text).repeat(4, 0).repeat(4, 1)


def written(text, kind):
    return np.array(
        zxingcpp.create_barcode(text, getattr(zxingcpp.BarcodeFormat, kind)).to_image(3)
    )


def sheet(*codes):
    width = max(code.shape[1] for code in codes) + 40
    pads = (((20, 20), (20, width - 20 - code.shape[1])) for code in codes)
    return np.vstack(
        [np.pad(c, pad, constant_values=255) for c, pad in zip(codes, pads, strict=True)]
    )


def read(image, **params):
    return run_kernel("read_codes", {"src": np.ascontiguousarray(image)}, params)["codes"]


def test_each_kind_is_read_from_the_top_down():
    image = sheet(
        qr("Größe 12 µm"), written("LOT-42", "DataMatrix"), written("4006381333931", "EAN13")
    )
    codes = read(image)
    assert codes["text"].tolist() == ["Größe 12 µm", "LOT-42", "4006381333931"]
    assert codes["format"].tolist() == ["QR Code", "Data Matrix", "EAN-13"]
    assert read(image, kind="data_matrix")["text"].tolist() == ["LOT-42"]
    assert len(read(np.zeros_like(image))) == 0


@pytest.mark.parametrize("turns", [0, 1])
def test_the_corners_are_the_codes_own(turns):
    image = np.rot90(sheet(qr("A")), -turns)
    (left, top), (right, bottom) = (
        f(np.argwhere(image == 0)[:, ::-1], 0) for f in (np.min, np.max)
    )
    outline = np.array([[left, top], [right + 1, top], [right + 1, bottom + 1], [left, bottom + 1]])
    (code,) = read(image)
    assert_allclose(code["points"].tolist(), np.roll(outline - 0.5, -turns, 0), atol=1)
    assert_allclose(
        code[["x", "y", "angle"]].tolist(), (*outline.mean(0) - 0.5, 90 * turns), atol=1
    )


def test_colour_depth_and_a_clear_ground_change_nothing():
    gray = sheet(qr("A"))
    assert read(np.dstack([gray * np.uint16(257)] * 3))["text"].tolist() == ["A"]
    assert read(gray.astype(np.float32) / 255)["text"].tolist() == ["A"]
    assert read(np.dstack([0 * gray, 255 - gray]))["text"].tolist() == ["A"]


def test_hostile_text_stays_text_in_a_csv_file(tmp_path):
    texts = ['=HYPERLINK("x","y")', 'a,"b"\nc', "{0} %s <b>", "x" * 300]
    gray = sheet(*map(qr, texts))
    cv2.imwrite(str(tmp_path / "codes.png"), np.dstack([0 * gray] * 3 + [255 - gray]))
    program = write(
        tmp_path,
        "codes.program.json",
        inlets={"photo": {"path": "codes.png"}},
        nodes={"read": {"kernel": "read_codes", "in": {"src": "photo"}}},
        outlets={"codes": {"from": "read.codes", "type": "csv"}},
    )
    done = pixloom("run", program, "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    with (tmp_path / "out" / "codes.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == ["'" + texts[0], *texts[1:]]


def test_the_library_is_loaded_only_to_read():
    code = "import sys, pixloom.kernels.detection.codes; sys.exit('zxingcpp' in sys.modules)"
    assert subprocess.run([sys.executable, "-P", "-c", code], check=False).returncode == 0


def test_the_manuals_sample(tmp_path, monkeypatch):
    assert read(run_page("tags.md", tmp_path, monkeypatch)["image"])["text"].tolist() == ["LOT-42"]
