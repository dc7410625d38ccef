"""The results view in the real window, with its real worker."""

import json

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from pixloom.app.review.widgets.expected import SHOULD, WITHIN
from tests.app.reviewing import Reviewer
from tests.app.user import wait_until
from tests.batches import save
from tests.stations import Station, square
from tests.support import write, write_kernels

VERDICTS = {f"{name}.png": {"pass": name in "ab"} for name in "abcd"}


@pytest.fixture
def station(tmp_path, capsys):
    return Station(tmp_path, capsys)


@pytest.fixture
def review(start, station):
    return lambda: Reviewer(start(station.folder, station.file.name))


def level(user):
    graph = user.project.documents()[user.root / "find.graph.json"]
    return graph.diagram.nodes["cut"].params["level"]


@pytest.mark.long
def test_samples_are_listed_sorted_filtered_and_opened(station, review):
    (station.folder / "parts" / "<b>e.png").write_text("no picture")
    view = review()
    user, every = view.user, ["<b>e.png", "a.png", "b.png", "c.png", "d.png"]
    assert view.names == every
    assert view.column("verdict") == ["error", "pass", "pass", "fail", "fail"]
    assert view.column("size") == ["–", "12.50", "18.00", "50.00", "–"]
    assert view.page.summary.yield_line.figure == "40%"
    assert [bool(each.row.thumbnail) for each in view.table.rows.samples] == [False, *[True] * 4]
    assert "&lt;b&gt;e.png" in view.table.model().index(0, 0).data(Qt.ItemDataRole.ToolTipRole)

    view.sort("size")
    view.sort("size")
    assert view.names[:3] == ["c.png", "b.png", "a.png"]
    assert view.page.histogram.shown.limits == (10, 20)
    assert view.page.histogram.shown.counts.sum(1).tolist() == [2, 0, 1]
    view.filter("fail")
    assert view.names == ["c.png", "d.png"]
    view.filter("fail")
    view.choose_bars(15, 50)
    wait_until(lambda: view.names == ["c.png", "b.png"])
    user.push(view.page.range)
    user.enter(view.page.search, "B.P")
    wait_until(lambda: view.names == ["b.png"])

    view.click("b.png")
    np.testing.assert_array_equal(user.pixels("photo"), square(6))
    view.page.search.clear()
    station.add("f.png", 7)
    wait_until(lambda: "f.png" in view.names)
    view.click("f.png")
    np.testing.assert_array_equal(user.pixels("photo"), square(7))

    user.select("judge")
    user.set("values", "size = nothing")
    assert "nothing" in view.notice and len(view.names) == 6
    user.keys("Ctrl+Z")
    assert view.notice == ""


def test_marks_are_saved_and_an_edit_shows_what_it_fixed_and_broke(station, review):
    view = review()
    user = view.user
    view.click("a.png")
    view.type("P P P F")
    assert station.saved()["samples"] == VERDICTS | {"c.png": {"pass": True}}
    assert view.chips == ["2 pass", "2 fail", "1 unexpected"]

    user.select("judge")
    user.set("values", "size = 0.3 * area")
    assert view.column("size") == ["7.50", "10.80", "30.00", "–"]
    assert view.chips == ["1 pass", "3 fail", "2 unexpected", "1 broke"]
    view.filter("broke")
    assert view.names == ["a.png"]
    view.filter("broke")
    user.keys("Ctrl+Z")
    assert view.chips == ["2 pass", "2 fail", "1 unexpected", "1 fixed"]

    view.click("c.png")
    view.type("Del")
    view.click("a.png")
    view.turn_to("Expectations")
    view.type_cell(view.line("result.size"), SHOULD, "13")
    assert "1 unexpected" in view.chips
    view.type_cell(view.line("result.size"), WITHIN, "5%")
    view.type_cell(view.line("blobs (count)"), SHOULD, "1")
    view.type_cell(view.line("blobs (count)"), SHOULD, "many")
    assert "needs a number" in user.window.statusBar().currentMessage()
    drawn = save(station.folder / "drawn.png", square(5, 255, 0))
    view.click_cell(view.line("mask"), SHOULD)
    user.answer(drawn)
    assert view.chips == ["2 pass", "2 fail", "0 unexpected", "1 unmarked"]
    assert station.saved()["samples"]["a.png"] == {
        "pass": True,
        "result.size": {"value": 13, "tolerance": "5%"},
        "blobs": {"count": 1},
        "mask": {"mask": "drawn.png"},
    }

    before = station.saved()["samples"]
    view.accept("Everything, exactly")
    assert station.saved()["samples"]["c.png"]["result.size"] == 50
    assert station("check")[0] == 0
    user.push(view.page.undo)
    view.wait()
    assert station.saved()["samples"] == before
    assert not any(station.expected.with_suffix("").iterdir()) and drawn.exists()

    user.select("result")
    user.set("name", "measured")
    assert "0 unexpected" in view.chips and view.line("measured.size").text(SHOULD) == "13"
    assert station.saved()["samples"] == before
    user.keys("Ctrl+S")
    assert "measured.size" in station.saved()["samples"]["a.png"]
    user.rename(station.file.name, "gauge")
    assert view.chips == ["2 pass", "2 fail", "0 unexpected", "1 unmarked"]


