"""`pixloom check`: expectations, accepting, renames, and JUnit."""

import json
import threading
from xml.etree import ElementTree

import numpy as np
import pytest

from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.errors import DocumentError
from pixloom.runtime.limits import MAX_DOCUMENT_BYTES
from pixloom.runtime.media.inlets import Frames
from pixloom.runtime.review import opening
from pixloom.runtime.review.checking import Review
from tests.batches import save, stack
from tests.runtime.review.test_page import data
from tests.stations import square
from tests.support import write


def test_nothing_expected_is_no_success(station):
    status, said = station("check")
    assert status == 1 and "--accept" in said


@pytest.mark.parametrize(
    ("sample", "marks", "reason"),
    [
        ("a.png", {"result.pass": True, "blobs": {"count": 1}, "blobs.area": 25}, None),
        ("a.png", {"result.size": {"value": 12.4, "tolerance": 0.1}}, None),
        ("a.png", {"result.size": {"value": 12, "tolerance": "5%"}}, None),
        ("d.png", {"result.size": None, "blobs": {"count": 0}}, None),
        ("a.png", {"mask": {"mask": "five.png", "overlap": 1}}, None),
        ("b.png", {"mask": {"mask": "five.png", "overlap": 0.69}}, None),
        ("b.png", {"mask": {"mask": "five.png"}}, "in 11 of 36 pixels; the overlap is 0.6944"),
        ("b.png", {"mask": {"mask": "none.png"}}, "has no mask"),
        ("a.png", {"mask": {"mask": "parts"}}, "is a folder"),
        ("a.png", {"result.size": {"value": 12.45, "tolerance": ".5%"}}, None),
        ("c.png", {"result.pass": True}, "is false, and should be true (size is 50.0, above 20"),
        ("a.png", {"result.size": {"value": 12, "tolerance": "4%"}}, "should be 12 ± 4%"),
        ("d.png", {"result.size": {"value": 0, "tolerance": 99}}, "is missing"),
        ("d.png", {"blobs.area": 0}, "has no row"),
        ("a.png", {"blobs": {"count": 2}}, "has 1 row, and should have 2"),
        ("a.png", {"result.sise": 1}, "did you mean 'size'"),
        ("z.png", {"result.pass": True}, "there is no such sample"),
    ],
)
def test_each_kind_of_expectation(station, sample, marks, reason):
    save(station.folder / "five.png", square(5, 255, 0))
    station.expect({sample: marks})
    status, said = station("check")
    assert status == bool(reason) and (reason or "1 of 1 samples") in said


def test_accepted_results_hold_until_something_changes(station):
    assert station("check", "--accept")[0] == 0
    first = station.expected.read_text()
    assert '\n      "result.size": 12.5,\n' in first
    assert station("check")[0] == 0 == station("check", "--backend", "reference")[0]
    station.add("a.png", 4)
    status, said = station("check")
    assert status == 1 and "a.png:" in said and "b.png" not in said and "3 of 4" in said
    assert station("check", "--accept")[0] == 0 == station("check")[0]
    assert len(list(station.expected.with_suffix("").iterdir())) == 4
    station.add("a.png", 5)
    station("check", "--accept")
    assert station.expected.read_text() == first


def test_accepting_keeps_tolerances_and_marks_of_samples_that_are_gone(station):
    loose = {"result.size": {"value": 12, "tolerance": 1}}
    station.expect({"a.png": loose, "b.png": loose, "z.png": loose})
    station("check", "--accept", "--only", "result.size", "--only", "result.pass")
    saved = station.saved()["samples"]
    assert saved["a.png"] == loose | {"result.pass": True} and saved["z.png"] == loose
    assert saved["b.png"]["result.size"] == {"value": 18, "tolerance": 1}
    station("check", "--accept", "--prune")
    assert station("check")[0] == 0 and "z.png" not in station.saved()["samples"]


def test_a_tolerance_and_another_folder_are_remembered(station):
    save(other := station.folder / "more" / "x.png", square(10))
    station("check", "--accept", "--tolerance", "25%", "--in", f"photo={other.parent}")
    assert station.saved()["inlets"] == {"photo": "more"}
    assert station.saved()["samples"]["x.png"]["result.size"] == {"value": 50, "tolerance": "25%"}
    assert station("check")[0] == 0


def test_renamed_samples_inlets_and_outlets_are_followed(station):
    station("check", "--accept", "--in", f"photo={station.folder / 'parts'}")
    (station.folder / "parts" / "a.png").rename(station.folder / "parts" / "x.png")
    text = station.file.read_text().replace('"result"', '"verdict"').replace('"photo"', '"part"')
    station.file.write_text(text.replace('"mask": {"from"', '"cut": {"from"'))
    status, said = station("check")
    assert status == 0 and "a.png is now x.png" in said and "4 of 4" in said
    assert station("check", "--set", "judge.low=15")[0] == 1 and "verdict.pass" in station.out


