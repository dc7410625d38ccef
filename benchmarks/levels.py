"""Holds the rivals, and emitted C, to the x86 level that `PIXLOOM_CPU` holds Pixloom to."""

from __future__ import annotations

import os
from typing import NamedTuple

from numpy._core._multiarray_umath import __cpu_features__

from pixloom.runtime.compiler.toolchain import zig


class Level(NamedTuple):
    opencv_disabled: str
    ipp: str
    halide_features: str
    makefile: int
    """The highest level of an emitted Makefile that needs no more. Its AVX-512 needs VBMI."""


_PAST_V4 = "AVX512-CLX,AVX_VNNI"
_PAST_V3 = f"{_PAST_V4},AVX512-SKX,AVX512F"
_UP_TO_AVX2 = "sse41-avx-f16c-fma-avx2"
_LEVELS = {
    "-mcpu=x86_64_v2": Level(f"{_PAST_V3},AVX2,FMA3,FP16,AVX", "sse42", "sse41", 0),
    "-mcpu=x86_64_v3": Level(_PAST_V3, "avx2", _UP_TO_AVX2, 1),
    "-mcpu=x86_64_v4": Level(_PAST_V4, "avx512", f"{_UP_TO_AVX2}-avx512-avx512_skylake", 1),
}


def held_level() -> Level | None:
    """None if Pixloom uses all that this CPU has."""
    return _LEVELS.get(zig.cpu_flag())


def hold_opencv() -> None:
    """OpenCV reads these as it loads, so they hold only for processes that start afterwards."""
    if level := held_level():
        os.environ.update(OPENCV_CPU_DISABLE=level.opencv_disabled, OPENCV_IPP=level.ipp)


def makefile_level() -> int | None:
    """The level of an emitted Makefile to run here. Only x86 has levels."""
    if level := held_level():
        return level.makefile
    return __cpu_features__["AVX2"] + __cpu_features__["AVX512VBMI"] if zig.IS_X86 else None
