"""The TIFF files that libvips refuses, through OpenCV: packed 10, 12 and 14 bits, and f64."""

from __future__ import annotations

import contextlib
import struct
from pathlib import Path

from pixloom.runtime.media.reader import Frame, Header, Reader, image_header
from pixloom.runtime.media.stills import swap_red_and_blue

_WIDTH, _HEIGHT, _BITS, _SAMPLES = 256, 257, 258, 277
_SHORT = 3


def open_unusual(path: Path) -> Reader | None:
    """A reader, if the first page has one of these depths."""
    with contextlib.suppress(struct.error, KeyError, OverflowError):
        tags = _first_tags(path)
        if (bits := tags[_BITS]) in (10, 12, 14, 64):
            size = tags[_HEIGHT], tags[_WIDTH], tags.get(_SAMPLES, 1)
            return _UnusualTiff(path, bits, image_header("f8" if bits == 64 else "u2", *size))
    return None


def _first_tags(path: Path) -> dict[int, int]:
    """The first value of each tag that we need. Neither library tells them."""
    with path.open("rb") as file:

        def read(form: str, at: int) -> tuple[int, ...]:
            file.seek(at)
            return struct.unpack(order + form, file.read(struct.calcsize(order + form)))

        order = "<" if file.read(2) == b"II" else ">"
        is_big = read("H", 2) == (43,)
        word, counter, size = ("Q", "Q", 8) if is_big else ("I", "H", 4)
        (start,), tags = read(word, size), {}
        for number in range(min(read(counter, start)[0], 256)):
            at = start + struct.calcsize(counter) + number * (4 + 2 * size)
            tag, kind, count, offset = read(f"HH{word}{word}", at)
            if tag in (_WIDTH, _HEIGHT, _BITS, _SAMPLES):
                place = offset if 2 * count > size else at + 4 + size
                (tags[tag],) = read("H" if kind == _SHORT else "I", place)
        return tags


class _UnusualTiff(Reader):
    def __init__(self, path: Path, bits: int, header: Header) -> None:
        self._path, self._bits, self._header = path, bits, header

    @property
    def count(self) -> int:
        import cv2

        return max(cv2.imcount(self._path), 1)

    def header(self, index: int) -> Header:
        return self._header

    def frame(self, index: int) -> Frame:
        import cv2

        try:
            _, pages = cv2.imreadmulti(self._path, index, 1, flags=cv2.IMREAD_UNCHANGED)
        except cv2.error as error:
            raise ValueError(error.err) from None
        if not pages or (pages[0].dtype, pages[0].shape) != self._header:
            raise ValueError(f"page {index} is truncated, damaged, or unlike the first")
        array = swap_red_and_blue(pages[0])
        if self._bits == 64:
            return Frame(array)
        return Frame(array >> (16 - self._bits), peak=(1 << self._bits) - 1)  # OpenCV shifts it up
