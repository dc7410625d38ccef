"""A kernel whose pixel expression the user types."""

from typing import Any, Literal

import pixloom as px
from pixloom.kernels._names import FormulaText
from pixloom.runtime.language.formulas import read_formula


@px.kernel(aliases="expression, Math Macro, Image Calculator, band math, ndvi, pixel arithmetic")
def formula(
    a: px.Image[Any],
    b: px.Tensor[Any] | None = None,
    c: px.Tensor[Any] | None = None,
    d: px.Tensor[Any] | None = None,
    formula: FormulaText = "a * p + q",
    p: float = 1,
    q: float = 0,
    dtype: Literal["same", "u8", "s8", "u16", "s16", "u32", "s32", "f32", "f64"] = "same",
) -> px.Image[Any]:
    """Type what each pixel becomes, such as `(a - b) / (a + b)` or `255 if a.r > 2 * a.g else 0`.

    Names: the inputs `a` to `d`, the tunables `p` and `q`, `x`, `y`, `width`, `height` and `pi`.
    `a(dx, dy)` is a neighbour. `a.r`, `a.g`, `a.b`, `a.alpha` or `a[0]` is a channel, and commas
    make channels: `a.b, a.g, a.r`.

    Operators are Python's, with `**` for a power. Functions: abs, min, max, clamp, floor, ceil,
    round, int, float, select, xor, sqrt, cbrt, pow, exp, log, log2, log10, sin, cos, tan, asin,
    acos, atan, atan2, tanh, hypot and missing, and over a whole image mean, lowest and highest.

    Nothing overflows on the way. The result is rounded and saturated to `dtype`, where `same` is
    the type of `a`, and a condition becomes a mask. The alpha of `a` is kept, unless commas make
    the channels.

    Args:
        formula: What each pixel becomes.
        p, q: A number for the formula, which can be changed or wired with no compile.
        dtype: The result's element type. `same` is that of `a`.

    Shown with: formula="255 if a.r > 1.4 * a.g else 0"
    """
    x, y = px.coords(a)
    names: dict[str, Any] = {"a": a, "b": b, "c": c, "d": d, "p": p, "q": q, "x": x, "y": y}
    names |= {"width": a.width, "height": a.height}
    result, lists_channels = read_formula(formula, names, "formula")
    if result.dtype is px.bool and dtype == "same":
        result = px.mask(result).holding()
    else:
        result = result.astype(a.dtype if dtype == "same" else getattr(px, dtype))
    if result.dtype.is_float and a.peak != a.dtype.peak:
        result = result.holding()  # such as a ratio, which isn't on the scale of the input's white
    if a.alpha is not None and result.channels == a.channels and not lists_channels:
        result = px.stack(c for i, c in enumerate(result) if i != a.alpha).with_alpha_of(a)
    return px.select(x >= 0, result, result).astype(result.dtype)  # a number fills the image
