"""Masks as 32 pixels to a word, so that a serial loop skips empty stretches and fills in parallel.

The first pixel is the lowest bit, and the bits past the right edge are 0.
"""

from typing import Any, Literal

import pixloom as px

Image = px.Value[Any]
Connectivity = Literal[4, 8]

WORD = 32
_FULL = (1 << WORD) - 1


def packed(condition: Image) -> Image:
    # No step takes more than four pixels, which vector units shuffle well.
    bits = px.select(condition, 1, 0).astype(px.u8)
    for count, width in ((4, 1), (2, 4), (4, 8)):
        parts = (bits.at(i, 0, outside=0).every(count, 1, ceil=True) for i in range(count))
        bits = sum(part << (i * width) for i, part in enumerate(parts))  # type: ignore[assignment]
    return bits.astype(px.u32)


def unpacked(words: Image, like: Image) -> Image:
    """The mask, in the size of the image that was packed."""
    for count, width in ((4, 8), (2, 4), (4, 1)):
        parts = [(words >> (i * width)) & ((1 << width) - 1) for i in range(count)]
        words = px.tile([parts], like=like.every(width, 1, ceil=True))
    return px.mask(words != 0)


def lowest_bit(word: Any) -> Any:
    """The position of the lowest set bit: the exponent of that bit as a float."""
    return ((px.bitcast(px.cast(word & -word, px.f32), px.s32) >> 23) - 127) & (WORD - 1)


def _filled(seeds: Any, allowed: Any) -> Any:
    """The runs of allowed bits that hold a seed. A carry runs upwards, and doubling steps down."""
    seeds = (((allowed + seeds) ^ allowed) & allowed) | seeds
    for shift in (1, 2, 4, 8, 16):
        seeds, allowed = seeds | (allowed & (seeds >> shift)), allowed & (allowed >> shift)
    return seeds


@px.loop
def _spread(
    frontier: px.Image[px.u32], allowed: px.Image[px.u32], connectivity: Connectivity
) -> px.Image[px.u32]:
    """The allowed bits that a flood from the frontier leaves dry. The outermost words allow none.

    A word is on the stack while it has bits waiting, so the stack needs one place for each word.
    """
    dry, waiting = px.empty_like(allowed), px.zeros_like(allowed)
    stack = px.empty(allowed.height * allowed.width, px.s32, channels=2)
    for y in range(allowed.height):
        for x in range(allowed.width):
            dry[y, x] = allowed[y, x]
    for top in range(1, allowed.height - 1):
        for left in range(1, allowed.width - 1):
            if not frontier[top, left] or not frontier[top, left] & dry[top, left]:
                continue
            waiting[top, left] = frontier[top, left] & dry[top, left]
            stack[0, 0], stack[0, 1] = top, left
            depth = 1
            while depth:
                depth -= 1
                row, column = stack[depth, 0], stack[depth, 1]
                wet = _filled(waiting[row, column], dry[row, column])
                dry[row, column] ^= wet
                waiting[row, column] = 0
                for dy, dx, touched in _neighbours(wet, connectivity):
                    reached = touched & dry[row + dy, column + dx]
                    if reached:
                        before = waiting[row + dy, column + dx]
                        waiting[row + dy, column + dx] = before | reached
                        if not before:
                            stack[depth, 0], stack[depth, 1] = row + dy, column + dx
                            depth += 1
    return dry


def _neighbours(word: Any, connectivity: int) -> list[tuple[int, int, Any]]:
    """The words around one, and the bits of each that touch its set bits."""
    diagonal = connectivity == 8
    across = (word | word << 1 | word >> 1) & _FULL if diagonal else word
    sides = [(-1, (word & 1) << (WORD - 1)), (1, word >> (WORD - 1))]
    found = [(dy, dx, bits) for dx, bits in sides for dy in ((-1, 0, 1) if diagonal else (0,))]
    return [*found, (1, 0, across), (-1, 0, across)]


def flood(seeds: Image, allowed: Image, connectivity: Connectivity) -> Image:
    """A mask of the seeds, and of the allowed pixels that are connected to one."""
    start = packed(seeds)
    rest = packed(allowed) & ~start
    frontier = start & 0
    for index, (dy, dx, _) in enumerate(_neighbours(0, connectivity)):
        frontier |= _neighbours(start.at(-dx, -dy, outside=0), connectivity)[index][2]
    frontier = (frontier | start << 1 | start >> 1) & rest
    frontier, rest, start = (
        (words & _FULL).astype(px.u32).padded(1, 1, 1, 1, outside=0)
        for words in (frontier, rest, start)
    )
    wet = start | (rest ^ _spread(frontier, rest, connectivity))
    return unpacked(wet.padded(-1, -1, -1, -1), seeds)
