"""Arithmetic and logic against NumPy and OpenCV."""

import cv2
import numpy as np
import pytest

from tests.kernels.compare import FORMATS, check, images, pairs, peak, picture, stored
from tests.support import noise

PAIRS = {
    "add": cv2.add, "subtract": cv2.subtract, "abs_diff": cv2.absdiff, "min": cv2.min,
    "max": cv2.max, "bitwise_and": cv2.bitwise_and, "bitwise_or": cv2.bitwise_or,
    "bitwise_xor": cv2.bitwise_xor, "multiply": cv2.multiply,
}  # fmt: skip


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("name", PAIRS)
@pytest.mark.parametrize("dtype", ["uint8", "int16"])
def test_two_inputs(name, dtype):
    check(name, {}, PAIRS[name], pairs(dtype, 3))


@pytest.mark.sampled(every=3)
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
