"""A stage: the loops that compute one row of an image."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from pixloom.runtime.compiler.plan.rows import RowAddress, is_fixed, is_setting
from pixloom.runtime.compiler.plan.storage import Storage
from pixloom.runtime.compiler.plan.vectors import VectorLoop, Window
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.expr import Expr, Grid, rewrite, walk
from pixloom.runtime.ir.images import Fold, Sampling

TRANSPOSED_ROWS = 64
"""The rows that one step of a transposition makes."""
MOVED_BYTES = 16
"""What one shuffle can rearrange on every instruction set."""
FOLDED_AT_ONCE = 4096
"""An integer sum takes this many values in narrow lanes, and then adds them to a wide total."""


class Write(NamedTuple):
    """`row[x * step + offset] = value`, or with `fold`, all the row's values at `row[offset]`."""

    row: RowAddress
    step: int
    offset: int
    value: Expr
    fold: Fold | None = None

    @property
    def folds_floats(self) -> bool:
        """Floats fold in a set order: into `REDUCTION_LANES` totals in turn, then by halves."""
        return self.fold is not None and self.row.dtype.is_float


class Shortcut(NamedTuple):
    """Simpler values for a loop's writes, which are right at the pixels where `holds` is true."""

    holds: Expr
    values: tuple[Expr, ...]


class RowLoop(NamedTuple):
    """A loop of `length` steps along a row. A stage runs the first whose condition holds."""

    condition: Expr
    length: Expr
    writes: tuple[Write, ...]
    shortcuts: tuple[Shortcut, ...] = ()
    rare: bool = False
    """Whether it runs only for odd sizes, and so isn't worth a vector form."""
    vectors: VectorLoop | None = None
    """The same loop in blocks. The plain one takes what that leaves."""

    @property
    def values(self) -> list[Expr]:
        return [write.value for write in self.writes]

    @property
    def roots(self) -> list[Expr]:
        simpler = (expr for each in self.shortcuts for expr in (each.holds, *each.values))
        return [*self.values, *simpler]

    @property
    def nodes(self) -> list[Expr]:
        """What it computes at each step, and the fixed values that this takes."""
        return walk(self.values, is_fixed)

    @property
    def folds(self) -> bool:
        return self.writes[0].fold is not None

    @property
    def windows(self) -> tuple[Window, ...]:
        return self.vectors.windows if self.vectors else ()

    def rewritten(self, rule: Callable[[Expr], Expr]) -> RowLoop:
        new = rewrite(self.values, rule, is_fixed)
        return self._replace(writes=tuple(w._replace(value=new[w.value]) for w in self.writes))


class PrimitiveOp(enum.Enum):
    HISTOGRAM = "histogram"
    PACK = "pack"
    UNPACK = "unpack"


class Primitive(NamedTuple):
    """A loop that the base header has, over `width` pixels, from the row `source` to `target`."""

    op: PrimitiveOp
    source: RowAddress
    target: RowAddress
    width: Expr
    channels: int

    @property
    def name(self) -> str:
        return self.op.value

    @property
    def roots(self) -> list[Expr]:
        return [self.source, self.target, self.width]


class Move(NamedTuple):
    """Pixel x of `target` gets these channels of the pixel `first + direction * x` of `source`."""

    source: RowAddress
    target: RowAddress
    width: Expr
    first: Expr
    direction: int
    order: tuple[int, ...]

    @property
    def name(self) -> str:
        return f"move {self.order}{' backwards' * (self.direction < 0)}"

    @property
    def roots(self) -> list[Expr]:
        return [self.source, self.target, self.width, self.first]


class Transposition(NamedTuple):
    """Makes the block of the target's rows that starts at `first`, from a whole source buffer."""

    source: RowAddress
    target: RowAddress
    first: Expr
    size: Grid
    """The source's."""
    channels: int
    mirrored: tuple[bool, bool]
    """Whether the source's columns, and its rows, are counted from the end."""

    @property
    def name(self) -> str:
        return "transpose"

    @property
    def roots(self) -> list[Expr]:
        return [self.source, self.target, self.first, *self.size]


class Prefetch(NamedTuple):
    """The `size` bytes from `start` in a row that will soon be needed."""

    row: Expr
    start: Expr
    size: Expr
    usual: int
    """About how many bytes that is for each of the loop's steps."""

    @property
    def roots(self) -> list[Expr]:
        return [self.row, self.start, self.size]


@dataclass(eq=False)
class Stage:
    """Computes rows of one image, or of several whose loops were merged.

    In step `t` it computes the `rate` rows from `t * rate + lead`. A band that starts at step `t`
    needs it from row `t * rate - behind`. It has either `loops` or a `primitive`.
    """

    name: str
    nodes: tuple[str, ...]
    targets: list[Storage]
    height: Expr
    rate: int
    rows_per_source_row: int = 1
    reads: list[tuple[Storage, Sampling]] = field(default_factory=list)
    lead: int = 0
    behind: int = 0
    running: int = 0
    """The rows of a running sum. It reads its own last row, and its sources so far above too."""
    loops: tuple[RowLoop, ...] = ()
    primitive: Primitive | Move | Transposition | None = None
    prefetches: list[Prefetch] = field(default_factory=list)
    needed: Expr = field(default_factory=lambda: ar.every([]))
    """A condition on sizes and tunables. Unless it holds, nothing reads the stage's rows."""

    @property
    def counts_bins(self) -> bool:
        return isinstance(self.primitive, Primitive) and self.primitive.op is PrimitiveOp.HISTOGRAM

    @property
    def rows_read(self) -> list[RowAddress]:
        roots = [value for loop in self.loops for value in loop.values]
        roots += [self.primitive.source] if self.primitive else []
        return [expr for expr in walk(roots, is_setting) if isinstance(expr, RowAddress)]

    @property
    def roots(self) -> list[Expr]:
        roots = [self.height, self.needed, *(self.primitive.roots if self.primitive else ())]
        roots += [part for prefetch in self.prefetches for part in prefetch.roots]
        for loop in self.loops:
            roots += [loop.condition, loop.length, *loop.roots]
            roots += [part for window in loop.windows for part in (window.plan, window.limit)]
            roots += [write.row for write in loop.writes]
        return roots