def test_state_runs_through_a_files_frames(station):
    stack(station.folder / "pages.tif", [7, 8, 9])
    station.file = write(
        station.folder,
        "judge.program.json",
        inlets={"photo": {"path": "pages.tif"}},
        nodes={"last": {"kernel": "delay", "in": {"src": "photo"}}},
        outlets={"last": {"from": "last.dst"}},
    )
    station("check", "--accept")
    saved = station.saved()["samples"]
    digests = [saved[f"pages.tif [{n}]"]["last"]["digest"] for n in range(3)]
    assert digests[1] != digests[2] and station("check")[0] == 0
    stack(station.folder / "pages.tif", [7, 1, 9])
    assert station("check")[0] == 1 and station.out.startswith("pages.tif [2]:")


def test_junit_and_the_report(station):
    station.add(odd := "<&\x01\udcff.png", 5)
    (station.folder / "parts" / "b.png").write_bytes(b"")
    names = ["a.png", "b.png", "c.png", odd.replace("\udcff", "\\udcff")]
    station.expect({name: {"result.pass": True} for name in names})
    xml, html = station.folder / "ci" / "j.xml", station.folder / "r.html"
    assert station("check", "--junit", xml, "--report", html)[0] == 1
    (suite,) = ElementTree.parse(xml).getroot()
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["4", "1", "1"]
    assert [[part.tag for part in case] for case in suite] == [[], ["error"], ["failure"], []]
    assert [row["name"] for row in data(html)[0]["rows"] if row["broken"]] == ["b.png", "c.png"]
    assert station("check", "--junit", station.file)[0] == 2


@pytest.mark.parametrize(
    ("marks", "cause"),
    [
        ({"result.size": {"value": 1, "tolerence": 1}}, "did you mean 'tolerance'"),
        ({"result.size": {"value": 1, "tolerance": -1}}, "a number such as 0.05"),
        ({"result.size": {"value": 1, "tolerance": "0,5%"}}, 'a share such as "2%"'),
        ({"result.size": {"value": "1", "tolerance": 1}}, "a tolerance needs"),
        ({"result.size": float("nan")}, "write null"),
        ({"result.size": {}}, "a column takes a value"),
        ({"result": True}, "OUTLET.COLUMN"),
        ([], "expected object"),
    ],
)
def test_a_faulty_file_is_explained_and_left_alone(station, marks, cause):
    station.expect({"a.png": marks})
    before = station.expected.read_bytes()
    status, said = station("check", "--accept")
    assert status == 1 and cause in said and "a.png" in said
    assert station.expected.read_bytes() == before


@pytest.mark.parametrize("path", ["", "a\0b"])
def test_an_inlet_needs_a_path(station, path):
    station.expected.write_text(json.dumps({"inlets": {"photo": path}}))
    assert "inlets: photo: write the path" in station("check")[1]


def test_a_huge_file_is_refused(station):
    station.expected.write_bytes(np.full(MAX_DOCUMENT_BYTES + 1, 32, np.uint8).tobytes())
    assert "at most 16 MB" in station("check")[1]


def test_an_edit_gives_what_a_fresh_start_does_and_traces_only_if_it_must(station):
    station.add("dim.png", 5, 90)

    def opened(earlier=None):
        workspace = Workspace(station.folder)
        return Review(workspace.open(station.file), workspace, {}, {}, keep=True, earlier=earlier)

    def results(review, values=None):
        def digests(result):
            return result.failure or [each.digest for each in result.outputs.values()]

        samples = review.samples
        return list(samples.map(digests, samples.items.values(), threading.Event(), values))

    def edit(file, node, **params):
        tree = json.loads((station.folder / file).read_text())
        tree["nodes"][node]["params"] |= params
        (station.folder / file).write_text(json.dumps(tree))

    review = opened()
    seen = [results(review)]
    for file, node, params, is_traced in (
        ("find.graph.json", "cut", {"level": 60}, False),
        (station.file.name, "judge", {"high": [60]}, False),
        (station.file.name, "judge", {"values": ["size = area"]}, True),
        (station.file.name, "judge", {"low": [30]}, False),
    ):
        assert results(review, {"find.cut.level": 250}) not in seen
        edit(file, node, **params)
        tensors, review = review.samples.program.model.tensors, opened(review)
        assert (review.samples.program.model.tensors is not tensors) == is_traced
        assert results(review) == results(opened()) not in seen
        assert review.limits == opened().limits
        seen.append(results(review))
    edit("find.graph.json", "cut", level=300)
    with pytest.raises(DocumentError, match="level"):
        opened(review)


def test_state_runs_up_to_a_named_frame_and_no_further(station, monkeypatch):
    stack(station.folder / "pages.tif", [1, 3, 5, 7])
    write(
        station.folder,
        station.file.name,
        inlets={"photo": {"path": "pages.tif"}},
        nodes={"last": {"kernel": "delay", "in": {"src": "photo"}}},
        outlets={"last": {"from": "last.dst"}},
    )
    decoded, frame = [], Frames.frame
    monkeypatch.setattr(Frames, "frame", lambda self, n: decoded.append(n) or frame(self, n))
    samples = opening.one_program(opening.Call(station.file)).samples
    found = samples.map_named(lambda r: r.picture.image[0, 0], ["pages.tif [2]"], threading.Event())
    assert list(found) == [3] and max(decoded) == 2
