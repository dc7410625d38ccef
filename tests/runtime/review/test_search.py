"""`pixloom tune`. Squares of 200 lie on a ground of 40, so levels from 40 to 199 find them."""

import json
import os
import signal

import pytest

from pixloom.app.cli import tune
from pixloom.runtime.media.inlets import Frames
from pixloom.runtime.review import samples
from tests.batches import contents
from tests.windows import needs_posix


@pytest.fixture
def marked(station):
    for number in range(8):
        station.add(f"{number}.png", 5 + number % 2)
    station("check", "--accept", "--only", "result.pass")
    return station


def tuned(station, *words):
    status, _ = station("tune", "--json", *words)
    return status, json.loads(station.out)


def test_values_end_in_the_middle_of_what_holds_and_nothing_is_changed(marked):
    before = contents(marked.folder)
    detuned = "--set", "find.cut.level=230", "--set", "judge.high=100", "--set", "blobs.min_area=90"
    _, found = tuned(marked, "find.cut.level", "judge.high[0]", "blobs.min_area", *detuned)
    level, high, area = found["values"].values()
    assert 90 < level < 150 and 26 < high < 42 and 2 <= area <= 12
    low, high = found["spans"]["find.cut.level"]
    assert 40 <= low < 55 and 185 < high <= 199
    assert (found["searched"]["met_before"], found["searched"]["met"]) == (2, 10)
    assert (found["held_out"]["samples"], found["held_out"]["met"]) == (2, 2)
    assert contents(marked.folder) == before


def test_a_narrow_span_in_a_wide_range_is_found(marked):
    marked.add("large.png", 7)
    marked.expect(marked.saved()["samples"] | {"large.png": {"pass": False}})
    _, found = tuned(marked, "judge.high[0]=-9000:9000", "--set", "judge.high=5000")
    assert 18 <= found["values"]["judge.high[0]"] < 24.5 and found["trials"] < 60


def test_two_numbers_that_only_help_together_are_found_among_others(marked):
    names = "find.cut.level", "blobs.min_area", "judge.low[0]", "judge.high[0]"
    words = *names, "--set", "find.cut.level=230", "--set", "blobs.min_area=90"
    (_, found), (_, again) = tuned(marked, *words), tuned(marked, *words, "--jobs", "1")
    assert (found["searched"]["met_before"], found["searched"]["met"]) == (2, 10)
    assert (found["values"], found["trials"]) == (again["values"], again["trials"])


def test_a_miss_is_explained_by_the_limits_that_were_tried(marked):
    marked.add("3.png", 9)
    _, found = tuned(marked, "judge.high[0]=10:100")
    (reason,) = found["held_out"]["broken"]["3.png"]
    assert f"size is 40.5, above {found['values']['judge.high[0]']:g}"[:-1] in reason


def test_apply_saves_in_the_documents_that_hold_the_values(marked):
    graph = marked.folder / "find.graph.json"
    graph.write_text(graph.read_text().replace("99", "230"))
    assert marked("check")[0] == 1
    assert marked("tune", "find.cut.level", "judge.high[0]=10:200", "--apply")[0] == 0
    assert marked("check")[0] == 0 and "230" not in graph.read_text()


def test_apply_refuses_to_change_another_use_of_a_graph(marked):
    tree = json.loads(marked.file.read_text())
    tree["nodes"]["again"] = tree["nodes"]["find"]
    marked.file.write_text(json.dumps(tree))
    before = contents(marked.folder)
    status, said = marked("tune", "find.cut.level", "--set", "find.cut.level=9", "--apply")
    assert status == 1 and "used twice" in said and contents(marked.folder) == before


def test_held_out_samples_dont_steer_the_search(marked):
    marked.add("3.png", 5, 70)
    _, found = tuned(marked, "find.cut.level")
    assert found["values"]["find.cut.level"] > 90 and [*found["held_out"]["broken"]] == ["3.png"]
    _, found = tuned(marked, "find.cut.level", "--hold-out", "0")
    assert 40 <= found["values"]["find.cut.level"] < 70


@needs_posix
def test_ctrl_c_keeps_the_best_so_far(marked, monkeypatch):
    def interrupt(progress):
        if progress.met == 9:
            os.kill(os.getpid(), signal.SIGINT)

    marked.expect(marked.saved()["samples"] | {"d.png": {"result.pass": True}})
    monkeypatch.setattr(tune, "_watcher", lambda: interrupt)
    status, found = tuned(marked, "find.cut.level", "--set", "find.cut.level=230")
    assert (status, found["stopped"], found["trials"] < 9) == (130, True, True)
    assert found["searched"]["met"] == found["searched"]["expectations"] - 1


@pytest.mark.parametrize(("room", "is_once"), [(1 << 20, True), (4000, False)])
def test_images_are_decoded_once_as_far_as_memory_goes(marked, monkeypatch, room, is_once):
    decoded, frame = [], Frames.frame
    monkeypatch.setattr(Frames, "frame", lambda self, n: decoded.append(n) or frame(self, n))
    monkeypatch.setattr(samples, "MAX_KEPT_SAMPLE_BYTES", room)
    _, found = tuned(marked, "find.cut.level")
    assert found["searched"]["met"] == 10 and (len(decoded) == 12) is is_once


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("find.cut.levl", "did you mean"),
        ("blobs.connectivity", "no tunable"),
        ("judge.high", "judge.high[0]"),
        ("find.cut.level=9:3", "must rise"),
        ("find.cut.level=9", "no range such as"),
    ],
)
def test_wrong_names_and_ranges(marked, name, cause):
    status, said = marked("tune", name)
    assert status == 2 and cause in said
