"""`read_table` in graphs, model files and batches."""

import cv2
import numpy as np
import pytest

import pixloom as px
from pixloom.runtime.model.archive import open_file, pack
from tests.support import pixloom, write

NODES = {"sizes": {"kernel": "read_table", "params": {"file": "sizes.csv"}}}
SIZES = "Sizes\n\nname;area (mm²);count\nMöwe;1,5;3\n=cat;;4\n"


def test_it_travels_in_a_model_file(tmp_path):
    (tmp_path / "sizes.csv").write_text(SIZES)
    path = write(tmp_path, "t.graph.json", nodes=NODES, outputs={"out": {"from": "sizes.dst"}})
    (tmp_path / "t.pxm").write_bytes(pack(*open_file(path)))
    (tmp_path / "sizes.csv").unlink()
    for backend in ("native", "reference"):
        table = px.load(tmp_path / "t.pxm", backend=backend).run()["out"]
        assert table.dtype.names == ("name", "area (mm²)", "count")
        np.testing.assert_equal(table.tolist(), [("Möwe", 1.5, 3), ("=cat", np.nan, 4)])


def test_a_fault_names_the_node_and_the_file(tmp_path):
    (tmp_path / "sizes.csv").write_text("a;b\n1;1,234\n")
    with pytest.raises(px.DocumentError, match=r"sizes\.file: sizes\.csv: line 2: '1,234'"):
        px.load(write(tmp_path, "t.graph.json", nodes=NODES))


@pytest.mark.long
def test_a_folder_gives_one_csv_with_empty_cells_for_missing_values(tmp_path):
    (tmp_path / "sizes.csv").write_text("area;name\n9;small\n16;large\n")
    (tmp_path / "in").mkdir()
    for side in (0, 3, 4):
        cv2.imwrite(tmp_path / "in" / f"{side}.png", np.pad(np.full((side, side), 255, "u1"), 2))
    nodes = NODES | {
        "find": {"kernel": "connected_components", "in": {"src": "image"}},
        "named": {
            "kernel": "join_by_key",
            "params": {"key": ["area"]},
            "in": {"a": "find.blobs", "b": "sizes.dst"},
        },
        "row": {
            "kernel": "record",
            "params": {"values": ["area", "name"], "low": [10]},
            "in": {"area": "named.dst", "name": "named.dst"},
        },
    }
    path = write(
        tmp_path, "t.program.json", inlets={"image": {"path": "in"}}, nodes=nodes,
        outlets={"parts": {"from": "row.dst", "type": "csv"}},
    )  # fmt: skip
    assert pixloom("run", path, "--out", tmp_path / "out").returncode == 0
    lines = (tmp_path / "out" / "parts.csv").read_text().splitlines()
    assert [line.split(",")[3:] for line in lines] == [
        ["area", "area_pass", "name", "pass"],
        ["", "0", "", "0"],
        ["9.0", "0", "small", "0"],
        ["16.0", "1", "large", "1"],
    ]


def test_emitted_code_has_room_for_another_column(tmp_path):
    (tmp_path / "sizes.csv").write_text(SIZES.replace("Möwe", "M"))
    more = {"formula": "`area (mm²)` / count"}
    nodes = NODES | {"more": {"kernel": "add_column", "params": more, "in": {"src": "sizes.dst"}}}
    cv2.imwrite(tmp_path / "a.png", np.zeros((2, 2), np.uint8))
    path = write(
        tmp_path, "t.program.json", inlets={"image": {"path": "a.png"}}, nodes=nodes,
        outlets={"sizes": {"from": "more.dst", "type": "csv"}},
    )  # fmt: skip
    done = pixloom("build", path, "--out", tmp_path / "out", "--check")
    assert done.returncode == 0, done.stdout + done.stderr
