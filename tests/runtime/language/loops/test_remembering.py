"""A remembered trace is the one that parsing would give, and no edit leaves a stale one."""

import json
import sys
import textwrap

import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.documents.workspace import Workspace
from pixloom.runtime.ir.digest import digest
from pixloom.runtime.language.loops import dependencies, remembering, tracing
from pixloom.runtime.model.validation import analyse
from tests.support import EXAMPLE

KERNEL = """
import pixloom as px

from . import _parts
from ._parts import KIND, Pair, _step, plain


@px.loop
def total(src: px.Image[px.u8]) -> px.Scalar[px.s32]:
    pairs = px.list(Pair)
    pairs.append((300, 1))
    small: KIND = 200
    return _step(src[0, 0]) + plain() + _parts.EXTRA[0] + pairs[0].a + small + 1000
"""
PARTS = """
from __future__ import annotations
from typing import NamedTuple

import pixloom as px

GAIN, OFFSET, EXTRA, KIND, FIELD = 2, 10, [100], px.s16, px.s32


class Pair(NamedTuple):
    a: FIELD
    b: px.s32


@px.loop
def _step(value):
    return value * GAIN


def plain():
    return OFFSET + 0
"""
TOTAL = 2 + 10 + 100 + 300 + 200 + 1000


@pytest.fixture
def parses(monkeypatch, tmp_path):
    """The names of the functions that are parsed, from an empty cache."""
    monkeypatch.setenv("PIXLOOM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(remembering, "_calls", {})
    names, parse = [], tracing._parse
    monkeypatch.setattr(tracing, "_parse", lambda s, *rest: names.append(s.name) or parse(s, *rest))
    return names


def total(folder, kernel=KERNEL, parts=PARTS, before=None):
    (folder / "kernels").mkdir(exist_ok=True)
    (folder / "kernels/total.py").write_text(kernel)
    (folder / "kernels/_parts.py").write_text(parts)
    nodes = {"sum": {"kernel": "workspace:total", "in": {"src": "image"}}}
    if before:
        nodes["first"] = {"kernel": before, "in": {"src": "image"}}
        nodes["sum"]["in"]["src"] = "first.dst"
    inputs, outputs = {"image": {"dtype": "u8", "channels": 1}}, {"n": {"from": "sum.dst"}}
    graph = {"format": 1, "inputs": inputs, "nodes": nodes, "outputs": outputs}
    (folder / "g.graph.json").write_text(json.dumps(graph))
    loaded = px.load(folder / "g.graph.json", backend="reference")
    return int(loaded.run({"image": np.ones((2, 2), np.uint8)})["n"])


def test_a_call_is_parsed_once_whatever_feeds_it(tmp_path, parses):
    assert total(tmp_path, before="invert") == TOTAL + 2 * 253
    remembering._calls.clear()  # as in another process
    assert total(tmp_path, before="erode") == TOTAL
    assert parses == ["total"]


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [
        ("+ 1000", "+ 1001", 1),
        ("value * GAIN", "value * GAIN + 5", 5),
        ("= 2, 10,", "= 3, 10,", 1),
        ("= 2, 10,", "= 2, 17,", 7),
        ("OFFSET + 0", "OFFSET + 4", 4),
        ("[100]", "[109]", 9),
        ("px.s16, px.s32", "px.s8, px.s32", 127 - 200),
        ("px.s16, px.s32", "px.s16, px.u8", 255 - 300),
    ],
)
def test_each_edit_shows(tmp_path, old, new, change):
    # Without the module as a whole, so that each way to a name is tried by itself.
    kernel = KERNEL if old == "[100]" else KERNEL.replace("_parts.EXTRA[0]", "100")
    assert total(tmp_path, kernel) == TOTAL
    assert dependencies.digest(Workspace(tmp_path).kernel("workspace:total"))
    assert total(tmp_path, kernel.replace(old, new), PARTS.replace(old, new)) == TOTAL + change


def test_a_constant_that_is_changed_in_place_shows(tmp_path):
    assert total(tmp_path) == TOTAL
    function = Workspace(tmp_path).kernel("workspace:total").function
    sys.modules[function.__module__].__dict__["_parts"].EXTRA[0] += 3
    assert total(tmp_path) == TOTAL + 3


@pytest.mark.parametrize(
    "body",
    [
        "return int(open(FILE).read())",
        "return int(Path(FILE).read_text())",
        "return int(np.loadtxt(FILE))",
        "import pathlib\nreturn int(pathlib.Path(FILE).read_text())",
    ],
)
@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_helper_that_reads_a_file_is_never_remembered(tmp_path, body):
    file, kernel = tmp_path / "offset.txt", KERNEL.replace("_parts.EXTRA[0]", "100")
    parts = PARTS.replace("    return OFFSET + 0", textwrap.indent(body, "    "))
    parts += f"\nimport numpy as np\nfrom pathlib import Path\nFILE = {str(file)!r}\n"
    for offset in (10, 11):
        file.write_text(str(offset))
        assert total(tmp_path, kernel, parts) == TOTAL - 10 + offset


def test_a_damaged_file_costs_only_a_parse(tmp_path, parses):
    total(tmp_path)
    for file in (tmp_path / "cache/traces").iterdir():
        file.write_bytes(file.read_bytes()[:-50])
    remembering._calls.clear()
    assert total(tmp_path) == TOTAL
    assert parses == ["total"] * 2


def test_a_trace_from_disk_equals_one_on_the_real_arguments(parses, monkeypatch):
    def traced():
        workspace = Workspace(EXAMPLE)
        model = analyse(workspace.open(EXAMPLE / "track_colour.program.json"), workspace).model
        checks = [check for record in model.traces.values() for check in record.checks]
        exprs = [tensor.expr for tensor in model.tensors.values()]
        return digest([*exprs, *(c.condition for c in checks)]), [c[1:] for c in checks]

    traced()
    remembering._calls.clear()
    parses.clear()
    from_disk = traced()
    assert not parses
    monkeypatch.setattr(dependencies, "digest", lambda *values: None)
    assert traced() == from_disk
    assert parses
