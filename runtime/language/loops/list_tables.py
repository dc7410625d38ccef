"""Tables whose cells may hold lists or texts, inside a loop kernel.

The rows fill the storage from its start and the lists from its end, as `ir/tables.py` describes.
The table is full when they meet. Lists are never moved or freed, so sorting moves only the rows.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType, s32, u8
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.points import Local
from pixloom.runtime.ir.tables import TABLE_FULL, WORD_BYTES
from pixloom.runtime.ir.tensors import Column, most_rows, row_bytes, stored_columns
from pixloom.runtime.language import arrays, functions
from pixloom.runtime.language.arrays import EmptyContainer
from pixloom.runtime.language.loops import memory
from pixloom.runtime.language.loops.builder import OUTSIDE, ZERO, current
from pixloom.runtime.language.loops.containers import List, Table, new_state, sort
from pixloom.runtime.language.loops.views import READ_ONLY, Row, View, field_of, fields_of
from pixloom.runtime.language.records import Item, RecordType, list_item
from pixloom.runtime.language.value import Value

_FREE_END = ar.ONE
"""Where in its state a table has the byte at which its lists begin."""


def _size(item: Item) -> int:
    return item.size if isinstance(item, DType) else row_bytes(item.columns)


@dataclass(frozen=True)
class ListTable(Table):
    """Its `items` are the rows as they are stored, with two numbers for each list."""

    record: RecordType
    pools: dict[str, View]
    """For each column of lists, the whole storage as a vector of its items."""

    @staticmethod
    def new(record: RecordType, capacity: Any, list_items: Any) -> ListTable:
        """Unless it says how many items, it has room for all that the kernel's inputs can hold."""
        stored = RecordType.of(stored_columns(record.columns))
        room, size = memory.capacity_for(stored, capacity), row_bytes(record.columns)
        listed = [v for v in current().inputs if any(c.is_list for c in v.columns or ())]
        if list_items is None and listed:
            words = reduce(ar.add, (ar.sub(value.dims[0], 1) for value in listed))
            room = ar.maximum(room, ar.ceil_div(ar.mul(words, WORD_BYTES), size))
        else:
            room = ar.add(room, arrays.rows_for_lists(record, memory.capacity_for(u8, list_items)))
        rows = memory.allocate_items(stored, ar.minimum(room, most_rows(record.columns)))
        table = ListTable._over(rows, new_state(), record, ar.mul(rows.length(), size))
        table._write(_FREE_END, ar.mul(rows.length(), size))
        return table

    @staticmethod
    def of_input(value: Value[Any]) -> ListTable:
        record, size = (
            RecordType.of(value.columns or ()),
            ar.mul(ar.sub(value.dims[0], 1), WORD_BYTES),
        )
        return ListTable._over(memory.input_view(value), arrays.count(value).expr, record, size)

    @staticmethod
    def _over(rows: View, state: View | Expr, record: RecordType, size: Expr) -> ListTable:
        pools = {}
        for column in (column for column in record.columns if column.is_list):
            length = ar.minimum(ar.floordiv(size, _size(item := list_item(column))), s32.hi)
            pools[column.name] = memory.part_of_table(rows, column.name, item, length)
        return ListTable(rows, state, record, pools)

    @property
    def dtype(self) -> Any:
        return self.record

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.record.columns

    def another(self) -> EmptyContainer:
        return EmptyContainer("table", self.record, Value(self.room()), 1)

    def at(self, position: Expr) -> Any:
        return ListRow(self.items.at(position), True, self)

    def __getitem__(self, index: Any) -> Any:
        return ListRow(self.place_of(index), True, self)

    def place_of(self, index: Any) -> View:
        if isinstance(index, slice):
            raise KernelError("a table with lists can't be sliced; loop over a range of its rows")
        return super().place_of(index)

    def contents(self) -> View:
        raise KernelError("a table with lists is no array; loop over its rows")

    def clear(self) -> None:
        raise KernelError("a table with lists can't lose rows; append those to keep to another")

    pop = clear

    def append(self, /, *args: Any, **named: Any) -> None:
        cells = fields_of(self.record, args, named)
        self._require_own()
        position = self._grow()
        self._require_room(self._free_end())
        row = self.at(position)
        for name, value in cells.items():
            row[name] = value

    def sort(self, *, key: Any = None, reverse: Any = False) -> None:
        def stored_key(stored: Any) -> Any:
            row = self.record.value(self.cell(stored, name) for name in self.record.names)
            return key(row) if callable(key) else field_of(row, key)

        if key is None:
            raise KernelError("a table with lists needs a key to sort by")
        by_number = isinstance(key, str) and key not in self.pools
        sort(self.items.first(self.length()), key=key if by_number else stored_key, reverse=reverse)

    def cell(self, stored: Any, name: str) -> Any:
        """A number or a list, from a row as it is stored."""
        read = stored.__getitem__ if isinstance(stored, Row) else lambda n: field_of(stored, n)
        if name not in self.pools:
            return read(name)
        builder, pool = current(), self.pools[name]
        start, length = (read(f"{name}.{end}").expr for end in ("start", "length"))
        for low, high in (
            (ZERO, ar.minimum(start, length)),
            (ar.add(start, length), pool.length()),
        ):
            builder.check_order(low, high, f"{builder.line}: {OUTSIDE}")
        start, length = (builder.within(number, 0, s32.hi) for number in (start, length))
        if isinstance(length, Local):
            builder.at_most(length, pool.length())
        return replace(pool, origin=(start,)).first(length)

    def set_list(self, stored: View, name: str, value: Any) -> None:
        """Copy a list into the storage, and make a row's cell point at it."""
        builder, pool = current(), self.pools[name]
        self._require_own()
        items = builder.held("items", _as_vector(value))
        length = items.length() if isinstance(items, View) else ar.term(len(items))
        size = _size(pool.item)
        start = builder.hold("start", ar.sub(ar.floordiv(self._free_end(), size), length))
        self._require_room(ar.mul(start, size))
        start = builder.within(start, 0, s32.hi)
        self._write(_FREE_END, ar.mul(start, size))
        target = replace(pool, origin=(start,)).first(length)
        if isinstance(items, View):
            target.put(items)
        for position, item in enumerate(() if isinstance(items, View) else items):
            target.at(ar.term(position)).put(item)
        stored.store(Value(start), f"{name}.start")
        stored.store(Value(length), f"{name}.length")

    def _free_end(self) -> Expr:
        if isinstance(self.state, Expr):
            raise KernelError(READ_ONLY)
        return self.state.at(_FREE_END).load().expr

    def _require_room(self, lists_begin: Expr) -> None:
        rows_end = ar.mul(self.length(), row_bytes(self.record.columns))
        current().check(ar.le(rows_end, lists_begin), TABLE_FULL, full=True)

    def _require_own(self) -> None:
        region = current().region
        if region is not None and not self.items.place.arrays <= region.own:
            raise KernelError("a parallel loop can't add to a table with lists from outside it")


def _as_vector(value: Any) -> View | tuple[Any, ...]:
    if isinstance(value, str):
        encoded = np.frombuffer(value.encode(errors="replace"), np.uint8)
        value = functions.constant(encoded) if value else ()
    if isinstance(value, Value) and len(value.dims) == 1 and value.columns is None:
        value = memory.input_view(value)
    elif isinstance(value, Value) and value.columns is not None:
        value = Table(memory.input_view(value), arrays.count(value).expr)
    value = value.contents() if isinstance(value, List) else value
    if not isinstance(value, tuple) and not (isinstance(value, View) and len(value.axes) == 1):
        raise KernelError("this column takes a list, a vector, a tuple of items or a text")
    return value


@dataclass(frozen=True)
class ListRow(Row):
    _table: Any = None

    @property
    def _type(self) -> RecordType:
        return self._table.record  # type: ignore[no-any-return]

    def __getitem__(self, key: Any) -> Any:
        return self._table.cell(Row(self._view), key if isinstance(key, str) else self._fields[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        name = key if isinstance(key, str) else self._fields[key]
        if name in self._table.pools:
            self._table.set_list(self._view, name, value)
        else:
            self._view.store(value, name)
