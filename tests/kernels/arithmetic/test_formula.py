"""The formula node against NumPy, and what it says of formulas that it can't take."""

import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pixloom as px
from tests.kernels.compare import check, picture, stored
from tests.support import assert_same, noise, run_kernel

A = picture()

B = noise(A.shape[:2], "float32")

Y, X = np.indices(B.shape)

R, G, BLUE = np.float64(A).transpose(2, 0, 1)


SOUND = [
    "( a - b ) / ( a + b )",
    "255 if a . r > 2 * a . g and not b < p else x % 7",
    "abs ( a ( 1 , 0 ) - a ( - 1 , 0 ) ) << 2",
    "clamp ( a [ 0 ] ** 2 // q , lowest ( b ) , hypot ( x , height ) ) , int ( b ) & 3",
]

WORDS = [
    *" ".join(SOUND).split(), "min", "mean", "pow", "select", "xor", "round", "log", "width", "c",
    "~", ">>", "|", "==", "@", ":", "True", "None", "1j", "0.5", "1e999", "9" * 19, "'a'", "é", "#",
]  # fmt: skip

FUZZ = int(os.environ.get("PIXLOOM_FUZZ", "300"))


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("text", "dtype", "expected"),
    [
        ("a * p + q", "same", stored(A * 1.5 - 4, "uint8")),
        ("(a.r - a.g) / (a.r + a[1] + 1)", "f32", np.float32((R - G) / (R + G + 1))),
        ("a.b, a.g,  # swapped\n 7", "same", stored(np.dstack([BLUE, G, G * 0 + 7]), "uint8")),
        (
            "40 < a.r <= 200 and not b > 0.5",
            "same",
            np.uint8((R > 40) & (R <= 200) & (B <= 0.5)) * 255,
        ),
        (
            "x if y < height // 2 else -max(a) ** 2",
            "s32",
            np.int32(np.where(Y < 75, X, -(np.int32(A.max(2)) ** 2))),
        ),
        (
            "a(1, 0).r - a(0, -1).r",
            "s16",
            np.int16(R[Y, np.minimum(X + 1, 201)] - R[np.maximum(Y - 1, 0), X]),
        ),
        (
            "b ** 0.4 * sin(2 * pi * x / width)",
            "f32",
            np.float32(B**0.4 * np.sin(2 * np.pi * X / 202)),
        ),
        ("(a - mean(a)) / highest(b)", "f32", np.float32((A - A.mean((0, 1))) / B.max())),
        ("3", "u16", np.full(B.shape, 3, "uint16")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_formulas(text, dtype, expected):
    params = {"formula": text, "dtype": dtype, "p": 1.5, "q": -4}
    check("formula", params, lambda *_: expected, [{"a": A, "b": B}])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a +* 2", r"can't be read at '\* 2'"),
        ("a\0", "null"),
        ("sqr(a)", "sqrt"),
        ("widht", "width"),
        ("a + c", "'c', which isn't wired"),
        ("a ^ 2", r"write \*\* for a power"),
        ("clamp(a)", r"write clamp\(x, low, high\)"),
        ("mean(p)", "takes an image"),
        ("min()", "write min"),
        ("a(x, 0)", "two whole numbers"),
        ("a(999, 0)", "at most 255"),
        ("a.alpha", "has no alpha"),
        ("a + (1, 2)", "2 and 3 channels"),
        ("a / 2 & 1", "need integers"),
        ("9" * 30, "64 bits"),
        ("a.__class__", "a channel is"),
        ("open('file')", "numbers, names, operators and functions"),
        ("[a for a in b]", "numbers, names, operators and functions"),
        ("-" * 1500 + "a", "nested"),
        ("(" * 900 + "a" + ")" * 900, "nested"),
        ("a+" * 1000 + "a", "2000 characters"),
        ("+".join(f"(a + {n}) ** 0.{n}" for n in range(1, 80)), "split it"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_are_explained(text, message):
    with pytest.raises(px.DocumentError, match=message):
        run_kernel("formula", {"a": A}, {"formula": text})


@pytest.mark.long
@settings(max_examples=FUZZ)
@given(st.randoms(use_true_random=True), st.integers(1, 3))
def test_a_mutated_formula_runs_or_is_explained(random, changes):
    words = random.choice(SOUND).split()
    for _ in range(changes):
        at = random.randrange(len(words))
        alike = [word for word in WORDS if word[0].isalnum() == words[at][0].isalnum()]
        words[at : at + random.choice([0, 1, 1, 1, 1, 2])] = [random.choice(alike)]
    inputs, params = {"a": A[:3, :5], "b": B[:3, :5]}, {"formula": " ".join(words)}
    try:
        result = run_kernel("formula", inputs, params, backend="reference")
    except px.DocumentError as error:
        assert "Error: " not in str(error), "a bug is shown as a diagnostic"
        return
    assert result["dst"].shape[:2] == (3, 5)
    if random.random() < 0.1:
        assert_same(run_kernel("formula", inputs, params), result)
