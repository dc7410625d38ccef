"""Where a value's `.at()`, `.every()` and `.padded()` read, and the size of what they give."""

from __future__ import annotations

from typing import Any

import numpy as np

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.ir.expr import Expr, Grid
from pixloom.runtime.ir.images import Border, Sampling
from pixloom.runtime.ir.points import Const
from pixloom.runtime.language import tracing
from pixloom.runtime.limits import MAX_SIDE, MAX_WINDOW


def shifted(grid: Grid, dx: Any, dy: Any, border: Border) -> tuple[Sampling, Grid]:
    return Sampling(_offset(dx), _offset(dy), border=border), grid


def thinned(grid: Grid, sx: int, sy: int, ceil: bool) -> tuple[Sampling, Grid]:
    if min(_offset(sx), _offset(sy)) < 1:
        raise KernelError("the steps of .every() must be at least 1")
    sides = [
        ar.ceil_div(side, n) if ceil else ar.maximum(ar.floordiv(side, n), 1)
        for side, n in zip(grid, (sy, sx), strict=True)
    ]
    return Sampling(sx=sx, sy=sy), Grid(*sides)


def padded(grid: Grid, margins: tuple[int, int, int, int], border: Border) -> tuple[Sampling, Grid]:
    left, right, top, bottom = map(_offset, margins)
    more = (left + right, top + bottom)
    sides = [
        tracing.within(ar.add(side, n), 1, MAX_SIDE, "the padded size") if n else side
        for side, n in zip(grid, reversed(more), strict=True)
    ]
    beyond = (max(more[0], 0), max(more[1], 0))
    return Sampling(-left, -top, border=border, beyond=beyond), Grid(*sides)


def border_of(dtype: DType, fill: Expr | None, mirror: bool) -> Border:
    """What lies past the edge of an image of this type."""
    if fill is None:
        return Border("mirror" if mirror else "replicate")
    if not isinstance(fill, Const) or mirror:
        raise KernelError("outside= takes one constant number, and excludes mirror=")
    if fill.dtype.is_float and not dtype.is_float:
        raise KernelError("outside= of an integer image must be an integer")
    if not (dtype.is_integer and fill.dtype.is_integer):
        fill = ar.cast(fill, dtype)
    assert isinstance(fill, Const)
    return Border("constant", fill)


def _offset(n: Any) -> int:
    if not isinstance(n, int | np.integer):
        raise KernelError(
            "an offset must be a whole number that is known before the run; mark its parameter "
            "px.Structural, or write .gather(x, y)"
        )
    if abs(int(n)) > MAX_WINDOW:
        raise KernelError(f"an offset can be at most {MAX_WINDOW}; write .gather(x, y)")
    return int(n)
