"""Table kernels against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pixloom as px
from tests.kernels.measuring import EMPTY, ROWS
from tests.kernels.tables.tables import result
from tests.support import noise


def test_filter_and_sort(run):
    x, area = ROWS["x"], ROWS["area"]
    inside = (area >= 5) & (area <= 11)
    for invert in (False, True):
        found = run("filter_table", {"low": 5, "high": 11, "invert": invert}, src=ROWS)["dst"]
        assert_array_equal(found["x"], x[inside != invert])
    assert_array_equal(run("sort_table", src=ROWS)["dst"]["x"], x[np.argsort(-area, kind="stable")])
    found = run("sort_table", {"descending": False, "limit": 9}, src=ROWS)["dst"]
    assert_array_equal(found["x"], x[np.argsort(area, kind="stable")[:9]])
    assert not len(run("sort_table", src=EMPTY)["dst"])


@pytest.mark.parametrize(("descending", "backend"), [(False, "native"), (True, "reference")])
def test_texts_and_labels_sort_by_their_characters(tmp_path, descending, backend):
    texts = [
        "part 10",
        "part 1",
        "",
        "Zebra",
        "part 1",
        "part 100 left",
        "part 100 lefT",
        "möwe",
        "mz",
    ]
    table = {"id": np.arange(len(texts), dtype=np.int32), "code": texts}
    for formula, keys in (("code", texts), ("'zam'[id % 3]", "zam" * 3)):
        params = {"column": formula, "descending": descending}
        found = result(tmp_path, "sort_table", params, backend, src=table)["id"]
        assert found.tolist() == sorted(range(len(texts)), key=keys.__getitem__, reverse=descending)


def test_columns_and_rows(run):
    assert run("select_columns", {"columns": ["y", "x"]}, src=ROWS)["dst"].tolist() == list(
        zip(ROWS["y"], ROWS["x"], strict=True)
    )
    found = run("scale_column", {"column": "x", "name": "mm", "scale": 0.1, "offset": 2}, src=ROWS)
    assert_array_equal(found["dst"]["mm"], ROWS["x"] * 0.1 + 2)
    assert_array_equal(run("join_tables", a=ROWS, b=ROWS)["dst"]["y"], np.tile(ROWS["y"], 2))
    assert run("count_rows", src=ROWS)["dst"] == 77
    for row, expected in ((2, ROWS["x"][2]), (-1, ROWS["x"][-1]), (77, -5), (-78, -5)):
        assert run("pick_cell", {"row": row, "missing": -5}, src=ROWS)["dst"] == np.float32(
            expected
        )
    vector = noise(9, "uint16")
    assert run("to_table", src=vector)["dst"].tolist() == list(enumerate(vector))


def test_column_statistics(run):
    for column in ("area", "x"):
        values = ROWS[column][~np.isnan(ROWS[column])]
        expected = [f(values) for f in (len, np.sum, np.mean, np.std, np.min, np.median, np.max)]
        assert_allclose(
            run("column_statistics", {"column": column}, src=ROWS)["dst"].item(), expected
        )
    assert_array_equal(run("column_statistics", src=EMPTY)["dst"].item(), [0, 0] + [np.nan] * 5)


@pytest.mark.parametrize(
    ("kernel", "params", "inputs", "message"),
    [
        (
            "filter_table",
            {"column": "size"},
            {"src": ROWS},
            "node.column: unknown column 'size'; the table has x, area, y",
        ),
        (
            "draw_boxes",
            {},
            {"src": noise((3, 3)), "boxes": ROWS},
            "node.boxes: unknown column 'left'",
        ),
        (
            "join_tables",
            {},
            {"a": ROWS, "b": {"x": [1], "z": [1]}},
            "node.b: needs the columns of a",
        ),
        ("filter_table", {"low": 3, "high": 2}, {"src": ROWS}, "is above high"),
    ],
)
def test_refusals(run, kernel, params, inputs, message):
    with pytest.raises(px.PixloomError, match=message):
        run(kernel, params, **inputs)
