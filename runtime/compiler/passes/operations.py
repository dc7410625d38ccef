"""The operations that the first passes add to the image IR."""

from __future__ import annotations

from pixloom.runtime.ir.expr import Arg, Expr, Grid
from pixloom.runtime.ir.images import Indexed


class Fetch(Indexed):
    """A gather whose coordinates are known to be inside its source."""

    by_element: bool
    """Whether `x` counts a row's elements, and not its pixels."""

    @classmethod
    def make(cls, source: Expr, x: Expr, y: Expr, by_element: bool = False) -> Expr:
        return cls.node((source, x, y), by_element)


class Transpose(Expr):
    """The source's columns as rows."""

    source = Arg(0)
    mirrored: tuple[bool, bool]
    """Whether the source's columns, and its rows, are counted from the end."""

    @classmethod
    def make(cls, source: Expr, mirrored: tuple[bool, bool]) -> Expr:
        return cls.node((source,), mirrored)

    def infer(self) -> None:
        self.set_type_like(self.source)
        self.dtype = self.source.dtype
        self.set_stored(Grid(self.size.width, self.size.height), self.channels)


class RunningSum(Expr):
    """The sum of each pixel and those above it, `rows` in all. Above the top, that row repeats."""

    source = Arg(0)
    rows: int

    @classmethod
    def make(cls, source: Expr, rows: int) -> Expr:
        return cls.node((source,), rows)

    def infer(self) -> None:
        self.set_range(self.source.lo * self.rows, self.source.hi * self.rows)
        self.set_stored(self.size, self.channels)
