"""Where a plan keeps pixels: whole images in buffers, and the last few rows of others in rings."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.ir.expr import Expr, Grid
from pixloom.runtime.ir.images import Border, Data

ALIGNMENT = 64
"""The bytes in the widest vector and in a cache line. Rows start at multiples of it."""


def aligned(size: ar.Term) -> Expr:
    return ar.mul(ar.ceil_div(size, ALIGNMENT), ALIGNMENT)


@dataclass(eq=False)
class Buffer:
    """A whole image in memory.

    The caller owns inputs and outputs. A state has two buffers, `state` and `next`, of one name.
    """

    name: str
    role: Literal["input", "output", "state", "next", "constant", "work"]
    dtype: DType
    channels: int
    grid: Grid
    data: Data | None = None
    slot: int | None = None
    """Which of the plan's `slots` holds a work buffer."""

    @property
    def stride(self) -> Expr:
        """The bytes from row to row, where we choose them. Short rows share their cache lines."""
        size = ar.mul(self.grid.width, self.channels * self.dtype.size)
        return size if size.hi < ALIGNMENT and self.grid.height is not ar.ONE else aligned(size)

    @property
    def size(self) -> Expr:
        return aligned(ar.mul(self.stride, self.grid.height))


@dataclass(eq=False)
class Ring:
    """The last few rows of an image, with `left` and `right` border pixels, in a band's scratch."""

    name: str
    dtype: DType
    channels: int
    grid: Grid
    border: Border = field(default_factory=Border)
    left: int = 0
    right: int = 0
    rows: int = 1

    @property
    def slots(self) -> int:
        """A constant border has one more row, which stands for all those above and below."""
        return self.rows + (self.border.mode == "constant")

    @property
    def margin(self) -> int:
        """The bytes before a row's first pixel."""
        return -(self.left * self.channels * self.dtype.size // -ALIGNMENT) * ALIGNMENT

    @property
    def stride(self) -> Expr:
        """A row ends in one vector of slack, which may be read but holds nothing."""
        pixel_bytes = self.channels * self.dtype.size
        return _ring_stride(self.grid.width, self.right, pixel_bytes, self.margin)


@lru_cache(maxsize=256)
def _ring_stride(width: Expr, right: int, pixel_bytes: int, margin: int) -> Expr:
    return ar.add(aligned(ar.mul(ar.add(width, right), pixel_bytes)), margin + ALIGNMENT)


Storage = Buffer | Ring
