"""What the planner knows of the machines that it plans for."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    """No result depends on these, only speed."""

    name: str
    cache_bytes: int = 8 << 20
    """Images that take less than this stay in the cache, so their rows aren't prefetched."""
    address_registers: int = 13
    """Row addresses that one loop can hold. More of them would go to the stack."""


PORTABLE = Target("portable")
"""One plan for every CPU, which is what lets an emitted folder be built anywhere."""
