"""The real command on the shared workspace."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import pixloom as px
from pixloom.app.cli import main
from tests.emitted import run
from tests.support import opencv_edges, photo, pixloom, write


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


@pytest.mark.long
def test_the_shared_workspace_runs_unchanged(shared, tmp_path):
    workspace = shared / "workspace"
    assert pixloom("validate", workspace).returncode == 0
    assert pixloom("run", workspace / "upsample.program.json", "--out", tmp_path).returncode == 0
    doubled = photo("in_grey_256x256.png").repeat(2, 0).repeat(2, 1)
    np.testing.assert_array_equal(read(tmp_path / "image_out.png"), doubled, strict=True)
    done = pixloom("run", workspace / "edges.program.json", "--out", tmp_path, "--set", "level=60")
    assert done.returncode == 0
    np.testing.assert_array_equal(read(tmp_path / "edges.png"), opencv_edges(photo(), 60))


def test_exit_statuses(example, tmp_path):
    faulty = pixloom(
        "validate", write(tmp_path, "g.graph.json", nodes={"n": {"kernel": "x"}}), "--json"
    )
    assert (faulty.returncode, json.loads(faulty.stdout)[0]["node"]) == (1, "n")
    program = example / "edges.program.json"
    assert pixloom("run", program).returncode == 2
    for status, *words in [
        (2, "--set", "levle=3"),
        (2, "--set", "level=300"),
        (2, "--in", "foto=a.png"),
        (1, "--in", "photo=absent.png"),
    ]:
        done = pixloom("run", program, "--out", tmp_path / "out", *words)
        assert (done.returncode, done.stderr.count("\n")) == (status, 1), done.stderr
    assert not (tmp_path / "out").exists()


def test_kernels_are_listed():
    listed = json.loads(pixloom("kernels", "--json").stdout)
    assert {"name": "sobel", "kind": "pixel"} in [
        {k: e[k] for k in ("name", "kind")} for e in listed
    ]
    assert re.search(r"(?m)^Filters\n(  .*\n)*  gaussian_blur ", pixloom("kernels").stdout)


def test_with_no_display_the_example_runs():
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    done = pixloom(env={key: value for key, value in os.environ.items() if key not in hidden})
    (result,) = [word for word in done.stdout.split() if word.endswith("edges.png")]
    np.testing.assert_array_equal(read(result), opencv_edges(photo()))


def test_a_graph_runs_on_its_sample_or_on_a_file(example, tmp_path):
    done = pixloom("run", example / "edges.graph.json", "--out", tmp_path, "--backend", "reference")
    assert (done.stdout, done.stderr) == (f"{tmp_path / 'edges.png'}\n", "")
    np.testing.assert_array_equal(read(tmp_path / "edges.png"), opencv_edges(photo()))
    done = pixloom("run", example / "upsample.graph.json", "--out", tmp_path)
    assert done.returncode == 2 and "--in image=PATH" in done.stderr


def test_an_application_writes_its_programs_and_its_display(example, tmp_path):
    small, out = photo("in_grey_256x256.png")[:20, :30], tmp_path / "out"
    cv2.imwrite(str(tmp_path / "small.png"), small)
    application = example / "upsample.app.json"
    assert pixloom("run", application, "--out", out).returncode == 0
    given = f"upsample.image_in={tmp_path / 'small.png'}"
    assert pixloom("run", application, "--out", out, "--in", given, "--overwrite").returncode == 0
    doubled, frame = small.repeat(2, 0).repeat(2, 1), np.zeros((720, 1280), np.uint8)
    frame[232:252, :30], frame[104:144, 500:560] = small, doubled
    np.testing.assert_array_equal(read(out / "upsample" / "image_out.png"), doubled)
    np.testing.assert_array_equal(read(out / "display.png"), np.dstack([frame] * 3))


@pytest.mark.parametrize(
    ("status", "message", "words"),
    [
        (2, "Did you mean 'validate'", ["valdate", "."]),
        (2, "did you mean 'blur.dst'?", ["emit", "edges.graph.json", "--tap", "blurr.dst"]),
        (2, "must be odd", ["emit", "edges.graph.json", "--set", "blur.size=4"]),
        (2, "unknown variable", ["build", "upsample.app.json", "--set", "level=4"]),
        (2, "'u7' is no type", ["emit", "box_blur", "--type", "src=u7"]),
        (1, "a folder is needed", ["emit", "box_blur", "--out", "edges.graph.json"]),
        (1, "File name too long", ["emit", "box_blur", "--out", "x" * 300]),
    ],
)
def test_a_bad_call_names_its_cause(example, monkeypatch, capsys, status, message, words):
    monkeypatch.chdir(example)
    with pytest.raises(SystemExit) as ended:
        main(words)
    assert (ended.value.code, message in capsys.readouterr().err) == (status, True)
    assert not (example / "build").exists()


def test_standard_output_may_be_full_or_unable_to_show_a_name(tmp_path):
    command = [sys.executable, "-P", "-m", "pixloom", "emit", "box_blur", "--out", b"caf\xe9"]
    strict = os.environ | {"PYTHONIOENCODING": "ascii:strict"}
    assert run(*command[:-1], "café", cwd=tmp_path, env=strict).stdout.startswith(rb"caf\xe9: ")
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(
            command, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert done.returncode and b"No space" in done.stderr and b"Traceback" not in done.stderr


def test_the_version_and_an_applications_models(example):
    assert pixloom("--version").stdout == f"pixloom {px.__version__}\n"
    listed = json.loads(pixloom("inspect", example / "upsample.app.json", "--json").stdout)
    assert [model["name"] for model in listed] == ["upsample"]
