"""Nothing is lost when files are in the way or a run breaks off, through the real command."""

import os
import shutil
import signal

import numpy as np
import pytest

from tests.batches import (
    contents,
    copying,
    load,
    measuring,
    picture,
    run,
    save,
    start,
    statuses,
    wait_for,
)
from tests.support import noise, write, write_kernels


def times(folder):
    return {name: (folder / name).stat().st_mtime_ns for name in contents(folder)}


def rewritten(folder, before):
    return {name for name, time in times(folder).items() if time != before.get(name)}


def test_an_input_is_never_replaced(tmp_path):
    source = save(tmp_path / "copy.png", picture(1), compress_level=9)
    original = source.read_bytes()
    (tmp_path / "link.png").symlink_to(source)
    report = run(copying(tmp_path, path="link.png"), tmp_path, "--overwrite", status=1)
    assert "copy.png is an input" in report["stderr"]
    inside = save(tmp_path / "copy" / "a.png", picture(1), compress_level=9)
    report = run(copying(tmp_path, path="copy"), tmp_path, "--overwrite", status=1)
    assert "would write into its input folder" in report["stderr"]
    assert source.read_bytes() == inside.read_bytes() == original


@pytest.mark.long
def test_only_overwrite_replaces_anothers_file(tmp_path):
    program, out = measuring(tmp_path, 3), tmp_path / "out"
    save(out / "bright" / "0.png", picture(50))
    assert "0.png is in the way" in run(program, out, status=1)["stderr"]
    save(out / "bright" / "1.png", picture(51))
    report = run(program, out, "--set", "up.by=0", status=1)
    assert "1.png was changed after Pixloom wrote it" in report["stderr"]
    assert [load(out / "bright" / f"{n}.png").flat[0] for n in range(3)] == [50, 51, 2]
    (out / "spots.csv").write_text("my notes")
    run(program, out, status=1)
    assert (out / "spots.csv").read_text() == "my notes"
    run(program, out, "--overwrite")
    assert [load(out / "bright" / f"{n}.png").flat[0] for n in range(3)] == [1, 2, 3]


@pytest.mark.long
def test_outputs_are_not_read_back(tmp_path):
    save(tmp_path / "in" / "a.png", picture(1))
    program = copying(tmp_path)
    for out in ("in/first", "in/first", "in/second", "in", "in"):
        assert list(statuses(run(program, tmp_path / out))) == ["a.png"]


def test_no_name_leads_outside(tmp_path):
    save(tmp_path / "in" / "a.png", picture(1))
    shutil.copy(copying(tmp_path), tmp_path / "...program.json")
    outlets = {"../up": {"from": "image"}, "b": {"from": "image", "type": "png/../../b"}}
    documents = [
        write(tmp_path, "a.program.json", inlets={"image": {"path": "in"}}, outlets=outlets),
        write(tmp_path, "a.app.json", programs=[".."]),
    ]
    before = contents(tmp_path)
    for document in documents:
        run(document, tmp_path / "out", status=1)
    assert contents(tmp_path) == before


@pytest.mark.long
def test_a_change_redoes_what_it_affects(tmp_path):
    program, out = measuring(tmp_path, 3), tmp_path / "out"
    images = {f"bright/{n}.png" for n in range(3)}

    def redone(*arguments):
        before = times(out)
        run(program, out, *arguments)
        return rewritten(out, before)

    assert redone() == images | {"spots.csv"}
    assert redone() == set()
    (out / "bright/0.png").unlink()
    source = tmp_path / "in/1.png"
    status = source.stat()
    save(source, picture(1)[::-1])
    os.utime(source, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert redone() == {"bright/0.png", "bright/1.png", "spots.csv"}
    assert redone("--set", "find.level=9") == {"spots.csv"}
    assert redone("--set", "find.level=9", "--set", "up.by=2") == images
    kernels = tmp_path / "kernels/own.py"
    kernels.write_text(kernels.read_text().replace("src + by", "src // by"))
    assert redone("--set", "find.level=9", "--set", "up.by=2") >= images
    np.testing.assert_array_equal(load(out / "bright/2.png"), picture(2) // 2)
    copy = shutil.copytree(out, tmp_path / "copy", copy_function=shutil.copy)
    run(program, copy)
    np.testing.assert_array_equal(load(copy / "bright/2.png"), picture(2))


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    program = measuring(folder)
    run(program, folder / "out")
    return program, contents(folder / "out")


@pytest.mark.long
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_broken_run_is_finished(unbroken, tmp_path, name):
    how = getattr(signal, name)
    (program, expected), out, gate = unbroken, tmp_path / "out", tmp_path / "gate"
    with start(program, out, "--jobs", "1", env=os.environ | {"GATE": str(gate)}) as process:
        try:
            assert any(line.startswith("[7/12]") for line in process.stderr)
            wait_for(gate.exists)
            if how == signal.SIGKILL:
                assert "another run is writing" in run(program, out, status=1)["stderr"]
            process.send_signal(how)
            assert process.stderr.readline().startswith("stopping") == (how == signal.SIGINT)
        finally:
            gate.write_text("open")
        assert process.wait() == (130 if how == signal.SIGINT else -how)
    shown = {name: content for name, content in contents(out).items() if name[0] != "."}
    assert shown.items() < expected.items() and "spots.csv" not in shown
    before = times(out)
    assert list(statuses(run(program, out)).values()) == [
        "current" if f"bright/{n}.png" in shown else "done" for n in range(12)
    ]
    assert contents(out) == expected
    assert rewritten(out, before) == expected.keys() - shown.keys()


@pytest.mark.long
@pytest.mark.parametrize("most", [20_000, 150_000])
def test_a_write_that_fails_leaves_no_part_of_a_file(tmp_path, most):
    """The lower limit stops the journal midway, and the higher one a large image."""
    resource = pytest.importorskip("resource")
    program = measuring(tmp_path)
    save(tmp_path / "in" / "5b.png", noise((900, 900)))
    run(program, tmp_path / "whole")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))

    report = run(program, tmp_path / "out", status=1, preexec_fn=limit)
    assert "can't be written" in report["stderr"]
    images = {k: v for k, v in contents(tmp_path / "out").items() if k.endswith(".png")}
    assert images and images.items() < contents(tmp_path / "whole").items()
    run(program, tmp_path / "out")
    assert contents(tmp_path / "out") == contents(tmp_path / "whole")


FILLS_UP = """
import itertools, os, pathlib
from pixloom.runtime.media import outlets

def append(path, *rest, real=outlets.append, calls=itertools.count()):
    if "FILLS_UP" in os.environ and next(calls) >= 3:
        path.write_bytes(b"the start")
        path = pathlib.Path("/dev/full")
    real(path, *rest)

outlets.append = append
"""


@pytest.mark.long
def test_a_full_disk_ends_the_run(unbroken, tmp_path):
    program, out = measuring(tmp_path), tmp_path / "out"
    write_kernels(tmp_path, FILLS_UP, "fills_up")
    report = run(program, out, "--jobs", "1", status=1, env=os.environ | {"FILLS_UP": "1"})
    assert "the disk is full" in report["stderr"] and statuses(report)["11.png"] == "missing"
    assert contents(out).keys() == {f"bright/{n}.png" for n in range(3)}
    run(program, out)
    assert contents(out) == unbroken[1]
