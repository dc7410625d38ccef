"""Thinning a mask to its skeleton, 32 pixels at a time."""

from typing import Any

import pixloom as px
from pixloom.kernels._bits import FULL_WORD, WORD
from pixloom.kernels._types import Plane


def _shifted(words: list[Any]) -> tuple[Any, Any, Any]:
    """The pixels to the left of, at and to the right of those of the middle of three words."""
    before, own, after = words
    left = px.wrap(own << 1 | before >> (WORD - 1), px.u32)
    return left, own, px.wrap(own >> 1 | after << (WORD - 1), px.u32)


def _two_and_all(a: Any, b: Any, c: Any, d: Any) -> tuple[Any, Any]:
    """The bits that are set in at least two of four words, and in all."""
    return a & b | c & d | (a | b) & (c | d), a & b & c & d


def _removable(rows: list[list[Any]], second: bool) -> Any:
    """Guo and Hall's test, for the pixels of the middle of 3×3 words."""
    (nw, n, ne), (w, own, e), (sw, s, se) = (_shifted(row) for row in rows)
    ring = [w, sw, s, se, e, ne, n, nw] if second else [e, ne, n, nw, w, sw, s, se]
    sides = range(0, 8, 2)
    groups = [(ring[k] ^ FULL_WORD) & (ring[k + 1] | ring[(k + 2) % 8]) for k in sides]
    one_group = (groups[0] | groups[1] | groups[2] | groups[3]) ^ _two_and_all(*groups)[0]
    two_a, four_a = _two_and_all(*(ring[k] | ring[k + 1] for k in sides))
    two_b, four_b = _two_and_all(*(ring[k] | ring[k - 1] for k in sides))
    sheltered = (ring[1] | ring[2] | ring[7] ^ FULL_WORD) & ring[0]
    return own & one_group & two_a & two_b & ((four_a & four_b | sheltered) ^ FULL_WORD)


@px.loop
def _thin(words: px.Image[px.u32]) -> px.Image[px.u32]:
    """Peel from two opposite sides in turn. The outermost words are empty."""
    kept, peeled = px.empty_like(words), px.empty_like(words)
    kept[:] = words
    changed = px.zeros(words.height, px.s32)  # for each row, the last round that peeled it
    turn = last = 0
    while last == turn:
        turn += 1
        for second in (False, True):
            busy = px.list(px.s32, capacity=words.height)
            for y in range(1, words.height - 1):
                if max(changed[y - 1], changed[y], changed[y + 1]) >= turn - 1:
                    found: Any = 0
                    for x in range(1, words.width - 1):
                        block = [[kept[y + dy, x + dx] for dx in (-1, 0, 1)] for dy in (-1, 0, 1)]
                        peeled[y, x] = bits = px.wrap(_removable(block, second), px.u32)
                        found |= bits
                    if found:
                        busy.append(y)
            for y in busy:
                changed[y] = last = turn
                for x in range(1, words.width - 1):
                    kept[y, x] ^= peeled[y, x]
    return kept


@px.kernel(aliases="thinning, skeletonize, medial axis, centre line")
def skeleton(src: Plane) -> px.Mask:
    """Thin a mask to lines one pixel wide, which keep its parts, holes and branches.

    Shown with: src="figure_mask"
    """
    words = px.pack_bits(src != 0).padded(1, 1, 1, 1, outside=0)
    return px.unpack_bits(_thin(words).padded(-1, -1, -1, -1), src)
