"""Arrays inside a loop kernel: their elements, their slices and their records."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.points import Const
from pixloom.runtime.ir.tensors import MissingColumnError, TensorType
from pixloom.runtime.language.arrays import Blank, Made
from pixloom.runtime.language.loops.builder import OUTSIDE, ZERO, current
from pixloom.runtime.language.loops.structures import Structure, ViewTarget, mapped, scalar
from pixloom.runtime.language.records import Item, RecordType
from pixloom.runtime.language.value import Value

READ_ONLY = "an input can't be changed; make a result with px.zeros_like(src)"
LENGTH_UNKNOWN = "this length is known only at run time; go through it with `for`"


def _stepped(start: Expr, count: Expr, step: Expr) -> Expr:
    """`start + count * step`. Most steps are 0 or 1, and folding them here saves much time."""
    if step is ZERO or count is ZERO:
        return start
    distance = count if step is ar.ONE else ar.mul(count, step)
    return distance if start is ZERO else ar.add(start, distance)


@dataclass(frozen=True)
class Axis(Structure):
    """An axis of a view. Each step along it is `step` along the axis `base` of its array."""

    base: int
    size: Expr
    step: Expr = ar.ONE


@dataclass(frozen=True)
class View(Structure, Made):
    """An array, or a part of one. The channels of an image are its last axis."""

    place: ViewTarget
    item: Item
    strides: tuple[tuple[Expr, Expr], ...]
    """For each axis of the array, the rows and the columns of its storage that one step moves."""
    origin: tuple[Expr, ...]
    """The first element's index along each axis of the array."""
    axes: tuple[Axis, ...]
    has_channels: bool = False
    kind: TensorType | None = None
    """The type of the array as a whole, if this is all of it."""
    bounds: tuple[int, int] | None = None
    """The range of an input's numbers."""
    only_field: str | None = None
    """Its numbers are this field of the array's records."""

    hints = ("kind", "bounds")

    def __str__(self) -> str:
        noun = "index" if len(self.axes) == 1 else "indices"
        return f"an array that takes {len(self.axes)} {noun}, as in [y, x] or [y, x, channel]"

    @property
    def dtype(self) -> Any:
        return self.item

    @property
    def channels(self) -> int:
        return self.axes[-1].size.hi if self.has_channels else 1

    @property
    def dims(self) -> tuple[Expr, ...]:
        return tuple(axis.size for axis in self.axes[: len(self.axes) - self.has_channels])

    @property
    def shape(self) -> tuple[Any, ...]:
        return (*map(Value, self.dims), *([self.channels] if self.has_channels else []))

    @property
    def height(self) -> Any:
        return Value(ar.grid_of(self.dims).height)

    @property
    def width(self) -> Any:
        return Value(ar.grid_of(self.dims).width)

    def length(self) -> Expr:
        if not self.axes:
            raise KernelError("an array of no dimensions has no length")
        return self.axes[0].size

    def room(self) -> Expr:
        return self.length()

    def another(self) -> Blank:
        record = self.item if isinstance(self.item, RecordType) else None
        dtype = self.item if isinstance(self.item, DType) else self.item.columns[0].dtype
        kind = self.kind or TensorType(dtype, len(self.dims), self.channels)
        return Blank(kind, self.dims, record=record)

    # Parts

    def at(self, position: Expr) -> View:
        """The part at a position that is known to be inside the first axis."""
        return self._moved(0, position, ())

    def first(self, count: Expr) -> View:
        """The start of the first axis, which is known to be long enough."""
        return self._moved(0, ZERO, (replace(self.axes[0], size=count),))

    def part(self, index: Any) -> View:
        indices = index if isinstance(index, tuple) else (index,)
        if len(indices) == len(self.axes) + 1 and not self.has_channels:
            current().index(indices[-1], ar.ONE)  # a single channel may be named or left out
            indices = indices[:-1]
        if len(indices) > len(self.axes):
            raise KernelError(f"there are too many indices for {self}")
        view, number = self, 0
        for each, axis in zip(indices, self.axes, strict=False):
            if isinstance(each, slice):
                view, number = view._sliced(number, each), number + 1
            else:
                view = view._moved(number, current().index(each, axis.size), ())
        return view

    def _moved(self, number: int, position: Expr, left: tuple[Axis, ...]) -> View:
        """Start an axis at a position, and put `left` in its place."""
        axis, origin = self.axes[number], list(self.origin)
        origin[axis.base] = _stepped(origin[axis.base], position, axis.step)
        known = bool(left) and isinstance(left[0].size, Const) and left[0].size.hi > 1
        axes = (*self.axes[:number], *left, *self.axes[number + 1 :])
        has_channels = self.has_channels and (number + 1 < len(self.axes) or known)
        return View(
            self.place, self.item, self.strides, tuple(origin), axes, has_channels, None,
            self.bounds, self.only_field,
        )  # fmt: skip

    def _sliced(self, number: int, cut: slice) -> View:
        builder, axis = current(), self.axes[number]
        step = 1 if cut.step is None else cut.step
        if (
            not isinstance(step, int)
            or not step
            or (step < 0 and (cut.start, cut.stop) != (None,) * 2)
        ):
            raise KernelError("a slice's step is a constant above 0; to reverse, write [a:b][::-1]")

        def bound(given: Any, default: Expr) -> Expr:
            if isinstance(given, int) and given < 0:
                return ar.add(axis.size, given)
            return default if given is None else builder.hold("bound", builder.integer(given))

        start, stop = bound(cut.start, ZERO), bound(cut.stop, axis.size)
        for low, high in ((ZERO, start), (start, stop), (stop, axis.size)):
            builder.check_order(low, high, f"{builder.line}: {OUTSIDE}")
        start, stop = (builder.within(end, 0, axis.size.hi) for end in (start, stop))
        form = builder.facts.form(ar.sub(stop, start))
        span = ar.sub(stop, start) if form.factors else ar.term(form.constant)
        size = ar.ceil_div(builder.hold("length", ar.maximum(span, 0)), abs(step))
        first = start if step > 0 else ar.sub(stop, 1)
        return self._moved(number, first, (Axis(axis.base, size, ar.mul(axis.step, step)),))

    # Elements

    def element(self, name: str | None, written: bool) -> st.Element:
        """For a view with no axes left."""
        builder = current()
        if written and any(array.read_only for array in self.place.arrays):
            raise KernelError(READ_ONLY)
        if builder.region is not None and not builder.is_draft:
            builder.region.note(self.place, self.origin, written, builder.facts)
        if len(self.place.options) > 1:
            builder.chosen |= self.place.arrays
        row = column = ZERO
        for index, (down, across) in zip(self.origin, self.strides, strict=True):
            row, column = _stepped(row, index, down), _stepped(column, index, across)
        if isinstance(self.item, RecordType) and name not in self.item.names:
            raise MissingColumnError(str(name), self.item.names)
        return st.Element(self.place.target, row, column, self.only_field or name)

    def load(self, name: str | None = None) -> Value[Any]:
        element = self.element(name, False)
        dtype = element.dtype
        bounds = self.bounds if self.bounds and len(element.arrays) == 1 else (dtype.lo, dtype.hi)
        local = current().local(name or "item", dtype, *bounds)
        current().block.append(st.Load(local, element))
        return Value(local, (), dtype)

    def store(self, value: Any, name: str | None = None) -> None:
        element = self.element(name, True)
        number = ar.cast(scalar(value, element.dtype), element.dtype)
        current().block.append(st.Store(element, number))

    def get(self) -> Any:
        """The number or the row that it is if it has no axes, and otherwise itself."""
        if self.axes:
            return self
        return Row(self) if isinstance(self.item, RecordType) else self.load()

    def put(self, value: Any) -> None:
        """Assign every element, from one item or from as many as there are."""
        builder = current()
        if isinstance(value, View) and value.axes:
            if not self.axes:
                raise KernelError(f"expected one item, and got {value}")
            self._copy(value)
        elif self.axes and isinstance(self.item, DType) and isinstance(value, tuple | list):
            same = ar.eq(self.length(), len(value))
            builder.check(same, f"{builder.line}: the lengths differ")
            for number, item in enumerate(value):
                self.at(ar.term(number)).put(item)
        elif self.axes:
            value = builder.held("value", snapshot(value, tables=True))
            with builder.counting("i", self.length()) as position:
                self.at(position).put(value)
        elif isinstance(self.item, RecordType):
            for name, number in fields_of(self.item, [value], {}).items():
                self.store(number, name)
        else:
            self.store(value)

    def _copy(self, source: View) -> None:
        builder = current()
        if len(source.axes) > len(self.axes):
            raise KernelError("an array can't be assigned to one of fewer dimensions")
        if len(source.axes) == len(self.axes) and source.length() is not self.length():
            builder.check(
                ar.eq(source.length(), self.length()), f"{builder.line}: the lengths differ"
            )
        with builder.counting("i", self.length()) as position:
            whole = len(source.axes) < len(self.axes)
            self.at(position).put(source if whole else source.at(position).get())

    def __getitem__(self, index: Any) -> Any:
        return self.part(index).get()

    def __iter__(self) -> Iterator[Any]:
        """For unpacking: `r, g, b = src[y, x]`."""
        if not isinstance(size := self.length(), Const):
            raise KernelError(LENGTH_UNKNOWN)
        return (self.at(ar.term(position)).get() for position in range(size.value))


