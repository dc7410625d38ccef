"""The maths functions against NumPy's, in units of the last place."""

import itertools

import numpy as np
import pytest

from tests.support import run_both, write_kernels

UNARY = {
    "exp": np.exp, "exp2": np.exp2, "log": np.log, "log2": np.log2, "log10": np.log10,
    "cbrt": np.cbrt, "tanh": np.tanh, "sin": np.sin, "cos": np.cos, "tan": np.tan,
    "atan": np.arctan, "asin": np.arcsin, "acos": np.arccos,
}  # fmt: skip
BINARY = {"pow": np.power, "atan2": np.arctan2, "hypot": np.hypot}


def operands(dtype):
    """Every pair of special values, then numbers of every size, then everyday ones."""
    info, random = np.finfo(dtype), np.random.default_rng(0)
    special = [0, 0.5, 1, 2, 3, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal]
    pairs = np.array(list(itertools.product([*special, *(-x for x in special)], repeat=2))).T
    exponents = random.uniform(info.minexp - info.nmant, info.maxexp - 1, (2, 3000))
    wide = np.exp2(exponents) * random.choice([-1, 1], exponents.shape)
    plain = [random.uniform(-size, size, (2, 2000)) for size in (1, 4, 100, 750, 1e8)]
    return np.concatenate([pairs, wide, [wide[0], plain[1][1].repeat(2)[:3000]], *plain], 1).astype(
        dtype
    )


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_accuracy_and_special_values(tmp_path, dtype):
    calls = [f"px.{name}(a)" for name in UNARY] + [f"px.{name}(a, b)" for name in BINARY]
    ports = "; ".join(f"{name}: px.Image[Any]" for name in UNARY | BINARY)
    source = f"""
        class Results(NamedTuple): {ports}

        @px.kernel
        def maths(a: px.Image[Any], b: px.Image[Any]) -> Results:
            return Results({", ".join(calls)})
    """
    write_kernels(tmp_path, source)
    a, b = operands(dtype)
    results = run_both("workspace:maths", {"a": a[None], "b": b[None]}, folder=tmp_path)
    for name, function in (UNARY | BINARY).items():
        with np.errstate(all="ignore"):
            given = (a, b) if name in BINARY else (a,)
            expected = function(*(x.astype(np.float64) for x in given)).astype(dtype)
            actual = results[name][0]
            units = 4 + (abs(b) if name == "pow" else 0)
            good = (actual == expected) | (
                abs(actual - expected) <= units * np.spacing(abs(expected))
            )
        good &= np.signbit(actual) == np.signbit(expected)
        good |= np.isnan(actual) & np.isnan(expected)
        if name in ("sin", "cos", "tan"):
            good |= (abs(a) > 1e8) & np.isfinite(a) & ((abs(actual) <= 1) | (name == "tan"))
        assert good.all(), (name, a[~good], b[~good], actual[~good], expected[~good])
