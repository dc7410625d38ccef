"""Earlier results are neither replaced nor mixed with those of other inputs, unless asked."""

import shutil

import numpy as np
import pytest

from tests.batches import contents, gray, levels, means, run_here, save, stack, statuses
from tests.support import write


def refused(program, out, *arguments):
    """The run asks first, and leaves every file as it was."""
    before = contents(out)
    report = run_here(program, out, *arguments, status=1)
    assert report["question"] == "overwrite" and contents(out) == before
    return report["stderr"]


@pytest.mark.parametrize("name", ["1.png", "3.png"])
def test_another_folder(tmp_path, averaging, name):
    program, out = averaging("day1"), tmp_path / "out"
    gray(tmp_path / "day1/1.png", 10), gray(tmp_path / "day1/2.png", 11)
    gray(tmp_path / "day2" / name, 200)
    run_here(program, out)
    shutil.rmtree(tmp_path / "day1")
    second = "--in", f"a={tmp_path / 'day2'}"
    assert f"a result of {tmp_path / 'day1'}" in refused(program, out, *second)
    run_here(program, out, *second, "--overwrite")
    assert levels(out / "copy") == {name: 200} and means(out) == [(name, 200)]


def test_a_shorter_sequence_leaves_no_frames_of_the_longer(tmp_path, averaging):
    program, out = averaging("long.tif"), tmp_path / "out"
    stack(tmp_path / "long.tif", [10] * 6), stack(tmp_path / "short.tif", [200] * 2)
    run_here(program, out)
    second = "--in", f"a={tmp_path / 'short.tif'}"
    refused(program, out, *second)
    run_here(program, out, *second, "--overwrite")
    assert list(levels(out / "copy").values()) == [200, 200]


def test_a_link_that_now_leads_elsewhere_is_another_input(tmp_path, averaging):
    program, out, link = averaging("latest"), tmp_path / "out", tmp_path / "latest"
    gray(tmp_path / "day1/1.png", 10), gray(tmp_path / "day2/1.png", 20)
    link.symlink_to("day1")
    run_here(program, out)
    direct = run_here(program, out, "--in", f"a={tmp_path / 'day1'}")
    assert statuses(direct) == {"1.png": "current"}
    link.unlink()
    link.symlink_to("day2")
    refused(program, out)


def test_another_file_with_the_same_output_name(tmp_path, averaging):
    program, out = averaging("in"), tmp_path / "out"
    stack(tmp_path / "in/x.tif", [10] * 3), gray(tmp_path / "in/y.png", 30)
    run_here(program, out)
    (tmp_path / "in/x.tif").unlink()
    stack(tmp_path / "in/x.tiff", [20] * 2)
    assert "a result of x.tif;" in refused(program, out)
    run_here(program, out, "--overwrite")
    assert levels(out / "copy") == {"x/000000.png": 20, "x/000001.png": 20, "y.png": 30}


def test_a_glob_may_widen_but_not_drop_rows(tmp_path, averaging):
    program, out = averaging("in"), tmp_path / "out"
    gray(tmp_path / "in/a.png", 10), gray(tmp_path / "in/b.png", 20)
    narrow = "--in", f"a={tmp_path / 'in/a*.png'}"
    run_here(program, out, *narrow)
    assert statuses(run_here(program, out)) == {"a.png": "current", "b.png": "done"}
    assert "rows of b.png" in refused(program, out, *narrow)
    run_here(program, out, *narrow, "--overwrite")
    assert means(out) == [("a.png", 10)] and levels(out / "copy") == {"a.png": 10, "b.png": 20}


def test_a_file_that_is_gone_keeps_its_image_and_loses_its_rows(tmp_path, averaging):
    program, out = averaging("in"), tmp_path / "out"
    gray(tmp_path / "in/a.png", 10), gray(tmp_path / "in/b.png", 20)
    run_here(program, out)
    (tmp_path / "in/b.png").unlink()
    run_here(program, out)
    assert means(out) == [("a.png", 10)] and levels(out / "copy") == {"a.png": 10, "b.png": 20}


def test_another_partner_from_the_same_folder(tmp_path):
    for channel in (1, 2, 3):
        gray(tmp_path / f"in/x_w{channel}.png", channel)
    program = write(
        tmp_path,
        "p.program.json",
        inlets={"a": {"path": "in/*_w1.png"}, "b": {"path": "in/*_w2.png"}},
        nodes={"n": {"kernel": "add", "in": {"a": "a", "b": "b"}}},
        outlets={"sum": {"from": "n.dst"}},
    )
    run_here(program, tmp_path / "out")
    other = "--in", f"b={tmp_path / 'in/*_w3.png'}"
    assert "x_w1.png and x_w2.png" in refused(program, tmp_path / "out", *other)


def test_a_workspace_moves_with_its_results(tmp_path, averaging):
    gray(tmp_path / "in/a.png", 10)
    run_here(averaging("in"), tmp_path / "out")
    moved = shutil.copytree(tmp_path, tmp_path.with_name(tmp_path.name + " moved"))
    gray(moved / "in/a.png", 20)
    run_here(moved / "mean.program.json", moved / "out")
    assert means(moved / "out") == [("a.png", 20)]


def test_results_that_were_deleted_are_no_conflict(tmp_path, averaging):
    program, out = averaging("a.png"), tmp_path / "out"
    gray(tmp_path / "a.png", 10), gray(tmp_path / "b.png", 20)
    run_here(program, out)
    for name in contents(out):
        (out / name).unlink()
    run_here(program, out, "--in", f"a={tmp_path / 'b.png'}")
    assert means(out) == [("b.png", 20)]


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("file_type", ["png", "mkv", "csv"])
def test_a_trial_deletes_nothing(tmp_path, file_type):
    stack(tmp_path / "a.tif", range(6))
    program = write(
        tmp_path,
        "p.program.json",
        inlets={"a": {"path": "a.tif"}},
        nodes={
            "t": {"kernel": "threshold", "params": {"level": 2}, "in": {"src": "a"}},
            "m": {"kernel": "mean_stddev", "in": {"src": "t.dst"}},
        },
        outlets={"y": {"from": "m.mean" if file_type == "csv" else "t.dst", "type": file_type}},
    )
    out, changed = tmp_path / "out", ("--set", "t.level=0")
    run_here(program, tmp_path / "whole")
    run_here(program, tmp_path / "trial", "--frames", "2", *changed)
    run_here(program, out, "--frames", "2")
    assert statuses(run_here(program, out)) == {"a.tif": "done"}
    assert statuses(run_here(program, out, "--frames", "2")) == {"a.tif": "current"}
    assert contents(out) == contents(tmp_path / "whole")
    assert "6 frames" in refused(program, out, "--frames", "2", *changed)
    run_here(program, out, "--frames", "2", *changed, "--overwrite")
    assert contents(out) == contents(tmp_path / "trial")
    run_here(program, out, "--frames", "2")  # one trial may replace another
    assert contents(out) != contents(tmp_path / "trial")


def test_a_trial_that_covers_every_frame_is_the_whole_run(tmp_path, averaging):
    save(tmp_path / "in/a.png", np.zeros((4, 4), np.uint8)), stack(tmp_path / "in/b.tif", [1, 2])
    run_here(averaging("in"), tmp_path / "out", "--frames", "2")
    assert set(statuses(run_here(averaging("in"), tmp_path / "out")).values()) == {"current"}
