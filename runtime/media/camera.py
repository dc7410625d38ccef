"""A camera as an inlet: the path `camera:0` is the system's first one."""

from __future__ import annotations

import re
import sys
import time
from fractions import Fraction
from pathlib import Path

from pixloom.runtime.documents.schema import Inlet
from pixloom.runtime.ir.tensors import type_of
from pixloom.runtime.media.reader import Frame, Header, Reader


def is_camera(path: Path) -> bool:
    return re.fullmatch(r"camera:\d{1,3}", path.name) is not None


class Camera(Reader):
    """Every read gives the next frame, whatever number is asked for."""

    is_sequence = True

    def __init__(self, path: Path, inlet: Inlet) -> None:
        """A camera that lacks the inlet's size or rate takes the nearest that it has."""
        import cv2

        self._capture = cv2.VideoCapture(int(path.name.partition(":")[2]))
        if not self._capture.isOpened():
            raise ValueError("there is no such camera, or another program is using it")
        if inlet.size:
            self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, inlet.size[0])
            self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, inlet.size[1])
        if inlet.rate:
            self._capture.set(cv2.CAP_PROP_FPS, float(Fraction(inlet.rate)))
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        self._rate = Fraction(rate if rate > 0 else 30).limit_denominator(1001)
        self._start: int | None = None

    @property
    def count(self) -> int:
        return sys.maxsize

    @property
    def rate(self) -> Fraction:
        return self._rate

    @property
    def is_steady(self) -> bool:
        return False

    def header(self, index: int) -> Header:
        array = self.frame(index).array
        return Header(array.dtype, array.shape)

    def frame(self, index: int) -> Frame:
        import cv2

        arrived, pixels = self._capture.read()
        if not arrived:
            raise ValueError("the camera stopped giving frames")
        now = time.monotonic_ns() // 1000
        self._start = self._start or now
        rgb = cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
        return Frame(rgb, Fraction(now - self._start, 10**6), type=type_of(rgb))

    def close(self) -> None:
        self._capture.release()
