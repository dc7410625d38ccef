"""A plan: the phases that compute a job, and the memory between them. The C writer prints it.

A stage's expressions have no grids or channels. Their leaves are symbols and:
    index           attr Symbol: `x` counts along the row, and `y` is the row
    row(slot)       attr RowOf: the address of a row of a buffer or a ring
    pitch(row)      the elements from one row of its buffer to the next
    load(row, i)    attr Element: `row[i * step + offset]`
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Literal, NamedTuple

from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.ir.expr import Border, Data, Expr, Grid, Sampling, walk
from pixloom.runtime.ir.routines import HostRoutine, Routine
from pixloom.runtime.limits import MAX_PIXELS

ALIGNMENT = 64
TRANSPOSED_ROWS = 64
_SMALLEST_SHARED = 60_000
"""Elements in all of a phase's stages, below which handing bands over costs more than it gains."""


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
    def margin(self) -> Expr:
        return aligned(self.left * self.channels * self.dtype.size)

    @property
    def stride(self) -> Expr:
        """A row ends in one vector of slack, which may be read but holds nothing."""
        size = ar.mul(ar.add(self.grid.width, self.right), self.channels * self.dtype.size)
        return ar.add(aligned(size), self.margin.value + ALIGNMENT)


Store = Buffer | Ring


class RowOf(NamedTuple):
    store: Store
    dy: int = 0
    start: int = 0
    """The element that it points at."""

    @property
    def rolls(self) -> bool:
        """What a ring holds changes with each row, even where its address doesn't."""
        return isinstance(self.store, Ring)


class Element(NamedTuple):
    like: Expr
    """The stored expression, whose range the element has."""
    step: int
    offset: int
    bytes: int = 0
    """If not 0, the load gives this many bytes from there as one little-endian integer."""


class Write(NamedTuple):
    """`row[x * step + offset] = value`, or with `fold`, all the row's values at `row[offset]`."""

    row: Expr
    step: int
    offset: int
    value: Expr
    fold: Literal["add", "min", "max"] | None = None


class Lookup(NamedTuple):
    """A load from a table of a few vectors. Its `places` are the element's number or, in a table
    of bytes, that number's low byte and its bits from the eighth up."""

    load: Expr
    places: tuple[Expr, ...]
    vectors: int


class Window(NamedTuple):
    """A load at columns that a table gives. Where a block's columns lie close together, it is
    permuted out of the row. `plan` is where a band notes how, for a row of `limit` elements."""

    load: Expr
    plan: Expr
    limit: Expr


class Pass(NamedTuple):
    """For one block of a row: compute and keep some values, and then load from where they point."""

    kept: tuple[Expr, ...]
    lookups: tuple[Lookup, ...]
    windows: tuple[Window, ...]
    gathers: tuple[Expr, ...]


class Variant(NamedTuple):
    """A loop of `length` steps along a row. A stage runs the first whose condition holds."""

    condition: Expr
    length: Expr
    writes: tuple[Write, ...]
    passes: tuple[Pass, ...] = ()
    """What comes before the loop that writes."""
    touched: tuple[Expr, ...] = ()
    """Loads whose values aren't needed, but with which the others vectorise better."""
    gaps: bool = False
    """A vector of its loads would read past the last of them, so a scalar step must follow."""

    @property
    def windows(self) -> list[Window]:
        return [window for step in self.passes for window in step.windows]


class Primitive(NamedTuple):
    """A loop of the base header, over `width` pixels, from the row `source` to `target`.

    A transposition goes between their whole buffers, for the block of rows that starts at `width`.
    """

    op: Literal["add", "min", "max", "histogram", "pack", "unpack", "transpose"]
    source: Expr
    target: Expr
    width: Expr
    like: Expr
    mirrored: tuple[bool, bool] = (False, False)
    """Whether a transposition counts the source's columns, and its rows, from the end."""


class Ahead(NamedTuple):
    """The `size` bytes from `start` in a row that will soon be needed, for a loop to ask for."""

    row: Expr
    start: Expr
    size: Expr


@dataclass(eq=False)
class Stage:
    """Computes rows of one image, or of several whose loops were merged.

    In step `t` it computes the `rate` rows from `t * rate + lead`. A band that starts at step `t`
    needs it from row `t * rate - behind`.
    """

    name: str
    nodes: tuple[str, ...]
    targets: list[Store]
    height: Expr
    rate: int
    rows_per_source_row: int = 1
    reads: list[tuple[Store, Sampling]] = field(default_factory=list)
    lead: int = 0
    behind: int = 0
    variants: tuple[Variant, ...] = ()
    primitive: Primitive | None = None
    ahead: list[Ahead] = field(default_factory=list)

    @property
    def roots(self) -> list[Expr]:
        roots = [self.height, *(self.primitive[1:4] if self.primitive else ())]
        if self.primitive and self.primitive.op == "transpose":
            roots += self.primitive.like.size
        roots += [part for ahead in self.ahead for part in ahead]
        for variant in self.variants:
            roots += [variant.condition, variant.length]
            roots += [part for window in variant.windows for part in window[1:]]
            roots += [part for write in variant.writes for part in (write.row, write.value)]
        return roots


