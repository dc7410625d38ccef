"""`draw` against shapes that scikit-image and SciPy draw on a finer grid."""

import itertools

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import measure

import pixloom as px
from pixloom.kernels.drawing._palettes import GREEN, MISSING, RED
from pixloom.runtime.media.display_kernels import LABEL_COLOURS
from tests.kernels.cases import shapes
from tests.kernels.compare import chain
from tests.support import assert_same, load_kernel, noise, write, write_kernels

BLACK = np.zeros((48, 61), np.float32)
FINE = 6
Y, X = (np.indices(np.multiply(BLACK.shape, FINE)) + 0.5) / FINE - 0.5
WILD = [np.nan, np.inf, -1e30]
STAR = [(30.3, 2.5), (37, 20.2), (70, 22), (40.5, 30), (44, 55), (28, 33), (-6, 41.7), (21, 21)]


def area(inside):
    return inside.reshape(len(BLACK), FINE, -1, FINE).mean((1, 3))


def near_path(points, reach):
    inside = np.zeros(X.shape, bool)
    for (x1, y1), (x2, y2) in itertools.pairwise(points):
        dx, dy = x2 - x1, y2 - y1
        along = np.clip(((X - x1) * dx + (Y - y1) * dy) / max(dx * dx + dy * dy, 1e-9), 0, 1)
        inside |= np.hypot(X - x1 - along * dx, Y - y1 - along * dy) <= reach
    return inside


def assert_covers(found, inside, worst=0.3):
    """Cover follows from distance, so it is furthest from the true area at a sharp corner."""
    error = abs(found - area(inside))
    assert error.max() <= worst
    assert error.sum() <= 0.04 * area(inside).sum()


def drawn(run, table, thickness, **params):
    params |= {"colour": [255], "thickness": thickness}
    return run("draw", params, src=BLACK, shapes=table)["dst"]


def rows(names, *values):
    """These rows, and then some that can't be drawn."""
    values = [*values, *([wild] * len(values[0]) for wild in WILD)]
    return dict(zip(names.split(), np.transpose(values), strict=True))


@pytest.mark.parametrize("thickness", [0, 0.5, 3])
def test_circles(run, thickness):
    circles = [(20.3, 19.6, 11.2), (58, 44, 9), (-500, 20, 503)]
    inside = np.zeros(X.shape, bool)
    for x, y, radius in circles:
        gap = np.hypot(X - x, Y - y) - radius
        inside |= abs(gap) <= thickness / 2 if thickness else gap <= 0
    found = drawn(run, rows("x y radius", *circles, (45, 9, -4)), thickness)
    assert abs(found - area(inside)).max() <= 0.17
    assert found.sum() == pytest.approx(area(inside).sum(), rel=0.03)


@pytest.mark.parametrize("thickness", [0, 1, 2.5, 40])
def test_a_box_has_its_exact_area(run, thickness):
    boxes = [(3, 4, 20, 9), (30.5, 2 + 1 / 3, 11 + 1 / 6, 20.5), (-9, 30, 20, 99), (50, 40, 0.5, 1)]
    inside = np.zeros(X.shape, bool)
    for left, top, width, height in boxes:
        u, v = X - left + 0.5, Y - top + 0.5
        depth = np.min([u, v, width - u, height - v], axis=0)
        inside |= (depth > 0) & (depth < (thickness or np.inf))
    assert_allclose(
        drawn(run, rows("left top width height", *boxes), thickness), area(inside), 0, 1e-5
    )


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("shape", ["rectangle", "ellipse"])
def test_turned_shapes(run, shape):
    cos, sin = np.cos(np.radians(25)), np.sin(np.radians(25))
    u, v = ((X - 36) * cos + (Y - 22) * sin) / 27, ((Y - 22) * cos - (X - 36) * sin) / 10
    inside = np.hypot(u, v) <= 1 if shape == "ellipse" else np.maximum(abs(u), abs(v)) <= 1
    table = rows("x y width height angle", (36, 22, 54, 20, 25))
    assert_covers(drawn(run, table, 0, shape=shape), inside)


