"""What Emit and Build say while they work."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterator

Log = Callable[[str], None]

PATIENCE: float = 5
"""Seconds between two signs of life."""


@contextlib.contextmanager
def reminding(log: Log, doing: str) -> Iterator[None]:
    """For as long as the block takes, say what is going on every few seconds."""
    ended = threading.Event()

    def remind() -> None:
        with contextlib.suppress(OSError):  # the next line that matters will report it
            for seconds in itertools.count(PATIENCE, PATIENCE):
                if ended.wait(PATIENCE):
                    return
                log(f"  {doing} ({seconds:.0f} s)")

    thread = threading.Thread(target=remind, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
