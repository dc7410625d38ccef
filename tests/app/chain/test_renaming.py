"""Renames in the real window, and the documents that follow them."""

import json

import pytest

import pixloom as px


@pytest.mark.long
def test_renames_reach_what_uses_them(start, example):
    for document in example.glob("*.json"):  # the others take long to validate
        if not document.name.startswith(("upsample.", "edges.")):
            document.unlink()
    user = start(example, "upsample.program.json", "upsample.graph.json")
    user.select("result")
    user.set("name", "larger")
    program = user.project.open(example / "upsample.program.json")
    assert program.document.sinks["image_out"].source == "process.larger"
    user.keys("Ctrl+Z")
    assert not program.modified
    user.keys("Ctrl+Shift+Z")

    user.rename("upsample.graph.json", "edges")
    assert "exists already" in user.dialog().refusal.text()
    user.answer("grow")
    (example / "upsample.program.expected.json").write_text("{}")
    user.rename("upsample.program.json", "main")
    assert [path.name for path in example.glob("*.expected.json")] == ["main.program.expected.json"]
    user.rename("kernels/upsample.py", "twice")
    assert px.validate(example) == []  # whole on disk, without the edit that is still unsaved
    assert "larger" not in (example / "main.program.json").read_text()
    user.keys("Ctrl+Z")
    assert user.document.diagram.nodes["up"].kernel == "workspace:twice"
    user.keys("Ctrl+Shift+Z")

    user.open("main.program.json")
    user.select("image_out")
    user.set("name", "big")
    user.open("kernels/twice.py")
    assert user.faults == []
    source = user.page.text.source.replace("src", "small")
    user.page.text.replace_source(source)
    user.keys("Ctrl+S")
    assert user.faults == []
    user.write_code("def twice", "def double")
    user.keys("Ctrl+S")
    assert user.faults == []
    user.keys("Ctrl+S")
    assert px.validate(example) == []
    node = json.loads((example / "grow.graph.json").read_text())["nodes"]["up"]
    assert node == {"kernel": "workspace:double", "in": {"small": "image"}}
    panes = json.loads((example / "upsample.app.json").read_text())["display"]["panes"]
    assert [pane["show"] for pane in panes] == ["main.image_in", "main.big"]


def test_taps_follow_renames(start, example):
    taps = {
        "upsample.graph.json": "up.dst",
        "upsample.program.json": "process.up.dst",
        "upsample.app.json": "upsample.process.up.dst",
    }
    for name, tap in taps.items():
        tree = json.loads((example / name).read_text()) | {"emit": {"taps": [tap]}}
        (example / name).write_text(json.dumps(tree))
    user = start(example, "upsample.graph.json")

    def tapped():
        return [tap for d in user.project.documents().values() for tap in d.body.emit.taps]

    user.select("up")
    user.set("name", "grow")
    assert sorted(tapped()) == ["grow.dst", "process.grow.dst", "upsample.process.grow.dst"]
    user.keys("Ctrl+Z")
    assert not any(file.modified for file in user.project.files)
    (example / "upsample.program.expected.json").write_text("{}")
    user.rename("upsample.program.json", "main")
    assert [path.name for path in example.glob("*.expected.json")] == ["main.program.expected.json"]
    assert sorted(tapped()) == ["main.process.up.dst", "process.up.dst", "up.dst"]
