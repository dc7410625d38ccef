"""The lowest level of the IR: operations on one vector register each.

No operation knows how wide a register is, so one text serves every instruction set. A loop's block
has as many pixels as a register has lanes of the loop's `unit`. A value in wider lanes takes
several registers, which are its parts. `resources/c/base/vectors.h` says what each operation means.
"""

from __future__ import annotations

import enum
from typing import NamedTuple

from pixloom.runtime.compiler.plan.rows import RowAddress, RowArg
from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.ir.expr import Expr, X


class VectorOp(enum.Enum):
    """Those that share a name with a point operation mean what it does, but integers wrap."""

    SPLAT = enum.auto()
    COLUMNS = enum.auto()
    """Each lane's x, in the part that its number gives."""
    PARTIAL = enum.auto()
    """What the blocks before have folded, for the write of its number."""
    REINTERPRET = enum.auto()

    ADD = enum.auto()
    SUB = enum.auto()
    MUL = enum.auto()
    DIV = enum.auto()
    """Of floats, or of integers that are known to be positive."""
    AND = enum.auto()
    OR = enum.auto()
    XOR = enum.auto()
    SHL = enum.auto()
    SHR = enum.auto()
    NEG = enum.auto()
    NOT = enum.auto()
    LT = enum.auto()
    LE = enum.auto()
    EQ = enum.auto()
    NE = enum.auto()
    SELECT = enum.auto()

    MIN = enum.auto()
    MAX = enum.auto()
    ABS = enum.auto()
    FMA = enum.auto()
    SQRT = enum.auto()
    FLOOR = enum.auto()
    RINT = enum.auto()
    ADD_SATURATING = enum.auto()
    SUB_SATURATING = enum.auto()
    AVERAGE = enum.auto()
    MUL_HIGH = enum.auto()
    MUL_SHIFTED = enum.auto()
    """`(a * b + c) >> n` by way of 64 bits, where `c` and `n` are its numbers."""
    DOT_LOW = enum.auto()
    DOT_HIGH = enum.auto()
    DOT_BYTES = enum.auto()
    """`a * m + b * n` in 16 bits, for half of each segment. Its numbers are the half, m and n."""
    ADD_PRODUCTS = enum.auto()
    """Lanes of twice the size, whose sum is that of the operands' products."""
    DOT_PAIRS = enum.auto()
    """Lanes of twice the size, each the sum of the products of the two that it covers."""
    ADD_QUADS = enum.auto()
    """A total plus the four products of each lane's bytes: weights, and values of its type."""
    START_QUADS = enum.auto()
    """What such a total starts as, given its start and the sum of all its weights."""
    ADD_BYTES = enum.auto()
    """Lanes of 32 bits, whose sum is that of the operand's bytes."""
    POPCOUNT = enum.auto()

    CONVERT = enum.auto()
    """C's cast between an integer and a float of one size."""
    NEAREST = enum.auto()
    NEAREST_UP_TO = enum.auto()
    """As `NEAREST`, for a pack: what lies past its second operand gives that, or more."""
    WIDEN_LOW = enum.auto()
    WIDEN_HIGH = enum.auto()
    UNPACK_LOW = enum.auto()
    UNPACK_HIGH = enum.auto()
    UNPACK_MASK = enum.auto()
    PACK = enum.auto()
    PACK_EXACT = enum.auto()
    """As `PACK`, of values that the narrower type holds."""
    NARROW = enum.auto()
    """f64 to f32."""
    LOW_HALVES = enum.auto()
    EACH = enum.auto()
    """The base header's scalar function of its name, for each lane."""

    IN_ORDER = enum.auto()
    IN_ORDER_TWICE = enum.auto()
    ZIP = enum.auto()
    ZIP_SEGMENTS = enum.auto()
    UNZIP_SEGMENTS = enum.auto()
    REVERSE = enum.auto()

    LOAD = enum.auto()
    LOAD_NEAR = enum.auto()
    """A load from a ring, so many elements beside a whole vector, which others share."""
    LOAD_WIDENED = enum.auto()
    LOAD_CHANNEL = enum.auto()
    DOT_CHANNELS = enum.auto()
    """Half of a dot product whose first and third factors are channels of the same pixels."""
    GATHER = enum.auto()
    GATHER_PAIRS = enum.auto()
    """For half of each segment's indices, the 32-bit word there and the next one."""
    OF_PAIRS = enum.auto()
    """The first or the second words of two such halves."""
    LOOK_UP = enum.auto()
    WINDOW = enum.auto()
    PREFETCH = enum.auto()
    """Asks for the elements one row below those of a gather. Like a store, it has no result."""
    STORE = enum.auto()
    STORE_PART = enum.auto()
    STORE_UP_TO = enum.auto()
    """Stores the lanes that lie before the end which its number gives."""
    STORE_CHANNEL = enum.auto()
    STORE_CHANNELS = enum.auto()
    STORE_THRICE = enum.auto()
    """As `STORE_CHANNELS`, with the same value in each."""
    STORE_FOLDED = enum.auto()
    """Folds a part of the block into the totals that the write of its number has for floats."""

    __hash__ = object.__hash__

    def __str__(self) -> str:
        return self.name.lower()


