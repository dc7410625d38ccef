"""A result's place in its input is known where it keeps the geometry, and is then right."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

import pixloom as px
from pixloom.runtime.model.placement import placement
from tests.emitted import emit_file
from tests.kernels.cases import EVERY_KERNEL, case
from tests.support import write, write_kernels

IDENTITY = (1, 0, 0, 0, 1, 0)
RESAMPLING = """
    crop downsample gaussian_pyramid half_scale_gaussian laplacian_pyramid laplacian_reconstruct
    laplacian_step letterbox pad pyr_down pyr_up rescale resize resize_crop resize_like upsample
""".split()  # noqa: SIM905
MOVING = """
    fit_affine fit_homography phase_correlate
    flip hog_cells hog_features match_large_template match_template matrix_multiply rectify remap
    rgb_to_yuv rotate rotate_by to_image transpose undistort warp_affine warp_perspective
    yuv_to_gray yuv_to_rgb unwrap_polar rectify_plane region.dst
""".split()  # noqa: SIM905

OWN = """
@px.kernel
def twice(src: px.Image[px.f32]) -> px.Image[px.f32]:
    return px.tile([[src, src], [src, src]])

@px.kernel
def shifted(src: px.Image[px.f32]) -> px.Image[px.f32]:
    return src.at(5, -2)

@px.kernel
def mirrored(src: px.Image[px.f32]) -> px.Image[px.f32]:
    x, y = px.coords(src)
    return src.gather(src.width - 1 - x, y) * 2

@px.host(gives=lambda src: px.empty((src.width, src.height), px.f32))
def transposed(src: px.Image[px.f32]) -> px.Image[px.f32]:
    return np.asarray(src).T

@px.host
def host_flip(src: px.Image[px.f32]) -> px.Image[px.f32]:
    return src[::-1]

@px.host
def host_half(src: px.Image[px.f32]) -> Annotated[px.Image[px.f32], px.Aligned]:
    return src / 2

@px.kernel
def filled(src: px.Image[px.f32]) -> px.Mask:
    from pixloom.kernels.segmentation.thresholds import threshold_hysteresis
    return threshold_hysteresis(src, 0.2, 0.5)
"""
LOOP = """
@px.loop
def _last(line, x):
    for _ in range(x):
        line = line[1:]
    return line[len(line) - 1]

@px.loop
def own(src: px.Image[px.f32], r: Annotated[int, px.Range(0, 3)] = 1) -> px.Image[px.f32]:
    out, other, h, w = px.zeros_like(src), px.zeros_like(src), src.height, src.width
    items = px.list(px.f32)
    {}
    return out