@dataclass(frozen=True)
class Row(Structure):
    """A record where it lies in an array, a list or a table."""

    _view: View
    _in_table: bool = False
    """A table's row stays a reference when it is named. Another record is copied then."""

    def __str__(self) -> str:
        return f"a record of {', '.join(self._fields)}"

    @property
    def _type(self) -> RecordType:
        assert isinstance(self._view.item, RecordType)
        return self._view.item

    @property
    def _fields(self) -> list[str]:
        return self._type.names

    def __getitem__(self, key: Any) -> Any:
        return self._view.load(key if isinstance(key, str) else self._fields[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        self._view.store(value, key if isinstance(key, str) else self._fields[key])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        own = name in self._fields or not hasattr(self._type.python_type, name)
        return self[name] if own or name in ("index", "count") else getattr(self._copy(), name)

    def __iter__(self) -> Iterator[Any]:
        return (self[name] for name in self._fields)

    def _copy(self) -> tuple[Any, ...]:
        return self._type.value(self)


def snapshot(value: Any, *, tables: bool = False) -> Any:
    """The value with its records read out of memory. With `tables`, rows of tables too."""

    def read(part: Any) -> Any:
        return part._copy() if isinstance(part, Row) and (tables or not part._in_table) else part

    return mapped(value, read, (Structure,))


def field_of(record: Any, name: str) -> Any:
    """A field of a record that has been read out of memory."""
    names = getattr(record, "_fields", ())
    if name not in names:
        raise MissingColumnError(name, names)
    return record[names.index(name)]


def fields_of(record: RecordType, items: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
    """A value for each field: from `named`, else by name from records, else from a plain tuple."""
    values = dict(named)
    for item in items:
        if hasattr(item, "_fields"):
            wanted = [(i, n) for i, n in enumerate(item._fields) if n in record.names]
            values |= {name: item[i] for i, name in wanted if name not in values}
        elif isinstance(item, tuple) and len(item) == len(record.names):
            values = dict(zip(record.names, item, strict=True)) | values
    if values.keys() != set(record.names):
        strays = [name for name in values if name not in record.names]
        cause = MissingColumnError(strays[0], record.names) if strays else None
        raise KernelError(f"it needs a value for each column: {', '.join(record.names)}") from cause
    return {name: values[name] for name in record.names}
