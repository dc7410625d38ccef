"""Tensors that a kernel defines element by element, against NumPy."""

import numpy as np
import pytest

import pixloom as px
from tests.support import noise, run_both, samples, write_kernels


def kernel_of(folder, expression):
    source = f"""
    @px.kernel
    def made(a: px.Tensor[Any], b: px.Tensor[Any] | None = None) -> px.Tensor[Any]:
        result = {expression}
        return result.astype(result.dtype)
    """
    return write_kernels(folder, source)


A, B = noise((5, 7), "int8", 1), noise((7, 20), "int8", 2)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("px.compute((7, 5), lambda x, y: a.element(y, x))", A.T),
        ("px.reshape(a, (7, 1, 5))", A.reshape(7, 1, 5)),
        (
            "px.compute((7, 7), lambda y, x: a.element(y - 1, x))",
            np.pad(A, ((1, 1), (0, 0)), "edge"),
        ),
        (
            "px.compute((7, 7), lambda y, x: a.element(y - 1, x, outside=3))",
            np.pad(A, ((1, 1), (0, 0)), constant_values=3),
        ),
        ("px.compute((5,), lambda y: px.max_over((7,), lambda x: a.element(y, x)))", A.max(1)),
        (
            "px.compute((5, 20), lambda y, x: "
            "px.sum_over((7,), lambda k: a.element(y, k) * b.element(k, x), start=x))",
            A.astype(int) @ B + np.arange(20),
        ),
        (
            "px.compute((5, 7), lambda y, x: b.element(x, a.element(y, x) & 15))",
            B[np.arange(7), A & 15],
        ),
    ],
)
def test_against_numpy(tmp_path, expression, expected):
    kernel_of(tmp_path, expression)
    found = run_both("workspace:made", {"a": A, "b": B}, folder=tmp_path)["dst"]
    np.testing.assert_array_equal(found, expected)


def test_the_manual_s_kernel(tmp_path):
    (source,) = samples("tensor-kernels.md", "python")
    write_kernels(tmp_path, source)
    inputs = {"src": noise((9, 40, 3)), "palette": noise((6, 3), seed=1)}
    found = run_both("workspace:nearest_colour", inputs, folder=tmp_path)["dst"]
    differences = inputs["src"][:, :, None].astype(int) - inputs["palette"]
    np.testing.assert_array_equal(found, (differences**2).sum(-1).min(-1))


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("px.compute(4, lambda i: i)", "a shape is a tuple"),
        ("px.compute((1 << 20, 1 << 20), lambda i, j: i)", "at most"),
        ("px.compute((4,), lambda i: px.arange(3))", "an element is one number"),
        ("px.compute((4,), lambda i: px.arange(3).element(i, i))", "takes 1 indices"),
        ("px.compute((4,), lambda i: px.arange(3).element(i / 2))", "index is one integer"),
        (
            "px.compute((4,), lambda i: px.compute((2,), lambda j: i + j).element(0))",
            "can't depend on the indices of another px.compute",
        ),
    ],
)
def test_a_mistake_is_named(tmp_path, expression, message):
    (fault,) = px.validate(kernel_of(tmp_path, expression))
    assert message in fault.message


def test_a_reshape_keeps_the_count(tmp_path):
    kernel_of(tmp_path, "px.reshape(a, (4, 2))")
    with pytest.raises(px.RunError, match="35 elements don't fill a shape of 8"):
        run_both("workspace:made", {"a": A}, folder=tmp_path)