@pytest.mark.long
def test_a_sweep_and_a_search_change_a_nested_value_in_one_step(station, review):
    for number, bright in enumerate((70, 75, 80, 85, 90, 95)):
        station.add(f"dim{number}.png", 5, bright)
    station.expect(VERDICTS | {f"dim{number}.png": {"pass": True} for number in range(6)})
    view = review()
    user, sweep, tune = view.user, view.view.sweep, view.view.tune
    view.click("dim0.png")
    user.descend("find")
    user.select("cut")
    view.vary("level", "Sweep")
    user.enter(sweep.high, "160")
    view.wait()
    assert [card.number for card in sweep.cards] == [0, 20, 40, 60, 80, 99, 120, 140, 160]
    assert [card.step.counts.met for card in sweep.cards] == [2, 2, 10, 10, 7, 4, 4, 4, 4]
    assert [card.step.row.verdict for card in sweep.cards[3:5]] == ["pass", "fail"]
    user.push(sweep.cards[3])
    view.wait()
    assert level(user) == 60 and sweep.cards[3].is_present
    user.keys("Ctrl+Z")
    assert level(user) == 99

    user.open(station.file.name)
    view.tune("find.cut.level", "judge.high[0]")
    view.wait()
    found = tune.found.tuning
    assert (found.held_out.samples, found.held_out.met, found.searched.met) == (2, 2, 8)
    assert level(user) == 99 and not any(file.modified for file in user.project.files)
    user.push(tune.accept)
    assert view.chips == ["8 pass", "2 fail", "0 unexpected", "6 fixed"]
    (high,) = user.document.diagram.nodes["judge"].params["high"]
    assert 50 < level(user) < 60 and 25 < high < 40  # from 40 to 70, and from 18 to 50
    user.keys("Ctrl+Z")
    assert level(user) == 99 and user.document.diagram.nodes["judge"].params["high"] == [20]
    assert "6 broke" in view.chips


@pytest.mark.long
def test_a_finished_batch_opens_in_the_view(start, station):
    save(station.folder / "other" / "x.png", square(6))
    save(station.folder / "other" / "y.png", square(9))
    user = start(station.folder, station.file.name)
    user.keys("Ctrl+B")
    dialog = user.dialog()
    dialog.form.inlets["photo"].setText("other")
    user.press("Run")
    wait_until(dialog.results_button.isEnabled)
    user.press("Show results")
    view = Reviewer(user)
    assert view.names == ["x.png", "y.png"] and view.column("verdict") == ["pass", "fail"]
    assert all(sample.row.thumbnail for sample in view.table.rows.samples)
    assert "batch" in view.notice
    view.click("y.png")
    np.testing.assert_array_equal(user.pixels("photo"), square(9))
    user.select("judge")
    user.set("values", "size = 0.2 * area")
    assert view.column("verdict") == ["fail", "pass"]
    user.press("Use the program's", view.view)
    assert len(view.names) == 4


@pytest.mark.long
def test_a_search_can_be_stopped_and_a_crash_is_survived(start, tmp_path):
    write_kernels(
        tmp_path,
        """
        import multiprocessing, os, time

        @px.host
        def slow(src: px.Image[px.u8], by: Annotated[int, px.Range(0, 99)] = 0) -> px.Image[px.u8]:
            if src[0, 0] == 13:
                os._exit(3)
            time.sleep(0.1 * (by > 0))
            return src
        """,
    )
    save(tmp_path / "parts" / "a.png", square(5))
    write(
        tmp_path,
        "p.program.json",
        inlets={"photo": {"path": "parts"}},
        nodes={"slow": {"kernel": "workspace:slow", "in": {"src": "photo"}}},
        outlets={"out": {"from": "slow.dst"}},
    )
    marks = {"samples": {"a.png": {"out": {"digest": "never"}}}}
    (tmp_path / "p.program.expected.json").write_text(json.dumps(marks))
    view = Reviewer(user := start(tmp_path, "p.program.json"))
    tune = view.view.tune
    view.tune("slow.by")
    wait_until(lambda: tune.status.text().startswith("Trial"))
    user.push(tune.stop)
    view.wait()
    assert tune.found.tuning.spans is None and tune.found.tuning.trials < 50
    user.push(tune.discard)
    QApplication.processEvents()
    assert tune.start.isVisible() and not user.page.opened.modified

    crashing = save(tmp_path / "parts" / "b.png", square(5, ground=13))
    wait_until(lambda: "crashed" in view.notice)
    crashing.unlink()
    wait_until(lambda: "crashed" not in view.notice)
    assert view.names == ["a.png"]
