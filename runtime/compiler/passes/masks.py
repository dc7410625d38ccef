"""Does the morphology of masks on bits, 32 pixels to a lane.

A mask holds only 0 and 255, so its minimum is an `and`, its maximum an `or`, and a neighbour to
the side a shift.
"""

from __future__ import annotations

from pixloom.runtime.compiler.passes.program import ImageProgram
from pixloom.runtime.compiler.passes.regions import regions
from pixloom.runtime.compiler.target import Target
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import u32
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.images import Coord, Copy, Pack, Sample, Sampling, Unpack
from pixloom.runtime.ir.ops import Op

_ON_BITS: dict[Op | None, ar.Binary] = {
    Op.MIN: ar.bit_and,
    Op.MAX: ar.bit_or,
    Op.AND: ar.bit_and,
    Op.OR: ar.bit_or,
    Op.XOR: ar.bit_xor,
}
_WORD = 32
_FEWEST_NEIGHBOURS = 8
"""With fewer reads of neighbours than this, packing and unpacking cost more than they save."""


def _is_choice(expr: Expr) -> bool:
    """Whether it makes a mask of a condition."""
    if expr.op is not Op.SELECT or expr.channels > 1 or expr.args[0].grid != expr.grid:
        return False
    arms = [(arm.lo, arm.hi) for arm in expr.args[1:] if arm.dtype.is_integer]
    return bool(expr.grid) and sorted(arms) == [(0, 0), (255, 255)]


def _is_neighbour(expr: Expr) -> bool:
    if not isinstance(expr, Sample):
        return False
    dx, dy = expr.sampling[:2]
    return expr.sampling == Sampling(dx, dy) and abs(dx) < _WORD and expr.grid == expr.source.grid


def pack_masks(program: ImageProgram, target: Target) -> ImageProgram:
    """In each large region of operations on masks, expressions become unpacked words of bits."""
    order = walk(program.roots)
    made = {expr for expr in order if _is_choice(expr) or isinstance(expr, Unpack)}
    derived: dict[Expr, None] = {}
    for expr in order:
        operands = expr.args[:1] if _is_neighbour(expr) else expr.args * (expr.op in _ON_BITS)
        if operands and all((a in made or a in derived) and a.grid == expr.grid for a in operands):
            derived[expr] = None
    large = (r for r in regions(derived) if sum(map(_is_neighbour, r)) >= _FEWEST_NEIGHBOURS)
    chosen = {expr for region in large for expr in region}
    new: dict[Expr, Expr] = {}
    words: dict[Expr, Expr] = {}
    for expr in order:
        if expr not in chosen:
            new[expr] = _with_whole_words(expr.with_args(new[arg] for arg in expr.args))
            continue
        bits = [words.get(arg) or _packed(new[arg]) for arg in expr.args if arg.grid]
        if isinstance(expr, Sample):
            words[expr] = _neighbour(bits[0], expr.sampling.dx, expr.sampling.dy, expr.size.width)
        else:
            words[expr] = _ON_BITS[expr.op](*bits)
        new[expr] = _with_whole_words(Unpack.make(words[expr], expr.size.width))
    return program.rewritten(new)


def _with_whole_words(expr: Expr) -> Expr:
    """Words are unpacked from rows of u32, whatever their range."""
    if not isinstance(expr, Unpack) or expr.source.dtype is u32:
        return expr
    return Unpack.make(Copy.make(ar.wrap(expr.source, u32), u32, "words"), expr.width)


def _packed(mask: Expr) -> Expr:
    return mask.source if isinstance(mask, Unpack) else Pack.make(mask)


def _spread(words: Expr, bit: ar.Term) -> Expr:
    """One bit of each word, in all of its bits."""
    return ar.mul(ar.bit_and(ar.shr(words, bit), 1), u32.hi)


def _neighbour(words: Expr, dx: int, dy: int, width: Expr) -> Expr:
    """The pixels `dx` to the right and `dy` below, with the edge's pixel repeated past it."""
    grid = words.size
    if not dx:
        return Sample.make(words, grid, Sampling(0, dy))
    x = Coord.make(grid, "x")
    is_last, last_bit = ar.eq(x, ar.sub(grid.width, 1)), ar.mod(ar.sub(width, 1), _WORD)
    # The last word's bits past the image's edge take the value of the last pixel.
    spare = ar.select(is_last, ar.bit_and(ar.shl(u32.hi - 1, last_bit), u32.hi), 0)
    whole = ar.bit_xor(words, ar.bit_and(ar.bit_xor(words, _spread(words, last_bit)), spare))
    own, beside = (Sample.make(whole, grid, Sampling(n, dy)) for n in (0, 1 if dx > 0 else -1))
    if dx > 0:
        low, high = own, ar.select(is_last, _spread(own, _WORD - 1), beside)
    else:
        low, high = ar.select(ar.eq(x, 0), _spread(own, 0), beside), own
    shift = dx % _WORD
    carried = ar.shl(ar.bit_and(high, (1 << shift) - 1), _WORD - shift)
    return ar.bit_or(ar.shr(low, shift), carried)
