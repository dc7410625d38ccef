"""The results view's worker, called in this process, and the list that takes its rows."""

import threading

import numpy as np
import pytest

from pixloom.app.review import messages, sample_list
from pixloom.app.review.distribution import distribution_of
from pixloom.app.review.worker import listing, rows
from pixloom.app.review.worker.session import ReviewSession
from pixloom.runtime.review.marking import Marking
from pixloom.runtime.review.renames import Renames
from tests.batches import save, stack
from tests.stations import Station, square
from tests.support import write


class Window:
    def __init__(self, station):
        self.station, self.samples, self.version = station, sample_list.SampleList(), 0
        self.session, self.steps = ReviewSession(self._receive), []

    def ask(self, task=None, **inlets):
        """Returns the refusal. With no task, it refreshes as after an edit."""
        self.version += task is None
        station = self.station
        source = messages.Source(
            station.folder, True, {}, station.file, inlets, Renames(), self.version, 0
        )
        request = messages.Request(source, task or messages.Refresh())
        return self.session.answer(request, threading.Event()).refusal

    def _receive(self, reply):
        if isinstance(reply, messages.Listing):
            self.listing = reply
            self.samples.set_outlets(reply.outlets)
        elif isinstance(reply, messages.Rows):
            self.samples.take(reply.rows, self.version)
            self.samples.remove(reply.gone)
        elif isinstance(reply, messages.SweepStep):
            self.steps.append(reply)

    @property
    def rows(self):
        return {name: sample.row for name, sample in sorted(self.samples.samples.items())}


@pytest.fixture
def window(tmp_path):
    return Window(Station(tmp_path))


def test_a_table_of_several_rows_is_counted_and_its_columns_are_plotted(window):
    pixels = square(5)
    pixels[12:16, 20:23] = pixels[20:22, 1:3] = 200
    save(window.station.folder / "parts" / "three.png", pixels)
    assert window.ask() == ""
    samples, every = window.samples, [*window.samples.samples.values()]
    assert samples.listed_keys == ["blobs", "result.size"] and "blobs.area" in samples.plotted_keys
    shown = distribution_of(every, "blobs.area", None)
    areas = [25, 36, 100, 25, 12, 4]
    np.testing.assert_array_equal(shown.counts.sum(0), np.histogram(areas, shown.edges)[0])
    small = sample_list.within(every, sample_list.Selection("blobs.area", 0, 12))
    assert [each.row.name for each in small] == ["three.png"]


def test_each_frame_is_a_sample_and_a_marked_one_that_is_gone_stays_until_it_is_cleared(window):
    stack(window.station.folder / "parts" / "pages.tif", [1, 200])
    window.station.expect({"pages.tif [1]": {"blobs": {"count": 0}}, "lost.png": {"pass": True}})
    window.ask()
    assert [*window.rows][-3:] == ["lost.png", "pages.tif [0]", "pages.tif [1]"]
    assert window.rows["pages.tif [1]"].misses == {"blobs": "has 1 row, and should have 0"}
    assert "no such sample" in window.rows["lost.png"].failure
    window.ask(messages.Mark(["lost.png"], Marking("clear")))
    assert "lost.png" not in window.rows and [*window.station.saved()["samples"]] == [
        "pages.tif [1]"
    ]


def test_marks_never_replace_a_file_that_cant_be_read_or_that_is_for_other_samples(window):
    station, mark = window.station, messages.Mark(["a.png"], Marking("value", "pass", False))
    station.expected.write_text('{"samples": {"a.png": {"pass": tru')
    assert window.ask() == "" and len(window.rows) == 4
    assert station.expected.name in window.ask(mark)
    assert station.expected.read_text().endswith("tru")
    station.expect({"a.png": {"pass": True}})
    other = save(station.folder / "other" / "a.png", square(9)).parent
    window.ask(photo=other)
    assert "other samples" in window.ask(mark, photo=other)
    assert station.saved()["samples"] == {"a.png": {"pass": True}}


def test_a_sweep_leaves_the_results_as_they_were(window):
    window.ask()
    before = window.rows
    assert window.ask(messages.Sweep("blobs.min_area=1:61", 3, "b.png", [*before])) == ""
    counted = [step for step in window.steps if step.counts]
    assert [(step.row.verdict, step.counts.passed) for step in counted] == [
        ("pass", 2),
        ("pass", 1),
        ("fail", 0),
    ]
    window.ask()
    assert window.rows == before


def test_limits(window, monkeypatch):
    monkeypatch.setattr(rows, "MAX_THUMBNAILS", 2)
    window.ask()
    assert sum(bool(row.thumbnail) for row in window.rows.values()) == 2
    assert "from 2 to 25" in window.ask(messages.Sweep("blobs.min_area", 26, "a.png"))
    assert "no range such as" in window.ask(messages.Sweep("blobs.min_area=1,5:9", 3, "a.png"))
    assert "Mark some" in window.ask(messages.Tune(["blobs.min_area"], 0))
    monkeypatch.setattr(listing, "MAX_REVIEWED_SAMPLES", 3)
    assert "more than 3 samples" in window.ask()


@pytest.mark.long
def test_a_value_that_is_compiled_in_can_be_swept(window):
    write(
        window.station.folder,
        window.station.file.name,
        inlets={"photo": {"path": "parts"}},
        nodes={"thin": {"kernel": "erode", "in": {"src": "photo"}}},
        outlets={"out": {"from": "thin.dst"}},
    )
    window.ask()
    window.ask(messages.Mark([*window.rows], Marking("accept")))
    assert window.ask(messages.Sweep("thin.size=3:7", 3, "a.png", [*window.rows])) == ""
    assert [step.counts.met for step in window.steps if step.counts] == [4, 1, 1]
    window.ask()
    assert not any(row.misses for row in window.rows.values())
