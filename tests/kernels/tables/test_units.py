"""Lengths and areas by a stated calibration, and by each file's pixel size."""

import csv
import json

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose
from PIL import Image

import pixloom as px
from pixloom.app.previews.worker.evaluator import DocumentEvaluator
from pixloom.runtime.emit import build
from pixloom.runtime.model.archive import open_file
from tests.emitted import emit_file, load_frames, run, subject_of
from tests.kernels.tables.tables import result
from tests.support import pixloom, write

BOXES = {name: np.array([10.0]) for name in ("left", "top", "width", "height", "perimeter", "area")}
BOXES["angle"] = np.array([10.0])
SQUARE = np.pad(np.full((8, 8), 255, np.uint8), 4)


def test_a_stated_calibration(tmp_path):
    def added(**params):
        row = result(tmp_path, "to_units", params, "reference", src=BOXES)
        return {name: row[name].item() for name in row.dtype.names if name not in BOXES}

    lengths = ["left_um", "top_um", "width_um", "height_um", "perimeter_um"]
    assert added(unit="um", pixel_size=0.5) == dict.fromkeys(lengths, 5) | {"area_um2": 2.5}
    assert_allclose(list(added(pixel_size=[2, 3]).values()), [20, 30, 20, 30, np.nan, 60])
    assert added(pixel_size=[2, 0], areas=["angle"]) == {"angle_mm2": 40}
    with pytest.raises(px.DocumentError, match="lengths: unknown column 'widht'; did you mean"):
        added(lengths=["widht"])


def program(folder, path):
    """It measures at half size, and keeps the row through another table kernel."""
    nodes = {
        "half": {"kernel": "downsample", "in": {"src": "image"}},
        "find": {"kernel": "connected_components", "in": {"src": "half.dst"}},
        "best": {"kernel": "choose_row", "in": {"src": "find.blobs"}},
        "sized": {"kernel": "to_units", "in": {"src": "best.dst"}},
    }
    outlets = {"sizes": {"from": "sized.dst", "type": "csv"}}
    return write(
        folder, "t.program.json", inlets={"image": {"path": path}}, nodes=nodes, outlets=outlets
    )


def test_each_file_of_a_batch_has_its_own_pixel_size(tmp_path):
    (folder := tmp_path / "in").mkdir()
    Image.fromarray(SQUARE).save(folder / "a.png", dpi=(254, 254))
    tifffile.imwrite(folder / "b.tif", SQUARE, resolution=(20, 40), resolutionunit="CENTIMETER")
    Image.fromarray(SQUARE).save(folder / "c.png", dpi=(72, 72))
    Image.fromarray(SQUARE).save(folder / "d.png", dpi=(96, 96))
    Image.fromarray(SQUARE).save(folder / "e.png")
    done = pixloom("run", program(tmp_path, "in"), "--out", tmp_path / "out")
    assert done.returncode == 1
    for name in "cde":
        assert f"{name}.png" in done.stdout + done.stderr
    assert "pixel_size" in done.stdout + done.stderr
    with (tmp_path / "out" / "sizes.csv").open() as file:
        rows = [
            [row[c] for c in ("width_mm", "height_mm", "area_mm2")] for row in csv.DictReader(file)
        ]
    assert_allclose(np.array(rows, float), [[0.8, 0.8, 0.64], [4, 2, 8]], rtol=1e-6)


def test_python_and_the_previews_take_it_from_the_file(tmp_path):
    Image.fromarray(SQUARE).save(tmp_path / "a.png", dpi=(254, 254))
    path = program(tmp_path, "a.png")
    graph = px.load(path)
    assert_allclose(graph.run()["sizes"]["width_mm"], 0.8, rtol=1e-6)
    with pytest.raises(px.RunError, match="the pixel size isn't known"):
        graph.run({"image": SQUARE})
    graph.set("sized.pixel_size", [3, 0])
    assert graph.run()["sizes"]["width_mm"] == 12

    evaluator = DocumentEvaluator(1)
    evaluator.update(*open_file(path))
    assert_allclose(evaluator.compute(["sized.dst"]).arrays["sized.dst"]["width_mm"], 0.8, 1e-6)


def test_python_is_given_the_size_of_an_array_s_pixels(tmp_path):
    Image.fromarray(SQUARE).save(tmp_path / "a.png")
    graph = px.load(program(tmp_path, "a.png"))
    graph.set_geometries({"image": px.Geometry(pixel_size=(1e-4, 2e-4))})
    assert_allclose(
        graph.run({"image": SQUARE})["sizes"][["width_mm", "height_mm"]].item(), (0.8, 1.6)
    )
    with pytest.raises(px.ArgumentError, match="a width and a height in metres"):
        graph.set_geometries({"image": px.Geometry(pixel_size=1e-4)})
    with pytest.raises(px.RunError, match="unknown input 'imgae'"):
        graph.set_geometries({"imgae": px.Geometry()})


@pytest.mark.long
def test_an_executable_takes_it_from_each_png_or_from_its_caller(tmp_path):
    turned = Image.Exif()
    turned[0x112] = 6
    Image.fromarray(SQUARE).save(tmp_path / "a.png", dpi=(254, 127))
    Image.fromarray(np.pad(SQUARE, 3)).save(tmp_path / "b.png", dpi=(508, 254), exif=turned)
    Image.fromarray(SQUARE).save(tmp_path / "screen.png", dpi=(96, 96))
    files = [tmp_path / "a.png", tmp_path / "b.png"]
    (tmp_path / "both.png").write_bytes(b"".join(file.read_bytes() for file in files))
    path = program(tmp_path, "a.png")
    tree = json.loads(path.read_text(encoding="utf-8"))
    tree["nodes"]["half"] |= {"kernel": "resize", "params": {"width": 8, "height": 8}}
    path = write(tmp_path, path.name, **tree)
    emit_file(path, tmp_path / "out")
    run("make", "-s", "CFLAGS=-O0", cwd=tmp_path / "out")

    def sizes(file, *options):
        run(tmp_path / "out" / "t", file, "sizes.npy", *options, cwd=tmp_path)
        frames = load_frames(tmp_path / "sizes.npy")
        return [table[["width_mm", "height_mm"]].item() for table in frames]

    expected = []
    for file in files:
        write(tmp_path, path.name, **tree | {"inlets": {"image": {"path": file.name}}})
        expected.append(px.load(path).run()["sizes"][["width_mm", "height_mm"]].item())
    assert expected[1][0] == 2 * expected[1][1]
    assert sizes("both.png") == expected
    assert (
        sizes("both.png", "--set", "pixel_size=3,1")[0]
        == sizes("a.png", "--set", "pixel_metres=1.5e-3,5e-4")[0]
    )
    said = run(tmp_path / "out" / "t", "screen.png", "sizes.npy", cwd=tmp_path, status=1).stderr
    assert b"the pixel size isn't known" in said
    lines = []
    build.build(subject_of(path), tmp_path / "arm", ["a53-bare"], True, (), lines.append)
    assert "a53-bare: matches the reference in 1 outlet, over 1 frame" in lines
