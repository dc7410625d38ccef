"""Fitting curves to the points of a table."""

import math
from typing import Annotated, Any, NamedTuple

import pixloom as px
from pixloom.kernels._linear import _solve
from pixloom.kernels._names import ColumnName
from pixloom.kernels._rows import require_columns


class Fit(NamedTuple):
    fit: px.Table
    curve: px.Table[px.Segment]


_SEGMENTS = 32


@px.loop
def _value_at(system: Any, n: Any, t: Any) -> Any:
    value = px.cast(0, px.f64)
    for k in range(n - 1, -1, -1):
        value = value * t + system[k, n]
    return value


@px.loop(aliases="polyfit, Curve Fitting, regression, trend line, lane")
def polynomial_fit(
    src: px.Table,
    degree: Annotated[int, px.Structural, px.Range(0, 6)] = 1,
    along: ColumnName = "x",
    of: ColumnName = "y",
) -> Fit:
    """Fit the column `of` as a polynomial in the column `along`, by least squares.

    `fit` is one row: the coefficients `c0`, `c1` and so on, lowest power first, the `rms` error and
    the number of `points`. `curve` holds lines to draw it with. For something upright, such as a
    lane, fit `x` along `y`. With too few distinct points, both tables are empty.

    Args:
        degree: The highest power: 1 for a line, and 2 for a parabola.
        along: The column that the polynomial takes.
        of: The column that it should give.
    """
    require_columns(src, "along", along)
    require_columns(src, "of", of)
    n, count = degree + 1, len(src)
    first = px.cast(math.inf, px.f64)
    last = px.cast(-math.inf, px.f64)
    for i in range(count):
        first, last = min(first, src[i][along]), max(last, src[i][along])
    # The fit is made over -1 to 1, where the equations are well conditioned.
    centre, reach = (first + last) / 2, (last - first) / 2 if last > first else 1
    system, powers = px.zeros((n, n + 1), px.f64), px.zeros(2 * n, px.f64)
    for i in range(count):
        t = (src[i][along] - centre) / reach
        for k in tuple(range(2 * n - 1)):
            powers[k] += t**k
            if k < n:
                system[k, n] += t**k * src[i][of]
    for row in range(n):
        system[row, n] /= count
        for k in range(n):
            system[row, k] = powers[row + k] / count
    names = [f"c{k}" for k in range(n)]
    fit = px.table(1, **dict.fromkeys(names, px.f64), rms=px.f64, points=px.s32)
    curve = px.table(_SEGMENTS, x1=px.f32, y1=px.f32, x2=px.f32, y2=px.f32)
    if _solve(system, n):
        squares = px.cast(0, px.f64)
        for i in range(count):
            squares += (_value_at(system, n, (src[i][along] - centre) / reach) - src[i][of]) ** 2
        scaled = [system[k, n] / reach**k for k in range(n)]
        shifted = {
            names[j]: sum([math.comb(k, j) * scaled[k] * (-centre) ** (k - j) for k in range(j, n)])
            for j in range(n)
        }
        fit.append(**shifted, rms=px.sqrt(squares / count), points=count)
        free, bound = ("y", "x") if along == "y" else ("x", "y")
        for i in range(_SEGMENTS):
            ends = [px.cast(2 * (i + end) - _SEGMENTS, px.f64) / _SEGMENTS for end in (0, 1)]
            curve.append(
                **{f"{free}{k + 1}": centre + (last - centre) * ends[k] for k in (0, 1)},
                **{f"{bound}{k + 1}": _value_at(system, n, ends[k]) for k in (0, 1)},
            )
    return Fit(fit, curve)
