"""The operators outside TFLite's schema that LiteRT brings along, and that vision models use."""

from __future__ import annotations

from typing import Any

from pixloom.runtime.ir.dtypes import f32
from pixloom.runtime.language import functions as fn
from pixloom.runtime.language import maths
from pixloom.runtime.media.networks.tflite_graphs import DETECTIONS, TRANSPOSE_WITH_BIAS
from pixloom.runtime.networks import sizes
from pixloom.runtime.networks.layers import arranging, reducing, selecting
from pixloom.runtime.networks.layers.elementwise import each
from pixloom.runtime.networks.layers.quantising import real
from pixloom.runtime.networks.layers.selecting import Suppression
from pixloom.runtime.networks.tensors import Tensor, UnsupportedError, compute, constant
from pixloom.runtime.networks.tflite import arithmetic
from pixloom.runtime.networks.tflite.operation import Operation, Operator


def _transposed_convolution(op: Operation) -> Tensor:
    """MediaPipe's, from the time when TFLite's own took no bias."""
    (x, weights, bias), down, across = op.operands, op.option("strideH"), op.option("strideW")
    if weights.shape[1:3] != (down, across) or not sizes.is_fixed(x.shape[1:3]):
        raise UnsupportedError("with windows that overlap, or an open size")
    shape = constant([1, x.shape[1] * down, x.shape[2] * across, weights.shape[0]])
    return arithmetic.transposed_convolution(op._replace(inputs=[shape, weights, x, bias]))


def _corners(encodings: Tensor, anchors: Tensor, options: dict[str, Any]) -> Tensor:
    """Top, left, bottom and right, from each box's offset from its anchor and its growth."""
    scales = constant([options[f"{name}_scale"] for name in "yxhw"], f32)

    def corner(box: Any, side: Any) -> Any:
        offset, growth = (
            encodings.element(0, box, field) / scales.element(field)
            for field in (side % 2, side % 2 + 2)
        )
        middle, size = anchors.element(box, side % 2), anchors.element(box, side % 2 + 2)
        return offset * size + middle + fn.select(side < 2, -0.5, 0.5) * maths.exp(growth) * size

    sizes.require_equal(encodings.shape[1], anchors.shape[0], "numbers of boxes and anchors")
    return compute(anchors.shape, f32, corner, encodings, anchors)


def _detections(op: Operation) -> list[Tensor]:
    """The end of an SSD: boxes, classes, scores and their count. Zeros follow the last box."""
    options = vars(op.options)
    if options["max_classes_per_detection"] != 1:
        raise UnsupportedError("with several classes for a box")
    encodings, scores, anchors = op.operands
    corners = _corners(real(encodings), real(anchors), options)
    # A class for the background may come first.
    scores = arranging.cut(arranging.squeeze(scores, [0]), 1, -options["num_classes"], 1 << 31)
    boxes, count = scores.shape[0], options["max_detections"]
    sizes.require_equal(boxes, anchors.shape[0], "numbers of boxes and anchors")
    limits = Suppression(options["nms_score_threshold"], options["nms_iou_threshold"], count, count)
    if by_class := options.get("use_regular_nms"):
        limits = limits._replace(most_in_group=options.get("detections_per_class", 100))
    grouped = arranging.transpose(
        scores if by_class else reducing.extreme(scores, [1], "max"), [1, 0]
    )
    kept = selecting.survivors(corners, grouped := real(grouped), limits)
    box = each(lambda place: place % boxes, kept)
    if by_class:
        classes = each(lambda place: place // boxes, kept)
    else:
        best = reducing.place_of_extreme(arranging.gather(scores, box, 0), 1, "max")
        classes = arranging.squeeze(best, [1])

    def padded(x: Tensor) -> Tensor:
        def element(_: Any, *index: Any) -> Any:
            return fn.select(kept.element(index[0]) < 0, 0, x.element(*index))

        return compute([1, *x.shape], f32, element, kept, x)

    best_scores = arranging.gather(arranging.reshape(grouped, [-1]), kept, 0)
    found = reducing.total(each(lambda place: place >= 0, kept, dtype=f32), [0])
    return [*map(padded, (arranging.gather(corners, box, 0), classes, best_scores)), found]


OPERATORS: dict[str, Operator] = {
    TRANSPOSE_WITH_BIAS: _transposed_convolution,
    DETECTIONS: _detections,
}
