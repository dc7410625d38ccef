"""What `pixloom run` reads, and what it writes, through the real command."""

import json
import os
import subprocess

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps

from tests.batches import (
    contents,
    copying,
    load,
    measuring,
    picture,
    rows,
    run,
    save,
    start,
    statuses,
)
from tests.images import huge_png, independent_png
from tests.support import noise, photo, pixloom, write

equal = np.testing.assert_array_equal


@pytest.mark.long
def test_the_shared_image_files(shared, tmp_path):
    folder = shared / "image-files"
    report = run(copying(tmp_path, "npy"), tmp_path / "out", "--in", f"image={folder}")
    assert len(report["items"]) == len([*folder.rglob("*.png"), *folder.rglob("*.jpg")]) > 160
    for item in report["items"]:
        path, actual = folder / item["file"], np.load(tmp_path / "out" / item["outputs"][0])
        if path.suffix == ".png":
            equal(actual, independent_png(path), path.name, strict=True)
        else:
            upright = np.array(ImageOps.exif_transpose(Image.open(path)), np.int16)
            assert np.abs(actual - upright).max() <= 2, path.name


def test_a_folder_as_people_have_them(tmp_path):
    folder, profile = tmp_path / "in", ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    save(folder / "10.PNG", noise((5, 4, 2)))
    save(folder / "9.png", noise((3, 8, 4)), icc_profile=profile.tobytes())
    save(folder / "x.jpg", photo()[:16, :16])
    save(folder / "x.png", noise((7, 7), "u2"))
    save(folder / "день 1" / "写真.bmp", noise((4, 4, 3)))
    save(folder / os.fsdecode(b"caf\xe9.gif"), noise((4, 4)) // 255 * 255)
    tifffile.imwrite(folder / "stack.tif", noise((2, 4, 5), "u2"))
    for junk in ("Thumbs.db", "._x.jpg", "notes.txt"):
        (folder / junk).write_text("junk")
    report, out = run(copying(tmp_path), tmp_path / "out"), tmp_path / "out" / "copy"
    assert list(statuses(report))[:2] == ["9.png", "10.PNG"]
    same = {"9.png": "9.png", "10.png": "10.PNG", "x.png.png": "x.png", "x.jpg.png": "x.jpg"}
    same |= {"день 1/写真.png": "день 1/写真.bmp"}
    others = {"stack/000000.png", "stack/000001.png", os.fsdecode(b"caf\xe9.png")}
    assert contents(out).keys() == same.keys() | others
    for result, source in same.items():
        equal(load(out / result), load(folder / source), strict=True)
    equal(load(out / "stack/000001.png"), noise((2, 4, 5), "u2")[1], strict=True)
    assert Image.open(out / "9.png").info["icc_profile"] == profile.tobytes()
    assert sorted(path.name for path in out.parent.iterdir()) == [".pixloom-journal", "copy"]


def test_bad_files_are_named_and_the_rest_is_finished(tmp_path):
    good = save(tmp_path / "in" / "e.png", photo())
    cut = save(tmp_path / "in" / "b.jpg", photo())
    cut.write_bytes(cut.read_bytes()[:9000])
    save(tmp_path / "in" / "a.tif", noise((4, 4), "f4"))
    huge_png(tmp_path / "in" / "c.png")
    (tmp_path / "in" / "d.png").symlink_to("gone")
    report = run(copying(tmp_path), tmp_path / "out", status=1)
    causes = ["png can't hold a f32 image", "truncated", "past the limit", "no such file"]
    for item, cause in zip(report["items"][:4], causes, strict=True):
        assert item["file"] in item["reason"] and cause in item["reason"]
        assert item["reason"] in report["stderr"]
    assert list(contents(tmp_path / "out")) == ["copy/e.png"]
    equal(load(tmp_path / "out/copy/e.png"), load(good))


def test_an_outlet_that_cant_hold_its_data_is_a_fault(tmp_path):
    save(tmp_path / "in" / "a.png", noise((4, 4), "u2"))
    program = copying(tmp_path, "jpg")
    assert "jpg can't hold a u16 image" in pixloom("validate", program).stdout
    assert "jpg can't hold a u16 image" in run(program, tmp_path / "out", status=1)["stderr"]
    assert not (tmp_path / "out").exists()


def adding(folder):
    """The outlet `sum` is a + b + c."""
    return write(
        folder,
        "sum.program.json",
        inlets={name: {"as": "gray8"} for name in "abc"},
        nodes={
            "ab": {"kernel": "bitwise_xor", "in": {"a": "a", "b": "b"}},
            "abc": {"kernel": "bitwise_xor", "in": {"a": "ab.dst", "b": "c"}},
        },
        outlets={"sum": {"from": "abc.dst"}},
    )


def test_globs_pair_by_what_they_matched(tmp_path):
    for number, name in enumerate(["A1_w1", "A1_w2", "A2_w1", "A3_w1", "A3_w2", "A4_w2", "flat"]):
        save(tmp_path / f"{name}.tif", picture(number))
    given = ["--in", "a=*_w1.tif", "--in", "b=*_w2.tif", "--in", "c=flat.tif"]
    report = run(adding(tmp_path), "out", *given, status=1, cwd=tmp_path)
    assert statuses(report) == {
        "A1_w1.tif": "done", "A3_w1.tif": "done", "A2_w1.tif": "failed", "A4_w2.tif": "failed"
    }  # fmt: skip
    assert "A2_w1.tif is unpaired" in report["stderr"]
    equal(load(tmp_path / "out/sum/A3_w1.png"), picture(3) ^ picture(4) ^ picture(6))


def test_folders_pair_by_relative_name(tmp_path):
    for number, name in enumerate(["a/s/x.png", "b/s/x.bmp", "a/x.png", "b/x.png", "c.png"]):
        save(tmp_path / name, picture(number))
    run(adding(tmp_path), "out", "--in", "a=a", "--in", "b=b", "--in", "c=c.png", cwd=tmp_path)
    equal(load(tmp_path / "out/sum/s/x.png"), picture(0) ^ picture(1) ^ picture(4))
    equal(load(tmp_path / "out/sum/x.png"), picture(2) ^ picture(3) ^ picture(4))


def test_one_table_for_the_whole_batch(tmp_path):
    program = measuring(tmp_path, 0)
    save(tmp_path / "in" / "=cmd.png", np.array([[200, 0, 0, 201]], np.uint8))
    save(tmp_path / "in" / "dark.png", np.zeros((2, 2), np.uint8))
    tifffile.imwrite(tmp_path / "in" / "stack.tif", np.array([[[0, 0]], [[0, 255]]], np.uint8))
    report = run(program, tmp_path / "out")
    assert [list(row.values()) for row in rows(tmp_path / "out" / "spots.csv")] == [
        ["'=cmd.png", "0", "", "0", "200", "'=1+1"],
        ["'=cmd.png", "0", "", "3", "201", 'кот, "b"'],
        ["stack.tif", "1", "", "1", "255", 'кот, "b"'],
    ]
    assert [item["frames_without_rows"] for item in report["items"]] == [{}, *2 * [{"spots": [0]}]]
    assert "no rows from dark.png" in report["stderr"]
    assert "[3/3]" in report["stderr"] and "frames/s, 0:00:00 left" in report["stderr"]


def test_vectors_go_to_json(tmp_path):
    (tmp_path / "in").mkdir()
    np.save(tmp_path / "in" / "v.npy", np.array([0.1, np.nan], np.float32))
    run(copying(tmp_path, "json"), tmp_path / "out")
    source = {"file": "v.npy", "frame": 0, "time": None}
    assert json.loads((tmp_path / "out" / "copy.json").read_text()) == [
        source | {"index": 0, "value": 0.1},
        source | {"index": 1, "value": None},
    ]


def test_an_inlet_names_a_page(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", noise((2, 4, 5)))
    run(copying(tmp_path, path="a.tif", page=1), tmp_path / "out")
    equal(load(tmp_path / "out" / "copy.png"), noise((2, 4, 5))[1])


def test_raw_frames_stay_one_stream(tmp_path):
    frames = noise((3, 6, 8))
    frames.tofile(tmp_path / "a.yuv")
    layout = {"format": "nv12", "width": 8.0, "height": 4}
    run(copying(tmp_path, "pgm", path="*.yuv", raw=layout), tmp_path / "out")
    expected = b"".join(cv2.imencode(".pgm", frame)[1].tobytes() for frame in frames)
    assert contents(tmp_path / "out") == {"copy/a.pgm": expected}


def test_a_terminal_gets_a_bar_and_qt_is_not_loaded(tmp_path):
    ours, theirs = os.openpty()
    environment = os.environ | {"TERM": "xterm", "PYTHONPROFILEIMPORTTIME": "1"}
    process = start(measuring(tmp_path, 3), tmp_path / "out", env=environment, stderr=theirs)
    os.close(theirs)
    shown = subprocess.run(["cat"], stdin=ours, capture_output=True, text=True, check=False).stdout
    os.close(ours)
    assert process.wait() == 0
    assert "━" in shown and "3/3 files" in shown and "left" in shown
    assert "numpy" in shown and "PySide6" not in shown