"""
EACH_PIXEL = "for y in px.rows(h):\n        for x in range(w):\n            "
STAYING = [
    "out[:] = src",
    EACH_PIXEL + "out[y, x] = src[y, x]",
    EACH_PIXEL + "if src[y, x, 0] > 0.5: out[y, x] = 1",
    EACH_PIXEL + "out[y, x, 0] = src[max(y - 1, 0), x, 0] - src[min(y + 1, h - 1), x, 0]",
    EACH_PIXEL + "for d in range(-r, r + 1): out[y, x, 0] += src[y, px.clamp(x + d, 0, w - 1), 0]",
    EACH_PIXEL + "for v in range(max(y - r, 0), min(y + r + 1, h)): out[y, x, 0] += src[v, x, 0]",
    EACH_PIXEL + "other[y, x] = src[y, x]\n    " + EACH_PIXEL + "out[y, x] = other[y, x]",
]
MOVED = [
    "out[:] = src[::-1]",
    EACH_PIXEL + "out[y, x] = src[y, w - 1 - x]",
    EACH_PIXEL + "out[y, w - 1 - x] = src[y, x]",
    EACH_PIXEL + "out[y, x] = src[x, y]",
    EACH_PIXEL + "out[y, x] = src[y // 2, x // 2]",
    EACH_PIXEL + "out[y, x] = src[y, min(x + 2, w - 1)]",
    EACH_PIXEL + "out[y, x] = src[y, min(x + r, w - 1)]",
    EACH_PIXEL + "out[y, x] = src[y, min(x, w - 1 - x)]",
    EACH_PIXEL + "if src[y, x, 0] > 0.5: out[y, w - 1 - x] = 1",
    EACH_PIXEL + "out[y, x] = _last(src[y, :, 0], x)",
    EACH_PIXEL + "x = w - 1 - x; out[y, x] = src[y, w - 1 - x]",
    EACH_PIXEL + "other[y, x] = src[h - 1 - y, x]\n    " + EACH_PIXEL + "out[y, x] = other[y, x]",
    EACH_PIXEL + "items.append(src[y, x, 0])\n    "
    + EACH_PIXEL.replace("px.rows", "range") + "out[y, x] = items.pop()",
]  # fmt: skip


def chain(folder, image, *steps, **contents):
    """The last step's result and its placement. A step is a kernel's name and its parameters."""
    write_kernels(folder, OWN)
    nodes, source = {}, "image"
    for index, (kernel, params) in enumerate(steps):
        nodes[f"n{index}"] = {"kernel": kernel, "params": params, "in": {"src": source}}
        source = f"n{index}.dst"
    tree = {"inputs": {"image": contents}, "nodes": nodes, "outputs": {"out": {"from": source}}}
    graph = px.load(write(folder, "g.graph.json", **tree), backend="reference")
    result = graph.run({"image": image})["out"]
    return result, placement(graph.model, source, graph.model.scalars({"image": image.shape}))


@pytest.mark.parametrize("name", EVERY_KERNEL)
def test_every_kernel(name):
    given = case(name, channels=3 if name == "argmax" else 1)  # the best of one is a constant
    model = given.load(backend="reference").model
    scalars = model.scalars({port: array.shape for port, array in given.inputs.items()})
    for tensor in model.flat.outputs.values():
        found = placement(model, tensor, scalars)
        port = tensor.replace("node.", f"{name}.")
        if name in MOVING or port in MOVING or not model.tensors[tensor].type.is_image:
            assert found is None
        else:
            assert found.input == next(iter(given.inputs))
            assert name in RESAMPLING or found.to_source == IDENTITY


@pytest.mark.sampled(every=7)
@pytest.mark.parametrize(
    "steps",
    [
        [("crop", {"x": 9, "y": 4, "width": 60})],
        [("pad", {"left": 3, "top": 300})],
        [("pad", {"left": 3, "top": 8})],
        [("resize", {"width": 41, "height": 150})],
        [("rescale", {"factor": 1.5, "method": "nearest"})],
        [("downsample", {"factor": 3})],
        [("downsample", {"factor": 3, "method": "nearest"})],
        [("upsample", {"factor": 3})],
        [("pyr_down", {})],
        [("pyr_down", {}), ("pyr_up", {})],
        [("letterbox", {"width": 70, "height": 100, "colour": [0]})],
        [("resize_crop", {"width": 50, "height": 50, "keep": 0.9})],
        [("box_blur", {"size": 15}), ("median_blur", {"size": 9})],
        [("workspace:twice", {}), ("workspace:shifted", {})],
        [("crop", {"x": 7, "y": 3}), ("rescale", {}), ("gaussian_blur", {}), ("crop", {"x": 2})],
    ],
    ids=lambda steps: "-".join(kernel for kernel, _ in steps),
)
def test_a_spot_stays_at_its_place(tmp_path, steps):
    y, x = np.mgrid[:64, :83] + 0.5
    spot = np.exp(-((x - 44) ** 2 + (y - 31) ** 2) / 40).astype("float32")
    result, found = chain(tmp_path, spot, *steps)
    row, column = np.add(ndimage.center_of_mass(result), 0.5)
    assert_allclose(np.reshape(found.to_source, (2, 3)) @ (column, row, 1), (44, 31), atol=0.2)


def test_alpha_and_channels_are_followed(tmp_path):
    steps = ("rescale", {}), ("gamma", {}), ("box_blur", {"size": 4}), ("extract_channel", {})
    _, found = chain(tmp_path, np.ones((8, 12, 4), "uint8"), *steps, alpha=True)
    assert found == ("image", (2, 0, 0, 0, 2, 0))


@pytest.mark.parametrize(
    "kernel",
    ["flip", "rotate", "workspace:mirrored", "workspace:transposed", "workspace:host_flip"],
)
def test_nothing_is_known_after_a_move(tmp_path, kernel):
    square = np.ones((8, 8), "float32")
    assert chain(tmp_path, square, (kernel, {}), ("box_blur", {}))[1] is None


@pytest.mark.parametrize("kernel", ["workspace:host_half", "workspace:filled"])
def test_a_declared_or_a_built_in_kernel_keeps_the_place(tmp_path, kernel):
    assert chain(tmp_path, np.ones((8, 8), "float32"), (kernel, {}))[1] == ("image", IDENTITY)


@pytest.mark.parametrize("body", STAYING + MOVED)
def test_a_user_s_loop_keeps_the_place_only_if_no_pixel_moves(tmp_path, body):
    write_kernels(tmp_path, LOOP.format(body), "looping")
    _, found = chain(tmp_path, np.ones((4, 4, 3), "float32"), ("workspace:own", {}))
    assert found == (("image", IDENTITY) if body in STAYING else None)


@pytest.mark.parametrize("body", [STAYING[1], MOVED[1]])
def test_a_model_file_knows_the_same(tmp_path, body):
    write_kernels(tmp_path, LOOP.format(body), "looping")
    image, stated = np.ones((4, 4), "float32"), {"dtype": "f32", "channels": 1}
    _, found = chain(tmp_path, image, ("workspace:own", {}), **stated)
    emit_file(tmp_path / "g.graph.json", tmp_path / "out", "model")
    model = px.load(tmp_path / "out" / "g.pxm", backend="reference").model
    assert placement(model, "n0.dst", model.scalars({"image": image.shape})) == found
