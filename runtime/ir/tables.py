"""How a table lies in memory, and its conversion to and from a structured array.

A table is a vector of 64-bit words. The first holds the number of rows. The rows follow as C
structs: the columns in order, each aligned to its own size.

A cell that holds a list is `struct { int32_t start, length; }`. The lists lie at the far end of the
same storage, and `start` counts items from where the first row begins. A text is a list of UTF-8
bytes.

Emitted Python packages carry a copy of this file, so it imports nothing but NumPy.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

WORD_BYTES = 8
TABLE_FULL = "the table is full; raise its capacity"

PlainColumn = tuple[str, Any, Sequence[str] | None]
"""A name, a type, and the labels that the column's numbers choose from, if any.

The type is a NumPy type's name, `"text"`, or `{"list": item}`, where the item is such a name or the
names and types of a record's fields."""

_LIST_CELL = np.dtype([("start", np.int32), ("length", np.int32)], align=True)


class TableFullError(ValueError):
    """There are more rows, or longer lists, than the storage holds."""


def _item_dtype(kind: Any) -> np.dtype[Any] | None:
    """What a column's lists hold, or None if it has numbers."""
    if isinstance(kind, dict):
        return np.dtype(kind["list"], align=True)
    return np.dtype(np.uint8) if isinstance(kind, str) and kind == "text" else None


def row_dtype(columns: Sequence[PlainColumn]) -> np.dtype[Any]:
    """A row, with the offsets and the size that C gives its struct."""
    fields = [(n, kind if _item_dtype(kind) is None else _LIST_CELL) for n, kind, _ in columns]
    return np.dtype(fields, align=True)


def _body(words: npt.NDArray[Any], item: np.dtype[Any]) -> npt.NDArray[Any]:
    body = words.reshape(-1)[1:].view(np.uint8)
    return body[: len(body) - len(body) % item.itemsize].view(item)


def all_rows(words: npt.NDArray[Any], columns: Sequence[PlainColumn]) -> npt.NDArray[Any]:
    """A view of every row that the storage has room for."""
    return _body(words, row_dtype(columns))


class TableReader:
    """Copies a table's rows into a packed structured array. One reader serves any number of runs.

    Labels become text. A list is an object cell that holds an array, and a text one with a `str`.
    """

    def __init__(self, columns: Sequence[PlainColumn]) -> None:
        self._row = row_dtype(columns)
        self._labels = {name: np.array(labels, str) for name, _, labels in columns if labels}
        self._lists = {
            name: (item, kind == "text")
            for name, kind, _ in columns
            if (item := _item_dtype(kind)) is not None
        }
        self._numbers = [n for n, _, _ in columns if n not in self._labels and n not in self._lists]
        kinds: dict[str, Any] = {name: self._row[name] for name, _, _ in columns}
        kinds |= {name: texts.dtype for name, texts in self._labels.items()}
        self._packed = np.dtype([*(kinds | dict.fromkeys(self._lists, object)).items()])
        self._has_no_gaps = self._packed.itemsize == self._row.itemsize

    def __call__(self, words: npt.NDArray[Any]) -> npt.NDArray[Any]:
        body = words.reshape(-1).view(np.uint8)[WORD_BYTES:]
        stored = body[: words.item(0) * self._row.itemsize]
        if self._has_no_gaps and not self._labels and not self._lists:
            return stored.copy().view(self._packed)  # NumPy would copy records field by field
        rows = stored.view(self._row)
        table = np.zeros(len(rows), self._packed)  # with objects, np.empty takes 20 times as long
        for name in self._numbers:
            table[name] = rows[name]
        for name, texts in self._labels.items():
            table[name] = texts.take(rows[name], mode="clip")
        for name, (item, is_text) in self._lists.items():
            table[name] = _read_lists(body, item, rows[name], is_text)
        return table


def read_table(words: npt.NDArray[Any], columns: Sequence[PlainColumn]) -> npt.NDArray[Any]:
    return TableReader(columns)(words)


def _read_lists(
    body: npt.NDArray[Any], item: np.dtype[Any], cells: npt.NDArray[Any], text: bool
) -> npt.NDArray[Any]:
    """The lists share one copy of the storage, from the first of them to its end."""
    starts, end = cells["start"], len(body) // item.itemsize
    first = starts.item(starts.argmin()) if len(cells) else end
    kept = body[first * item.itemsize : end * item.itemsize].copy().view(item)
    starts = starts - first
    spans = map(slice, starts.tolist(), (starts + cells["length"]).tolist())
    lists: Iterable[Any] = map(kept.__getitem__, spans)
    if text:
        lists = (each.tobytes().decode(errors="replace") for each in lists)
    return np.fromiter(lists, object, len(cells))


