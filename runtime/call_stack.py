"""Gives deeply recursive work room on Python's own stack of frames."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

_WORDS = 1 << 16


def with_room(function: Callable[P, R]) -> Callable[P, R]:
    """CPython keeps frames in blocks of 16 KB, and frees a block as soon as it is empty.

    So a recursion that goes back and forth over a block's end asks the system for memory each time.
    A frame that is too large for such a block gets one of twice its size, and the calls below it
    use the spare half. Pages that no frame touches cost nothing.
    """

    def call(*args: P.args, **named: P.kwargs) -> R:
        return function(*args, **named)

    call.__code__ = call.__code__.replace(co_stacksize=_WORDS)
    return functools.wraps(function)(call)