class Vector(Expr):
    """One register, or for a store, the statement that writes some."""

    opcode: VectorOp
    dtype: DType
    """The type of its lanes."""
    constants: tuple[int | str, ...]

    def infer(self) -> None:
        self.set_type(self.dtype)
        if self.opcode in (VectorOp.COLUMNS, VectorOp.PARTIAL, VectorOp.WINDOW):
            self.varies |= X


class Place(Expr):
    """An address in a block: `row + step * (shift + x) + offset`, and `vectors` further.

    Those have one element for each lane of `lane_size` bytes. A row that is read `backwards`
    has `shift - x`, and its vectors lie before that.
    """

    row = RowArg()
    step: int
    offset: int
    vectors: int
    lane_size: int
    backwards: bool

    @property
    def shift(self) -> Expr:
        return self.args[1]

    def infer(self) -> None:
        self.set_type(self.row.dtype)
        self.varies |= X


class Window(NamedTuple):
    """Loads at the columns that a table lists, as in a resize.

    Each band works out once, into `plan`, how to pick them from a row of `limit` elements.
    """

    plan: RowAddress
    columns: tuple[RowAddress, ...]
    """One table, or two whose columns take turns."""
    limit: Expr
    element_size: int
    lane_size: int


class Partial(NamedTuple):
    """A register that goes from `start` to `next` with each block. Its lanes are then folded."""

    so_far: Expr
    start: Expr
    next: Expr


class Body(NamedTuple):
    """What a loop does for a block."""

    stores: tuple[Expr, ...]
    ahead: tuple[tuple[Expr, ...], ...] = ()
    """Passes over a run of blocks before any is stored. Each lists what it keeps for later ones."""
    prefetches: tuple[Expr, ...] = ()
    """These belong to the last pass."""
    order: tuple[Expr, ...] = ()
    """Its operations, unless each is computed when the next store needs it."""


class VectorLoop(NamedTuple):
    """A loop along a row, in blocks. A fold of integers is a partial, and the rest are stores."""

    unit: int
    """The bytes of its narrowest lanes."""
    body: Body
    partials: tuple[Partial, ...]
    windows: tuple[Window, ...]
    spare: int
    """How many of the row's last pixels it leaves, since their loads would pass the row's end."""
    shortcuts: tuple[tuple[Expr, Body], ...] = ()
    """Masks, each with a cheaper body for blocks in which all of its lanes are set."""
    abreast: int = 1
    """The blocks that a core which runs in order should take in one turn of the loop."""

    @property
    def roots(self) -> list[Expr]:
        simpler = [e for mask, b in self.shortcuts for e in (mask, *b.prefetches, *b.stores)]
        return [*simpler, *self.body.stores, *(part for each in self.partials for part in each)]
