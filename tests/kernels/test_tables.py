"""Table kernels against NumPy, and drawing against OpenCV and scikit-image."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import draw

import pixloom as px
from tests.kernels.measuring import run_on_tables
from tests.support import noise

RANDOM = np.random.default_rng(0)
ROWS = {"x": RANDOM.uniform(500, 900, 77), "area": RANDOM.integers(0, 20, 77) * 1.0}
ROWS["y"] = 3e-5 * ROWS["x"] ** 3 - ROWS["x"] + RANDOM.normal(size=77)
ROWS["area"][[3, 40]] = np.nan
EMPTY = {name: [] for name in ROWS}


@pytest.fixture
def run(tmp_path):
    return lambda kernel, params=None, **inputs: run_on_tables(tmp_path, kernel, params, **inputs)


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


@pytest.mark.parametrize("degree", [0, 1, 3, 6])
def test_polynomial_fit(run, degree):
    found = run("polynomial_fit", {"degree": degree}, src=ROWS)
    expected = np.polynomial.Polynomial.fit(ROWS["x"], ROWS["y"], degree)
    *coefficients, rms, points = found["fit"].item()
    assert_allclose(coefficients, expected.convert().coef, rtol=1e-6)
    assert (rms, points) == pytest.approx((np.std(expected(ROWS["x"]) - ROWS["y"]), 77))
    curve = found["curve"]
    assert_allclose(curve["y2"], expected(curve["x2"].astype(float)), rtol=1e-5)
    assert_allclose([curve["x1"][0], curve["x2"][-1]], [ROWS["x"].min(), ROWS["x"].max()])


@pytest.mark.parametrize(
    "rows", [EMPTY, {"x": [4, 4, 4], "y": [1, 2, 3]}, {"x": [1, 2], "y": [1, 5]}]
)
def test_too_few_points_give_no_fit(run, rows):
    assert [len(table) for table in run("polynomial_fit", {"degree": 2}, src=rows).values()] == [
        0,
        0,
    ]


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


BLACK = np.zeros((60, 81), np.uint8)
WHITE = {"colour": [255]}
WILD = [np.nan, np.inf, 1e30, -1e30]


def test_boxes(run):
    boxes = {
        "left": [5, 70, -9, *WILD],
        "top": [7, 50, -9, 0, 0, 0, 0],
        "width": [20, 30, 12] + [5] * 4,
        "height": [9, 30, 12] + [5] * 4,
    }
    for thickness in (1, 0):
        expected = np.dstack([noise(BLACK.shape)] * 3)
        for box in list(zip(*boxes.values(), strict=True))[:3]:
            cv2.rectangle(expected, box, (0, 255, 0), thickness or -1)
        found = run("draw_boxes", {"thickness": thickness}, src=noise(BLACK.shape), boxes=boxes)
        assert_array_equal(found["dst"], expected)


def test_points_and_circles(run):
    rows = {
        "x": [10, 79, 40, *WILD],
        "y": [12, 1, 55, 0, 0, 0, 0],
        "radius": [6, 9, 20, 1, 1, 1, 1],
    }
    dots, rings = BLACK.copy(), BLACK.copy()
    for x, y, radius in list(zip(*rows.values(), strict=True))[:3]:
        dots[draw.disk((y, x), 3.001, shape=BLACK.shape)] = 255
        rings[draw.disk((y, x), radius + 1.001, shape=BLACK.shape)] = 255
        rings[draw.disk((y, x), radius - 0.999, shape=BLACK.shape)] = 0
    assert_array_equal(
        run("draw_points", WHITE | {"radius": 3}, src=BLACK, points=rows)["dst"], dots
    )
    assert_array_equal(run("draw_circles", WHITE, src=BLACK, circles=rows)["dst"], rings)
    found = run("draw_points", {"radius": 3}, src=np.zeros((60, 81, 4), "f4"), points=rows)["dst"]
    assert_array_equal(found, (dots > 0)[:, :, None] * np.array([1, 0, 0, 1]))


def test_lines(run):
    ends = [(3, 4, 70, 31), (50, 58, 41, 3), (9, 40, 9, 40), (-1000000, 50, 1000000, 50)]
    lines = dict(zip(("x1", "y1", "x2", "y2"), np.array([*ends, WILD]).T, strict=True))
    expected = BLACK.copy()
    for line in ends:
        cv2.line(expected, line[:2], line[2:], 255)
    assert_array_equal(
        run("draw_lines", WHITE | {"thickness": 1}, src=BLACK, lines=lines)["dst"], expected
    )
    thick = run("draw_lines", WHITE | {"thickness": 5}, src=BLACK, lines=lines)["dst"]
    assert_array_equal(thick > 0, ndimage.distance_transform_edt(expected == 0) <= 2.5)
