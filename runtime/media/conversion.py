"""An inlet's `as` and `bits`: first the depth changes, and then the channels."""

from __future__ import annotations

import numpy as np

from pixloom.runtime.documents.schema import Inlet
from pixloom.runtime.ir.dtypes import u8, u16
from pixloom.runtime.ir.tensors import NDArray, TensorType
from pixloom.runtime.media.reader import Frame, Header, image_header

_ADVICE = 'leave out "as", and use a convert node'


def stated_type(inlet: Inlet) -> TensorType | None:
    """The type that an inlet gives whatever its file is, if it states one."""
    if inlet.read_as is None:
        return None
    channels = {"gray": 1, "rgb": 3, "rgba": 4}[inlet.read_as.rstrip("168")]
    return TensorType(u16 if inlet.read_as.endswith("16") else u8, 2, channels)


def converted_header(header: Header, inlet: Inlet) -> Header:
    if (kind := stated_type(inlet)) is None:
        return header
    dtype, shape = header
    is_light = dtype.kind in "bf" or dtype in (np.uint8, np.uint16)
    if not is_light or len(shape) not in (2, 3) or shape[2:] > (4,):
        raise ValueError(f"{dtype} of shape {shape} has no {inlet.read_as} form; {_ADVICE}")
    return image_header(kind.dtype.numpy, shape[0], shape[1], kind.channels)


def convert(frame: Frame, inlet: Inlet) -> NDArray:
    array, peak = frame.array, frame.peak
    if inlet.bits and array.dtype.kind == "u" and inlet.bits < 8 * array.itemsize:
        peak = (1 << inlet.bits) - 1
        if (most := int(array.max())) > peak:
            raise ValueError(f'it holds the value {most}, which is past its "bits": {inlet.bits}')
    if (kind := stated_type(inlet)) is None:
        return array
    dtype, shape = converted_header(Header(array.dtype, array.shape), inlet)
    if array.dtype != dtype:
        array = _to_depth(array, dtype, peak)
    return _to_channels(np.atleast_3d(array), kind.channels).reshape(shape)


def rescale(array: NDArray, peak: int, dtype: np.dtype[np.unsignedinteger]) -> NDArray:
    """Make `peak` the largest value of `dtype`, rounding half up."""
    white, values = np.iinfo(dtype).max, np.arange(1 << 8 * array.itemsize).clip(0, peak)
    return np.asarray(((values * white + peak // 2) // peak).astype(dtype)[array])


def _to_depth(array: NDArray, dtype: np.dtype[np.unsignedinteger], peak: int | None) -> NDArray:
    if array.dtype.kind == "u":
        return rescale(array, peak or np.iinfo(array.dtype).max, dtype)
    low, high = float(array.min()), float(array.max())
    if not 0 <= low <= high <= 1:
        raise ValueError(f"its values run from {low:g} to {high:g}, not from 0 to 1; {_ADVICE}")
    return np.asarray(np.rint(array * np.float32(np.iinfo(dtype).max)), dtype)


def _to_channels(array: NDArray, wanted: int) -> NDArray:
    """Alpha is dropped or made opaque. Gray is what the `rgb_to_gray` kernel gives."""
    channels = array.shape[2]
    if channels == wanted:
        return array
    import cv2

    if channels == 2:
        return array.take([0, 0, 0, 1][:wanted], axis=2)
    names = {1: "GRAY", 3: "RGB", 4: "RGBA"}
    return cv2.cvtColor(array, getattr(cv2, f"COLOR_{names[channels]}2{names[wanted]}"))
