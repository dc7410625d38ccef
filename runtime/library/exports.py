"""The functions and structs of `pixloom_exports.c`, declared for ctypes.

Emitted Python packages carry a copy of this file, so it imports nothing but NumPy.
"""

from __future__ import annotations

import ctypes
import os
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int32, c_int64, c_ssize_t, c_void_p
from typing import Any

import numpy as np

CALLBACK, INTERRUPTED = 1, 2
"""Why a run returned before the end of its frame. Any other positive number is a pause."""

DTYPES = [
    np.dtype(code) if code else None
    for code in ("?", "u1", "i1", "u2", "i2", "u4", "i4", "i8", "f4", "f8", "", "u8")
]
"""NumPy's type for each `px_dtype`. A string has none."""


class FaultStruct(ctypes.Structure):
    """`px_fault`."""

    _fields_ = (
        ("where", c_char_p), ("message", c_char_p), ("values", c_double * 8),
        ("node", c_char_p), ("port", c_char_p), ("full", c_bool), ("value_count", c_int),
    )  # fmt: skip


class BufferStruct(ctypes.Structure):
    """`px_buffer`."""

    _fields_ = (
        ("data", c_void_p), ("stride", c_ssize_t), ("shape", c_int32 * 4), ("lent", c_void_p),
    )  # fmt: skip


class OperandStruct(ctypes.Structure):
    """`px_operand`."""

    _fields_ = (
        ("name", c_char_p), ("dtype", c_int), ("rank", c_int), ("channels", c_int),
        ("buffer", BufferStruct),
    )  # fmt: skip


class StateStruct(ctypes.Structure):
    """`px_state`."""

    _fields_ = (
        ("last", c_void_p), ("next", c_void_p),
        ("height", c_int64), ("width", c_int64), ("stride", c_int64),
    )  # fmt: skip


class RunStruct(ctypes.Structure):
    """`pxl_run_state`."""

    _fields_ = (
        ("graph", c_void_p), ("scratch", c_void_p), ("scratch_bytes", c_int64),
        ("operands", POINTER(OperandStruct)), ("parameters", POINTER(c_int64)),
        ("users", POINTER(c_void_p)),
        ("workers", c_int), ("stale", c_int), ("fresh", c_int), ("interruptible", c_int),
        ("stepping", c_int), ("phase", c_int), ("callback", c_int), ("depth", c_int),
    )  # fmt: skip


class Runtime:
    """A loaded `pixloom_exports.c`. Its functions release the GIL."""

    def __init__(self, shared: ctypes.CDLL) -> None:
        def declare(name: str, result: Any, *parameters: Any) -> Any:
            function = shared[f"pxl_{name}"]
            function.restype, function.argtypes = result, parameters
            return function

        pointer = c_void_p
        self.context_bytes = declare("context_bytes", c_int64, pointer)
        self.create = declare("create", c_int, pointer, pointer, pointer, pointer, pointer)
        self.fault = declare("fault", POINTER(FaultStruct), pointer)
        self.buffer = declare("buffer", POINTER(BufferStruct), pointer, c_int)
        self.state = declare("state", POINTER(StateStruct), pointer, c_int)
        self.set_floats, self.set_integers, self.set_texts = (
            declare(f"set_{kind}", c_int, pointer, c_char_p, pointer, c_int)
            for kind in ("floats", "integers", "texts")
        )
        self.scratch_bytes = declare("scratch_bytes", c_int64, pointer, c_int, c_int)
        self.run, self.resume = declare("run", c_int, pointer), declare("resume", c_int, pointer)
        self.cancel = declare("cancel", None, pointer)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=declare("after_fork", None))


def model_in(shared: ctypes.CDLL, position: int) -> int:
    """The address of one of a shared library's `px_model` structs."""
    return (c_void_p * (position + 1)).in_dll(shared, "pxl_models")[position] or 0
