"""How a tensor of any type becomes 8-bit pixels on the screen."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pixloom.app.wording import counted
from pixloom.kernels.drawing._palettes import VERDICT
from pixloom.runtime.ir.tensors import NDArray, TensorType
from pixloom.runtime.media.display_kernels import LABEL_COLOURS

Range = tuple[float, float]

_RESIZABLE = frozenset(map(np.dtype, ("u1", "u2", "i2", "f4", "f8")))
_LABEL_COLOURS = np.array(LABEL_COLOURS, np.uint8)
_SHEET_PIXELS = 1 << 24
_MOST_COLOURS = 4
_SPARSE = 0.02
"""In a thumbnail of an image with a smaller share of non-zero pixels, each of those shows."""
_CHECKER_GRAYS, _CHECKER_SIDE = np.array([96, 144], np.uint8), 8


def as_image(array: NDArray, kind: TensorType) -> NDArray | None:
    """The (height, width[, channels]) view of a tensor that can be looked at as an image."""
    if kind.is_image:
        return array
    if kind.rank == 4 and kind.layout:
        return np.moveaxis(array[0], 0, -1) if kind.layout == "NCHW" else np.asarray(array[0])
    return None


def contact_sheet(arrays: Sequence[NDArray], kind: TensorType) -> NDArray:
    """A sequence as one array: the first images in a grid, or any others one after the other."""
    if not kind.is_image:
        return np.concatenate([np.empty(0, kind.dtype.numpy), *(array.ravel() for array in arrays)])
    height, width = (1 + max((a.shape[axis] for a in arrays), default=1) for axis in (0, 1))
    arrays = arrays[: max(_SHEET_PIXELS // (height * width), 1)]
    across = max(math.ceil(math.sqrt(len(arrays))), 1)
    down = max(math.ceil(len(arrays) / across), 1)
    sheet = np.zeros(kind.shape((down * height - 1, across * width - 1)), kind.dtype.numpy)
    for number, array in enumerate(arrays):
        top, left = number // across * height, number % across * width
        sheet[top : top + array.shape[0], left : left + array.shape[1]] = array
    return sheet


def all_channels(image: NDArray, kind: TensorType) -> tuple[NDArray, TensorType]:
    """A network's feature maps side by side, since they are no colours. Others stay as they are."""
    if kind.is_image or image.shape[2] <= _MOST_COLOURS:
        return image, kind
    gray = TensorType(kind.dtype, 2)
    return contact_sheet(list(np.moveaxis(image, 2, 0)), gray), gray


def place_in_channels(image: NDArray, sheet: NDArray, x: int, y: int) -> tuple[int, int, int]:
    """The channel, and the x and y in it, that `all_channels` shows at a place."""
    height, width = image.shape[0] + 1, image.shape[1] + 1
    return y // height * ((sheet.shape[1] + 1) // width) + x // width, x % width, y % height


def channel_names(count: int, kind: TensorType) -> list[str]:
    """R, G and B for three channels besides alpha, and otherwise numbers. Alpha is A."""
    colours = count - (kind.alpha is not None)
    names = list("RGB") if colours == 3 else [str(n) for n in range(count) if n != kind.alpha]
    if kind.alpha is not None:
        names.insert(kind.alpha, "A")
    return names


def one_channel(image: NDArray, kind: TensorType, index: int) -> tuple[NDArray, TensorType]:
    """A channel as an image of its own. Alpha becomes gray."""
    return np.atleast_3d(image)[:, :, index], replace(kind, channels=1, alpha=None)


def without_alpha(image: NDArray, kind: TensorType) -> NDArray:
    return image if kind.alpha is None else np.delete(image, kind.alpha, axis=2)


def finite_range(array: NDArray) -> Range:
    low, high = float(array.min()), float(array.max())
    if np.isfinite(high - low):
        return low, high
    finite = array[np.isfinite(array)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)


def natural_range(array: NDArray, kind: TensorType) -> Range:
    """From 0 to the type's white, or the nearest usual range that holds the data.

    Signed data lies around mid-grey. Stretching to the data would hide an edit that only makes the
    image brighter.
    """
    if array.dtype == np.uint8 and kind.white is None:
        return 0, 255
    if array.dtype.kind not in "iuf" or not array.size:
        return 0, 1
    low, high = finite_range(without_alpha(array, kind))
    if low < -high / 4:
        return -max(-low, high), max(-low, high)
    if kind.white is not None and high <= kind.white:
        return min(low, 0), kind.white
    if array.dtype.kind == "f":
        return min(low, 0), 1 if high == 0 or 1 / 16 < high < 1 else high
    return min(low, 0), 2 ** max(1, int(high).bit_length()) - 1


