"""Keeps a loop kernel's records from one frame to the next.

State is an array, so the records are rows of f64, which holds their integers exactly. The first row
has their count, and then the kernel's own totals.
"""

from typing import Annotated, Any

import pixloom as px

Memory = px.Image[px.f64]
Room = Annotated[int, px.Range(1, 100_000)]
"""The records that a memory has room for. Unlike a table, it can't grow."""


def memory_of(record: Any, capacity: Any) -> px.State:
    """A state that starts with no records, and with totals of 0."""
    x, _ = px.coords(width=len(record._fields), height=capacity + 1)
    return px.State((x * 0).astype(px.f64))


@px.loop
def _recall(memory: Any, record: Any) -> Any:
    """The records in a memory, as a list with the same room."""
    items = px.list(record, capacity=memory.height - 1)
    for i in range(1, int(memory[0, 0]) + 1):
        items.append(tuple([memory[i, column] for column in tuple(range(len(record._fields)))]))
    return items


@px.loop
def _remember(items: Any, totals: Any, like: Any) -> Any:
    """A memory of these records and totals."""
    memory = px.zeros_like(like)
    for column, value in enumerate((len(items), *totals)):
        memory[0, column] = value
    for i, item in enumerate(items):
        for column, value in enumerate(item):
            memory[i + 1, column] = value
    return memory
