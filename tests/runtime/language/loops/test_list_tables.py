"""Cells that hold lists and texts pass through kernels, back ends, model files and outlets."""

import csv
import json

import numpy as np
import pytest

import pixloom as px
from tests.loops import run_everywhere
from tests.support import noise, pixloom, run_kernel, write, write_kernels

SRC = noise((40, 90))
SOURCE = """
from pixloom.kernels.tables.operations import filter_table, join_tables, sort_table

class Spot(NamedTuple):
    x: px.s32
    level: px.f64

@px.loop
def spots(src: px.Image[px.u8], rows: int = 2) -> px.Table:
    table = px.table((rows, 3), y=px.s16, spots=list[Spot], name=str, first=list[px.u8])
    found = px.list(Spot)
    for y, line in enumerate(src):
        found.clear()
        for x, value in enumerate(line):
            if value % 32 == 7:
                found.append(Spot(x, value / 2))
        table.append(y=y, spots=found, name="", first=line[: y % 3])
        if y % 2:
            table[y].name = '=é, "odd"'
    return table

@px.loop
def longest_first(src: px.Table) -> px.Table:
    table = px.table(px.capacity(src), y=px.s16, total=px.s32, spots=list[Spot])
    for row in src:
        total = 0
        for spot in row.spots:
            total += spot.x
        table.append(row, total=total + len(row.name))
    table.sort(key=lambda row: len(row.spots), reverse=True)
    return table

@px.host(gives=lambda src: px.table(1, spots=list[Spot], name=str))
def on_host(src: px.Table) -> px.Table:
    return [(row["spots"][::-1], row["name"].upper()) for row in src] + [([(1.5, 2)], "end")]

class Tables(NamedTuple):
    chosen: px.Table
    longest: px.Table

@px.kernel
def chain(src: px.Image[px.u8], rows: int = 2) -> Tables:
    table = spots(src, rows)
    chosen = sort_table(join_tables(table, filter_table(table, "y", 38)), "y")
    return Tables(chosen, longest_first(table))

@px.kernel
def hosted(src: px.Image[px.u8]) -> px.Table:
    return on_host(spots(src))
"""
ROWS = [
    (
        y,
        [(x, v / 2) for x, v in enumerate(line) if v % 32 == 7],
        '=é, "odd"' * (y % 2),
        line[: y % 3],
    )
    for y, line in enumerate(SRC.tolist())
]
CHOSEN = sorted(ROWS + ROWS[38:], key=lambda row: -row[0])


def _plain(table):
    return [tuple(getattr(cell, "tolist", lambda c=cell: c)() for cell in row) for row in table]


@pytest.mark.parametrize("backend", ["native", "reference"])
def test_lists_follow_their_rows(tmp_path, backend):
    write_kernels(tmp_path, SOURCE)
    found = run_kernel("workspace:chain", {"src": SRC}, folder=tmp_path, backend=backend)
    assert _plain(found["chosen"]) == CHOSEN
    totals = [(y, sum(x for x, _ in s) + len(name.encode()), s) for y, s, name, _ in ROWS]
    assert _plain(found["longest"]) == sorted(totals, key=lambda row: -len(row[2]))
    hosted = run_kernel("workspace:hosted", {"src": SRC}, folder=tmp_path, backend=backend)["dst"]
    expected = [(spots[::-1], name.upper()) for _, spots, name, _ in ROWS]
    assert _plain(hosted) == [*expected, ([(2, 2.0)], "end")]


@pytest.mark.long
def test_files_show_the_lists_and_emitted_code_agrees(tmp_path):
    write_kernels(tmp_path, SOURCE)
    np.save(tmp_path / "in.npy", SRC)
    nodes = {"n": {"kernel": "workspace:chain", "params": {"rows": 400}, "in": {"src": "src"}}}
    write(
        tmp_path,
        "g.graph.json",
        inputs={"src": {}},
        nodes=nodes,
        outputs={"t": {"from": "n.chosen"}},
    )
    program = write(
        tmp_path, "p.program.json", inlets={"src": {"path": "in.npy"}},
        nodes={"g": {"graph": "g", "in": {"src": "src"}}},
        outlets={"rows": {"from": "g.t", "type": "csv"}},
    )  # fmt: skip
    done = pixloom("run", program, "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    with (tmp_path / "out" / "rows.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [json.loads(row["spots"]) for row in rows] == [[*map(list, r[1])] for r in CHOSEN]
    done = pixloom("build", program, "--check")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("px.list(name=str)", "only a px.table can hold"),
        ("table.pop()", "can't lose rows"),
        ("table.append(name=3)", "takes a list"),
        ("for i in px.rows(9): table.append(name='a')", "can't add to a table with lists"),
    ],
)
def test_a_mistake_is_named(tmp_path, line, message):
    source = "@px.loop\ndef own(src: px.Mask) -> px.Table:\n table = px.table(9, name=str)\n"
    with pytest.raises(px.DocumentError, match=f"own.py:7: .*{message}"):
        run_everywhere(tmp_path, f"{source} {line}\n return table", {"src": SRC})
