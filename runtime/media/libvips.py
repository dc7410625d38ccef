"""Calls into libvips from any thread, with errors that belong to the call that failed."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
PROFILE = "icc-profile-data"


class VipsError(ValueError):
    """Its text is the codec's own."""


@functools.cache
def _module() -> Any:
    import pyvips

    pyvips.cache_set_max(0)  # its cache would keep files open, and their pixels in memory
    pyvips.concurrency_set(1)  # a codec is serial, and a batch runs several side by side
    return pyvips


_idle = threading.Condition()
_door = threading.Lock()
_running: list[None] = []


def call(work: Callable[[Any], T]) -> T:
    """Give the pyvips module to `work`, which must bear being run twice. Raises VipsError.

    All threads share one buffer of messages, so a call that fails is made again, alone.
    """
    vips = _module()
    with _door:
        _running.append(None)
    try:
        return work(vips)
    except vips.Error:
        pass
    finally:
        with _idle:
            _running.pop()
            _idle.notify()
    with _door:
        with _idle:
            _idle.wait_for(lambda: not _running)
        vips.vips_lib.vips_error_clear()
        try:
            return work(vips)
        except vips.Error as error:
            first = (error.detail or "").strip().partition("\n")[0]
            raise VipsError(first.split(": ", 1)[-1] or error.message) from None