def test_segments_however_far_their_ends(run):
    ends = [(3, 4, 50.5, 21), (9, 40, 9, 40), (-1e7, 30 - 1e6, 1e7, 30 + 1e6), (57, -9e8, 57, 20)]
    inside = np.any([near_path([line[:2], line[2:]], 1.5) for line in ends], axis=0)
    assert_covers(drawn(run, rows("x1 y1 x2 y2", *ends), 3), inside)


def test_points_and_poses(run):
    pose = rows("x y angle", (20, 10, 90))
    assert_covers(drawn(run, pose, 2, shape="point", radius=5), np.hypot(X - 20, Y - 10) <= 5)
    arrow = drawn(run, pose, 1)
    assert (arrow[10:35, 20] == 1).all()
    assert not arrow[:9].any()


def test_a_polygon_is_painted_once_where_its_sides_meet(tmp_path):
    write_kernels(tmp_path, """
        @px.kernel
        def given(polygon: px.Polygon) -> px.Table:
            return polygon
    """)  # fmt: skip
    nodes = {
        "star": {"kernel": "workspace:given", "params": {"polygon": STAR}},
        "draw": {"kernel": "draw", "params": {"colour": [255], "opacity": 0.5, "thickness": 4},
                 "in": {"src": "image", "shapes": "star.dst"}},
    }  # fmt: skip
    outputs = {"out": {"from": "draw.dst"}}
    path = write(tmp_path, "g.graph.json", inputs={"image": {}}, nodes=nodes, outputs=outputs)
    with px.load(path) as graph, px.load(path, backend="reference") as reference:
        assert_covers(2 * graph.run({"image": BLACK})["out"], near_path([*STAR, STAR[0]], 2))
        for each in (graph, reference):
            each.set("draw.thickness", 0)
        filled = graph.run({"image": BLACK})
        assert_same(filled, reference.run({"image": BLACK}))
        inside = measure.points_in_poly(np.c_[X.ravel(), Y.ravel()], STAR).reshape(X.shape)
        assert_covers(2 * filled["out"], inside, 0.4)
        turns = np.linspace(0, 2 * np.pi, 600)  # more spans than their list holds
        graph.set("star.polygon", np.c_[30 + 15 * np.cos(turns), 24 + 15 * np.sin(turns)].tolist())
        assert_covers(2 * graph.run({"image": BLACK})["out"], np.hypot(X - 30, Y - 24) <= 15)
        for degenerate in ([], [(5, 5)], [(1e30, 0), (-1e30, 1e30), (0, -1e30)]):
            graph.set("star.polygon", degenerate)
            assert graph.run({"image": BLACK[:1, :1]})["out"].shape == (1, 1)


def test_colours_follow_a_column_or_the_verdict(run):
    dots = {"x": [4, 12, 20, 28], "y": [4] * 4}

    def colours(params, **columns):
        found = run("draw", params, src=np.zeros((9, 33), np.uint8), shapes=dots | columns)["dst"]
        return list(map(tuple, found[4, 4::8].tolist()))

    viridis = cv2.applyColorMap(np.uint8([[0, 51, 255]]), cv2.COLORMAP_VIRIDIS)[0, :, ::-1]
    first, fifth, last = map(tuple, viridis.tolist())
    assert colours({"colour_by": "v"}, v=[10, 12, 20, np.nan]) == [first, fifth, last, MISSING]
    assert colours({"colour_by": "v", "high": 5}, v=[0, 1, 20, 5]) == [first, fifth, last, last]
    assert colours({}, **{"pass": [1, 0, np.nan, 1]}) == [GREEN, RED, RED, GREEN]
    assert colours({"colour": [1, 2, 3]}, **{"pass": [1, 0, 0, 1]}) == [(1, 2, 3)] * 4
    assert colours({"colour_by": "id"}, id=[1, 2, 3, 65]) == [
        LABEL_COLOURS[i] for i in (1, 2, 3, 1)
    ]


def test_no_rows_change_nothing(run):
    src = noise((5, 7, 3), "float32")
    src[0, 0] = np.nan, np.inf, -3
    assert_array_equal(run("draw", src=src, shapes={"x": [], "y": []})["dst"], src)


