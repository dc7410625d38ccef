"""What the planner knows of the machines that it plans for."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    """No result depends on these, only speed."""

    name: str
    cache_bytes: int = 1 << 20
    """Images that take less than this stay in a core's own cache, and aren't prefetched."""
    shared_cache_bytes: int = 16 << 20
    """Images that take less than this stay in the last cache."""
    row_addresses: int = 24
    """The rows that one loop may use. An address on the stack costs less than a ring's row does,
    but a processor follows only so many streams."""


PORTABLE = Target("portable")
"""One plan for every CPU, which is what lets an emitted folder be built anywhere."""
