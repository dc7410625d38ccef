"""What keeps a large diagram readable: routes, captions, reroute points, collapsing, finding."""

import itertools
import random

import pytest
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from pixloom.app.canvas import style
from pixloom.app.canvas.captions import TITLE_PIXELS
from pixloom.runtime.documents import edits, storage
from tests.app.desk import LEFT
from tests.app.user import wait_until
from tests.support import write

NAMES = ["blur", "subtract_background", "mask", "measure_objects", "fill", "sum", "edges"]


def open_large(desk, seed=None):
    """Seven pipelines of ten blocks. With a seed, they are strewn over a loose grid."""
    nodes, choose = {}, random.Random(seed)
    inlets = {f"photo{chain}": {"path": "photo.png"} for chain in range(7)}
    for chain, stem in enumerate(NAMES):
        sources = [f"photo{chain}"]
        for i in range(9):
            wires = {"a": sources[-1], "b": choose.choice(sources) if seed else sources[i // 2]}
            nodes[f"{stem}{i}"] = {"kernel": "add", "in": wires}
            sources.append(f"{stem}{i}.dst")
    cells = choose.sample(list(itertools.product(range(12), range(8))), 70) if seed else []
    layout = {
        name: [x * 330, y * 300 + choose.randrange(50)]
        for name, (x, y) in zip([*inlets, *nodes], cells, strict=False)
    }
    write(desk.project.root, "large.program.json", inlets=inlets, nodes=nodes, layout=layout)
    return desk.open("large.program.json")


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("seed", [None, 1, 2])
def test_no_wire_passes_behind_a_block(desk, seed):
    canvas = open_large(desk, seed).canvas
    frames = [item.frame.adjusted(3, 0, -3, 0) for item in canvas.blocks.values()]
    for pipe in canvas.all_pipes():
        near = [frame for frame in frames if frame.intersects(pipe.boundingRect())]
        points = [pipe.path().pointAtPercent(step / 150) for step in range(150)]
        assert not any(frame.contains(point) for frame in near for point in points), pipe.wire
    desk.assert_agrees()


def test_wires_of_different_sources_never_run_along_each_other(desk):
    runs = [
        (pipe.wire.source, QRectF(QPointF(*a), QPointF(*b)).normalized().adjusted(-2, -2, 2, 2))
        for pipe in open_large(desk).canvas.all_pipes()
        for a, b in itertools.pairwise(pipe.route.points)
        if a[0] == b[0] or a[1] == b[1]
    ]
    assert len(runs) > 70
    for (one, a), (other, b) in itertools.combinations(runs, 2):
        shared = a.intersected(b)
        assert one == other or max(shared.width(), shared.height()) <= 4, (one, other)


def test_a_wire_goes_round_a_block_that_is_dragged_into_its_way(desk):
    desk.drag(desk.title("blur"), desk.title("blur") + QPoint(0, 260))
    desk.drag(desk.output("gray.dst"), desk.input("mask.src"))
    desk.drag(desk.title("blur"), desk.title("blur") - QPoint(0, 260))
    wire = next(pipe for pipe in desk.canvas.all_pipes() if pipe.wire.block.name == "mask")
    assert wire.wire.source == "gray.dst" and not wire.shape().intersects(desk.item("blur").frame)


@pytest.mark.parametrize("seed", [None, 1])
def test_each_output_has_one_label_that_covers_no_block_and_no_other(desk, seed):
    canvas = open_large(desk, seed).canvas
    labels = canvas.captions.at(1)
    assert len(labels) == len({wire.source for wire in desk.document.wires})
    areas = [label.area for label in labels] + [item.frame for item in canvas.blocks.values()]
    assert not any(a.intersects(b) for a, b in itertools.combinations(areas, 2))


def test_seventy_framed_blocks_keep_their_titles(desk):
    canvas = open_large(desk).canvas
    canvas.setFixedSize(860, 400)
    QApplication.processEvents()
    desk.keys("Home")
    titles = canvas.captions.at(canvas.zoom)
    assert canvas.zoom < style.LEGIBLE and TITLE_PIXELS >= 10 and len(titles) == 70
    assert not any(a.area.intersects(b.area) for a, b in itertools.combinations(titles, 2))
    for title, block in zip(titles, canvas.blocks, strict=True):
        shown = title.text.replace("\n", "").replace("_", "").removesuffix("…")
        assert len(shown) >= 4 and block.name.replace("_", "").startswith(shown)


def test_dragging_a_wire_makes_reroute_points_that_move_and_go(desk):
    def points():
        return [desk.canvas.mapFromScene(*at) for at in wire.reroutes]

    wire = next(pipe for pipe in desk.canvas.all_pipes() if pipe.wire.block.name == "blur")
    before, above = desk.document, desk.on_wire("blur.src") - QPoint(0, 120)
    desk.click(desk.on_wire("blur.src"))
    desk.drag(desk.on_wire("blur.src"), above, release=False)
    desk.keys("Esc")
    QTest.mouseRelease(desk.canvas.viewport(), LEFT, pos=above)
    assert desk.document == before and not points()

    desk.drag(desk.on_wire("blur.src"), above)
    assert len(points()) == desk.history.count() == 1
    desk.drag(points()[0], above - QPoint(0, 40))
    early = desk.canvas.mapFromScene(wire.path().pointAtPercent(0.25))
    desk.drag(early, early - QPoint(15, 0))
    wanted = early - QPoint(15, 0), above - QPoint(0, 40)
    assert all((a - b).manhattanLength() <= 2 for a, b in zip(points(), wanted, strict=True))
    desk.assert_agrees()
    desk.project.save()
    assert edits.reroutes(storage.read(desk.document.path)) == {wire.end[:2]: wire.reroutes}

    was = points()
    desk.select("gray", "blur")
    desk.drag(desk.title("blur"), desk.title("blur") + QPoint(0, 50))
    assert all(abs(new.y() - old.y() - 50) <= 2 for new, old in zip(points(), was, strict=True))

    QTest.mouseDClick(desk.canvas.viewport(), LEFT, pos=points()[0])
    assert len(points()) == 1
    desk.right_click(points()[0])
    desk.menu("Remove the reroute")
    assert "reroutes" not in desk.document.tree and desk.history.count() == 6
    desk.history.undo()
    assert len(points()) == 1


def test_a_collapsed_block_keeps_its_wires_and_can_be_wired(desk):
    tall, key = desk.item("mask").height, desk.project.content_key()
    desk.select("mask")
    desk.keys("H")
    assert desk.item("mask").height < tall / 4 and desk.document.tree["collapsed"] == ["mask"]
    assert desk.project.content_key() == key  # nothing is computed again
    desk.assert_agrees()
    desk.drag(desk.output("gray.dst"), desk.input("mask.src"))
    assert "gray.dst > mask.src" in desk.wires and not desk.grab().isNull()
    desk.right_click(desk.title("mask"))
    desk.menu("Collapse or expand")
    assert desk.item("mask").height == tall and "collapsed" not in desk.document.tree


def test_a_block_is_found_by_its_name_with_a_mistake(desk):
    canvas = open_large(desk).canvas
    canvas.find_block()
    desk.search("subtract backgruond7")
    assert [block.name for block in canvas.selected_blocks()] == ["subtract_background7"]
    assert canvas.zoom >= 0.9
    assert canvas.visible_area.contains(desk.item("subtract_background7").frame)


def test_the_minimap_shows_when_part_is_out_of_view_and_moves_the_view(desk):
    canvas, minimap = open_large(desk).canvas, desk.canvas.minimap
    assert not minimap.isVisible()
    for _ in range(6):
        desk.keys("+")
    assert minimap.isVisible()
    first, last = desk.item("photo0").frame.center(), desk.item("edges8").frame.center()
    start, end = (minimap.from_scene.map(point).toPoint() for point in (first, last))
    QTest.mouseClick(minimap, LEFT, Qt.KeyboardModifier.NoModifier, start)
    assert canvas.visible_area.contains(first) and not canvas.visible_area.contains(last)
    desk.drag(start, end, widget=minimap)
    assert canvas.visible_area.contains(last) and not canvas.visible_area.contains(first)
    assert desk.history.count() == 0 and not desk.grab().isNull()
    desk.keys("Home")
    assert not minimap.isVisible()


def test_blocks_that_give_numbers_are_small_through_graphs_too(desk, tmp_path):
    count = {"kernel": "count_pixels", "in": {"src": "image"}}
    ends = {"inputs": {"image": {}}, "outputs": {"n": {"from": "count.dst"}}}
    write(tmp_path, "area.graph.json", nodes={"count": count}, **ends)
    write(
        tmp_path,
        "small.program.json",
        inlets={"image": {"path": "photo.png"}},
        nodes={"count": count, "area": {"graph": "area", "in": {"image": "image"}}},
        outlets={"n": {"from": "area.n", "type": "csv"}},
    )
    desk.open("small.program.json")
    assert all(
        desk.item(n).height < 0.6 * desk.item("image").height for n in ("count", "area", "n")
    )


def test_an_outlet_is_named_for_what_it_gets(desk):
    desk.drag(desk.output("mask.dst"), desk.empty())
    desk.search("count_pixels")
    desk.keys("Ctrl+L")
    desk.drag(desk.output("count_pixels.dst"), desk.empty())
    desk.search("outlet")
    desk.pick("Outlet")
    desk.click(QPoint(200, 60))
    desk.drag(desk.output("count_pixels.dst"), desk.input("image_out"))
    assert list(desk.document.sinks) == ["out", "number_out", "number_out2"]


def test_a_block_at_a_dropped_wire_comes_level_and_into_view(desk):
    desk.select("out")
    desk.keys("Del")
    start = desk.output("mask.dst")
    desk.drag(start, QPoint(desk.canvas.width() - 5, start.y() + 6))
    desk.search("erode")
    assert desk.item("erode").y() == desk.item("mask").y()
    assert desk.canvas.visible_area.contains(desk.item("erode").frame)


@pytest.mark.long
def test_a_wire_that_is_held_beyond_the_edge_pans_to_the_last_block(desk):
    canvas = desk.canvas
    canvas.look_at(desk.item("gray").frame.center(), 3)
    assert not canvas.visible_area.intersects(desk.item("out").frame)
    desk.drag(desk.output("gray.dst"), QPoint(canvas.width() + 30, 300), release=False)
    wait_until(lambda: canvas.visible_area.contains(desk.item("out").frame), 20)
    QTest.mouseRelease(canvas.viewport(), LEFT, pos=desk.input("out"))
    assert "gray.dst > out.from" in desk.wires, desk.messages


def test_a_file_that_is_dropped_at_the_edge_comes_into_view(desk):
    desk.drop_files([desk.project.root / "photo.png"], desk.empty())
    assert desk.canvas.visible_area.contains(desk.item("photo2").frame)
