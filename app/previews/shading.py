"""How a tensor of any type becomes 8-bit pixels on the screen."""

from __future__ import annotations

import numpy as np

from pixloom.runtime.ir.tensors import NDArray, TensorType

Range = tuple[float, float]

_RESIZABLE = frozenset(map(np.dtype, ("u1", "u2", "i2", "f4", "f8")))


def as_image(array: NDArray, kind: TensorType) -> NDArray | None:
    """The (height, width[, channels]) view of a tensor that can be looked at as an image."""
    if kind.is_image:
        return array
    if kind.rank == 4 and kind.layout:
        return np.moveaxis(array[0], 0, -1) if kind.layout == "NCHW" else np.asarray(array[0])
    return None


def finite_range(array: NDArray) -> Range:
    low, high = float(array.min()), float(array.max())
    if np.isfinite(high - low):
        return low, high
    finite = array[np.isfinite(array)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)


def natural_range(array: NDArray, bits: int | None = None) -> Range:
    """Signed data lies around mid-grey, and the rest gets the nearest usual range that holds it.

    Stretching to the data would hide an edit that only makes the image brighter.
    """
    if array.dtype == np.uint8:
        return 0, 255
    if array.dtype.kind not in "iuf" or not array.size:
        return 0, 1
    low, high = finite_range(array)
    if low < -high / 4:
        return -max(-low, high), max(-low, high)
    if array.dtype.kind == "f":
        return min(low, 0), 1 if high == 0 or 1 / 16 < high < 1 else high
    return min(low, 0), 2 ** max(bits or 1, int(high).bit_length()) - 1


def resizable(image: NDArray) -> NDArray:
    """The image in a type that OpenCV can scale, and with at most four channels."""
    if image.ndim == 3 and image.shape[2] > 4:
        image = image[:, :, :3]
    return image if image.dtype in _RESIZABLE else image.astype(np.float32)


def shade(image: NDArray, levels: Range) -> NDArray:
    """Dense u8 pixels with 1, 3 or 4 channels. Two channels show as red and green."""
    if image.ndim == 3 and image.shape[2] > 4:
        image = image[:, :, :3]
    if image.dtype != np.uint8 or levels != (0, 255):
        low, high, original = *levels, image
        with np.errstate(all="ignore"):
            exact: type = np.float32 if image.itemsize <= 2 else np.float64
            values = (image.astype(exact) - low) * (255 / (high - low or 1)) + 0.5
        image = np.fmin(np.fmax(values, 0), 255).astype(np.uint8)  # fmax also turns NaN into 0
        if image.shape[2:] == (4,) and original.dtype.kind == "u":  # opacity has no display range
            image[:, :, 3] = original[:, :, 3] >> (8 * original.itemsize - 8)
    if image.ndim == 3 and image.shape[2] == 2:
        image = np.dstack([image, np.zeros(image.shape[:2], np.uint8)])
    return np.ascontiguousarray(image)


def thumbnail(image: NDArray, levels: Range, box: tuple[int, int]) -> NDArray:
    """RGB u8 that fits the box. Nine samples for each pixel keep thin lines visible."""
    import cv2

    height, width = image.shape[:2]
    scale = min(box[0] / width, box[1] / height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    samples = (3 * size[0], 3 * size[1])
    fine = cv2.resize(resizable(image), samples, None, 0, 0, cv2.INTER_NEAREST_EXACT)
    small = np.atleast_3d(cv2.resize(shade(fine, levels), size, None, 0, 0, cv2.INTER_AREA))
    return np.ascontiguousarray(np.broadcast_to(small[:, :, :3], (size[1], size[0], 3)))


def number(value: np.generic) -> str:
    """The shortest text that gives the exact value back."""
    return str(int(value)) if isinstance(value, np.bool_) else str(value)


def summary(array: NDArray, kind: TensorType) -> str:
    """A few words about a tensor that is no image."""
    if kind.columns is not None:
        return f"{len(array)} row{'' if len(array) == 1 else 's'}"
    if array.size > 4:
        return f"{array.size} values"
    return ", ".join(f"{v:.6g}" if array.dtype.kind == "f" else str(v) for v in array.flat)
