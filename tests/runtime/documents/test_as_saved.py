"""Files as people save and type them mean the same, and malformed ones get a line and a cause."""

import json
import os

import pytest

import pixloom as px
from tests.support import assert_same, noise, run_kernel, write_kernels

KERNEL = """
@px.loop
def 反転(src: px.Image[px.u8], größe: int = 1) -> px.Image[px.u8]:
    \"""Обратный.\"""
    dst = px.empty_like(src)
    for y in range(src.height):
        for x in range(src.width):
            dst[y, x] = 255 - src[y, x] - größe
    return dst
"""
DOCUMENTS = {
    "ölçü.graph.json": {
        "inputs": {"صورة": {}},
        "variables": {"уровень": {"dtype": "s32", "value": 0}},
        "nodes": {"节点": {"kernel": "workspace:反転", "in": {"src": "صورة", "größe": "уровень"}}},
        "outputs": {"फल": {"from": "节点.dst"}},
    },
    "my program.program.json": {
        "inlets": {"εικόνα": {"path": "사진 1.pgm"}},
        "nodes": {"use": {"graph": "ölçü", "in": {"صورة": "εικόνα"}}},
        "outlets": {"결과": {"from": "use.फल"}},
    },
    "all.app.json": {
        "programs": ["my program"],
        "display": {"panes": [{"show": "my program.결과", "at": [4.0, 0]}]},
    },
}


@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-8", "\r"), ("utf-16", "\r\n")],
)
def test_any_script_mark_and_line_end_mean_the_same(tmp_path, encoding, newline):
    image, source = noise((3, 4)), write_kernels(tmp_path, KERNEL, "ядра")
    (tmp_path / "사진 1.pgm").write_bytes(b"P5 4 3 255\n" + image.tobytes())
    source.write_text(source.read_text("utf-8"), encoding.replace("16", "8"), newline=newline)
    for name, tree in DOCUMENTS.items():
        text = json.dumps({"format": 1} | tree, indent="\t", ensure_ascii=False)
        (tmp_path / name).write_text(text, encoding, newline=newline)
    assert px.validate(str(tmp_path)) == []
    assert_same(px.load(tmp_path / "my program.program.json").run(), {"결과": 255 - image})


@pytest.mark.parametrize("kind", ["graph", "program", "app"])
@pytest.mark.parametrize(
    ("third", "cause"),
    [
        (b'"emit": {"out": "a",}', "remove the comma before this }"),
        (b'// "emit": {}', "no comments"),
        (b"'emit': {}", "straight double quotes"),
        ('"note": “a”'.encode(), "straight double quotes"),
        (rb'"emit": {"out": "C:\Users"}', "in a path, write /"),
        (b'"note": "a" "emit": {}', "Expecting ',' delimiter"),
        (b'"note": "caf\xe9"', "save it as UTF-8"),
        (b'"format": 1', "'format' stands twice"),
        (rb'"note": "{\"out\": ", "emit": {"out": "a", "\u006fut": "b"}', "'out' stands twice"),
    ],
)
def test_a_malformed_document_gets_its_line_and_cause(tmp_path, kind, third, cause):
    (path := tmp_path / f"a.{kind}.json").write_bytes(b'{\r\n"format": 1,\r\n' + third + b"\r\n}")
    (fault,) = px.validate(path)
    assert fault.line == 3 and cause in fault.message


def test_a_quick_edit_of_an_imported_neighbour_is_seen(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    source = """
        from . import steps

        @px.kernel
        def step(src: px.Image[px.u8]) -> px.Image[px.u8]:
            return src * 0 + steps.STEP
    """
    write_kernels(tmp_path, source)
    for step in (1, 2):
        os.utime(write_kernels(tmp_path, f"STEP = {step}", "steps"), (1, 1))
        assert run_kernel("workspace:step", {"src": noise((1, 1))}, None, tmp_path)["dst"] == step
