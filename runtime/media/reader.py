"""What every kind of file gives: a number of frames, and each one's header and pixels."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from pixloom.runtime.ir.tensors import NDArray
from pixloom.runtime.limits import MAX_PIXELS, MAX_SIDE


class Header(NamedTuple):
    dtype: np.dtype[Any]
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Frame:
    array: NDArray
    time: Fraction | None = None
    """Seconds since the first frame."""
    profile: bytes | None = None
    """An ICC profile."""
    peak: int | None = None
    """The value of white, where it is below the element type's largest."""


class Reader(ABC):
    """One open file. Its methods raise ValueError or OSError with the reason alone."""

    is_sequence = False
    """Its frames follow each other in time, unlike pages."""
    rate: Fraction | None = None

    @property
    def count(self) -> int:
        return 1

    @property
    def is_steady(self) -> bool:
        """Whether frame `n` is shown at `n / rate`."""
        return True

    @abstractmethod
    def header(self, index: int) -> Header: ...

    @abstractmethod
    def frame(self, index: int) -> Frame: ...

    def close(self) -> None:  # noqa: B027 (most hold nothing open)
        """Release the file."""


def image_header(dtype: Any, height: int, width: int, channels: int = 1) -> Header:
    """Raises ValueError for a size that Pixloom refuses, before any memory is spent on it."""
    if min(height, width, channels) < 1:
        raise ValueError(f"it is empty, at {width}×{height} pixels")
    if max(height, width) > MAX_SIDE or height * width > MAX_PIXELS:
        raise ValueError(
            f"it has {width}×{height} pixels, past the limit of {MAX_PIXELS:,} in an image "
            f"and {MAX_SIDE:,} on a side"
        )
    return Header(np.dtype(dtype), (height, width, channels) if channels > 1 else (height, width))


def byte_size(header: Header) -> int:
    return math.prod(header.shape) * header.dtype.itemsize
