"""What every registry kernel does with alpha, a white level and labels.

The reference back end runs most of these, since the subject is what a kernel traces to.
"""

import copy
import itertools
from dataclasses import replace

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pixloom as px
from tests.kernels.cases import EVERY_KERNEL, KERNELS, case, shapes
from tests.support import assert_same, noise

MIXING = """
    bilateral blend box_blur close convolve dilate downsample erode gaussian_blur gaussian_pyramid
    half_scale_gaussian laplacian_pyramid laplacian_step letterbox median_blur nonlinear_filter open
    pyr_down pyr_up rectify remap rescale resize resize_crop resize_like rotate_by running_average
    separable_filter undistort unsharp_mask warp_affine warp_perspective weighted_average
    rectify_plane region unwrap_polar
""".split()  # noqa: SIM905
KEEPING = """
    abs_diff add add_weighted bitwise_not bitwise_xor black_hat clahe clamp colour_matrix compare
    convert convert_depth divide equalize_hist flat_field formula gain gamma harris invert laplacian
    lbp lookup magnitude morph_gradient multiply non_max_suppression phase scharr sobel subtract
    threshold threshold_adaptive threshold_otsu threshold_range top_hat unsharp_mask white_balance
    normalize subtract_background
""".split()  # noqa: SIM905
MOVING = """
    bitwise_and bitwise_or copy crop delay flip laplacian_reconstruct mask max min pad rotate select
    transpose upsample
""".split()  # noqa: SIM905
"""Alpha goes where its pixel goes."""
HARD_EDGED = ["draw_boxes", "draw_circles", "draw_lines", "draw_points"]
DRAWING = [*HARD_EDGED, "draw", "draw_text"]
OTHERS = ["add_alpha", "softmax"]

PARAMS = {
    "colour_matrix": {"matrix": [[0.5, 0.9, 0], [0, 1, 0.4], [0.2, 0, 1]]},
    "gain": {"gain": 1.7, "offset": 9},
    "white_balance": {"red": 1.8},
    "clamp": {"low": 30, "high": 200},
    "resize": {"method": "auto", "width": 25, "height": 50},
    "resize_like": {"method": "cubic"},
    "rectify": {"corners": [[2, 1], [33, 3], [35, 21], [1, 20]], "width": 30, "height": 30},
    "region": {"rectangle": {"x": 18, "y": 11, "width": 24, "height": 14, "angle": 10}},
    "unwrap_polar": {"circle": {"x": 18, "y": 11, "radius": 10}},
    "undistort": {"k1": -0.3, "method": "cubic"},
}
"""Settings at which a kernel has something to do."""
PICTURES = ("src", "a", "b", "dx", "dy", "flat", "base", "template", "good")
"""The ports that get the image under test."""


def prepared(name, channels, dtype=px.u8, change=None, params=None, **contents):
    """A kernel's case in which each picture is `change` of the usual one and holds `contents`."""
    usual = case(name, dtype=dtype, channels=channels)
    tree, inputs = copy.deepcopy(usual.tree), dict(usual.inputs)
    tree["nodes"]["node"]["params"] |= PARAMS.get(name, {}) | (params or {})
    for port, array in usual.inputs.items():
        has_form = array.dtype == dtype.numpy and np.atleast_3d(array).shape[2:] == (channels,)
        if port in PICTURES and has_form and array.ndim:
            inputs[port] = np.ascontiguousarray(change(array) if change else array)
            count = np.atleast_3d(inputs[port]).shape[2]
            tree["inputs"][port] |= contents | {"channels": count}
        elif port in ("weight", "table"):
            inputs[port] = np.ascontiguousarray(np.atleast_3d(array)[:, :, 0])
            tree["inputs"][port]["channels"] = 1
    return replace(usual, tree=tree, inputs=inputs)


def types(graph):
    model = graph.model
    return {port: model.tensors[tensor].type for port, tensor in model.flat.outputs.items()}


