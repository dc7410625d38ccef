"""Netpbm files: PBM, PGM, PPM, PAM and PFM. Images that follow each other are a sequence."""

from __future__ import annotations

import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media.conversion import rescale
from pixloom.runtime.media.reader import Frame, Header, Reader, byte_size, image_header

_FIELD = rb"(?:\s|#[^\r\n]*+)++([-+.\deE]++)"
_BITMAP = re.compile(rb"\s*P([14])" + 2 * _FIELD + rb"\s")
_PIXMAP = re.compile(rb"\s*P([2356fF])" + 3 * _FIELD + rb"\s")
_ARBITRARY = re.compile(rb"\s*P(7)\n(.*?)ENDHDR\n", re.DOTALL)
_LONGEST_HEADER = 8192


class _Image(NamedTuple):
    magic: bytes
    header: Header
    peak: float
    """In a PFM, its sign gives the byte order."""
    start: int
    end: int


class Netpbm(Reader):
    is_sequence = True

    def __init__(self, path: Path) -> None:
        self._path, self._size = path, path.stat().st_size
        self._first = self._parse(self._bytes(0, _LONGEST_HEADER), 0)

    @property
    def count(self) -> int:
        return len(self._images)

    def header(self, index: int) -> Header:
        return (self._images[index] if index else self._first).header

    def frame(self, index: int) -> Frame:
        magic, (dtype, shape), peak, start, end = self._images[index] if index else self._first
        content = self._bytes(start, end - start)
        array: NDArray
        if magic in b"fF":
            array = np.frombuffer(content, "<f4" if peak < 0 else ">f4").reshape(shape)[::-1]
            return Frame(array.astype(dtype))
        if magic in b"123":
            text = re.sub(rb"#[^\r\n]*", b"", content)
            array = np.array(re.findall(rb"\d" if magic == b"1" else rb"\d+", text), np.int64)
            if array.size != np.prod(shape):
                raise ValueError(f"it has {array.size} samples, and needs {np.prod(shape)}")
        elif magic == b"4":
            rows = np.frombuffer(content, np.uint8).reshape(shape[0], -1)
            array = np.unpackbits(rows, axis=1, count=shape[1])
        else:
            array = np.frombuffer(content, dtype.newbyteorder(">"))
        array = array.astype(dtype, copy=False).reshape(shape)
        if peak < 255:
            return Frame(rescale(1 - array if magic in b"14" else array, int(peak), dtype))
        return Frame(array, peak=int(peak))

    @cached_property
    def _images(self) -> list[_Image]:
        images = [self._first]
        while (head := self._bytes(images[-1].end, _LONGEST_HEADER)).strip():
            images.append(self._parse(head, images[-1].end))
        return images

    def _bytes(self, start: int, size: int) -> bytes:
        with self._path.open("rb") as file:
            file.seek(start)
            return file.read(size)

    def _parse(self, head: bytes, at: int) -> _Image:
        try:
            if match := _ARBITRARY.match(head):
                fields = dict(re.findall(rb"(?m)^(\w+)[ \t]+(\d+)", match[2]))
                keys = (b"WIDTH", b"HEIGHT", b"DEPTH", b"MAXVAL")
                width, height, channels, peak = (float(fields[key]) for key in keys)
            elif match := _BITMAP.match(head) or _PIXMAP.match(head):
                width, height, peak, *_ = (*map(float, match.groups()[1:]), 1)
                channels = 3 if match[1] in b"36F" else 1
            if not match or not (match[1] in b"fF" or 1 <= peak <= 65535):
                raise ValueError
            size = int(height), int(width), int(channels)
        except (KeyError, ValueError, OverflowError):
            raise ValueError(f"there is no valid Netpbm header at byte {at}") from None
        magic, start = match[1], at + match.end()
        header = image_header("f4" if magic in b"fF" else "u2" if peak > 255 else "u1", *size)
        length = size[0] * ((size[1] + 7) // 8) if magic == b"4" else byte_size(header)
        end = self._size if magic in b"123" else start + length
        if end > self._size:
            raise ValueError(f"it is truncated: {end - self._size} bytes are missing")
        return _Image(magic, header, peak, start, end)


def encode(array: NDArray, file_type: str) -> bytes:
    height, width, channels = np.atleast_3d(array).shape
    peak = np.iinfo(array.dtype).max
    if file_type == "pam":
        meaning = ("GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA")[channels - 1]
        head = f"P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {channels}\nMAXVAL {peak}\n"
        head += f"TUPLTYPE {meaning}\nENDHDR\n"
    else:
        head = f"P{5 if channels == 1 else 6}\n{width} {height}\n{peak}\n"
    return head.encode() + array.astype(array.dtype.newbyteorder(">"), copy=False).tobytes()
