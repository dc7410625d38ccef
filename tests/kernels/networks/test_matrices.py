"""Tensor shapes and products against NumPy and OpenCV."""

import cv2
import numpy as np
import pytest

import pixloom as px
from tests.kernels.compare import check, stored
from tests.support import noise, run_kernel


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("shape", "order"),
    [
        ((9, 70), (1, 0)), ((9, 70, 3), (1, 0)), ((9, 70, 3), (2, 0, 1)), ((5,), (0,)),
        ((2, 3, 4, 5), (0, 2, 3, 1)), ((2, 3, 4, 5), (3, 2, 1, 0)), ((2, 3, 4, 5), (1, 0)),
    ],
)  # fmt: skip
def test_transpose(shape, order):
    axes = [*order, *range(len(order), len(shape))]
    check("transpose", {"order": order}, lambda s: s.transpose(axes), [noise(shape, "int16")])


@pytest.mark.parametrize(
    ("old", "new"),
    [((8, 9, 3), (-1,)), ((216,), (8, -1, 3)), ((2, 3, 4, 5), (6, 20)), ((8, 9, 3), (2, -1, 9, 2))],
)
def test_reshape(old, new):
    check("reshape", {"shape": new}, lambda s: s.reshape(new), [noise(old, "float32")])


def test_matrix_multiply():
    a, b, c = (noise(shape, "float32") for shape in ((19, 7), (19, 70), (70, 7)))
    flags = cv2.GEMM_1_T | cv2.GEMM_3_T
    params, inputs = {"transpose_a": True, "transpose_c": True}, [{"a": a, "b": b, "c": c}]
    check("matrix_multiply", params, lambda *_: cv2.gemm(a, b, 1, c, 1, flags=flags), inputs)
    inputs = [{"a": noise((5, 9), "int16") // 64, "b": noise((9, 4), "int16") // 512}]
    check("matrix_multiply", {}, lambda a, b: stored(np.int64(a) @ b, "int16"), inputs)


def test_sizes_that_do_not_fit_are_explained():
    src = noise((4, 5))
    with pytest.raises(px.RunError, match="20 elements don't fill"):
        run_kernel("reshape", {"src": src}, {"shape": [3, -1]})
    with pytest.raises(px.RunError, match="5 columns and b has 4 rows"):
        run_kernel("matrix_multiply", {"a": src, "b": src})
    with pytest.raises(px.DocumentError, match="at most 2 dimensions"):
        run_kernel("transpose", {"src": src}, {"order": [2, 0, 1]})
