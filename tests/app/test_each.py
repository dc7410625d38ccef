"""A node with `each` in the editor."""

import numpy as np

from pixloom.runtime.documents import edits, storage
from pixloom.runtime.documents.document import EACH, BlockId
from tests.batches import save
from tests.each import objects, write_objects


def test_it_is_wired_previewed_and_opened(start, tmp_path):
    image, parts = objects(3)
    save(tmp_path / "in.png", image)
    path = write_objects(tmp_path)
    storage.save(edits.disconnect(storage.read(path), BlockId("nodes", "parts"), EACH))
    user = start(tmp_path, path.name)
    assert user.faults
    user.wire("find.blobs", f"parts.{EACH}")
    assert user.document.diagram.nodes["parts"].each == "find.blobs"
    assert user.pixels("rows")["lit"].tolist() == [part.size for part in parts]
    assert not user.faults
    sheet = user.pixels("crops")
    np.testing.assert_array_equal(sheet[9:, :5], parts[2])
    user.descend("parts")
    np.testing.assert_array_equal(user.pixels("crop"), parts[0])
    assert not user.faults
    assert user.pixels("lit") == parts[0].size


def test_a_table_s_wire_starts_a_graph_for_each_row(desk):
    def extend(source, words):
        desk.keys("Ctrl+L")
        desk.drag(desk.output(source), desk.empty())
        desk.search(words)

    extend("mask.dst", "connected_components")
    before = desk.document.diagram.nodes
    extend("connected_components.blobs", "loop")
    desk.answer("one")
    assert (desk.node("one").each, desk.node("one").wires) == (
        "connected_components.blobs",
        {"image": "photo"},
    )
    assert not desk.canvas.drawing.faults
    desk.history.undo()
    assert desk.document.diagram.nodes == before
    assert not (desk.project.root / "one.graph.json").exists()
    desk.history.redo()
    extend("connected_components.blobs", "one")
    assert desk.node("one2").each == "connected_components.blobs"
