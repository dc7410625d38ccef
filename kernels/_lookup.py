"""Costly functions of a pixel, computed once for each value that it can have."""

from collections.abc import Callable
from typing import Any

import pixloom as px
from pixloom.kernels._types import Image


def tabulated(function: Callable[[Image], Image], src: Image, top: Any = None) -> Image:
    """`function(src)`, from a table if `src` is u8 or u16. Past `top` the function is constant."""
    if src.dtype not in (px.u8, px.u16):
        return function(src)
    last = src.dtype.hi if top is None or src.dtype is px.u8 else px.cast(top, px.u16)
    return function(px.arange(last + 1)).gather(src, 0)
