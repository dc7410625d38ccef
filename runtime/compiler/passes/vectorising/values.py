"""Computes a loop's expressions for a block: in the lanes that their readers ask for."""

from __future__ import annotations

import math
from collections import Counter
from functools import reduce

from pixloom.runtime.compiler.passes.vectorising import conversions, idioms
from pixloom.runtime.compiler.passes.vectorising.idioms import fits, is_number
from pixloom.runtime.compiler.passes.vectorising.memory import Loads
from pixloom.runtime.compiler.passes.vectorising.registers import (
    SIGNED,
    UNSIGNED,
    Block,
    aligned,
    compared,
    holding,
    integers,
    is_op,
    lanewise,
    packed,
    resized,
    resized_mask,
    splat,
    truncated,
    vector,
)
from pixloom.runtime.compiler.passes.vectorising.sizes import MODULAR, exact_size
from pixloom.runtime.compiler.plan.rows import Index, RowLoad, is_fixed
from pixloom.runtime.compiler.plan.stages import RowLoop, Write
from pixloom.runtime.compiler.plan.vectors import VectorOp as V
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType, boolean, f32, f64, s16, s32, u8, u16, u32, u64
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.ops import BIT_COUNTS, COMPARISONS, Op
from pixloom.runtime.ir.points import Const

_OPCODES = {op: V[op.name] for op in Op if op.name in V.__members__}
_DEEPEST = 32
"""Every so many levels, an expression is computed ahead of its readers. That bounds recursion."""
_EXACT_IN_F32 = 1 << 24
_EXACT_PRODUCT = 1 << 21
"""For a smaller `a`, the errors of `(a + 0.5) * (1 / b)` in f32 never carry it past an integer."""


