"""Reads a video's frames, upright and by number, through FFmpeg."""

from __future__ import annotations

import bisect
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.media.reader import Frame, Header, Reader, image_header

_CONTAINERS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,flv,ogg,mxf,yuv4mpegpipe,h264,hevc,gif"
"""No playlists, which would make FFmpeg open other files and addresses."""
_NEAR = 30
"""Frames that are quicker to decode through than to seek over."""


@contextmanager
def ffmpeg() -> Iterator[Any]:
    """The av module, whose errors become ValueError or OSError."""
    import av

    try:
        yield av
    except av.FFmpegError as error:
        if isinstance(error, OSError):
            raise
        raise ValueError(error.strerror) from None


def _is_whole_matroska(path: Path) -> bool:
    """Its header and its segment state their sizes, except in a live recording."""
    with path.open("rb") as file:
        for _ in range(2):
            start, field = file.tell(), file.read(12)[4:].ljust(8, b"\0")
            length = 9 - field[0].bit_length()
            unknown = (1 << 7 * length) - 1
            if (size := int.from_bytes(field[:length]) & unknown) == unknown:
                return True
            file.seek(start + 4 + length + size)
        return file.tell() <= path.stat().st_size


class Video(Reader):
    """Reading in order never seeks."""

    is_sequence = True

    def __init__(self, path: Path) -> None:
        self._path = path
        with ffmpeg():
            self._rewind()
            stream = self._stream
            self.rate = Fraction(stream.guessed_rate or stream.average_rate or 25)
            image_header(np.uint8, stream.height or 1, stream.width or 1)
            self._advance()
        form = self._current.format
        deep = max(component.bits for component in form.components) > 8
        names = ("gray", "gray16le") if form.name.startswith("gray") else ("rgb24", "rgb48le")
        if any(component.is_alpha for component in form.components) and not form.has_palette:
            names = ("rgba", "rgba64le")
        formats = [names[deep]]
        if formats == ["rgb24"] and form.name.startswith("yuv"):
            formats.insert(0, "gbrp")  # the same values, but FFmpeg has vector code for planes
        with ffmpeg() as av:
            self._converters = {name: av.video.reformatter.VideoReformatter() for name in formats}
        self._matrix = self._current.side_data.get("DISPLAYMATRIX")

    @property
    def count(self) -> int:
        return len(self._stamps)

    @cached_property
    def is_steady(self) -> bool:
        assert self.rate is not None
        stamps, step = self._stamps, float(1 / (self.rate * self._stream.time_base))
        return all(abs(stamp - stamps[0] - n * step) <= 1 for n, stamp in enumerate(stamps))

    def header(self, index: int) -> Header:
        array = self._pixels()
        return Header(array.dtype, array.shape)

    def frame(self, index: int) -> Frame:
        assert self.rate is not None
        with ffmpeg():
            if not self._position <= index <= self._position + _NEAR:
                self._seek(index)
            while self._position < index:
                self._advance()
            if self._current.is_corrupt:
                raise ValueError(f"frame {index} is damaged")
        if index == 0 or self.is_steady:
            return Frame(self._pixels(), index / self.rate)
        ticks = self._stamps[index] - self._stamps[0]
        return Frame(self._pixels(), ticks * self._stream.time_base)

    def close(self) -> None:
        self._container.close()

    def _open(self) -> tuple[Any, Any]:
        with ffmpeg() as av:
            options = {"format_whitelist": _CONTAINERS}
            container = av.open(
                str(self._path.absolute()), container_options=options, metadata_errors="ignore"
            )
        if (stream := container.streams.best("video")) is None:
            raise ValueError("it holds no video")
        return container, stream

    def _rewind(self) -> None:
        self._container, self._stream = self._open()
        self._stream.thread_type = "AUTO"
        self._frames, self._position = self._container.decode(self._stream), -1

    def _advance(self) -> None:
        if (frame := next(self._frames, None)) is None:
            raise ValueError(f"it is truncated or damaged at frame {self._position + 1}")
        self._current: Any = frame
        self._position += 1

    def _seek(self, index: int) -> None:
        """Stop at or before a frame. Only two containers have stamps that can be trusted."""
        if self._container.format.name.startswith(("mov", "matroska")):
            self._container.seek(self._stamps[index], stream=self._stream)
            self._frames = self._container.decode(self._stream)
            self._current = next(self._frames, None)
            found = self._current is not None and self._current.pts is not None
            self._position = (
                bisect.bisect_left(self._stamps, self._current.pts) if found else self.count
            )
        if self._position > index:
            self.close()
            self._rewind()

    @cached_property
    def _stamps(self) -> list[int]:
        """Each frame's time in the stream's units, from a pass that decodes nothing."""
        assert self.rate is not None
        container, stream = self._open()
        stamps: list[int] = []
        packets, first = 0, None
        with ffmpeg(), container:
            for packet in (packet for packet in container.demux(stream) if packet.size):
                if (stamp := packet.dts if packet.pts is None else packet.pts) is None:
                    stamp = round(packets / (self.rate * stream.time_base))
                packets += not packet.is_corrupt
                first = stamp if first is None and packet.is_keyframe else first
                if first is not None and stamp >= first and not packet.is_discard:
                    stamps.append(stamp)
            name = container.format.name
            if name.startswith("mov"):
                whole = packets >= len(stream.index_entries)
            elif name == "avi":
                whole = max([packets, *(stamp + 1 for stamp in stamps)]) >= stream.frames
            else:
                whole = not name.startswith("matroska") or _is_whole_matroska(self._path)
        if not whole or not stamps:
            raise ValueError(f"it is truncated after {len(stamps)} frames")
        return sorted(stamps)

    def _pixels(self) -> NDArray:
        with ffmpeg() as av:
            flags = av.video.reformatter.Interpolation
            exact = flags.BILINEAR | flags.ACCURATE_RND | flags.BITEXACT | flags.FULL_CHR_H_INT
            frame = self._current
            for name, converter in self._converters.items():
                frame = converter.reformat(frame, format=name, interpolation=exact)
            array: NDArray = frame.to_ndarray()
        if self._matrix is not None:
            a, b, _, c, d = struct.unpack_from("=5i", bytes(self._matrix))
            if abs(b) > abs(a):
                array, a, d = array.swapaxes(0, 1), c, b
            array = array[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
        return np.ascontiguousarray(array)
