"""Orders a table's rows by numbers, labels or texts."""

from typing import Any

import pixloom as px
from pixloom.runtime.language.column_formulas import numbers
from pixloom.runtime.language.texts import is_text

_BYTES_IN_A_KEY = 7
"""Each takes 9 bits, so that a text's end is less than any byte."""


def _ranks(labels: tuple[str, ...]) -> Any:
    rank = {label: i for i, label in enumerate(sorted(labels))}
    return px.constant([rank[label] for label in labels] or [0], px.s32)


@px.loop
def _ordered(table: Any, keys: Any, descending: Any) -> Any:
    """A list of `key` and `row`, in the order of a formula's values. The sort is stable."""
    column = keys.column
    if is_text(column) and column.is_list:
        return _ordered_by_text(table, keys, descending)
    values = numbers(keys, "column")
    order = px.list(key=values.dtype, row=px.s32, capacity=px.capacity(table))
    for i in range(len(table)):
        order.append((_ranks(column.labels)[values[i]] if column.labels else values[i], i))
    order.sort(key="key", reverse=descending)
    return order


@px.loop
def _ordered_by_text(table: Any, keys: Any, descending: Any) -> Any:
    """A stable sort by each few bytes, from the last ones to the first."""
    order = px.list(key=px.s64, row=px.s32, capacity=px.capacity(table))
    longest = 0
    for i in range(len(table)):
        order.append((0, i))
        longest = max(longest, len(keys.at(i)))
    for start in range((longest - 1) // _BYTES_IN_A_KEY * _BYTES_IN_A_KEY, -1, -_BYTES_IN_A_KEY):
        for i in range(len(order)):
            text, key = keys.at(order[i].row), 0
            for at in range(start, start + _BYTES_IN_A_KEY):
                key = key * 512 + (text[at] + 1 if at < len(text) else 0)
            order[i].key = key
        order.sort(key="key", reverse=descending)
    return order
