"""Arithmetic, tone, compositing and channels against OpenCV, scikit-image and NumPy."""

import cv2
import numpy as np
import pytest
from skimage import exposure

import pixloom as px
from tests.kernels.compare import FORMATS, check, images, peak, picture, stored
from tests.support import noise, run_kernel

PAIRS = {
    "add": cv2.add, "subtract": cv2.subtract, "abs_diff": cv2.absdiff, "min": cv2.min,
    "max": cv2.max, "bitwise_and": cv2.bitwise_and, "bitwise_or": cv2.bitwise_or,
    "bitwise_xor": cv2.bitwise_xor, "multiply": cv2.multiply,
}  # fmt: skip


def pairs(dtype, channels):
    sources = images(dtype, channels, [(67, 131), (5, 7)])
    return [{"a": a, "b": noise(a.shape, dtype, 2)} for a in sources]


@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("dtype", ["uint8", "int16"])
def test_two_inputs(name, dtype):
    check(name, {}, PAIRS[name], pairs(dtype, 3))


@pytest.mark.parametrize(("dtype", "channels"), FORMATS[1:])
def test_scaled_arithmetic(dtype, channels):
    both, white = pairs(dtype, channels), peak(dtype)
    check("multiply", {"scale": 1 / white}, lambda a, b: stored(a / white * b, dtype), both, 1)
    check("divide", {"scale": 9}, lambda a, b: cv2.divide(a, b, scale=9), both, 1)
    weights = {"alpha": 1.5, "beta": -0.25}
    check("add_weighted", weights, lambda a, b: cv2.addWeighted(a, 1.5, b, -0.25, 0), both, 1)
    check(
        "weighted_average", {"alpha": 0.3}, lambda a, b: cv2.addWeighted(a, 0.3, b, 0.7, 0), both, 1
    )


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32"])
def test_not(dtype):
    check("bitwise_not", {}, np.invert, images(dtype))


def test_flat_field_undoes_a_vignette():
    scene = picture("uint16") // 2
    light = np.linspace(0.4, 1, scene.shape[1])[None, :, None] * np.ones(scene.shape)
    dark = noise(scene.shape, "uint16") // 256
    inputs = {"src": stored(scene * light + dark, "uint16"), "dark": dark}
    inputs["flat"] = stored(50000 * light + dark, "uint16")
    check("flat_field", {}, lambda *_: stored(scene * 0.7, "uint16"), [inputs], 2)


@pytest.mark.parametrize(("dtype", "channels"), [*FORMATS, ("int16", 3)])
def test_blend(dtype, channels):
    kind = "uint8" if dtype == "int16" else dtype

    def mixed(a, b, weight):
        share = (weight / peak(kind)).reshape(a.shape[:2] + (1,) * (channels > 1))
        return stored(a * share + b * (1 - share), dtype)

    frames = [p | {"weight": noise(p["a"].shape[:2], kind, 3)} for p in pairs(dtype, channels)]
    check("blend", {}, mixed, frames, int(dtype != "uint8"))


def test_choices():
    a, b = pairs("uint8", 3)[0].values()
    cover = cv2.compare(a[:, :, 0], b[:, :, 0], cv2.CMP_LE)
    check("compare", {"test": "less_equal"}, lambda *_: cover, [{"a": a[..., 0], "b": b[..., 0]}])
    chosen = cv2.copyTo(a, cover, b.copy())
    check("select", {}, lambda *_: chosen, [{"condition": cover, "a": a, "b": b}])
    whole = [{"condition": np.array(flag), "a": a, "b": b} for flag in (True, False)]
    check("select", {}, np.where, whole)
    kept = cv2.copyTo(a, cover, np.full_like(a, (1, 2, 3)))
    check("mask", {"outside": [1, 2, 3]}, lambda *_: kept, [{"src": a, "mask": cover}])
    check("copy", {}, np.copy, [a])


@pytest.mark.parametrize(
    ("operation", "a", "b", "expected"),
    [
        ("add", np.uint8(200), np.uint8(100), np.uint8(255)),
        ("subtract", np.uint8(2), np.float32(2.5), np.float64(-0.5)),
        ("multiply", np.int64(1 << 30), np.int64(-5), np.int64(-5 << 30)),
        ("divide", np.int64(7), np.int64(0), np.int64(0)),
        ("divide", np.int32(8), np.int32(3), np.int32(3)),
        ("modulo", np.int32(-7), np.int32(3), np.int32(2)),
        ("less", np.int64(1 << 60), np.int64((1 << 60) + 1), np.True_),
        ("nand", np.True_, np.float32(0), np.True_),
    ],
)
def test_scalar_operation(operation, a, b, expected):
    inputs = {"a": np.array(a), "b": np.array(b)}
    check("scalar_operation", {"operation": operation}, lambda *_: np.array(expected), [inputs])