def run(prepared_case, backend="reference"):
    """Each output image with its type."""
    with prepared_case.load(backend=backend) as graph:
        found = graph.run(prepared_case.inputs)
        return {port: (found[port], kind) for port, kind in types(graph).items() if kind.is_image}


def with_alpha(outputs):
    found = {port: output for port, output in outputs.items() if output[1].alpha is not None}
    assert found
    return found


def cut_out(image):
    """One colour in a blob with a soft edge, over a clear ground that hides noise."""
    top = 1 if image.dtype.kind == "f" else np.iinfo(image.dtype).max
    alpha = cv2.blur(shapes(image.shape[1], len(image)), (2, 2)) * (top / 255)
    colour = np.array([0.8, 0.4, 0.2][: image.shape[2] - 1]) * top
    colours = np.where(alpha[:, :, None] > 0, colour, image[:, :, :-1])
    return np.dstack([colours, alpha]).astype(image.dtype)


@pytest.mark.long
def test_every_kernel_that_gives_alpha_is_listed():
    giving = set()
    for name, kernel in KERNELS.items():
        pictures = [port for port in kernel.signature.inputs.values() if port.name in PICTURES]
        if not pictures or pictures[0].form is px.Form.TABLE:
            continue
        given = prepared(name, 4, px.u8 if px.u8 in pictures[0].dtypes else px.f32, alpha=True)
        if any(kind.alpha is not None for kind in types(given.load(backend="reference")).values()):
            giving.add(name)
    assert giving == {*MIXING, *KEEPING, *MOVING, *DRAWING, *OTHERS}


@pytest.mark.parametrize("name", MIXING)
@pytest.mark.parametrize(("dtype", "channels"), [(px.u8, 4), (px.u16, 2), (px.f32, 4)])
def test_mixing_leaves_no_rim(name, dtype, channels):
    bars = {"colour": [0]} if name == "letterbox" else {}
    outputs = run(prepared(name, channels, dtype, cut_out, bars, alpha=True))
    for image, kind in with_alpha(outputs).values():
        assert kind.alpha == channels - 1
        seen = image[image[:, :, -1] > dtype.peak / 1000] / dtype.peak
        assert len(seen)
        error = abs(seen[:, :-1] - [0.8, 0.4, 0.2][: channels - 1]).max()
        assert error <= (1.01 / 255 if dtype is px.u8 else 1e-3)


@pytest.mark.parametrize("size", [9, 17])
def test_a_large_median_leaves_no_rim(size):
    ((image, _),) = run(
        prepared("median_blur", 4, px.u8, cut_out, {"size": size}, alpha=True), "native"
    ).values()
    shown = image[:, :, :3] * (image[:, :, 3:] / 255)
    assert image[:, :, 3].any()
    assert_allclose(shown, np.array([0.8, 0.4, 0.2]) * image[:, :, 3:], atol=1.01)


def test_a_blur_weights_each_pixel_by_its_alpha():
    blur = prepared("gaussian_blur", 4, alpha=True)
    ((image, _),), src = run(blur, "native").values(), blur.inputs["src"].astype(float)
    src[:, :, :3] *= src[:, :, 3:]
    sums = cv2.GaussianBlur(src, (5, 5), 0, borderType=cv2.BORDER_REPLICATE)
    assert_allclose(image, np.dstack([sums[:, :, :3] / sums[:, :, 3:], sums[:, :, 3]]), atol=0.51)


@pytest.mark.parametrize("name", KEEPING)
def test_alpha_passes_by(name):
    given = prepared(name, 4, alpha=True)
    alpha = next(iter(given.inputs.values()))[:, :, 3]
    for image, kind in with_alpha(run(given)).values():
        assert_allclose(image[:, :, kind.alpha] / kind.peak, alpha / 255, atol=1 / 30_000)


