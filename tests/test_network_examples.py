"""The workspaces of scripts/network_example.py, run and built as docs/detectors.md says."""

import csv
import re
import shlex
import sys

import cv2
import pytest

import pixloom as px
from pixloom.runtime.emit import build
from scripts import network_example
from tests.emitted import STRICT, needs_emulator, run, subject_of
from tests.support import SHARED, photo, pixloom, samples

MODELS = SHARED / "samples" / "networks"
pytestmark = pytest.mark.skipif(not MODELS.is_dir(), reason="the sample networks are absent")
MAIN = """
#include <stdio.h>
int main(void)
{
    static uint8_t rgb[96][96][3];
    return fread(rgb, sizeof rgb, 1, stdin) ? sees_a_person((const void *)rgb) : 2;
}
"""


def commands(home):
    lines = "".join(samples("detectors.md", "sh")).splitlines()
    return [[word.replace("~", str(home)) for word in shlex.split(line)] for line in lines]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The models, and what the page's commands make of them. Builds are left to the tests."""
    folder = tmp_path_factory.mktemp("home")
    for model in MODELS.iterdir():
        (folder / model.name).symlink_to(model)
    for program, *words in commands(folder):
        if program == "python":
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(sys, "argv", words)
                network_example.main()
        elif words[0] == "run":
            assert pixloom(*words).returncode == 0
    return folder


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


@pytest.mark.long
def test_the_faces_have_their_eyes_above_their_mouths(home):
    found = rows(home / "faces" / "out" / "faces.csv")
    assert [row.pop("file") for row in found] == ["astronaut.png", "astronaut_tilted.jpg"]
    for face in ({name: float(cell or 0) for name, cell in row.items()} for row in found):
        down = [face[f"point{i}_y"] - face["top"] for i in range(5)]
        assert 0 < max(down[:2]) < down[2] < min(down[3:]) < face["height"]
        assert (
            face["left"] < face["point0_x"] < 225 < face["point1_x"] < face["left"] + face["width"]
        )


@pytest.mark.long
def test_the_face_graph_finds_nothing_in_a_blank_frame(home):
    graph = px.load(home / "faces" / "faces.graph.json")
    results = graph.run({"photo": photo() * 0})
    assert len(results["faces"]) == 0 and not results["marked"].any()


@pytest.mark.long
def test_the_face_detector_on_arm_and_as_webassembly(home, tmp_path):
    """One photo is enough, and the emulator is slow."""
    program = px.Builder(home / "faces" / "one.program.json")
    inlet = program.inlet("photo", "photos/astronaut.png", "rgb8")
    found = program.graph("faces", "find", photo=inlet)
    program.outlet("faces", found["faces"], "csv")
    program.outlet("marked", found["marked"])
    targets, report = ["a53-linux", "wasm"], []
    for target in targets:
        needs_emulator(target)
    build.build(subject_of(program.save()), tmp_path, targets, True, (), report.append)
    for target in targets:
        assert f"{target}: matches the reference in 2 outlets, over 1 frame" in report


@pytest.mark.long
def test_the_wake_words_tell_a_person_from_a_desk(home):
    seen = {row["file"]: row["label"] for row in rows(home / "wake" / "out" / "seen.csv")}
    assert seen == {
        "astronaut.png": "person",
        "astronaut_tilted.png": "person",
        "desk.png": "nobody",
    }
    any_size = px.load(home / "wake" / "any_size.program.json", backend="reference")
    assert any_size.run({"photos": photo()})["seen"]["label"].tolist() == ["person"]


@pytest.mark.long
def test_the_wake_words_fit_a_microcontroller_without_floating_point(home, tmp_path):
    needs_emulator("cortex-m7")
    (words,) = (words for _, *words in commands(home) if "cortex-m7" in words)
    done = pixloom(*words)
    report = done.stdout + done.stderr
    assert "cortex-m7: matches the reference in 1 outlet, over 3 frames\n" in report
    flash, ram, stack = (
        int(re.search(rf"{figure}: \D*([\d,]+) bytes", report)[1].replace(",", ""))
        for figure in ("flash", "RAM", "stack")
    )
    assert flash < 400_000 and ram + stack < 100_000
    assert "It uses no floating point" in (home / "wake" / "c" / "wake.h").read_text("utf-8")
    (tmp_path / "sample.c").write_text(samples("detectors.md", "c")[0] + MAIN)
    run(
        "gcc", *STRICT, f"-I{home}/wake/c", "sample.c", home / "wake" / "c" / "wake.c", cwd=tmp_path
    )
    for name, status in (("astronaut", 1), ("desk", 0)):
        rgb = cv2.imread(home / "wake" / "photos" / f"{name}.png", cv2.IMREAD_COLOR_RGB)
        run(tmp_path / "a.out", input=rgb.tobytes(), status=status)


def test_a_network_of_another_kind_leaves_no_folder(tmp_path):
    with pytest.raises(px.DocumentError, match="needs f32, and gets s8"):
        network_example.make("wake", MODELS / "vww_96_float.tflite", tmp_path / "new")
    assert not (tmp_path / "new").exists()
