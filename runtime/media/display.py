"""An application's display frame. `resources/c/pixloom_display.h` gives the same pixels."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from pixloom.runtime.documents.schema import Display
from pixloom.runtime.ir.dtypes import BY_NUMPY
from pixloom.runtime.ir.tensors import NDArray


def compose(display: Display, images: Mapping[str, NDArray]) -> NDArray:
    """The RGB u8 frame: each pane in turn over black, unscaled, and cut off at the frame's edges.

    `images` are by `PROGRAM.INLET` or `PROGRAM.OUTLET`. A pane that has none stays empty.
    """
    width, height = display.size
    frame = np.zeros((height, width, 3), np.uint8)
    for pane in display.panes:
        if (image := images.get(pane.show)) is None:
            continue
        (x, y), image = pane.at, np.atleast_3d(image)
        left, right = max(x, 0), min(x + image.shape[1], width)
        top, bottom = max(y, 0), min(y + image.shape[0], height)
        if left >= right or top >= bottom:
            continue
        seen = np.s_[top - y : bottom - y, left - x : right - x]
        colours = 3 if image.shape[2] > 2 else 1
        shown = _bytes(image[seen][:, :, :colours], *_black_and_white(image[:, :, :colours]))
        under = frame[top:bottom, left:right]
        if image.shape[2] > colours:
            opaque = BY_NUMPY[image.dtype].peak
            alpha = _bytes(image[seen][:, :, colours:], 0, opaque).astype(np.uint16)
            shown = (shown * alpha + under * (255 - alpha) + 127) // 255
        under[...] = shown
    return frame


def _black_and_white(image: NDArray) -> tuple[float, float]:
    """u8 shows as it is. Any other type is stretched over its finite values and zero."""
    if image.dtype == np.uint8:
        return 0, 255
    finite = np.isfinite(image)
    return float(image.min(initial=0, where=finite)), float(image.max(initial=0, where=finite))


def _bytes(values: NDArray, black: float, white: float) -> NDArray:
    if values.dtype == np.uint8:
        return values
    with np.errstate(all="ignore"):
        scale = 255 / (white - black) if white > black else 0
        levels = (values.astype(np.float64) - black) * scale + 0.5
    return np.asarray(np.nan_to_num(levels).clip(0, 255), np.uint8)
