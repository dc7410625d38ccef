"""Calipers against rendered edges whose true places are known, and against SciPy's sampling."""

import functools
import runpy

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

import pixloom as px
from tests.kernels.measurement.edges import bar, disc, half_plane, rendered, union, without
from tests.support import assert_same, load_kernel, noise, run_kernel, samples, write

HOLE = (48.3, 47.6, 20.2)
BLANK = np.full((96, 96), 90, np.uint8)


@functools.cache
def _graph(kernel, structural):
    return load_kernel(kernel, {"src": BLANK}, dict(structural))


def measure(kernel, image, **params):
    """All outputs. The graph is shared, so each test gives every number that any test changes."""
    words = tuple((name, value) for name, value in params.items() if isinstance(value, str))
    graph = _graph(kernel, words)
    for name in params.keys() - dict(words):
        graph.set(f"{kernel}.{name}", params[name])
    return graph.run({"src": image})


def circle(image, near=(47, 49, 22), **params):
    return measure("measure_circle", image, circle=near, **params)


def place(rows):
    (row,) = rows[["x", "y", "radius"]].tolist()
    return row


def rms(errors):
    return np.sqrt(np.mean(np.square(errors), axis=0))


@pytest.mark.parametrize(
    ("radius", "blur", "grain"), [(3, 0.7, 2), (4, 1.5, 2), (8, 2, 3), (25, 0, 0), (25, 2.5, 6)]
)
def test_circles_have_no_bias(radius, blur, grain):
    random, errors = np.random.default_rng(radius), []
    for seed in range(20):
        true = np.add((39, 39, radius), random.random(3))
        image = rendered(disc(*true), (80, 80), blur, grain, (60, 180)[:: 1 - seed % 2 * 2], seed)
        errors.append(place(circle(image, true + random.uniform(-2, 2, 3))["dst"]) - true)
    assert rms(errors).max() < 0.03
    assert abs(np.mean(errors, axis=0)).max() < 0.015


def test_a_burr_a_notch_and_a_scratch_are_left_out():
    part = without(union(disc(*HOLE), disc(66, 55, 5), disc(48, 30, 4)), disc(30, 55, 6))
    image = rendered(part)
    cv2.line(image, (10, 66), (90, 80), 255, 2)
    found = circle(image)
    assert place(found["dst"]) == pytest.approx(HOLE, abs=0.03)
    edges = found["edges"]
    assert_allclose(
        edges["deviation"], -disc(*HOLE)(edges["x"], edges["y"]), atol=0.04, equal_nan=False
    )
    assert abs(edges["deviation"][edges["pass"]]).max() < 0.2
    assert edges["deviation"].min() < -5 and edges["deviation"].max() > 3
    assert 0.5 < found["dst"]["score"][0] < 0.9
    ends = found["calipers"]
    assert_allclose(np.hypot(ends["x1"] - 47, ends["y1"] - 49), 12, 1e-5)
    assert_allclose(np.hypot(ends["x2"] - 47, ends["y2"] - 49), 32, 1e-5)


def test_stronger_specks_in_most_calipers_are_passed_over():
    image = rendered(disc(*HOLE), levels=(60, 130))
    for i, angle in enumerate(np.arange(0, 6.2, 0.35)):
        spot = (48 + 48j) + (27 + i % 3 * 2) * np.exp(1j * angle)
        cv2.circle(image, (round(spot.real), round(spot.imag)), 2, 255, -1)
    assert place(circle(image)["dst"]) == pytest.approx(HOLE, abs=0.03)


def test_half_a_circle_past_the_border():
    found = circle(rendered(disc(4.5, 47.6, 30.2)), (5, 49, 28))["dst"]
    assert place(found) == pytest.approx((4.5, 47.6, 30.2), abs=0.05)


def test_the_edges_of_a_ring_are_told_apart():
    ring = rendered(without(disc(48, 48, 26), disc(48, 48, 20)))
    radii = [circle(ring, (47, 49, near))["dst"]["radius"][0] for near in (19, 27)]
    chosen = circle(ring, (47, 49, 19), choice="last")["dst"]["radius"]
    assert [*radii, *chosen] == pytest.approx([20, 26, 26], abs=0.02)


