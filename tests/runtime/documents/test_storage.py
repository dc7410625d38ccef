"""Documents open and save whole, and edits keep their wires."""

import json

import pytest

from pixloom.runtime.documents import edits, storage
from pixloom.runtime.documents.document import BlockId
from tests.support import write


def test_a_faulty_document_is_edited_and_saved_whole(tmp_path):
    tree = {"nodes": {"a": {"kernel": 7, "odd": [1]}, "b": "junk"}, "später": {"x": None}}
    path = write(tmp_path, "g.graph.json", **tree)
    document = storage.read(path)
    assert len(document.faults) == 4
    storage.save(edits.move(document, {BlockId("nodes", "a"): (3, 4)}))
    assert json.loads(path.read_bytes()) == {"format": 1, **tree, "layout": {"a": [3, 4]}}


def test_one_change_is_one_line(example):
    document = storage.read(example / "edges.graph.json")
    before = storage.render(document).splitlines()
    after = storage.render(edits.set_parameter(document, "blur", "size", 7)).splitlines()
    assert sum(a != b for a, b in zip(before, after, strict=True)) == 1


def test_a_failed_save_keeps_the_old_file(example, monkeypatch):
    path = example / "edges.graph.json"
    content, files = path.read_bytes(), set(example.iterdir())

    def full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        storage.save(edits.put(storage.read(path), ("note",), "new"))
    assert (path.read_bytes(), set(example.iterdir())) == (content, files)


def test_rename_and_remove_follow_the_wires(example):
    document = storage.read(example / "upsample.graph.json")
    renamed = edits.rename(document, BlockId("nodes", "up"), "倍")
    assert renamed.sinks["result"].source == "倍.dst"
    assert renamed.diagram.layout["倍"] == (260, 0)
    removed = edits.remove(renamed, [BlockId("nodes", "倍")])
    assert removed.wires == []
    assert list(removed.diagram.layout) == ["image", "result"] == [b.name for b in removed.blocks]
