"""From scores to classes, against SciPy and NumPy."""

import numpy as np
import pytest
import scipy.special

import pixloom as px
from tests.support import noise, run_both, run_kernel


@pytest.mark.parametrize(
    ("shape", "axis"), [((9,), None), ((3, 40), 0), ((4, 5, 3), None), ((2, 3, 4, 5), 1)]
)
def test_softmax(shape, axis):
    scores = noise(shape, "float32") * 300 - 100
    shares = run_both("softmax", {"src": scores}, {"axis": axis})["dst"]
    expected = scipy.special.softmax(scores.astype(float), -1 if axis is None else axis)
    np.testing.assert_allclose(shares, expected, atol=1e-6)


def test_top_k_names_the_best_from_a_file_as_windows_saves_it(tmp_path):
    (tmp_path / "labels.txt").write_bytes(
        "\ufeffcat\r\nсобака\r\n=owl, barn\r\nfox\r\n\r\n".encode()
    )
    scores = np.array([[np.nan, 2, -1, 2]], np.float32)
    best = run_both("top_k", {"src": scores}, {"labels": "labels.txt"}, tmp_path)["dst"]
    assert best.tolist() == [(1, "собака", 2), (3, "fox", 2), (2, "=owl, barn", -1)]
    with pytest.raises(px.RunError, match="4 labels, and the scores are of 3 classes"):
        run_kernel("top_k", {"src": scores[:, :3]}, {"labels": "labels.txt"}, tmp_path)
    with pytest.raises(px.RunError, match="must be one vector"):
        run_kernel("top_k", {"src": scores.reshape(2, 2)})


@pytest.mark.parametrize(
    ("shape", "layout", "axis"),
    [((1, 6, 9, 11), "NCHW", 1), ((1, 9, 11, 6), "NHWC", 3), ((9, 11, 6), "auto", 2)],
)
def test_argmax(shape, layout, axis):
    scores = noise(shape) // 64
    found = run_both("argmax", {"src": scores}, {"layout": layout, "keep": 2})
    classes = scores.argmax(axis).reshape(9, 11)
    np.testing.assert_array_equal(found["classes"], classes)
    np.testing.assert_array_equal(found["dst"], (classes == 2) * 255)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n", "is empty"),
        (b"a\n\xe9", "line 2 is not UTF-8"),
        (b"a\n" * 3_000_000, "limit of 4 MB"),
    ],
    ids=["empty", "latin-1", "large"],
)
def test_a_labels_file_that_is_no_list_of_names_is_refused(tmp_path, content, message):
    (tmp_path / "labels.txt").write_bytes(content)
    with pytest.raises(px.DocumentError, match=f"labels.txt.* {message}"):
        run_kernel("top_k", {"src": np.float32([[1]])}, {"labels": "labels.txt"}, tmp_path)
