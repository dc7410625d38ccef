"""Turns decoded video frames of any pixel format into upright gray, RGB or RGBA."""

from __future__ import annotations

import struct
from collections.abc import Hashable
from typing import Any

import av
import numpy as np
from av.video.reformatter import Interpolation

from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media.codecs.ycbcr import ycbcr_to_rgb
from pixloom.runtime.media.conversion_kernels import RED_AND_BLUE
from pixloom.runtime.media.geometry import Geometry
from pixloom.runtime.media.kernel_calls import run_kernel
from pixloom.runtime.media.reader import ColourTags, RefusalError, picture_header
from pixloom.runtime.media.samples import upright, upright_header

_TAGGED_WEIGHTS = {
    1: RED_AND_BLUE["bt709"],
    4: (0.30, 0.11),
    5: RED_AND_BLUE["bt601"],
    6: RED_AND_BLUE["bt601"],
    7: (0.212, 0.087),
    9: RED_AND_BLUE["bt2020"],
}
"""By the matrix's code in ITU-T H.273."""
_IDENTITY, _NOT_STATED, _RESERVED = 0, 2, 3
_FULL_RANGE = 2
_CENTRED_CODECS = ("mjpeg", "mpeg1video", "h261", "h263", "vp8", "theora")
"""Their chroma samples lie amid their pixels. Later codecs put them on the left column."""
_EXACT = Interpolation.POINT | Interpolation.ACCURATE_RND | Interpolation.BITEXACT
_ARRAY_FORMATS = {
    1: ("gray", "gray16le"),
    2: ("rgba", "rgba64le"),
    3: ("rgb24", "rgb48le"),
    4: ("rgba", "rgba64le"),
}
"""By channels, and then by whether there are more than 8 bits."""
_ORIENTATIONS = {
    (1, 0, 0, 1): 1,
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}
"""The EXIF code of each display matrix."""


def layout(frame: av.VideoFrame) -> Hashable:
    """Frames that agree in this can share a converter. It may change within a stream."""
    return frame.format.name, frame.width, frame.height, frame.colorspace, frame.color_range


def orientation(frame: av.VideoFrame) -> int:
    if (display := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 1
    a, b, _, c, d = struct.unpack_from("=5i", bytes(display))
    nearest = (0, b, c, 0) if abs(b) > abs(a) else (a, 0, 0, d)
    return _ORIENTATIONS.get(tuple(np.sign(nearest).tolist()), 1)


class Converter:
    """For the frames that are laid out as `frame` is. `matrix` overrides their tag."""

    def __init__(
        self, frame: av.VideoFrame, codec: str, matrix: str | None, turn: int, geometry: Geometry
    ) -> None:
        form, self._turn = frame.format, turn
        self._reformatter = av.video.reformatter.VideoReformatter()
        channels = len(form.components)
        if form.has_palette:  # outside PNG, a palette's alpha is undefined
            channels = 3 + (codec == "apng" and min(bytes(frame.planes[1])[3::4]) < 255)
        bits = form.bits_per_pixel if form.is_bayer else max(c.bits for c in form.components)
        dtype = np.uint16 if bits > 8 else np.uint8
        stored = picture_header(dtype, frame.height, frame.width, channels, geometry=geometry)
        self.header = upright_header(stored, turn)
        self._is_gray_with_alpha = channels == 2
        self._format: str | None = _ARRAY_FORMATS[channels][bits > 8]
        """What FFmpeg must first make of a frame, if anything."""
        self._ycbcr: dict[str, Any] = {}
        """The kernel's parameters, if the frames need it."""
        if channels > 2 and not (form.is_rgb or form.has_palette or form.is_bayer):
            across, down = 4 // form.chroma_width(4), 4 // form.chroma_height(4)
            is_planar = form.name.startswith("yuv") and form.is_planar and not form.is_big_endian
            self._format = None if is_planar else _planar_name(form, across, down)
            red, blue = RED_AND_BLUE[matrix] if matrix else _weights(frame)
            self._ycbcr = {
                "bits": bits,
                "is_full_range": frame.color_range == _FULL_RANGE or form.name.startswith("yuvj"),
                "red": red,
                "blue": blue,
                "across": across,
                "down": down,
                "is_centred": codec in _CENTRED_CODECS,
            }

    def pixels(self, frame: av.VideoFrame) -> NDArray:
        if self._format:
            frame = self._reformatter.reformat(
                frame, format=self._format, interpolation=_EXACT, threads=1
            )
        array = self._from_ycbcr(frame) if self._ycbcr else frame.to_ndarray()
        return upright(array[..., 2:] if self._is_gray_with_alpha else array, self._turn)

    def _from_ycbcr(self, frame: av.VideoFrame) -> NDArray:
        luma, cb, cr, *alpha = (_view(plane, self.header.dtype) for plane in frame.planes)
        height, width = luma.shape
        more_rows, more_columns = -height % self._ycbcr["down"], -width % self._ycbcr["across"]
        if more_rows or more_columns:
            luma = np.pad(luma, ((0, more_rows), (0, more_columns)))
        rgb = run_kernel(ycbcr_to_rgb, {"luma": luma, "cb": cb, "cr": cr}, **self._ycbcr)
        rgb = rgb[:height, :width]
        if alpha:
            scale = np.iinfo(rgb.dtype).max / ((1 << self._ycbcr["bits"]) - 1)
            return np.dstack([rgb, np.rint(alpha[0] * scale).astype(rgb.dtype)])
        return rgb


def _weights(frame: av.VideoFrame) -> tuple[float, float]:
    """Without a tag, players take HD for BT.709 and anything smaller for BT.601."""
    if frame.colorspace in (_IDENTITY, _NOT_STATED, _RESERVED):
        shorter, longer = sorted((frame.width, frame.height))
        return RED_AND_BLUE["bt709" if longer >= 1280 or shorter > 576 else "bt601"]
    if frame.colorspace not in _TAGGED_WEIGHTS:
        raise RefusalError(
            f"Pixloom lacks its colour matrix, number {frame.colorspace} of ITU-T H.273; "
            'if that tag is wrong, give the inlet a "matrix"'
        )
    return _TAGGED_WEIGHTS[frame.colorspace]


def colour_tags(frame: av.VideoFrame) -> ColourTags | None:
    tags = ColourTags(int(frame.color_primaries), int(frame.color_trc))
    return None if tags == (_NOT_STATED, _NOT_STATED) else tags


def _planar_name(form: av.VideoFormat, across: int, down: int) -> str:
    """The format with the same samples, each component in a plane of its own."""
    sampling = {(1, 1): "444", (2, 1): "422", (2, 2): "420", (4, 1): "411"}[across, down]
    bits, alpha = form.components[0].bits, "a" * (len(form.components) > 3)
    return f"yuv{alpha}{sampling}p{f'{bits}le' if bits > 8 else ''}"


def _view(plane: Any, dtype: np.dtype[Any]) -> NDArray:
    """The samples in the decoder's own memory."""
    shape, strides = (plane.height, plane.width), (plane.line_size, dtype.itemsize)
    return np.ndarray(shape, dtype, plane, strides=strides)
