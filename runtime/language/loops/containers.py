"""Lists, tables, queues and heaps inside a loop kernel.

Each is a vector with room for its capacity. Its length lies in a small array of its own, so every
name for a container sees the same length, and the C compiler can still keep it in a register.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType, s32
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.tables import TABLE_FULL
from pixloom.runtime.ir.tensors import Column, TensorType
from pixloom.runtime.language.arrays import Blank, EmptyContainer, Made
from pixloom.runtime.language.loops import algorithms, memory
from pixloom.runtime.language.loops.builder import ZERO, current
from pixloom.runtime.language.loops.structures import Structure, scalar
from pixloom.runtime.language.loops.views import READ_ONLY, Row, View, field_of, fields_of, snapshot
from pixloom.runtime.language.records import RecordType
from pixloom.runtime.language.value import Value

_LENGTH, _HEAD = ZERO, ar.ONE


@dataclass(frozen=True)
class Container(Structure, Made):
    items: View
    """All the room that it has."""
    state: View | Expr
    """Its length and, for a queue, its head. For an input, just the length."""

    kind: ClassVar[Any]

    def __str__(self) -> str:
        return f"a {self.kind}; index it"

    @property
    def dtype(self) -> Any:
        return self.items.item

    @property
    def columns(self) -> tuple[Column, ...] | None:
        return self.items.item.columns if isinstance(self.items.item, RecordType) else None

    def room(self) -> Expr:
        return self.items.length()

    def another(self) -> EmptyContainer:
        return EmptyContainer(self.kind, self.items.item, Value(self.room()))

    def length(self) -> Expr:
        return self.state if isinstance(self.state, Expr) else self._read(_LENGTH, "length")

    def at(self, position: Expr) -> Any:
        """The item at a position that is known to be below the length."""
        return self.items.at(position).get()

    def place_of(self, index: Any) -> View:
        length = self.length()
        if isinstance(index, int) and index < 0:
            index = ar.add(length, index)
        return self._slot(current().index(index, length))

    def __getitem__(self, index: Any) -> Any:
        return self.place_of(index).get()

    def clear(self) -> None:
        self.resize(ZERO)

    def resize(self, length: Expr) -> None:
        self._write(_LENGTH, length)

    def _slot(self, position: Expr) -> View:
        return self.items.at(position)

    def _read(self, which: Expr, stem: str) -> Expr:
        assert isinstance(self.state, View)
        builder = current()
        local = builder.local(stem, s32, 0, self.room().hi)
        builder.block.append(st.Load(local, self.state.at(which).element(None, False)))
        builder.at_most(local, self.room())
        return local

    def _write(self, which: Expr, value: Expr) -> None:
        if isinstance(self.state, Expr):
            raise KernelError(READ_ONLY)
        self.state.at(which).store(Value(current().within(value, 0, s32.hi)))

    def _item(self, args: tuple[Any, ...], named: dict[str, Any]) -> Any:
        """The arguments of `append` as one item, in the types that it will be stored in."""

        def stored(number: Any, dtype: DType) -> Value[Any]:
            return Value(ar.cast(scalar(number, dtype), dtype))

        item = self.items.item
        if isinstance(item, RecordType):
            numbers = fields_of(item, args, named)
            return item.value(stored(numbers[c.name], c.dtype) for c in item.columns)
        if len(args) != 1 or named:
            raise KernelError(f"this {self.kind} takes one number at a time")
        return stored(args[0], item)

    def _grow(self) -> Expr:
        """Add a place at the end, and give its position."""
        builder, length = current(), self.length()
        message = f"{builder.line}: the {self.kind} is full; raise its capacity"
        full = TABLE_FULL if self.kind == "table" else message
        builder.check(ar.lt(length, self.room()), full, full=True)
        position = builder.within(length, 0, self.room().hi - 1)
        self.resize(ar.add(position, 1))
        return position

    def _shrink(self) -> Expr:
        """Take a place off the end, and give the new length."""
        builder, length = current(), self.length()
        builder.check(ar.gt(length, 0), f"{builder.line}: the {self.kind} is empty")
        left = builder.hold("length", ar.sub(builder.within(length, 1, s32.hi), 1))
        self.resize(left)
        return left


class List(Container):
    kind = "list"

    def contents(self) -> View:
        return self.items.first(self.length())

    def place_of(self, index: Any) -> View:
        return self.contents().part(index) if isinstance(index, slice) else super().place_of(index)

    def append(self, /, *args: Any, **named: Any) -> None:
        item, region = self._item(args, named), current().region
        target: List = self if region is None else region.redirect(self)
        target.items.at(target._grow()).put(item)

    def extend(self, items: Any) -> None:
        current().call(algorithms.extend, self, items)

    def pop(self) -> Any:
        return snapshot(self.items.at(self._shrink()).get())

    def sort(self, *, key: Any = None, reverse: Any = False) -> None:
        sort(self.contents(), key=key, reverse=reverse)


class Table(List):
    kind = "table"

    def at(self, position: Expr) -> Any:
        return Row(self.items.at(position), True)

    def __getitem__(self, index: Any) -> Any:
        place = self.place_of(index)
        return place if place.axes else Row(place, True)


class Queue(Container):
    """Its items go round in its room, so the capacity bounds only how many wait at one time."""

    kind = "queue"

    def at(self, position: Expr) -> Any:
        return self._slot(position).get()

    def _slot(self, position: Expr) -> View:
        return self.items.at(self._wrapped(ar.add(self._read(_HEAD, "head"), position)))

    def _wrapped(self, position: Expr) -> Expr:
        room = self.room()
        inside = ar.select(ar.lt(position, room), position, ar.sub(position, room))
        return current().within(inside, 0, room.hi - 1)

    def append(self, /, *args: Any, **named: Any) -> None:
        item = self._item(args, named)
        self._slot(self._grow()).put(item)

    def popleft(self) -> Any:
        self._shrink()
        head = current().within(self._read(_HEAD, "head"), 0, self.room().hi - 1)
        self._write(_HEAD, self._wrapped(ar.add(head, 1)))
        return snapshot(self.items.at(head).get())


class Heap(Container):
    """A binary heap. `heap[0]` is its least item."""

    kind = "heap"

    def push(self, /, *args: Any, **named: Any) -> None:
        item = self._item(args, named)
        current().call(algorithms.heap_push, self.items.first(ar.add(self._grow(), 1)), item)

    def pop(self) -> Any:
        left = self._shrink()
        least, last = snapshot((self.items.at(ZERO).get(), self.items.at(left).get()))
        current().call(algorithms.heap_replace_first, self.items.first(left), last)
        return least


def new_state() -> View:
    """A container's length, and one more number for those that need it."""
    state = memory.allocate(Blank(TensorType(s32, 1), (ar.term(2),), zeroed=False))
    state.put((0, 0))
    return state


def sort(items: View, *, key: Any = None, reverse: Any = False) -> None:
    """Sort a vector in place. `key` is a field's name, or a function of an item."""
    if len(items.axes) != 1:
        raise KernelError(f"only a vector can be sorted, and this is {items}")

    def field(item: Any) -> Any:
        return item if key is None else field_of(item, key)

    current().call(algorithms.sort, items, key if callable(key) else field, reverse)