@pytest.mark.parametrize("name", sorted({*MIXING, *KEEPING, *DRAWING}))
def test_an_opaque_image_gives_what_one_without_alpha_does(name):
    def opaque(image):
        return np.dstack([image, np.full_like(image[:, :, 0], 255)])

    plain = run(prepared(name, 3))
    for port, (image, kind) in with_alpha(
        run(prepared(name, 3, change=opaque, alpha=True))
    ).items():
        inside = image[:, :, 3] == kind.peak
        is_warp = KERNELS[name].function.__module__.endswith(("warps", "cameras"))  # clear border
        assert inside.mean() > 0.1 if is_warp else inside.all()
        if name != "undistort":  # cubic weights overshoot next to the clear border
            assert_array_equal(image[inside][:, :3], plain[port][0][inside])


@pytest.mark.parametrize("name", sorted({*MIXING, *KEEPING} - {"colour_matrix", "white_balance"}))
def test_no_other_channel_is_taken_for_alpha(name):
    channels = 2 if name in ("gamma", "invert", "resize") else 4
    outputs = run(prepared(name, channels, change=lambda a: a[:, :, [0] * channels]))
    pictures = [output for output in outputs.values() if output[0].ndim == 3]
    assert pictures
    for image, kind in pictures:
        assert kind.alpha is None
        assert_array_equal(image[:, :, -1], image[:, :, 0])


@pytest.mark.sampled(every=5)
@pytest.mark.parametrize(
    "name", ["gaussian_blur", "resize", "rotate_by", "pyr_up", "clahe", "draw_boxes"]
)
def test_native_equals_reference_with_alpha(name):
    given = prepared(name, 4, alpha=True)
    native, reference = (
        {port: image for port, (image, _) in run(given, backend).items()}
        for backend in ("native", "reference")
    )
    assert_same(native, reference)


@pytest.mark.parametrize("name", ["gamma", "box_blur", "draw_points", "rgb_to_gray"])
def test_alpha_may_be_any_channel(name):
    ((last, kind),) = run(prepared(name, 4, alpha=True)).values()
    ((first, _),) = run(prepared(name, 4, change=lambda a: np.roll(a, 1, 2), alpha=0)).values()
    assert_array_equal(first, last if kind.alpha is None else np.roll(last, 1, 2))


@pytest.mark.parametrize(
    ("name", "params", "alpha"),
    [
        ("reorder_channels", {"order": [3, 2, 1, 0]}, 0),
        ("reorder_channels", {"order": [0, 1, 2, 2]}, None),
        ("formula", {"formula": "a.r, a.alpha"}, 1),
        ("formula", {"formula": "a * (1, 1, 1, 0.5)"}, 3),
        ("extract_channel", {"channel": 3}, None),
        ("drop_alpha", {}, None),
        ("mean_scale", {}, None),
    ],
)
def test_alpha_follows_its_channel(name, params, alpha):
    ((_, kind),) = run(prepared(name, 4, params=params, alpha=True)).values()
    assert kind.alpha == alpha


@pytest.mark.parametrize(("params", "alpha"), [({}, None), ({"alpha": True}, 3)])
def test_combined_channels_have_alpha_only_on_request(params, alpha):
    ((_, kind),) = run(prepared("combine_channels", 2, params=params)).values()
    assert kind.alpha == alpha


@pytest.mark.parametrize(("name", "channels"), [*zip(HARD_EDGED, itertools.cycle([2, 4]))])
def test_paint_is_opaque_and_at_the_images_white(name, channels):
    given = prepared(
        name, channels, px.u16, np.zeros_like, {"colour": [255, 51, 0]}, alpha=True, white=4095
    )
    ((image, kind),) = run(given).values()
    assert (kind.alpha, kind.white) == (3, 4095)
    assert np.unique(image.reshape(-1, 4), axis=0).tolist() == [[0] * 4, [4095, 819, 0, 4095]]


EXCEEDING = {
    "add",
    "multiply",
    "divide",
    "matrix_multiply",
    "magnitude",
    "rgb_to_hsv",
    "hsv_to_rgb",
    "rgb_to_hls",
    "hls_to_rgb",
    "formula",
}
"""Arithmetic keeps its exact result, and hue and saturation have scales of their own."""
RESCALING = {"lookup"}


