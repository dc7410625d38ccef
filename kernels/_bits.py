"""Masks as 32 pixels to a word, so that a serial loop skips empty stretches and fills in parallel.

The first pixel is the lowest bit, and the bits past the right edge are 0.
"""

from typing import Any, Literal

import pixloom as px
from pixloom.kernels._types import Image

Connectivity = Literal[4, 8]

WORD = 32
FULL_WORD = (1 << WORD) - 1


def _filled(seeds: Any, allowed: Any) -> Any:
    """The runs of allowed bits that hold a seed. A carry runs upwards, and doubling steps down."""
    seeds = (((allowed + seeds) ^ allowed) & allowed) | seeds
    for shift in (1, 2, 4, 8, 16):
        seeds, allowed = seeds | (allowed & (seeds >> shift)), allowed & (allowed >> shift)
    return seeds


def _wrapped(place: Any, queue: Any) -> Any:
    return px.select(place == queue.width, 0, place)


@px.loop
def _wake(
    dry: Any, waiting: Any, queue: Any, tail: Any, row: Any, column: Any, touched: Any
) -> Any:
    """Note the bits that the flood reaches in a word. No branch would be predicted, so none is."""
    reached, before = touched & dry[row, column], waiting[row, column]
    waiting[row, column] = before | reached
    queue[tail, 0], queue[tail, 1] = row, column
    return _wrapped(tail + int((reached != 0) & (before == 0)), queue)


@px.loop
def _spread(
    frontier: px.Image[px.u32], allowed: px.Image[px.u32], connectivity: Connectivity
) -> px.Image[px.u32]:
    """The allowed bits that a flood from the frontier leaves dry. The outermost words allow none.

    A word is in the queue while it has bits waiting, so the queue needs one place for each word.
    Unlike those on a stack, successive words seldom depend on each other, so the CPU overlaps them.
    """
    dry, waiting = px.empty_like(allowed), px.empty_like(allowed)
    queue = px.empty(allowed.height * allowed.width, px.s32, channels=2)
    head = tail = 0
    for y in range(allowed.height):
        for x in range(allowed.width):
            dry[y, x], waiting[y, x] = allowed[y, x], frontier[y, x]
        for x in range(allowed.width):
            queue[tail, 0], queue[tail, 1] = y, x
            tail += int(frontier[y, x] != 0)
    while head != tail:
        row, column = queue[head, 0], queue[head, 1]
        head = _wrapped(head + 1, queue)
        wet = _filled(waiting[row, column], dry[row, column])
        dry[row, column] ^= wet
        waiting[row, column] = 0
        around = _neighbours(wet, connectivity)
        if wet & (1 | 1 << (WORD - 1)):
            for dy, dx, touched in around[:-2]:
                tail = _wake(dry, waiting, queue, tail, row + dy, column + dx, touched)
        for dy, _, touched in around[-2:]:
            tail = _wake(dry, waiting, queue, tail, row + dy, column, touched)
    return dry


def _neighbours(word: Any, connectivity: int) -> list[tuple[int, int, Any]]:
    """The words around one, and the bits of each that touch its set bits."""
    diagonal = connectivity == 8
    across = (word | word << 1 | word >> 1) & FULL_WORD if diagonal else word
    sides = [(-1, (word & 1) << (WORD - 1)), (1, word >> (WORD - 1))]
    found = [(dy, dx, bits) for dx, bits in sides for dy in ((-1, 0, 1) if diagonal else (0,))]
    return [*found, (1, 0, across), (-1, 0, across)]


def flood(seeds: Image, allowed: Image, connectivity: Connectivity) -> Image:
    """A mask of the seeds, and of the allowed pixels that are connected to one."""
    start = px.pack_bits(seeds)
    rest = px.pack_bits(allowed) & ~start
    frontier = start & 0
    for index, (dy, dx, _) in enumerate(_neighbours(0, connectivity)):
        frontier |= _neighbours(start.at(-dx, -dy, outside=0), connectivity)[index][2]
    frontier = (frontier | start << 1 | start >> 1) & rest
    frontier, rest, start = (
        (words & FULL_WORD).astype(px.u32).padded(1, 1, 1, 1, outside=0)
        for words in (frontier, rest, start)
    )
    wet = start | (rest ^ _spread(frontier, rest, connectivity))
    return px.unpack_bits(wet.padded(-1, -1, -1, -1), seeds)