@dataclass(eq=False)
class Phase:
    """Runs after the phases before it are complete."""

    name: str
    nodes: tuple[str, ...]

    @property
    def roots(self) -> list[Expr]:
        """The expressions that its code evaluates."""
        return []

    @property
    def arrays(self) -> list[Store]:
        """The stores that it uses whole."""
        return []

    @property
    def rings(self) -> list[Ring]:
        return [store for store in self.arrays if isinstance(store, Ring)]

    @property
    def steps(self) -> Expr:
        """How many bands it could be split into: 1 if it is serial."""
        return ar.ONE

    @property
    def banded(self) -> bool:
        return self.steps is not ar.ONE

    @cached_property
    def bands(self) -> Expr:
        """How many bands it runs in, on `arithmetic.BANDS` threads."""
        if isinstance(self, Group) and self.histograms:
            return ar.BANDS
        if not self.banded:
            return ar.ONE
        channels: Counter[Grid] = Counter()
        for store in self.arrays:
            channels[store.grid] += store.channels
        sizes = (ar.mul(ar.binary("min", ar.mul(*g), MAX_PIXELS), n) for g, n in channels.items())
        large = ar.binary("ge", reduce(ar.add, sizes, ar.term(0)), _SMALLEST_SHARED)
        # More bands than threads let a thread that starts late catch up, but each repeats rows.
        least = 32 + 24 * self.warm_up if isinstance(self, Group) else 16
        each = ar.clamp(ar.binary("floordiv", self.steps, ar.mul(ar.BANDS, least)), 1, 4)
        shared = ar.clamp(self.steps, 1, ar.mul(ar.BANDS, each))
        return ar.select(ar.every([large, ar.binary("gt", ar.BANDS, 1)]), shared, 1)

    @cached_property
    def scratch(self) -> Expr:
        """The bytes that each band needs."""
        total = ar.term(0)
        for ring in self.rings:
            total = ar.add(total, ar.mul(ring.stride, self.ring_rows(ring)))
        return total

    def ring_rows(self, ring: Ring) -> Expr:
        return ring.grid.height

    @cached_property
    def _leaves(self) -> list[Expr]:
        sizes = [size for ring in self.rings for size in (ring.stride, self.ring_rows(ring))]
        return [e for e in walk([*self.roots, *sizes]) if e.op in ("row", "symbol")]

    @cached_property
    def buffers(self) -> list[Buffer]:
        """Its C function takes a struct of these, each an address and a stride, then `symbols`."""
        stores = [*self.arrays, *(e.attr.store for e in self._leaves if e.op == "row")]
        return [store for store in dict.fromkeys(stores) if isinstance(store, Buffer)]

    @cached_property
    def symbols(self) -> list[Expr]:
        """Each takes eight bytes: an `int64_t`, or a `double`."""
        return [e for e in self._leaves if e.op == "symbol"]


@dataclass(eq=False)
class Group(Phase):
    """Fused stages: one pass down the image."""

    stages: list[Stage]
    common_steps: Expr
    """The steps that every stage has rows in. They are shared out among the bands."""
    all_steps: Expr

    @property
    def roots(self) -> list[Expr]:
        return [self.common_steps, self.all_steps, *(e for s in self.stages for e in s.roots)]

    @property
    def arrays(self) -> list[Store]:
        return [target for stage in self.stages for target in stage.targets]

    @property
    def steps(self) -> Expr:
        return ar.binary("max", self.common_steps, 1)

    @property
    def warm_up(self) -> int:
        """The steps that a band takes before its first, to fill the rings."""
        return max(-((stage.lead + stage.behind) // -stage.rate) for stage in self.stages)

    @property
    def histograms(self) -> list[Stage]:
        """A group that has any must run in exactly `arithmetic.BANDS` bands."""
        return [s for s in self.stages if s.primitive and s.primitive.op == "histogram"]

    @property
    def rings(self) -> list[Ring]:
        return [*super().rings, *(plan.attr.store for plan in self.window_plans)]

    @property
    def window_plans(self) -> dict[Expr, tuple[Window, Expr]]:
        """For each plan, a window that follows it and the length of that window's loop."""
        variants = [variant for stage in self.stages for variant in stage.variants]
        return {w.plan: (w, variant.length) for variant in variants for w in variant.windows}

    def ring_rows(self, ring: Ring) -> Expr:
        return ar.term(ring.slots)


@dataclass(eq=False)
class Call(Phase):
    """A loop kernel or a host kernel: `stores` are its array arguments and then its allocations."""

    routine: Routine | HostRoutine
    stores: list[Store]
    scalars: list[Expr]
    rows: Expr = ar.ONE

    @property
    def roots(self) -> list[Expr]:
        return self.scalars

    @property
    def arrays(self) -> list[Store]:
        return self.stores

    @property
    def steps(self) -> Expr:
        return self.rows

    @property
    def on_host(self) -> bool:
        return isinstance(self.routine, HostRoutine)


@dataclass
class Plan:
    phases: list[Group | Call]
    buffers: list[Buffer]
    slots: list[Expr]
    """The bytes of each piece of work memory. Buffers whose lives don't overlap share one."""
