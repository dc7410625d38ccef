"""The plan's operations. With constants, symbols and point operations they make its expressions,
which are scalars: they have no grids and no channels."""

from __future__ import annotations

from typing import NamedTuple

from pixloom.runtime.compiler.plan.storage import Ring, Storage
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType, boolean, s32, s64, u16, u32, u64
from pixloom.runtime.ir.expr import MEMORY, Arg, Expr, X, Y
from pixloom.runtime.ir.points import Const, Named
from pixloom.runtime.limits import MAX_SIDE

ADDRESS = 16
"""The bit of `Expr.varies` for what depends on where an image lies in memory."""


class Index(Named):
    """A loop's counter: `x` along the row, `y` down the image, or the number of the `band`.

    Other values that only the C knows, and which hold for a whole row, are named in the same way.
    """

    def infer(self) -> None:
        self.varies = X if self.name == "x" else Y


class RowAddress(Expr):
    """The address of a row of a buffer, or of a slot of a ring."""

    slot = Arg(0)
    storage: Storage
    dy: int
    """How far below the row being computed it lies. It only names the row in C."""

    @classmethod
    def make(cls, storage: Storage, slot: Expr, dy: int = 0) -> RowAddress:
        expr = cls.node((slot,), storage, dy)
        assert isinstance(expr, RowAddress)
        return expr

    def infer(self) -> None:
        self.set_type(self.storage.dtype)
        self.varies |= ADDRESS
        if isinstance(self.storage, Ring):  # what a slot holds changes with each row
            self.varies |= Y


class RowArg:
    """Names the first operand, where that is a row's address."""

    def __get__(self, expr: Expr, owner: type) -> RowAddress:
        row = expr.args[0]
        assert isinstance(row, RowAddress)
        return row


class Pitch(Expr):
    """The elements from one row of a buffer to the next."""

    row = RowArg()

    @classmethod
    def make(cls, row: RowAddress) -> Expr:
        return cls.node((row,))

    def infer(self) -> None:
        self.set_range(-s32.hi, s32.hi)


class Bounds(NamedTuple):
    """What is known of the values that were stored."""

    dtype: DType
    lo: int
    hi: int

    @staticmethod
    def of(expr: Expr) -> Bounds:
        return Bounds(expr.dtype, expr.lo, expr.hi)


class RowLoad(Expr):
    """`row[index * step + offset]`."""

    row, index = RowArg(), Arg(1)
    bounds: Bounds
    step: int
    offset: int
    bytes: int
    """If not 0, the load gives this many bytes from there as one little-endian integer."""

    @classmethod
    def make(
        cls, row: RowAddress, index: Expr, bounds: Bounds, step: int, offset: int, size: int = 0
    ) -> RowLoad:
        expr = cls.node((row, index), bounds, step, offset, size)
        assert isinstance(expr, RowLoad)
        return expr

    def infer(self) -> None:
        if self.bytes:
            self.set_type({2: u16, 4: u32, 8: s64}[self.bytes])
        elif self.bounds.dtype.is_integer and self.bounds.dtype is not u64:
            self.set_range(self.bounds.lo, self.bounds.hi)
        else:
            self.set_type(self.bounds.dtype)
        self.varies |= MEMORY


BAND = Index.make("band", s32, 0, ar.MAX_BANDS - 1)
FIRST_STEP = Index.make("first_step", s32, 0, s32.hi)
"""The first of the steps that are a band's own."""
FAST_TABLES = Index.make("fast_tables", boolean)
"""Whether a table of 256 bytes takes only a few instructions. The C compiler knows."""


def column_index(width: Expr) -> Expr:
    return Index.make("x", s32, 0, width.hi - 1)


def row_index(height: Expr) -> Expr:
    return Index.make("y", s32, 0, height.hi - 1)


def row_of(storage: Storage, y: Expr, dy: int = 0) -> RowAddress:
    """The address of row `y`, which is inside the image."""
    return RowAddress.make(storage, ar.mod(y, storage.rows) if isinstance(storage, Ring) else y, dy)


def is_short(width: Expr) -> bool:
    """Whether a row holds words of bits, or for another reason has few elements at usual sizes."""
    return width.hi <= MAX_SIDE // 32 and not isinstance(width, Const)


def is_setting(expr: Expr) -> bool:
    """Whether it depends only on sizes and tunables, and so is known before a run."""
    return not expr.varies


def is_fixed(expr: Expr) -> bool:
    """Whether it is the same all along a row."""
    return not expr.varies & X
