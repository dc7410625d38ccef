"""`record`: its values, its verdicts, and what it does with missing ones."""

import json

import numpy as np
import pytest

import pixloom as px
from tests.kernels.tables.tables import NoRows, load, parts, result
from tests.support import samples

T = parts(6)
CIRCLES = {"x": np.array([5, 6], np.int32), "radius": np.array([0.7, 9], np.float32)}


def test_limits_are_inclusive_and_tunable(tmp_path):
    params = {
        "values": ["radius", "holes = count()", "level = 2 * value"],
        "low": [0.7, 2],
        "high": [0.7],
    }
    run, graph = load(
        tmp_path, "record", params, radius=CIRCLES, holes=CIRCLES, level=np.uint8(200)
    )
    row = run()
    assert row.dtype.names == ("radius", "radius_pass", "holes", "holes_pass", "level", "pass")
    assert row.tolist() == [(np.float32(0.7), True, 2, True, 400, True)]
    model = graph.model
    graph.set("node.low", [0.7, 3])
    assert run()[["radius_pass", "holes_pass", "pass"]].tolist() == [(True, False, False)]
    assert graph.model is model


def test_missing_values_fail(tmp_path):
    params = {"values": ["x", "class", "code"], "high": [100]}
    none = NoRows(T)
    (row,) = result(tmp_path, "record", params, x=NoRows(CIRCLES), code=none, **{"class": none})
    assert np.isnan(row["x"])
    assert row.tolist()[1:] == (False, "", "", False)


@pytest.mark.parametrize(
    ("value", "source", "cell", "passes"),
    [
        ("it = code", {"code": ["A,1"]}, "A,1", True),
        ("it = code", {"code": [""]}, "", False),
        ("it = class", T, T["class"][0], True),
        ("it = x", NoRows(CIRCLES), np.nan, False),
        ("it = not x > 9", NoRows(CIRCLES), False, False),
        ("it = all(radius < 5)", CIRCLES, False, False),
        ("it = count() == 0", NoRows(CIRCLES), True, True),
        ("it", np.float32("nan"), np.nan, False),
    ],
)
def test_a_value_without_limits(tmp_path, value, source, cell, passes):
    row = result(tmp_path, "record", {"values": [value]}, "reference", it=source)
    np.testing.assert_equal(row.tolist(), [(cell, passes)])


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"values": ["it"]}, "unknown column 'it'.*the table has id, width"),
        ({"values": ["pass"]}, "the name 'pass' is taken"),
        ({"values": ["it = id"], "low": [1, 2]}, "node.low: has more limits"),
        ({"values": ["it = code"], "high": [1]}, "node.high: 'it' is no number"),
        ({"values": ["it = id"], "low": [2], "high": [1]}, "low is above high"),
    ],
)
def test_refusals(tmp_path, params, message):
    with pytest.raises(px.PixloomError, match=message):
        result(tmp_path, "record", params, "reference", it=T)


def test_the_example_of_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(samples("tables.md", "python")[0], names)  # noqa: S102
    assert names["row"]["scratches_pass"]
    assert not names["row"]["longest_pass"]


def test_a_faulty_limit_is_the_only_fault(tmp_path):
    nodes = {
        "number": {"kernel": "count_pixels", "in": {"src": "mask"}},
        "row": {
            "kernel": "record",
            "params": {"values": ["area"], "low": ["n/a"]},
            "in": {"area": "number.dst"},
        },
    }
    tree = {"format": 1, "inputs": {"mask": {}}, "nodes": nodes}
    tree["outputs"] = {"row": {"from": "row.dst"}}
    (path := tmp_path / "a.graph.json").write_text(json.dumps(tree))
    (fault,) = px.validate(path)
    assert "row.low: needs a number" in str(fault)