def write_table(words: npt.NDArray[Any], columns: Sequence[PlainColumn], value: Any) -> None:
    """Store columns by name, a structured array, rows of cells, or None for no rows.

    Raises ValueError, with a message that goes after the table's name, if the value doesn't fit.
    """
    fields, rows = _fields(columns, value), all_rows(words, columns)
    count = len(fields[0])
    if count > len(rows):
        raise TableFullError(TABLE_FULL)
    free = range(count * rows.itemsize, (words.size - 1) * WORD_BYTES)
    for (name, kind, labels), field in zip(columns, fields, strict=True):
        if (item := _item_dtype(kind)) is None:
            numbers = _positions(field, labels) if labels else field
            rows[name][:count] = saturated(numbers, np.dtype(kind))
            continue
        for row, cell in enumerate(field):
            items = _items(cell, item, kind == "text")
            start = free.stop // item.itemsize - len(items)
            free = range(free.start, start * item.itemsize)
            if free.stop < free.start:
                raise TableFullError(TABLE_FULL)
            _body(words, item)[start : start + len(items)] = items
            rows[name][row] = start, len(items)
    words.flat[0] = count


def _items(cell: Any, item: np.dtype[Any], text: bool) -> npt.NDArray[Any]:
    if text:
        if not isinstance(cell, str):
            raise ValueError(f"needs a text, and gets {cell!r:.60}")
        return np.frombuffer(cell.encode(errors="replace"), np.uint8)
    if item.names is None:
        return saturated(_exact(cell), item).ravel()
    fields = _fields([(name, item[name], None) for name in item.names], cell)
    items = np.zeros(len(fields[0]), item)
    for name, field in zip(item.names, fields, strict=True):
        items[name] = saturated(field, item[name])
    return items


def saturated(numbers: Any, dtype: np.dtype[Any]) -> npt.NDArray[Any]:
    """Numbers in a type. For an integer type they round half to even and saturate; NaN gives 0."""
    array = np.asarray(numbers)
    if dtype.kind not in "iu" or array.dtype.kind == "b":
        return array.astype(dtype)
    if array.dtype.kind == "O":  # Python's numbers, which no one NumPy type may hold exactly
        cells = [_saturated_number(number, np.iinfo(dtype)) for number in array.flat]
        return np.array(cells, dtype).reshape(array.shape)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    if array.dtype.kind in "iu":
        own = np.iinfo(array.dtype)
        return np.asarray(array.clip(max(low, own.min), min(high, own.max)), dtype)
    whole = np.rint(np.nan_to_num(array.astype(np.float64)))
    top = whole >= float(high)  # the largest 64-bit integer is no float, so it can't be clipped to
    return np.where(top, dtype.type(high), np.where(top, 0, np.maximum(whole, low)).astype(dtype))


def _saturated_number(number: Any, limits: np.iinfo[Any]) -> int:
    number = number.item() if isinstance(number, np.generic) else number
    whole: int = 0 if number != number else round(min(max(number, limits.min), limits.max))
    return whole


def _exact(value: Any) -> npt.NDArray[Any]:
    """An array as it is, and lists without NumPy's conversion of large integers to floats."""
    if isinstance(value, list | tuple):
        return np.array(value, object)
    return np.asarray(value)


def _fields(columns: Sequence[PlainColumn], value: Any) -> list[Any]:
    names = [name for name, _, _ in columns]
    listed = {name for name, kind, _ in columns if _item_dtype(kind) is not None}
    structured = getattr(getattr(value, "dtype", None), "names", None)
    if not isinstance(value, dict) and structured is None:
        value = _by_column(names, () if value is None else value, bool(listed))
    if missing := [name for name in names if name not in (structured or value)]:
        raise ValueError(f"needs the column {missing[0]!r}")
    fields = [value[name] if name in listed else _exact(value[name]).ravel() for name in names]
    if len(set(map(len, fields))) > 1:
        raise ValueError("needs columns of equal length")
    return fields


def _by_column(names: list[str], value: Any, has_lists: bool) -> dict[str, Any]:
    misfit = ValueError(f"needs rows of {len(names)} numbers: {', '.join(names)}")
    if has_lists:
        if any(len(row) != len(names) for row in value):
            raise misfit
        return {name: [row[i] for row in value] for i, name in enumerate(names)}
    rows = _exact(value)
    ragged = rows.ndim == 1 and rows.dtype.kind == "O" and any(map(np.ndim, rows))
    misshapen = rows.ndim > 1 and rows.size and rows.shape[-1] != len(names)
    if ragged or misshapen or rows.size % len(names):
        raise misfit
    return dict(zip(names, rows.reshape(-1, len(names)).T, strict=True))


def _positions(field: npt.NDArray[Any], labels: Sequence[str]) -> Any:
    """A column of labels as numbers. It may hold texts, or their positions already."""
    if field.dtype.kind not in "UO":
        return field
    places = {label: place for place, label in reversed(list(enumerate(labels)))}
    cells = field.tolist()
    if strays := [cell for cell in cells if isinstance(cell, str) and cell not in places]:
        raise ValueError(f"has the unknown label {strays[0]!r}; it takes {', '.join(labels):.200}")
    return [places.get(cell, cell) for cell in cells]
