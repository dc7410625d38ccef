"""A block's values in registers, and how they change the size of their lanes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pixloom.runtime.compiler.plan.vectors import Vector
from pixloom.runtime.compiler.plan.vectors import VectorOp as V
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType, f32, f64, s8, s16, s32, s64, u8, u16, u32, u64
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.points import Const, const

UNSIGNED: dict[int, DType] = {1: u8, 2: u16, 4: u32, 8: u64}
SIGNED: dict[int, DType] = {1: s8, 2: s16, 4: s32, 8: s64}


def integers(size: int, signed: bool) -> DType:
    return (SIGNED if signed else UNSIGNED)[size]


def holding(size: int, *exprs: Expr) -> DType | None:
    """The integer type of a size that holds all these exactly. Signed comparisons are cheaper."""
    lo, hi = min(e.lo for e in exprs), max(e.hi for e in exprs)
    return next((t for t in (SIGNED[size], UNSIGNED[size]) if t.holds(lo, hi)), None)


def vector(opcode: V, dtype: DType, *args: Expr, constants: tuple[int | str, ...] = ()) -> Expr:
    return Vector.node(args, opcode, dtype, constants)


def is_op(register: Expr, opcode: V) -> bool:
    return isinstance(register, Vector) and register.opcode is opcode


def splat(dtype: DType, value: Expr | float) -> Expr:
    """A scalar in every lane. Of an integer, that is its low bits."""
    if isinstance(value, Expr) and not isinstance(value, Const):
        return vector(V.SPLAT, dtype, value)
    number = value.value if isinstance(value, Const) else value
    if dtype.is_float:
        return vector(V.SPLAT, dtype, const(number, dtype))
    return vector(V.SPLAT, dtype, ar.term((int(number) - dtype.lo) % (256**dtype.size) + dtype.lo))


def as_type(register: Expr, dtype: DType) -> Expr:
    """The same bits."""
    if is_op(register, V.REINTERPRET):
        register = register.args[0]
    if register.dtype is dtype:
        return register
    alike = register.dtype.size == dtype.size and register.dtype.is_integer and dtype.is_integer
    if alike and is_op(register, V.SPLAT):
        return splat(dtype, register.args[0])
    return vector(V.REINTERPRET, dtype, register)


class Block(NamedTuple):
    """One value for each pixel of a block."""

    parts: tuple[Expr, ...]
    base: int = 0
    """If not 0, its lanes are in order at this size, and are widened within each segment.

    That spares x86 its slow moves between segments, and packing the lanes restores their order.
    """

    @property
    def dtype(self) -> DType:
        return self.parts[0].dtype

    @property
    def size(self) -> int:
        return self.dtype.size

    @property
    def spread(self) -> int:
        """How many parts take turns with their segments. It is 1 for lanes that are in order."""
        return max(self.size // self.base, 1) if self.base else 1

    @property
    def pairs(self) -> list[tuple[Expr, Expr]]:
        """A single part is paired with itself, and the upper half of the result is then spare."""
        return list(zip(self.parts[::2], self.parts[1::2] or self.parts, strict=True))

    def as_type(self, dtype: DType) -> Block:
        return self._replace(parts=tuple(as_type(part, dtype) for part in self.parts))

    def in_order(self) -> Block:
        def zipped(group: list[Expr]) -> list[Expr]:
            pairs = zip(group[: len(group) // 2], group[len(group) // 2 :], strict=True)
            return [vector(V.ZIP_SEGMENTS, u64, *p, constants=(n,)) for p in pairs for n in (0, 1)]

        return Block(self._regrouped(self.spread, zipped))

    def based_on(self, base: int) -> Block:
        """The lanes of a block that is in order, as if they had been widened from a size."""

        def unzipped(group: list[Expr]) -> list[Expr]:
            pairs = Block(tuple(group)).pairs
            return [
                vector(V.UNZIP_SEGMENTS, u64, *p, constants=(n,)) for n in (0, 1) for p in pairs
            ]

        return Block(self._regrouped(self._replace(base=base).spread, unzipped), base)

    def _regrouped(self, spread: int, step: Callable[[list[Expr]], list[Expr]]) -> tuple[Expr, ...]:
        if spread == 1:
            return self.parts
        parts: list[Expr] = []
        for first in range(0, len(self.parts), spread):
            group = list(self.parts[first : first + spread])
            for _ in range(spread.bit_length() - 1):
                group = step(group)
            parts += [as_type(part, self.dtype) for part in group]
        return tuple(parts)


def aligned(blocks: Sequence[Block]) -> list[Block]:
    """Blocks with their lanes in one order. A splat has any."""
    varying = [block for block in blocks if not is_op(block.parts[0], V.SPLAT)]
    if len({block.spread for block in varying}) > 1:
        return [block.in_order() for block in blocks]
    base = max((block.base for block in varying), default=0)
    return [block._replace(base=base) for block in blocks]


Operand = Block | Expr | float
"""A scalar stands for itself in every lane."""


def lanewise(
    opcode: V,
    dtype: DType,
    *operands: Operand,
    result: DType | None = None,
    constants: tuple[int | str, ...] = (),
) -> Block:
    """An operation on each part, with the operands taken as `dtype`."""
    blocks = aligned([each for each in operands if isinstance(each, Block)])
    given = iter(blocks)
    columns = [
        next(given).as_type(dtype).parts
        if isinstance(each, Block)
        else (splat(dtype, each),) * len(blocks[0].parts)
        for each in operands
    ]
    parts = (
        vector(opcode, result or dtype, *args, constants=constants)
        for args in zip(*columns, strict=True)
    )
    return Block(tuple(parts), blocks[0].base)


def compared(opcode: V, dtype: DType, a: Operand, b: Operand) -> Block:
    return lanewise(opcode, dtype, a, b, result=SIGNED[dtype.size])


def widened(block: Block, size: int, signed: bool) -> Block:
    while block.size < size:
        if block.dtype.is_float:
            wide = _doubled(block.in_order(), f64, V.WIDEN_LOW, V.WIDEN_HIGH)
            block = wide.based_on(block.base)
        else:
            halves = (V.UNPACK_LOW, V.UNPACK_HIGH) if block.base else (V.WIDEN_LOW, V.WIDEN_HIGH)
            narrow = block.as_type(integers(block.size, signed))
            block = _doubled(narrow, integers(2 * block.size, signed), *halves)
    return block


def _doubled(block: Block, dtype: DType, *halves: V) -> Block:
    return block._replace(parts=tuple(vector(h, dtype, p) for p in block.parts for h in halves))


def packed(block: Block, dtype: DType, how: V = V.PACK) -> Block:
    """Signed lanes of 16 or 32 bits in a narrower type."""
    rounds = 0
    while block.size > dtype.size:
        to = dtype if block.size == 2 * dtype.size else s16
        rounds += block.spread == 1
        pairs = block.as_type(SIGNED[block.size]).pairs
        block = block._replace(parts=tuple(vector(how, to, *pair) for pair in pairs))
    if not rounds:
        return block
    opcode, lanes = (V.IN_ORDER, u64) if rounds == 1 else (V.IN_ORDER_TWICE, u32)
    return Block(tuple(as_type(vector(opcode, lanes, part), dtype) for part in block.parts))


def truncated(block: Block, size: int, fits: DType | None) -> Block:
    """The low bytes of each lane. `fits` is a type of that size that holds all, if one does."""
    if block.size == 8 > size:
        block = _halved(block, V.LOW_HALVES, u32)
    if block.size == size:
        return block
    if fits is None:
        fits = UNSIGNED[size]
        block = lanewise(V.AND, UNSIGNED[block.size], block, fits.hi)
    return packed(block, fits, V.PACK_EXACT)


def _halved(block: Block, opcode: V, dtype: DType) -> Block:
    halves = (vector(opcode, dtype, *pair) for pair in block.in_order().pairs)
    return Block(tuple(halves)).based_on(block.base)


def resized(block: Block, size: int, like: Expr) -> Block:
    """The integers of `like`, which the block holds exactly, in lanes of another size."""
    if size >= block.size:
        return widened(block, size, like.lo < 0)
    if size == 1 and block.size == 4 and not holding(1, like) and (short := holding(2, like)):
        # Half as many registers then need their high bits cleared.
        block = packed(block, short, V.PACK_EXACT)
    return truncated(block, size, holding(size, like))


def resized_mask(mask: Block, size: int) -> Block:
    while mask.base and mask.size < size:  # each half of a wide lane is the narrow one
        halves = (
            vector(V.UNPACK_MASK, mask.dtype, p, constants=(n,)) for p in mask.parts for n in (0, 1)
        )
        mask = mask._replace(parts=tuple(as_type(half, SIGNED[2 * mask.size]) for half in halves))
    return widened(mask, size, True) if size >= mask.size else truncated(mask, size, SIGNED[size])


def narrowed_floats(block: Block) -> Block:
    return _halved(block, V.NARROW, f32)
