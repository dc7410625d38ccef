"""From a network's scores to classes."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

import pixloom as px
from pixloom.kernels._types import Number
from pixloom.kernels.networks._layouts import (
    Layout,
    Names,
    as_rows,
    channels_first,
    class_names,
    image_shape,
    label_column,
)
from pixloom.kernels.networks.tensors import to_image
from pixloom.runtime.limits import MAX_SIDE

Real = TypeVar("Real", px.f32, px.f64)
Length = Annotated[int, px.Range(1, MAX_SIDE)]
Count = Annotated[int, px.Range(1, 10_000)]


@px.loop
def _softmax_across(src: px.Image[Real]) -> px.Image[Real]:
    dst = px.empty_like(src)
    for y in range(src.height):
        highest = src[y, 0]
        for x in range(src.width):
            highest = max(highest, src[y, x])
        for x in range(src.width):
            dst[y, x] = px.exp(src[y, x] - highest)
        total: Any = px.cast(0, px.f64)
        for x in range(src.width):
            total += dst[y, x]
        for x in range(src.width):
            dst[y, x] = dst[y, x] / total
    return dst


@px.loop
def _softmax_down(src: px.Image[Real], count: int, gap: int) -> px.Image[Real]:
    """Over `count` rows that lie `gap` apart."""
    dst = px.empty_like(src)
    highest = px.empty(src.width, src.dtype)
    total = px.empty(src.width, px.f64)
    for line in range(src.height // count):
        first = line // gap * gap * count + line % gap
        for x in range(src.width):
            highest[x], total[x] = src[first, x], 0
        for k in range(count):
            for x in range(src.width):
                highest[x] = max(highest[x], src[first + k * gap, x])
        for k in range(count):
            for x in range(src.width):
                weight = px.exp(src[first + k * gap, x] - highest[x])
                dst[first + k * gap, x] = weight
                total[x] += weight
        for k in range(count):
            for x in range(src.width):
                dst[first + k * gap, x] /= total[x]
    return dst


@px.kernel(aliases="probabilities, logits")
def softmax(
    src: px.Tensor[Real], axis: Annotated[int | None, px.Structural, px.Range(-4, 3)] = None
) -> px.Tensor[Real]:
    """Scores as probabilities that add up to 1 along `axis`.

    With no `axis`, it is the channels of an NCHW tensor, and otherwise the last one.

    Args:
        axis: The dimension along which the results add up to 1, counted from 0.
    """
    rank = len(src.shape)
    along = (1 if src.layout == "NCHW" else -1) if axis is None else axis
    if not -rank <= along < rank:
        raise px.PortError("axis", f"a {src.tensor.type} has no axis {along}")
    along %= rank
    if src.channels > 1:
        if along != rank - 1:
            raise px.PortError("axis", "for an image with channels, it must be the last one")
        weights = px.exp(src - px.max(src))
        shares = weights / sum(weights)
    elif along == rank - 1:
        shares = _softmax_across(as_rows(src))
    else:
        gap: Any = px.cast(1, px.s32)
        for size in src.shape[along + 1 : -1]:
            gap = px.cast(gap * size, px.s32)
        shares = _softmax_down(as_rows(src), src.shape[along], gap)
    return px.Value(shares.expr, src.dims, src.dtype, src.layout)


@px.loop
def _best_scores(src: px.Image[Number], k: Count, names: Names) -> px.Table:
    classes = src.height * src.width * src.channels
    labels = label_column(names, classes)
    best = px.table(k, index=px.s32, **labels, score=src.dtype)
    taken = px.zeros(classes, px.bool)
    for _ in range(k):
        found, highest = -1, src[0, 0, 0]
        for y in range(src.height):
            for x in range(src.width):
                for c in range(src.channels):
                    index, score = (y * src.width + x) * src.channels + c, src[y, x, c]
                    if (score > highest or (found < 0 and score == score)) and not taken[index]:
                        found, highest = index, score
        if found < 0:
            break
        taken[found] = True
        best.append(index=found, score=highest, **dict.fromkeys(labels, found))
    return best


@px.kernel(aliases="classify, best classes, top 5, classification")
def top_k(
    src: px.Tensor[Number], k: Count = 5, labels: Path | None = None, names: Names = ()
) -> px.Table:
    """The `k` best of a vector of scores, best first: `index`, `label` and `score`.

    The labels are the lines of the file `labels`, or the list `names`. Without either, there is no
    such column. Of equal scores the first wins, and NaN is passed over.

    Args:
        k: How many classes to give.
        labels: A text file with one class name on each line.
        names: The class names, in place of a file.

    Shown with: src="scores", k=3
    """
    rows = as_rows(src)
    total = rows.height * rows.width * rows.channels
    message = "the scores must be one vector, and here are {} scores in several dimensions"
    px.require(px.max(src.shape) == total, message, total)
    return _best_scores(rows, k, class_names(labels, names))


@px.loop
def _best_plane(src: px.Image[Number], height: Length, count: Length) -> px.Image[px.s32]:
    best = px.zeros((height, src.width), px.s32)
    for y in px.rows(best.height):
        highest = px.empty(src.width, src.dtype)
        for x in range(src.width):
            highest[x] = src[y, x]
        for c in range(1, count):
            for x in range(src.width):
                score = src[c * height + y, x]
                best[y, x] = px.select(score > highest[x], c, best[y, x])
                highest[x] = max(highest[x], score)
    return best


@px.loop
def _best_column(src: px.Image[Number], height: Length, width: Length) -> px.Image[px.s32]:
    best = px.zeros((height, width), px.s32)
    for y in px.rows(best.height):
        for x in range(width):
            highest = src[y * width + x, 0]
            for c in range(1, src.width):
                if src[y * width + x, c] > highest:
                    best[y, x], highest = c, src[y * width + x, c]
    return best


class MaskAndClasses(NamedTuple):
    dst: px.Mask
    classes: px.Labels


@px.kernel(aliases="semantic segmentation, class map")
def argmax(
    src: px.Tensor[Number],
    keep: Annotated[int, px.Range(-1, MAX_SIDE)] = -1,
    layout: Layout = "auto",
) -> MaskAndClasses:
    """The best class at each pixel of a 4-D tensor of scores, or of an image's channels.

    `dst` is the mask of the class `keep`, or with -1 of every class but 0, the background.

    Args:
        keep: The class whose mask `dst` is, or -1 for every class but 0.
        layout: The order of the tensor's dimensions. `auto` tells it from their sizes.
    """
    if src.channels > 1 or len(src.dims) == 2:
        scores = src if len(src.dims) == 2 else to_image(src, layout)
        classes, highest = px.cast(scores[0].astype(px.u8) * 0, px.s32), scores[0]
        for c in range(1, src.channels):
            classes, highest = (
                px.select(scores[c] > highest, c, classes),
                px.max(highest, scores[c]),
            )
    else:
        height, width, count = image_shape(src, layout)
        if channels_first(src, layout):
            classes = _best_plane(as_rows(src), height, count)
        else:
            classes = _best_column(as_rows(src), height, width)
    return MaskAndClasses(px.select(keep < 0, classes != 0, classes == keep), classes)