@pytest.mark.parametrize("name", EVERY_KERNEL)
def test_twelve_bits_stay_twelve_bits(name):
    for channels in (3, 1):
        given = prepared(name, channels, px.u16, lambda a: a >> 4, white=4095)
        if not any("white" in entry for entry in given.tree["inputs"].values()):
            continue
        for image, kind in run(given).values():
            if kind.dtype is px.u16 and name not in RESCALING:
                assert kind.white == 4095
                assert image.max() <= 4095 or name in EXCEEDING
            else:
                assert kind.white is None
        break


@pytest.mark.parametrize(
    "name",
    [
        "invert",
        "bitwise_not",
        "gamma",
        "equalize_hist",
        "bilateral",
        "blend",
        "rgb_to_lab",
        "lab_to_rgb",
        "letterbox",
        "add_alpha",
        "rgb_to_yuv",
    ],
)
def test_twelve_bits_look_as_sixteen_do(name):
    def widened(image):
        return np.rint((image >> 4) * (65535 / 4095)).astype("uint16")

    ((narrow, _),) = run(prepared(name, 3, px.u16, lambda a: a >> 4, white=4095)).values()
    ((wide, _),) = run(prepared(name, 3, px.u16, widened)).values()
    assert_allclose(narrow / 4095, wide / 65535, atol=1.5 / 4095)


def test_a_histogram_and_clahe_span_the_images_range():
    src = noise((32, 32), "uint16") >> 4
    given = prepared("histogram", 1, px.u16, lambda _: src, white=4095)
    with given.load(backend="reference") as graph:
        assert_array_equal(graph.run(given.inputs)["out_dst"], np.histogram(src, 256, (0, 4096))[0])
    ((image, _),) = run(
        prepared("clahe", 1, px.u16, lambda _: src, {"limit": 0}, white=4095)
    ).values()
    expected = cv2.createCLAHE(0, (2, 2)).apply(src)
    assert_allclose(image / 4095, expected / 65535, atol=1.5 / 4095)


@pytest.mark.parametrize(
    ("name", "params", "white"),
    [
        ("convert_depth", {"dtype": "u8", "shift": 4}, None),
        ("convert_depth", {"dtype": "u16", "shift": 2}, 1023),
        ("convert", {"dtype": "u16", "scale": 16}, None),
        ("gamma", {"dtype": "u16"}, None),
    ],
)
def test_a_conversion_changes_white(name, params, white):
    ((_, kind),) = run(prepared(name, 1, px.u16, lambda a: a >> 4, params, white=4095)).values()
    assert kind.white == white


@pytest.mark.parametrize(
    ("name", "port"),
    [
        ("watershed", "out_labels"),
        ("argmax", "out_classes"),
    ],
)
def test_label_images_say_so(name, port):
    kinds = types(case(name).load(backend="reference"))
    assert [output for output, kind in kinds.items() if kind.labels] == [port]


@pytest.mark.parametrize(
    "name",
    [
        "copy",
        "crop",
        "pad",
        "flip",
        "rotate",
        "transpose",
        "upsample",
        "downsample",
        "resize",
        "rotate_by",
        "warp_affine",
        "letterbox",
        "mask",
        "dilate",
        "median_blur",
        "delay",
    ],
)
def test_moved_labels_stay_labels(name):
    given = prepared(name, 1, px.u16, lambda a: a % 5 * 1000, labels=True)
    ((image, kind),) = run(given).values()
    assert kind.labels
    assert not (image % 1000).any()


@pytest.mark.parametrize("name", ["gaussian_blur", "gain", "threshold", "sobel", "add"])
def test_what_is_computed_from_labels_is_not(name):
    assert not any(kind.labels for _, kind in run(prepared(name, 1, px.u16, labels=True)).values())