@pytest.mark.parametrize(("dtype", "channels"), FORMATS[1:])
def test_tone(dtype, channels):
    sources = images(dtype, channels)
    check("gain", {"gain": 1.7, "offset": -9}, lambda s: stored(s * 1.7 - 9, dtype), sources, 1)
    check("gamma", {}, lambda s: exposure.adjust_gamma(s, 1 / 2.2), sources, 1)
    check("invert", {}, lambda s: peak(dtype) - s, sources)
    check("clamp", {"low": 0, "high": 100}, lambda s: s.clip(0, 100), sources)
    scaled = {"dtype": "s16", "scale": 0.7, "offset": -3}
    check("convert", scaled, lambda s: stored(s * 0.7 - 3, "int16"), sources, 1)


def test_gamma_of_12_bits():
    raw = [np.arange(5000, dtype="uint16").reshape(50, 100)]

    def share(src):
        return (np.minimum(src, 4095) / 4095) ** (1 / 2.2)

    check("gamma", {"white": 4095}, lambda s: stored(share(s) * 4095, "uint16"), raw, 1)
    check(
        "gamma", {"white": 4095, "dtype": "u8"}, lambda s: stored(share(s) * 255, "uint8"), raw, 1
    )


@pytest.mark.parametrize(
    ("name", "params", "channels"),
    [
        ("gamma", {}, 4),
        ("invert", {}, 2),
        ("gain", {"gain": 0.5}, 4),
        ("white_balance", {"red": 2}, 4),
        ("colour_matrix", {"matrix": [[0, 1, 0]] * 3}, 4),
    ],
)
def test_alpha_is_kept(name, params, channels):
    src = picture(channels=channels)
    result = run_kernel(name, {"src": src}, params)["dst"]
    assert (result[:, :, -1] == src[:, :, -1]).all()
    assert (result[:, :, 0] != src[:, :, 0]).any()


def test_white_balance():
    gains = {"red": 1.9, "blue": 0.6}
    check(
        "white_balance", gains, lambda s: stored(s * [1.9, 1, 0.6], "uint8"), images(channels=3), 1
    )


def test_convert_depth():
    check("convert_depth", {"shift": 4}, lambda s: stored(s >> 4, "uint8"), images("int16"))
    wrap = {"dtype": "s8", "shift": 2, "overflow": "wrap"}
    check("convert_depth", wrap, lambda s: (s >> 2).astype("int8"), images("uint16"))
    check("convert_depth", {"dtype": "s16", "shift": 7}, lambda s: s.astype("int16") << 7, images())


def test_lookup():
    table, colours = noise(256), noise((1, 256, 3))
    check("lookup", {}, cv2.LUT, [{"src": s, "table": table} for s in images(channels=3)])
    check("lookup", {}, cv2.LUT, [{"src": picture(), "table": colours}])
    check("lookup", {}, lambda s, t: t[0][s], [{"src": picture(channels=1), "table": colours}])
    wide = [{"src": noise((2, 3, 4, 5), "int16"), "table": noise(65536, "float32")}]
    check("lookup", {"offset": 32768}, lambda s, t: t[s.astype(int) + 32768], wide)


def test_channels():
    src = picture("uint16", 4)
    rgb, planes = src[:, :, :3], dict(zip("abcd", cv2.split(src), strict=True))
    check("extract_channel", {"channel": 2}, lambda s: cv2.extractChannel(s, 2), [src])
    check("combine_channels", {}, lambda *_: src, [planes])
    check("reorder_channels", {}, lambda s: cv2.cvtColor(s, cv2.COLOR_RGBA2BGR), [src])
    check("add_alpha", {}, lambda s: cv2.cvtColor(s, cv2.COLOR_RGB2RGBA), [rgb])
    check("add_alpha", {}, lambda *_: src, [{"src": rgb, "alpha": planes["d"]}])
    check("drop_alpha", {}, lambda _: rgb, [src])
    np.testing.assert_equal(run_kernel("split_channels", {"src": src}, {"count": 4}), planes)


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("extract_channel", {"channel": 3}, "the last channel is 2"),
        ("split_channels", {"count": 4}, "has 3 channels"),
        ("clamp", {"low": 9, "high": 3}, "9 against 3"),
        ("in_range", {"low": [0, 9, 0], "high": [5]}, "low is above high"),
        ("in_range", {"low": [0, 9]}, "1 or 3 values"),
        ("colour_matrix", {"matrix": [[1, 0]]}, "a column for each"),
        ("yuv_to_rgb", {}, "is the layout yuv444"),
        ("convolve", {"divisor": 0}, "must not be 0"),
        ("nonlinear_filter", {"shape": "custom", "pattern": [[0]]}, "aren't 0"),
        ("crop", {"x": 200, "width": 3}, "doesn't fit"),
        ("warp_affine", {"matrix": [[1, 2, 0], [2, 4, 0]]}, "no inverse"),
        ("warp_perspective", {"matrix": [[1, 0, 0], [0, 1, 0]]}, "3 rows of 3"),
        ("rectify", {"corners": [[0, 0], [9, 9], [9, 0], [0, 9]]}, "convex"),
    ],
)
def test_bad_parameters_are_explained(name, params, message):
    with pytest.raises(px.PixloomError, match=message):
        run_kernel(name, {"src": picture()}, params)
