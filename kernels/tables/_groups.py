"""Finds the rows that have equal keys, with a hash table."""

import math
from typing import Any, NamedTuple

import pixloom as px
from pixloom.kernels._rows import kinds
from pixloom.runtime.language.cells import column_named
from pixloom.runtime.language.summaries import Groups
from pixloom.runtime.language.texts import Label, as_bytes, is_text, same_bytes

Names = tuple[str, ...]
"""Of columns, or of the values that formulas give."""

_MIXER = 0x9E3779B97F4A7C15
"""2⁶⁴ over the golden ratio, which spreads a key's bits over the high half of the product."""


class Index(NamedTuple):
    """A table's rows by the values in some columns."""

    table: Any
    names: Names
    slots: Any
    """A group's number plus 1, or 0 if the slot is free. At least half are free."""
    first_rows: Any


def key_is_text(table: Any, names: Names, port: str) -> tuple[bool, ...]:
    """For each column of a key, whether it holds texts rather than numbers."""
    columns = [column_named(table.columns, name, port) for name in names]
    for column in columns:
        if column.items is not None:
            raise px.PortError(port, f"the column {column.name!r} holds lists, so it is no key")
    return tuple(map(is_text, columns))


def key_of(table: Any, row: Any, names: Names) -> tuple[Any, ...]:
    """A row's cells in these columns, each a number or a vector of bytes."""
    labels = [kinds(table)[name].labels for name in names]
    cells = zip((row[name] for name in names), labels, strict=True)
    return tuple(cell if texts is None else as_bytes(Label(cell, texts)) for cell, texts in cells)


@px.loop
def _hash(key: Any) -> Any:
    """32 bits, which are the same for equal numbers of any type."""
    word = px.cast(0, px.u64)
    for part in key:
        if isinstance(part, px.Value):
            number = px.select(part == part, part.astype(px.f64), math.inf)
            bits = px.wrap(px.bitcast(px.select(number == 0, 0, number), px.s64), px.u64)
            word = (word ^ bits ^ (bits >> 32)) * _MIXER
        else:
            for byte in part:
                word = (word ^ px.cast(byte, px.u64)) * _MIXER
        word = (word ^ (word >> 29)) * _MIXER
    return int(word >> 32)


@px.loop
def _same_key(a: Any, b: Any) -> Any:
    for p, q in zip(a, b, strict=True):
        if isinstance(p, px.Value):
            if p != q and (p == p or q == q):
                return False
        elif not same_bytes(p, q):
            return False
    return True


@px.loop
def _slot(index: Any, key: Any) -> Any:
    """Where a key's group is, or the free slot where it would be."""
    at = _hash(key) * len(index.slots) >> 32
    while index.slots[at]:
        row = index.table[index.first_rows[index.slots[at] - 1]]
        if _same_key(key, key_of(index.table, row, index.names)):
            break
        at = at + 1 if at + 1 < len(index.slots) else 0
    return at


@px.loop
def _indexed(table: Any, names: Any) -> Any:
    """An index, and the groups in the order of their first rows. Missing keys are equal."""
    slots = px.zeros(2 * len(table) + 1, px.s32)
    index = Index(table, names, slots, px.list(px.s32, capacity=px.capacity(table)))
    of_row = px.empty(len(table), px.s32)
    for i in range(len(table)):
        at = _slot(index, key_of(table, table[i], names))
        if not slots[at]:
            index.first_rows.append(i)
            slots[at] = len(index.first_rows)
        of_row[i] = slots[at] - 1
    return index, Groups(len(index.first_rows), of_row, index.first_rows)


@px.loop
def _grouped(table: Any, group: Any) -> Any:
    """The groups of a kernel's `group` parameter. With no names, all rows are one."""
    if not group:
        return Groups()
    key_is_text(table, group, "group")
    return _indexed(table, group)[1]
