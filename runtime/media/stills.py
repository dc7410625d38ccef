"""Reads PNG, JPEG, TIFF, WebP, GIF and AVIF through libvips, BMP through OpenCV, and `.npy`."""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media import libvips
from pixloom.runtime.media.libvips import PROFILE
from pixloom.runtime.media.reader import Frame, Header, Reader, image_header

T = TypeVar("T")
_DTYPES = {"uchar": "u1", "ushort": "u2", "uint": "u4", "char": "i1", "short": "i2", "int": "i4",
           "float": "f4", "double": "f8"}  # fmt: skip
_HARMLESS = re.compile("extraneous bytes|JFIF|Invalid SOS|Adobe|ICC")
"""The JPEG warnings that cameras cause. After any other, part of the picture is made up."""


class Still(Reader):
    """`loader` is the libvips name of the format."""

    def __init__(self, path: Path, loader: str) -> None:
        self._path, self._loader = path, loader
        self._fail_on = "warning" if loader == "jpeg" else "error"
        self._pages = 1 if loader in ("png", "jpeg") else None

    @property
    def count(self) -> int:
        if self._pages is None:
            self._pages = self._decode(0, lambda image: int(_field(image, "n-pages", 1)))
        return self._pages

    def header(self, index: int) -> Header:
        return self._decode(index, _header)

    def frame(self, index: int) -> Frame:
        return self._decode(index, _frame)

    def _load(self, vips: Any, page: int) -> Any:
        source = vips.Source.new_from_file(os.fsencode(self._path))
        options = {"access": "sequential", "fail_on": self._fail_on} | (
            {"page": page} if page else {}
        )
        return vips.Operation.call(f"{self._loader}load_source", source, **options)

    def _decode(self, page: int, take: Callable[[Any], T]) -> T:
        try:
            return libvips.call(lambda vips: take(self._load(vips, page)))
        except libvips.VipsError as error:
            if self._fail_on == "warning" and _HARMLESS.search(str(error)):
                self._fail_on = "error"
                return self._decode(page, take)
            if "support" in str(error):
                raise
            raise ValueError(f"it is truncated or damaged ({error})") from None


def _field(image: Any, name: str, default: Any) -> Any:
    return image.get(name) if image.get_typeof(name) else default


def _frame(image: Any) -> Frame:
    dtype, shape = _header(image)
    if _field(image, "orientation", 1) != 1:
        image = image.copy_memory().autorot()
    profile = _field(image, PROFILE, None)
    if image.interpretation in ("cmyk", "lab", "labs", "labq"):
        image, profile = _to_rgb(image), None
    array = np.frombuffer(image.write_to_memory(), dtype).reshape(shape)
    if dtype == np.uint16 and (bits := _field(image, "bits-per-sample", 16)) in (10, 12):
        return Frame(array >> (16 - bits), None, profile, (1 << bits) - 1)  # libvips shifts it up
    return Frame(array, profile=profile)


def _header(image: Any) -> Header:
    space, form, bands = image.interpretation, image.format, image.bands
    if form not in _DTYPES:
        raise ValueError(f"its samples are {form}, which is no element type")
    size = (image.height, image.width)[:: -1 if _field(image, "orientation", 1) > 4 else 1]
    if space in ("lab", "labs", "labq"):
        form, bands = "uchar", 3 if space == "labq" else bands
    return image_header(_DTYPES[form], size[0], size[1], bands - (space == "cmyk"))


def _to_rgb(image: Any) -> Any:
    """Inks go through their profile. With none, each one just takes away its share of light."""
    if image.interpretation != "cmyk":
        return image.colourspace("srgb")
    depth = 16 if image.format == "ushort" else 8
    if image.get_typeof(PROFILE):
        return image.icc_transform("srgb", embedded=True, depth=depth)
    light = image[:4].invert()
    rgb = (light[:3] * light[3] / ((1 << depth) - 1) + 0.5).cast(image.format)
    return rgb.bandjoin(image[4:]) if image.bands > 4 else rgb


def swap_red_and_blue(array: NDArray) -> NDArray:
    """Between our order of channels and OpenCV's."""
    return array if array.ndim == 2 else array.take([2, 1, 0, 3][: array.shape[2]], axis=2)


class Bitmap(Reader):
    """Only decoding tells a BMP's channels, and it costs little more than a copy."""

    def __init__(self, path: Path) -> None:
        import cv2

        content = path.read_bytes()
        if len(content) < 26:
            raise ValueError("it is truncated")
        width, height = struct.unpack_from("<HH" if content[14] == 12 else "<ii", content, 18)
        image_header(np.uint8, abs(height), width)
        try:
            array = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
        except cv2.error as error:
            raise ValueError(error.err) from None
        if array is None:
            raise ValueError("it is truncated or damaged")
        self._array = swap_red_and_blue(array)

    def header(self, index: int) -> Header:
        return Header(self._array.dtype, self._array.shape)

    def frame(self, index: int) -> Frame:
        return Frame(self._array)


class Npy(Reader):
    def __init__(self, path: Path) -> None:
        try:
            self._mapped = np.load(path, mmap_mode="r")
        except ValueError as error:
            truncated = "mmap length" in str(error)
            raise ValueError("it is truncated" if truncated else str(error)) from None

    def header(self, index: int) -> Header:
        dtype, shape = self._mapped.dtype.newbyteorder("="), self._mapped.shape
        if len(shape) in (2, 3):
            image_header(dtype, *shape)
        return Header(np.dtype(np.float32) if dtype == np.float16 else dtype, shape)

    def frame(self, index: int) -> Frame:
        return Frame(np.array(self._mapped, self.header(index).dtype, order="C"))
