"""Pairing the features of two images by their descriptors."""

from typing import Annotated, Any

import pixloom as px
from pixloom.kernels._rows import LINE, kinds
from pixloom.kernels._types import Share
from pixloom.kernels.features.keypoints import WORDS
from pixloom.runtime.ir.tensors import MissingColumnError

_BITS = 32 * WORDS
_SAME_PLACE = 8.0
"""Features that are nearer than so many pixels are one corner, found at several scales."""


def _require_features(table: Any, port: str) -> None:
    column = kinds(table).get("descriptor")
    if column is None or not column.is_list:
        message = "needs a `descriptor` column, as `find_features` gives it"
        raise px.PortError(port, message) from MissingColumnError("descriptor", [], px.u32)


@px.loop
def _packed(features: Any) -> Any:
    """The descriptors as columns of 64-bit words."""
    words = px.empty((WORDS // 2, len(features)), px.u64)
    for i, feature in enumerate(features):
        bits = feature.descriptor
        assert len(bits) == WORDS, "a descriptor must be one from `find_features`"
        for n in range(WORDS // 2):
            words[n, i] = px.cast(bits[2 * n], px.u64) << 32 | px.cast(bits[2 * n + 1], px.u64)
    return words


@px.loop
def _nearest_two(own: Any, words: Any, xs: Any, ys: Any) -> Any:
    """The nearest descriptor's row and distance, and the least distance at any other place."""
    distances = px.empty(len(xs), px.s32)
    for j in range(len(xs)):
        distances[j] = sum([px.popcount(word ^ words[n, j]) for n, word in enumerate(own)])
    least = px.cast(px.s32.hi, px.s32)
    for j in range(len(xs)):
        least = min(least, px.wrap(distances[j] << 22 | j, px.s32))
    row = least % (1 << 22)
    x, y, second = xs[row], ys[row], px.cast(_BITS, px.s32)
    for j in range(len(xs)):
        elsewhere = max(abs(xs[j] - x), abs(ys[j] - y)) > _SAME_PLACE
        second = min(second, distances[j] | px.select(elsewhere, 0, _BITS))
    return row, least >> 22, second


@px.loop(aliases="BFMatcher, knnMatch, match_descriptors, ratio test, correspondences")
def match_features(
    a: px.Table[px.Point],
    b: px.Table[px.Point],
    ratio: Share = 0.8,
    max_distance: Annotated[int, px.Range(0, _BITS)] = 80,
) -> px.Table[px.Segment]:
    """Pair each feature of `a` with the most similar one of `b`, where the choice is clear.

    A match leads from `x1`, `y1` in row `a` to `x2`, `y2` in row `b`. Its `distance` is the number
    of bits that differ, and its `ratio` is that over the distance of the best feature at any other
    place. The clearest come first, and no feature is used twice. Some matches will still be false,
    which `fit_homography` and `fit_affine` allow for.

    Args:
        ratio: The greatest `ratio` that is kept. Raising it gives more matches, true and false.
        max_distance: The most bits, of 256, that may differ. Unrelated features differ in half.
    """
    _require_features(a, "a")
    _require_features(b, "b")
    columns = {"a": px.s32, "b": px.s32, "distance": px.s32, "ratio": px.f32}
    matches = px.table(px.capacity(a), **dict.fromkeys(LINE, px.f32), **columns)
    ours, theirs = _packed(a), _packed(b)
    xs, ys = px.empty(len(b), px.f32), px.empty(len(b), px.f32)
    for j, feature in enumerate(b):
        xs[j], ys[j] = feature.x, feature.y
    clear = px.list(**columns, capacity=px.capacity(a))
    for i in px.parallel(range(len(a) if b else 0)):
        own = [ours[n, i] for n in range(WORDS // 2)]
        row, distance, second = _nearest_two(own, theirs, xs, ys)
        if distance <= max_distance and distance < ratio * second:
            clear.append((i, row, distance, distance / second))
    closest = px.empty(len(b), px.s32)
    closest[:] = _BITS
    for match in clear:
        closest[match.b] = min(closest[match.b], match.distance)
    clear.sort(key="ratio")
    for match in clear:
        if match.distance == closest[match.b]:
            closest[match.b] = -1
            start, end = a[match.a], b[match.b]
            matches.append(match, x1=start.x, y1=start.y, x2=end.x, y2=end.y)
    return matches