@pytest.mark.parametrize(
    "image",
    [
        BLANK,
        noise((96, 96)),
        rendered(half_plane(60, 48, 10)),
        np.indices((96, 96)).sum(0).astype(np.uint8),
        cv2.GaussianBlur(noise((96, 96)), (0, 0), 1.5),
        BLANK[:1, :1],
    ],
    ids=["blank", "noise", "straight", "ramp", "texture", "tiny"],
)
def test_no_circle_is_made_up(image):
    found = circle(np.ascontiguousarray(image))
    assert len(found["dst"]) == 0 and len(found["calipers"]) > 0
    assert not found["edges"]["pass"].any() and np.isnan(found["edges"]["deviation"]).all()


@pytest.mark.parametrize("near", [(48, 48, 0), (3e38, 48, 20), (48, 48, 9e5), (-500, 0, 20)])
def test_a_circle_with_no_place_in_the_image(near):
    assert len(circle(rendered(disc(*HOLE)), near)["dst"]) == 0


def test_a_faint_edge_under_uneven_light():
    light = np.linspace(0, 40, 96)
    image = (rendered(disc(*HOLE), noise=1, levels=(100, 115)) + light).round().astype(np.uint8)
    assert place(circle(image)["dst"]) == pytest.approx(HOLE, abs=0.05)


def test_an_arc_follows_a_pose(tmp_path):
    """A slot with round ends, whose moments give the pose."""
    nodes = {
        "blobs": {"kernel": "threshold", "params": {"level": 120}, "in": {"src": "image"}},
        "centre": {"kernel": "moments", "in": {"src": "blobs.dst"}},
        "end": {
            "kernel": "measure_arc",
            "params": {"circle": [22, 0, 14], "start": -80, "sweep": 160},
            "in": {"src": "image", "pose": "centre.dst"},
        },
    }
    outputs = {port: {"from": f"end.{port}"} for port in ("dst", "calipers", "edges")}
    inputs = {"image": {"dtype": "u8", "channels": 1}}
    graph = px.load(write(tmp_path, "g.graph.json", inputs=inputs, nodes=nodes, outputs=outputs))
    for degrees in (-70, 0, 33):
        end = 20 * np.exp(1j * np.radians(degrees))

        def slot(x, y, end=end):
            own = (x - 48 + 1j * (y - 48)) / end
            return 15.4 - 20 * abs(own - own.real.clip(-1, 1))

        found = graph.run({"image": rendered(slot)})["dst"]
        assert place(found) == pytest.approx((48 + end.real, 48 + end.imag, 15.4), abs=0.06)
    assert not any(map(len, graph.run({"image": BLANK}).values()))


@pytest.mark.parametrize(("blur", "grain"), [(0, 0), (1.5, 4)])
def test_lines(blur, grain):
    errors = []
    for seed, degrees in enumerate([0, 0, 0, 90, 45, 180, 17, -133, 251]):
        edge = half_plane(48 + seed / 7, 47, degrees + 90)
        end = 35 * np.exp(1j * np.radians(degrees + 5))
        image = rendered(union(edge, disc(48, 47, 4)), blur=blur, noise=grain, seed=seed)
        near = (49 - end.real, 48 - end.imag, 49 + end.real, 48 + end.imag)
        (row,) = measure("measure_line", image, segment=near)["dst"]
        errors.append((edge(row["x1"], row["y1"]) + edge(row["x2"], row["y2"])) / 2)
        assert (row["angle"] - degrees + 180) % 360 == pytest.approx(180, abs=0.15)
    assert rms(errors) < 0.03


