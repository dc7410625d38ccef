"""Keeps Python's garbage collector out of work that makes many objects and few cycles."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def paused() -> Iterator[None]:
    """Only the caller that turned it off turns it on again, so pauses may nest and overlap."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def settle() -> None:
    """For a process of our own, once its modules are imported. Those are never scanned again, not
    even at its exit, and collections get rarer, since compiling makes objects by the million."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)