def test_labels_are_outlined_inside_or_filled():
    labels = measure.label(shapes(61, 48)).astype(np.int32)
    labels[:, 30:] *= 3  # so that some touch
    src, colours = noise((48, 61, 3)), np.uint8(LABEL_COLOURS)[labels % 64]
    depth = sum(
        ndimage.distance_transform_cdt(np.pad(labels == n, 1), "taxicab")[1:-1, 1:-1]
        for n in np.unique(labels)[1:]
    )[:, :, None]
    inputs = {"src": src, "labels": labels}
    with load_kernel("draw", inputs, {"thickness": 1}) as graph:
        assert_array_equal(graph.run(inputs)["dst"], np.where(depth == 1, colours, src))
        graph.set("draw.thickness", 2)
        thick = graph.run(inputs)["dst"]
        assert_array_equal(
            thick, np.where(depth == 3, thick, np.where((depth - 1) // 2, src, colours))
        )
        graph.set("draw.thickness", 0)
        graph.set("draw.opacity", 0.25)
        expected = np.where(depth > 0, 0.75 * src + 0.25 * colours, src)
        assert_allclose(graph.run(inputs)["dst"], expected, atol=0.5)


def test_a_table_chooses_objects_and_their_colours(run):
    labels, table = np.int32([[0, 7, 2_000_000_001, 3, 7]]), {"label": [2_000_000_001, 7]}
    found = run(
        "draw", src=np.zeros((1, 5), np.uint8), labels=labels, shapes=table | {"pass": [0, 1]}
    )
    assert_array_equal(found["dst"][0], [(0, 0, 0), GREEN, RED, (0, 0, 0), GREEN])


def test_paint_lies_over_alpha_in_the_images_range(tmp_path):
    src = noise((9, 9, 4), "uint16") >> 4
    params = {"colour": [255, 51, 0], "opacity": 0.4, "thickness": 0}
    nodes = {"draw": {"kernel": "draw", "params": params, "in": {"src": "src", "labels": "mask"}}}
    inputs = {"src": {"dtype": "u16", "channels": 4, "alpha": True, "white": 4095}, "mask": {}}
    path = write(
        tmp_path, "g.graph.json", inputs=inputs, nodes=nodes, outputs={"out": {"from": "draw.dst"}}
    )
    mask = shapes(9, 9)
    share, under = mask[:, :, None] / 255 * 0.4, src[:, :, 3:] / 4095
    alpha = share + under * (1 - share)
    mixed = (share * [4095, 819, 0] + src[:, :, :3] * under * (1 - share)) / np.maximum(alpha, 1e-9)
    expected = np.where(share > 0, np.dstack([mixed, alpha * 4095]), src)
    assert_allclose(px.load(path).run({"src": src, "mask": mask})["out"], expected, atol=0.51)


@pytest.mark.parametrize(
    ("params", "columns", "message"),
    [
        ({}, ["area"], "needs a table of shapes"),
        ({"shape": "circle"}, ["x", "y"], "lacks the column radius"),
        ({"colour_by": "size"}, ["x", "y"], "the table has x, y"),
        ({"colour": [1, 2]}, ["x", "y"], "needs 1 or 3 values"),
    ],
)
def test_refusals(run, params, columns, message):
    with pytest.raises(px.DocumentError, match=message):
        run("draw", params, src=BLACK, shapes={name: [1] for name in columns})


def test_something_must_be_wired(tmp_path):
    with pytest.raises(px.DocumentError, match="needs a wire"):
        chain(tmp_path, ("draw", {})).run({"image": BLACK})


def test_key_points_are_dots_unless_they_score_low(run):
    names = "left top width height point0_x point0_y point1_x point1_y point1_score"
    table = rows(
        names, (2, 2, 56, 44, 15, 20.5, 30, 12, 0.9), (2, 2, 56, 44, np.nan, 9, 45, 30, 0.3)
    )
    found = drawn(run, table, 1, radius=4)
    found -= drawn(run, rows("left top width height", (2, 2, 56, 44)), 1)
    assert_covers(found, np.minimum(np.hypot(X - 15, Y - 20.5), np.hypot(X - 30, Y - 12)) <= 4)