@pytest.mark.parametrize(("width", "blur"), [(3, 0.7), (6, 1.5), (30, 0), (30, 2)])
def test_widths_are_square_to_the_sides(width, blur):
    random, errors = np.random.default_rng(width), []
    for seed in range(10):
        degrees, true = random.uniform(0, 360), width + random.random()
        levels = (60, 180)[:: 1 - seed % 2 * 2]
        image = rendered(bar(47.5, 48, degrees, true), blur=blur, levels=levels, seed=seed)
        (row,) = measure("measure_width", image, rectangle=(48, 48, 60, 50, degrees + 8))["dst"]
        assert_allclose(np.hypot(row["x2"] - row["x1"], row["y2"] - row["y1"]), row["width"], 1e-4)
        errors.append(row["width"] - true)
    assert rms(errors) < 0.03 and abs(np.mean(errors)) < 0.015


def test_outer_and_inner_sides():
    fork, region = rendered(without(bar(48, 0, 0, 50.5), bar(46, 0, 0, 12.25))), (48, 48, 80, 40, 0)
    outer, inner = (
        measure("measure_width", fork, rectangle=region, **more)
        for more in ({}, {"sides": "inner"})
    )
    assert [*outer["dst"]["width"], *inner["dst"]["width"]] == pytest.approx(
        [50.5, 12.25], abs=0.03
    )
    one_side = measure("measure_width", rendered(half_plane(40, 0, 0)), rectangle=region)
    assert len(one_side["dst"]) == 0


def test_each_edge_of_a_grating():
    image = rendered(lambda x, y: abs((x - 0.3) % 10 - 5) - 2.5, blur=0.8)
    rows = measure("measure_edges", image, segment=(10, 50, 86, 50), thickness=21)["dst"]
    assert_allclose(rows["x"], np.arange(12.8, 86, 5), atol=0.03)
    assert_allclose(rows["distance"], rows["x"] - 10, atol=1e-4)
    assert_allclose(rows["gap"], [np.nan] + [5] * 14, atol=0.05)
    assert_allclose(rows["contrast"], np.resize([-120, 120], 15), 0.05)


def test_edges_by_polarity_and_contrast():
    steps = rendered(bar(30, 0, 0, 20), levels=(40, 200)) + rendered(
        bar(70, 0, 0, 20), levels=(9, 29)
    )
    found = [
        measure("measure_edges", steps, segment=(-50, 9, 900, 9), polarity="falling", contrast=c)
        for c in (0, 10, 170)
    ]
    assert [rows["dst"]["x"].round().tolist() for rows in found] == [[40], [40, 80], []]


def test_depth_colour_and_missing_data_change_nothing():
    image = rendered(bar(48, 0, 0, 30.5), noise=1)
    holed = (image / 255).astype(np.float32)
    holed[:, 42:54] = np.nan
    for other in (image.astype(np.uint16) * 4, holed, np.dstack([image] * 3)):
        found = run_kernel("measure_edges", {"src": other}, backend="reference")["dst"]
        assert_allclose(found["x"], [32.75, 63.25], atol=0.03)


def test_a_profile_is_the_mean_of_interpolated_lines():
    image = noise((40, 50))
    rows = measure("measure_profile", image, segment=(-6, 4, 42, 40), thickness=3)["dst"]
    steps, aside = np.arange(61), np.arange(-1, 2)[:, None]
    x, y = -6 + 0.8 * steps - 0.6 * aside, 4 + 0.6 * steps + 0.8 * aside
    expected = ndimage.map_coordinates(image.astype(float), [y, x], order=1, cval=np.nan).mean(0)
    assert rows["distance"].tolist() == steps[~np.isnan(expected)].tolist()
    assert_allclose(rows["value"], expected[~np.isnan(expected)], atol=0.01)
    assert len(measure("measure_profile", image, segment=(5, 5, 5, 5), thickness=3)["dst"]) == 0


def test_the_reference_gives_the_same_bits():
    image, params = rendered(disc(20.3, 19.6, 6), (40, 40)), {"circle": [20, 20, 7]}
    expected = run_kernel("measure_circle", {"src": image}, params, backend="reference")
    assert len(expected["dst"]) == 1
    assert_same(circle(image, (20, 20, 7)), expected)


def test_the_manuals_sample(tmp_path):
    (sample,) = samples("gauging.md", "python")
    (tmp_path / "sample.py").write_text(sample, "utf-8")
    assert runpy.run_path(str(tmp_path / "sample.py"))["row"]["score"] == 1