def is_averageable(kind: TensorType) -> bool:
    """Whether its values can be averaged before shading. Labels and straight alpha can't."""
    return kind.alpha is None and not kind.labels


def resizable(image: NDArray) -> NDArray:
    """The first three channels of an image, in a type that OpenCV can scale."""
    image = image[:, :, :3] if image.ndim == 3 and image.shape[2] > 3 else image
    return image if image.dtype in _RESIZABLE else image.astype(np.float32)


def shade(image: NDArray, levels: Range, kind: TensorType) -> NDArray:
    """Dense u8 gray or RGB, or premultiplied RGBA if the type has alpha.

    Labels get colours. Two channels show as red and green, and of more than three, the first three.
    """
    import cv2

    colours = np.atleast_3d(without_alpha(image, kind))[:, :, :3]
    if kind.labels and image.dtype.kind in "iu":
        labels = colours[:, :, 0]
        pixels = _LABEL_COLOURS[labels % len(_LABEL_COLOURS)]
        pixels[labels == 0] = 0
    else:
        pixels = _scaled(colours, levels)
    if pixels.shape[2] == 2:
        pixels = np.dstack([pixels, np.zeros(pixels.shape[:2], np.uint8)])
    if kind.alpha is None:
        return np.ascontiguousarray(pixels if pixels.shape[2] == 3 else pixels[:, :, 0])
    rgba = np.empty((*pixels.shape[:2], 4), np.uint8)
    rgba[:, :, :3], rgba[:, :, 3] = pixels, _scaled(image[:, :, kind.alpha], (0, kind.peak))
    return cv2.cvtColor(rgba, cv2.COLOR_RGBA2mRGBA)


def _scaled(values: NDArray, levels: Range) -> NDArray:
    if values.dtype == np.uint8 and levels == (0, 255):
        return values
    low, high = levels
    with np.errstate(all="ignore"):
        exact: type = np.float32 if values.itemsize <= 2 else np.float64
        scaled = (values.astype(exact) - low) * (255 / (high - low or 1)) + 0.5
    return np.asarray(np.fmin(np.fmax(scaled, 0), 255), np.uint8)  # fmax also turns NaN into 0


def thumbnail(image: NDArray, levels: Range, kind: TensorType, box: tuple[int, int]) -> NDArray:
    """RGB u8 that fits the box. Nine samples for each pixel keep thin lines visible."""
    import cv2

    height, width = image.shape[:2]
    scale = min(box[0] / width, box[1] / height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    if is_averageable(kind):
        image = resizable(image)
        samples = cv2.resize(image, (3 * size[0], 3 * size[1]), None, 0, 0, cv2.INTER_NEAREST_EXACT)
    else:  # slower, but it keeps every channel and every bit of a label
        rows, columns = (np.arange(3 * n) / scale / 3 for n in size[::-1])
        samples = image.take(rows.astype(int), 0, mode="clip").take(
            columns.astype(int), 1, mode="clip"
        )
    samples = shade(samples, levels, kind)
    small = np.atleast_3d(cv2.resize(samples, size, None, 0, 0, cv2.INTER_AREA))
    if image.ndim == 2 and 0 < np.count_nonzero(image) < _SPARSE * image.size:
        down, across = np.nonzero(image)  # samples would miss single points, and dim the others
        points = np.atleast_3d(shade(image[None, down, across], levels, kind))[0]
        small[down * size[1] // height, across * size[0] // width] = points
    if kind.alpha is not None:
        y, x = np.indices(small.shape[:2]) // _CHECKER_SIDE
        behind = _CHECKER_GRAYS[(x + y) % 2, None] * (1 - small[:, :, 3:] / 255)
        small = np.minimum(small[:, :, :3] + behind, 255).astype(np.uint8)
    return np.ascontiguousarray(np.broadcast_to(small, (size[1], size[0], 3)))


def number(value: np.generic) -> str:
    """The shortest text that gives the exact value back."""
    return str(int(value)) if isinstance(value, np.bool_) else str(value)


def summary(array: NDArray, kind: TensorType) -> str:
    """A few words about a tensor that is no image."""
    if kind.columns is not None:
        rows = counted(len(array), "row")
        if not (
            len(array) and VERDICT in (array.dtype.names or ()) and array[VERDICT].dtype == bool
        ):
            return rows
        failed = np.count_nonzero(~array[VERDICT])
        return f"{rows}, {failed} failing" if len(array) > 1 else "FAIL" if failed else "PASS"
    if array.size > 4:
        return f"{array.size} values"
    return ", ".join(f"{v:.6g}" if array.dtype.kind == "f" else str(v) for v in array.flat)
