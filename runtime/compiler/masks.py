"""Does the morphology of masks on bits, 32 pixels to a lane.

A mask holds only 0 and 255, so its minimum is an `and`, its maximum an `or`, and a neighbour to
the side a shift.
"""

from __future__ import annotations

from pixloom.runtime.compiler.regions import regions
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.build import make
from pixloom.runtime.ir.dtypes import u32
from pixloom.runtime.ir.expr import Expr, Sampling, walk

_ON_BITS = {"min": "and", "max": "or", "and": "and", "or": "or", "xor": "xor"}
_WORD = 32
_FEWEST_NEIGHBOURS = 8
"""With fewer reads of neighbours than this, packing and unpacking cost more than they save."""


def _is_choice(expr: Expr) -> bool:
    """Whether it makes a mask of a condition."""
    if expr.op != "select" or expr.channels > 1 or expr.args[0].grid != expr.grid:
        return False
    arms = [(arm.lo, arm.hi) for arm in expr.args[1:] if arm.dtype.is_integer]
    return bool(expr.grid) and sorted(arms) == [(0, 0), (255, 255)]


def _is_neighbour(expr: Expr) -> bool:
    plain = expr.op == "sample" and expr.attr == Sampling(expr.attr.dx, expr.attr.dy)
    return plain and abs(expr.attr.dx) < _WORD and expr.grid == expr.args[0].grid


def pack_masks(roots: list[Expr]) -> dict[Expr, Expr]:
    """Maps each expression to an equal one, which in a region unpacks words of bits."""
    order = walk(roots)
    made = {expr for expr in order if _is_choice(expr) or expr.op == "unpack"}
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
        args = tuple(new[arg] for arg in expr.args)
        if expr not in chosen:
            new[expr] = expr if args == expr.args else make(expr.op, args, expr.attr)
            continue
        bits = [words.get(arg) or _packed(new[arg]) for arg in expr.args if arg.grid]
        if _is_neighbour(expr):
            words[expr] = _neighbour(bits[0], expr.attr.dx, expr.attr.dy, expr.size.width)
        else:
            words[expr] = make(_ON_BITS[expr.op], tuple(bits))
        new[expr] = make("unpack", (words[expr], expr.size.width))
    return new


def _packed(mask: Expr) -> Expr:
    return mask.args[0] if mask.op == "unpack" else make("pack", (mask,))


def _spread(words: Expr, bit: ar.Term) -> Expr:
    """One bit of each word, in all of its bits."""
    return ar.mul(ar.binary("and", ar.binary("shr", words, bit), 1), u32.hi)


def _neighbour(words: Expr, dx: int, dy: int, width: Expr) -> Expr:
    """The pixels `dx` to the right and `dy` below, with the edge's pixel repeated past it."""
    grid = words.size
    if not dx:
        return make("sample", (words, *grid), Sampling(0, dy))
    x = make("coord", grid, "x")
    is_last, last_bit = (
        ar.binary("eq", x, ar.sub(grid.width, 1)),
        ar.binary("mod", ar.sub(width, 1), _WORD),
    )
    spare = ar.select(is_last, ar.binary("and", ar.binary("shl", u32.hi - 1, last_bit), u32.hi), 0)
    wrong = ar.binary("and", ar.binary("xor", words, _spread(words, last_bit)), spare)
    whole = ar.binary("xor", words, wrong)
    own, beside = (
        make("sample", (whole, *grid), Sampling(n, dy)) for n in (0, 1 if dx > 0 else -1)
    )
    if dx > 0:
        low, high = own, ar.select(is_last, _spread(own, _WORD - 1), beside)
    else:
        low, high = ar.select(ar.binary("eq", x, 0), _spread(own, 0), beside), own
    shift = dx % _WORD
    carried = ar.binary("shl", ar.binary("and", high, (1 << shift) - 1), _WORD - shift)
    return ar.binary("or", ar.binary("shr", low, shift), carried)