class Values:
    def __init__(self, loop: RowLoop, sizes: dict[Expr, int], unit: int, base: int) -> None:
        """With a `base`, which is then the unit, every block has it."""
        self.unit, self._base = unit, base
        self.loads = Loads(loop, list(sizes), unit, base, self.integer)
        self._sizes = {expr: max(size, unit) for expr, size in sizes.items()}
        self._uses = Counter([*loop.roots, *(arg for expr in sizes for arg in expr.args)])
        self._computed: dict[tuple[Expr, int], Block] = {}
        self._early: set[Expr] = set()
        depth: dict[Expr, int] = {}
        for expr in sizes:
            depth[expr] = 1 + max((depth.get(arg, 0) for arg in expr.args), default=0)
            if depth[expr] == _DEEPEST:
                self._own(expr, self._sizes[expr])
                self._early.add(expr)
                depth[expr] = 0

    def _is_private(self, expr: Expr) -> bool:
        """Whether its only reader may compute it in any way."""
        return self._uses[expr] == 1 and expr not in self._early

    def _own(self, expr: Expr, size: int) -> Block:
        if (expr, size) not in self._computed:
            if expr.dtype.is_float:
                block = self._float(expr)
            else:
                block = (self._mask if expr.dtype is boolean else self._integer)(expr, size)
            self._computed[expr, size] = block
        return self._computed[expr, size]

    def size_of(self, expr: Expr) -> int:
        """The lanes in which it is computed."""
        return self._sizes.get(expr, self.unit)

    def splat(self, dtype: DType, value: Expr | float) -> Block:
        return Block((splat(dtype, value),) * (dtype.size // self.unit))

    def exact(self, expr: Expr, dtype: DType) -> Block:
        """Its value in lanes that hold it."""
        if dtype.is_float:
            return self.float(expr, dtype)
        return self.integer(expr, dtype.size).as_type(dtype)

    def stored(self, write: Write) -> Block:
        """What a write stores, in the lanes that `memory.stores` takes."""
        value, dtype = write.value, u8 if write.row.dtype is boolean else write.row.dtype
        if dtype.is_float:
            return self.float(value, dtype)
        if write.step == 1 and dtype.size < self.unit:
            return self.saturated(value, dtype)
        size = max(dtype.size, self.unit)
        return self.integer(value, size).as_type(integers(size, value.lo < 0))

    def integer(self, expr: Expr, size: int) -> Block:
        """An integer or a truth value in lanes of a size, or its low bytes if they are too few."""
        if is_fixed(expr):
            return self.splat(integers(size, expr.lo < 0), expr)
        if isinstance(expr, RowLoad):
            return self.loads.load(expr, size)
        if isinstance(expr, Index):
            parts = range(size // self.unit)
            columns = (vector(V.COLUMNS, UNSIGNED[size], constants=(n,)) for n in parts)
            return Block(tuple(columns)).based_on(self._base)
        if expr.dtype is boolean:
            return lanewise(V.NEG, UNSIGNED[size], self.mask(expr, size))
        own = self._sizes[expr]
        if expr.op in MODULAR:
            own = max(own, min(size, expr.dtype.size))
        if size < own and expr not in self._early:
            to = holding(size, expr)
            if to and expr.op in (Op.MIN, Op.MAX, Op.ROUND):
                return self.saturated(expr, UNSIGNED[size] if expr.lo >= 0 else to)
        return resized(self._own(expr, own), size, expr)

    def saturated(self, expr: Expr, dtype: DType) -> Block:
        """An integer clamped to a type. If that is narrower than the unit, it fills a part only."""
        size, op = max(dtype.size, self.unit), expr.op
        if is_fixed(expr):
            return Block((splat(dtype, ar.cast(expr, dtype)),) * (size // self.unit))
        is_open = op is not None and expr not in self._early and self._sizes[expr] > dtype.size
        if is_open and op in (Op.MIN, Op.MAX) and expr.dtype is not u64:
            limit = dtype.hi if op is Op.MIN else dtype.lo
            a, b = sorted(expr.args, key=is_fixed)
            if isinstance(b, Const) and (b.value >= limit if op is Op.MIN else b.value <= limit):
                return self.saturated(a, dtype)
            if dtype.size < 8 and (is_fixed(b) or not fits(dtype, a, b)):
                operands = (self.saturated(a, dtype), self.saturated(b, dtype))
                return lanewise(_OPCODES[op], dtype, *operands)
        if is_open and op is Op.ROUND and expr.dtype is dtype and dtype.size < 4:
            if (number := self.float(expr.args[0])).dtype is f32:
                return packed(conversions.nearly_rounded(number, dtype), dtype)
            return truncated(self._own(expr, self._sizes[expr]), dtype.size, dtype)
        if is_open and op is Op.ROUND and (expr.dtype, dtype, expr.args[0].dtype) == (u8, u16, f32):
            return packed(conversions.rounded_below_top(self.float(expr.args[0]), u8), u16)
        if fits(dtype, expr):
            if is_open and op in (Op.MIN, Op.MAX, Op.ROUND):
                return truncated(self._own(expr, self._sizes[expr]), dtype.size, dtype)
            return truncated(self.integer(expr, size), dtype.size, dtype)
        if op in (Op.ADD, Op.SUB) and self.unit <= dtype.size <= 2 and fits(dtype, *expr.args):
            opcode = V.ADD_SATURATING if op is Op.ADD else V.SUB_SATURATING
            return lanewise(opcode, dtype, *(self.exact(arg, dtype) for arg in expr.args))
        wide = holding(max(exact_size(expr), size), expr) or u64
        block = self.exact(expr, wide)
        packs = wide.lo < 0 and dtype.size < wide.size <= 4
        if expr.hi > dtype.hi and not packs:
            block = conversions.extreme(V.MIN, wide, block, dtype.hi)
        if expr.lo < dtype.lo and not packs:
            block = conversions.extreme(V.MAX, wide, block, dtype.lo)
        return packed(block, dtype) if packs else truncated(block, dtype.size, dtype)

    def _integer(self, expr: Expr, size: int) -> Block:
        if scaled := idioms.shifted_product(expr):
            factors = (self.exact(factor, s32) for factor in scaled[:2])
            return lanewise(V.MUL_SHIFTED, s32, *factors, constants=scaled[2:])
        op, args = expr.op, expr.args
        if op is None:
            return self.integer(expr, size)
        if op in MODULAR:
            return self._modular(expr, op, size)
        first, last = args[0], args[-1]
        if op is Op.ROUND and expr.dtype is s32 and idioms.rounds_freely(first):
            return lanewise(V.NEAREST, f32, self.float(first), result=s32)
        if op is Op.ROUND:
            return conversions.rounded(self.float(first), expr.dtype, size)
        if op is Op.BITCAST:
            return self.float(first).as_type(expr.dtype)
        if (word := idioms.counted_bits(expr)) is not None:
            return conversions.bit_counts(self.integer(word, size))
        if op in BIT_COUNTS:
            return lanewise(V.EACH, u64, self.integer(first, 8), constants=(f"px_{op}",))
        if op is Op.POW2:
            return lanewise(V.SHL, UNSIGNED[size], 1, self.integer(first, size))
        if op in (Op.SHR, Op.SHL):
            if op is Op.SHR and size <= 2 and (found := idioms.average(expr)):
                dtype, (_, a, b) = UNSIGNED[size], found
                return lanewise(V.AVERAGE, dtype, self.exact(a, dtype), self.exact(b, dtype))
            dtype = integers(size, first.lo < 0)
            return lanewise(_OPCODES[op], dtype, self.exact(first, dtype), self.integer(last, size))
        if op is Op.MULHI:
            dtype = s16 if min(first.lo, last.lo) < 0 else u16
            return lanewise(V.MUL_HIGH, dtype, self.exact(first, dtype), self.exact(last, dtype))
        if op is Op.ABS:
            return conversions.absolute(self.exact(first, SIGNED[size]))
        if size <= 2 and idioms.floored_difference(expr):
            dtype = UNSIGNED[size]
            return lanewise(V.SUB_SATURATING, dtype, *(self.exact(e, dtype) for e in first.args))
        if op in (Op.FLOORDIV, Op.MOD):
            return self._divided(expr, size)
        dtype = UNSIGNED[size] if min(first.lo, last.lo) >= 0 else SIGNED[size]
        return conversions.extreme(_OPCODES[op], dtype, *(self.exact(arg, dtype) for arg in args))

    def _modular(self, expr: Expr, op: Op, size: int) -> Block:
        args = expr.args
        # Signed lanes must never overflow, and unsigned ones may wrap.
        operands = args[op is Op.SELECT :]
        dtype = integers(size, expr.lo < 0 and fits(SIGNED[size], expr, *operands))
        if size == 2 and self._base == 1 and (found := idioms.weighted_bytes(expr)):
            (a,), (b,) = (self.exact(byte, u8).parts for byte in found[::2])
            halves = (vector(V.DOT_BYTES, dtype, a, b, constants=(n, *found[1::2])) for n in (0, 1))
            return Block(tuple(halves), self._base)
        if op is Op.SELECT:
            return self._select(expr, dtype)
        if op is Op.WRAP:
            low, spare_bits = self.integer(args[0], size), 8 * (size - expr.dtype.size)
            if spare_bits <= 0 or (expr.lo, expr.hi) == (args[0].lo, args[0].hi):
                return low
            high = lanewise(V.SHL, UNSIGNED[size], low, spare_bits)
            return lanewise(V.SHR, integers(size, expr.lo < 0), high, spare_bits)
        if op is Op.AND and isinstance(args[1], Const) and not ~args[1].value % 256**size:
            return self.integer(args[0], size)
        if op is Op.ADD and size == 4 and self.unit <= 2 and (total := self._dot_product(expr)):
            return total
        return lanewise(_OPCODES[op], dtype, *(self.integer(arg, size) for arg in args))

    def _dot_product(self, total: Expr) -> Block | None:
        """A sum of products of 16-bit factors, two of which one instruction multiplies and adds."""
        terms = idioms.terms(total, self._is_private)
        products = [t for t in terms if idioms.is_short_product(t) and self._is_private(t)]
        if len(products) < 2 or total.dtype.size < 4:
            return None
        factors = [(term.args[0], term.args[1]) for term in products]
        others = [term for term in terms if term not in products]
        short = [term for term in others if fits(s16, term) and not is_fixed(term)]
        factors += [(term, ar.ONE) for term in short]
        factors += [(ar.term(0), ar.term(0))] * (len(factors) % 2)
        sums = []
        for n in range(0, len(factors), 2):
            four = [e for pair in factors[n : n + 2] for e in sorted(pair, key=is_fixed)]
            blocks = aligned([self.exact(factor, s16) for factor in four])
            parts = zip(*(block.parts for block in blocks), strict=True)
            halves = (half for part in parts for half in idioms.dot_product(*part))
            sums.append(Block(tuple(halves), blocks[0].base or 2))
        sums += [self.integer(term, 4) for term in others if term not in short]
        return reduce(lambda a, b: lanewise(V.ADD, u32, a, b), sums)

    def _divided(self, expr: Expr, size: int) -> Block:
        a, b = expr.args
        lanes, reach = UNSIGNED[size], max(a.hi, -a.lo) + max(b.hi, -b.lo)
        if isinstance(b, Const) and a.lo >= 0 < b.lo and size == 4 and a.hi < _EXACT_PRODUCT:
            middle = lanewise(V.ADD, f32, self.float(a, f32), 0.5)
            quotient = conversions.rounded_down(lanewise(V.MUL, f32, middle, 1 / b.value), True)
        elif isinstance(b, Const) and a.lo >= 0 < b.lo:
            quotient = lanewise(V.DIV, lanes, self.exact(a, lanes), b)
        elif size == 8 or not fits(s32, expr, a, b):
            dtype = u64 if a.dtype is u64 else SIGNED[8]
            operands, name = (self.exact(a, dtype), self.exact(b, dtype)), f"px_{expr.op}_{dtype}"
            return resized(lanewise(V.EACH, dtype, *operands, constants=(name,)), size, expr)
        else:
            # Vector units divide floats, and such a quotient lies beside the right integer.
            real = f32 if reach < _EXACT_IN_F32 else f64
            ratio = lanewise(V.DIV, real, self.float(a, real), self.float(b, real))
            if b.lo <= 0 <= b.hi:
                nonzero = compared(V.NE, real, self.float(b, real), 0)
                ratio = lanewise(V.AND, SIGNED[real.size], ratio, nonzero).as_type(real)
            quotient = conversions.rounded_down(ratio, positive=min(a.lo, b.lo) >= 0)
        if expr.op is Op.FLOORDIV:
            return quotient
        divisor = self.integer(b, size)
        rest = lanewise(
            V.SUB, lanes, self.integer(a, size), lanewise(V.MUL, lanes, quotient, divisor)
        )
        if b.lo <= 0 <= b.hi:
            return lanewise(V.AND, lanes, rest, compared(V.NE, lanes, divisor, 0))
        return rest

    def _select(self, expr: Expr, dtype: DType) -> Block:
        condition, a, b = expr.args
        mask, bits = self.mask(condition, dtype.size), UNSIGNED[dtype.size]
        if dtype.is_float:
            if isinstance(b, Const) and b.value == 0 and math.copysign(1, b.value) > 0:
                return lanewise(V.AND, bits, mask, self.float(a)).as_type(dtype)
            return lanewise(V.SELECT, dtype, mask, self.float(a), self.float(b))
        if is_number(a, 0):
            mask, a, b = self._negated(mask), b, a
        if not is_number(b, 0):
            arms = (self.integer(arm, dtype.size) for arm in (a, b))
            return lanewise(V.SELECT, dtype, mask, *arms)
        if is_number(a, bits.hi) or is_number(a, -1):
            return mask
        return lanewise(V.AND, dtype, mask, self.integer(a, dtype.size))

    def float(self, expr: Expr, dtype: DType | None = None) -> Block:
        """A float, or a number converted to `dtype`."""
        if dtype is None or dtype is expr.dtype:
            if is_fixed(expr):
                return self.splat(expr.dtype, expr)
            return self._own(expr, expr.dtype.size)
        if is_fixed(expr):
            return self.splat(dtype, ar.cast(expr, dtype))
        if expr.dtype.is_float:
            return conversions.between_floats(self.float(expr), dtype)
        size = 4 if dtype is f32 and holding(4, expr) else 8
        return conversions.to_float(self.integer(expr, size), expr, dtype)

    def _float(self, expr: Expr) -> Block:
        op, dtype = expr.op, expr.dtype
        if op is None:
            assert isinstance(expr, RowLoad)
            return self.loads.load(expr, dtype.size)
        if op is Op.SELECT:
            return self._select(expr, dtype)
        if op is Op.FLOAT:
            return self.float(expr.args[0], dtype)
        if op is Op.BITCAST:
            return self.integer(expr.args[0], dtype.size).as_type(dtype)
        if op is Op.ABS:
            return conversions.absolute(self.float(expr.args[0]))
        return lanewise(_OPCODES[op], dtype, *(self.float(arg) for arg in expr.args))

    def mask(self, expr: Expr, size: int) -> Block:
        """A truth value as lanes of all ones or all zeros."""
        if is_fixed(expr):
            return self.splat(SIGNED[size], ar.select(expr, -1, 0))
        if isinstance(expr, RowLoad) or expr.dtype is not boolean:
            return compared(V.NE, SIGNED[size], self.integer(expr, size), 0)
        return resized_mask(self._own(expr, self._sizes[expr]), size)

    def _mask(self, expr: Expr, size: int) -> Block:
        op, args = expr.op, expr.args
        if op is None:
            return self.mask(expr, size)
        if op in COMPARISONS:
            dtype = args[0].dtype if args[0].dtype.is_float else holding(size, *args) or u64
            return compared(_OPCODES[op], dtype, *(self.exact(arg, dtype) for arg in args))
        if op is Op.XOR and is_number(args[1], 1):
            return self._negated(self.mask(args[0], size))
        return lanewise(_OPCODES[op], SIGNED[size], *(self.mask(arg, size) for arg in args))

    @staticmethod
    def _negated(mask: Block) -> Block:
        if all(is_op(part, V.NOT) for part in mask.parts):
            return mask._replace(parts=tuple(part.args[0] for part in mask.parts))
        return lanewise(V.NOT, SIGNED[mask.size], mask)
