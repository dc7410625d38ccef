"""Reads PNG, JPEG, TIFF, WebP, GIF and AVIF through libvips, BMP through OpenCV, and `.npy`."""

from __future__ import annotations

import functools
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media.reader import Frame, Header, Reader, image_header

_DTYPES = {"uchar": "u1", "ushort": "u2", "uint": "u4", "char": "i1", "short": "i2", "int": "i4",
           "float": "f4", "double": "f8"}  # fmt: skip
PROFILE = "icc-profile-data"


@functools.cache
def _vips() -> Any:
    import pyvips

    pyvips.cache_set_max(0)  # its cache would keep files open, and their pixels in memory
    pyvips.concurrency_set(1)  # a codec is serial, and a batch runs several side by side
    return pyvips


@contextmanager
def libvips() -> Iterator[Any]:
    """The pyvips module, whose errors become ValueError."""
    try:
        yield _vips()
    except _vips().Error as error:
        lines = [line.strip() for line in (error.detail or "").splitlines() if line.strip()]
        raise ValueError(lines[0].split(": ", 1)[-1] if lines else error.message) from None


class Still(Reader):
    """`loader` is the libvips name of the format."""

    def __init__(self, path: Path, loader: str) -> None:
        self._path, self._loader = path, loader
        with self._decoding():
            self._unread: Any = self._load(0)
        image = self._unread
        self._pages: int = image.get("n-pages") if image.get_typeof("n-pages") else 1

    @property
    def count(self) -> int:
        return self._pages

    def header(self, index: int) -> Header:
        with self._decoding():
            return _header(self._page(index))

    def frame(self, index: int) -> Frame:
        with self._decoding():
            image = self._page(index)
            self._unread = None  # a sequential image can be read once
            dtype, shape = _header(image)
            if _orientation(image) != 1:
                image = image.copy_memory().autorot()
            profile = image.get(PROFILE) if image.get_typeof(PROFILE) else None
            if image.interpretation in ("cmyk", "lab", "labs", "labq"):
                image, profile = _to_rgb(image), None
            array = np.frombuffer(image.write_to_memory(), dtype).reshape(shape)
        return Frame(array, profile=profile)

    def _page(self, index: int) -> Any:
        return self._unread if index == 0 and self._unread is not None else self._load(index)

    def _load(self, page: int) -> Any:
        source = _vips().Source.new_from_file(os.fsencode(self._path))
        options: dict[str, Any] = {"access": "sequential", "fail_on": "error"}
        if page:
            options["page"] = page
        return _vips().Operation.call(f"{self._loader}load_source", source, **options)

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        with libvips():
            try:
                yield
            except _vips().Error as error:
                error.detail = error.detail or ": it is truncated or damaged"
                raise


def _orientation(image: Any) -> int:
    return int(image.get("orientation")) if image.get_typeof("orientation") else 1


def _header(image: Any) -> Header:
    space, form, bands = image.interpretation, image.format, image.bands
    if form not in _DTYPES:
        raise ValueError(f"its samples are {form}, which is no element type")
    size = (image.width, image.height) if _orientation(image) > 4 else (image.height, image.width)
    if space in ("lab", "labs", "labq"):
        form, bands = "uchar", 3 if space == "labq" else bands
    return image_header(_DTYPES[form], *size, bands - (space == "cmyk"))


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
