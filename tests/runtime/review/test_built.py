"""`pixloom check --target`: a real build gives what was accepted from Python."""

import json
import shutil
from xml.etree import ElementTree

import pytest

from tests.batches import stack
from tests.support import long_but, write, write_kernels

KERNELS = """
@px.loop
def notes(src: px.Image[px.u8]) -> px.Table:
    found = px.table(10, share=px.f32, is_odd=px.bool, label=["=1+1", "кот"], seen=list[px.f32])
    seen = px.list(px.f32, capacity=4)
    for x in range(src[0, 0] % 4):
        seen.append(x / 3)
        found.append(share=x / 3, is_odd=x % 2 == 1, label=x % 2, seen=seen)
    return found
"""


@pytest.mark.parametrize("target", long_but(["host", "a53-linux"], "host"))
def test_a_build_is_checked_on_every_sample(station, target):
    if target != "host" and not (
        shutil.which("qemu-aarch64") or shutil.which("qemu-aarch64-static")
    ):
        pytest.skip("qemu-user isn't installed")
    station("check", "--accept")
    station.add("b.png", 7)
    (station.folder / "parts" / "a.png").write_text("no picture")
    status, said = station("check", "--target", target, "--junit", station.folder / "j.xml")
    assert status == 1 and f"2 of 4 samples are as expected on {target}" in said
    assert "b.png:" in said and "result.size is 24.5, and should be 18.0" in said
    (suite,) = ElementTree.parse(station.folder / "j.xml").getroot()
    assert suite.get("name") == f"judge.{target}"
    assert [[child.tag for child in case] for case in suite] == [["error"], ["failure"], [], []]


def test_frames_state_and_tables_with_lists(station):
    write_kernels(station.folder, KERNELS)
    stack(station.folder / "pages.tif", [1, 3, 0, 2])
    write(
        station.folder,
        station.file.name,
        inlets={"photo": {"path": "pages.tif"}},
        nodes={
            "last": {"kernel": "delay", "in": {"src": "photo"}},
            "notes": {"kernel": "workspace:notes", "in": {"src": "last.dst"}},
        },
        outlets={"last": {"from": "last.dst"}, "notes": {"from": "notes.dst", "type": "csv"}},
    )
    status, said = station("check", "--accept")
    assert status == 0 and "=1+1" in json.dumps(station.saved()), said
    status, said = station("check", "--target", "host")
    assert status == 0 and "4 of 4" in said, said
