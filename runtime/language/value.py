"""The object that stands for an image, a tensor or a number while a kernel is traced."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce
from typing import Any, Generic, TypeVar

import numpy as np

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import BY_NAME, DType, boolean, f32, f64, string
from pixloom.runtime.ir.elements import Element
from pixloom.runtime.ir.expr import Expr, Grid, Stack
from pixloom.runtime.ir.images import Border, Channel, Gather, Sample, Sampling
from pixloom.runtime.ir.job import Tensor
from pixloom.runtime.ir.ops import Op
from pixloom.runtime.ir.points import Pointwise, const
from pixloom.runtime.ir.tensors import Column, TensorType
from pixloom.runtime.language import axes, sampling, tracing
from pixloom.runtime.language.content import Content, of_channel, of_stack
from pixloom.runtime.language.refusals import KnownOnlyAtRunTime
from pixloom.runtime.language.sizes import require_same_channels, require_same_size

T_co = TypeVar("T_co", covariant=True)


def _operator(op: ar.Binary, reflected: bool = False) -> Callable[[Value[Any], Any], Value[Any]]:
    def method(self: Value[Any], other: Any) -> Value[Any]:
        operands = (other, self) if reflected else (self, other)
        return pointwise(op, *operands)

    return method


class Value(KnownOnlyAtRunTime, Generic[T_co]):
    """A traced image, tensor, table or number. Arithmetic on it applies to every pixel."""

    __array_priority__ = 1000  # a NumPy number on the left must defer to us

    def __init__(
        self,
        expr: Expr,
        dims: tuple[Expr, ...] = (),
        declared: DType | None = None,
        layout: str | None = None,
        columns: tuple[Column, ...] | None = None,
        content: Content | None = None,
    ) -> None:
        self.expr = ar.on_grid(expr, ar.grid_of(dims)) if dims else expr
        self.dims, self.layout, self.columns = dims, layout, columns
        self.declared = declared if expr.dtype.is_integer else expr.dtype
        """The element type, unless this is the exact result of integer arithmetic."""
        self.content = content if self.declared else None

    @staticmethod
    def of(tensor: Tensor) -> Value[Any]:
        kind = tensor.type
        content = Content(kind.alpha, kind.white, kind.labels, kind.quantisation)
        return Value(tensor.expr, tensor.dims, kind.dtype, kind.layout, kind.columns, content)

    @property
    def tensor(self) -> Tensor:
        kind = TensorType(self.dtype, len(self.dims), self.channels, self.layout, self.columns)
        if self.content and self.is_image:
            kind = replace(kind, alpha=self.alpha, white=self.content.white, labels=self.labels)
        if self.quantisation:
            kind = replace(kind, quantisation=self.quantisation)
        return Tensor(self.expr, kind, self.dims)

    @property
    def dtype(self) -> DType:
        """The element type. That of integer arithmetic is the narrowest that holds its result."""
        return self.declared or self.expr.dtype

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest that it can be, which may be well inside its type's range."""
        return self.dtype.limits if self.dtype.is_float else (self.expr.lo, self.expr.hi)

    @property
    def channels(self) -> int:
        return self.expr.channels

    @property
    def shape(self) -> tuple[Any, ...]:
        """The shape in NumPy's order. Sizes are known only at run time; channels are an `int`."""
        return (*map(Value, self.dims), *([self.channels] if self.channels > 1 else []))

    @property
    def width(self) -> Any:
        return Value(self._grid("width").width)

    @property
    def height(self) -> Any:
        return Value(self._grid("height").height)

    @property
    def is_image(self) -> bool:
        return len(self.dims) == 2 and self.columns is None

    @property
    def peak(self) -> int:
        """The value of white: 4095 for 12 bits in a u16, and otherwise the element type's own."""
        return (self.content and self.content.white) or self.dtype.peak

    @property
    def labels(self) -> bool:
        """Whether the values number objects or classes, and so must not be mixed."""
        return bool(self.content and self.content.labels)

    @property
    def alpha(self) -> int | None:
        """Which channel is alpha, if one is."""
        return self.content.alpha if self.content and self.channels > 1 else None

    @property
    def quantisation(self) -> tuple[float, int] | None:
        """The scale and the zero point of a quantised network's integers."""
        return self.content.quantisation if self.content and self.dtype.is_integer else None

    def quantised(self, quantisation: tuple[float, int] | None) -> Value[Any]:
        """The same integers, noted to stand for `scale * (q - zero_point)`."""
        content = (self.content or Content())._replace(quantisation=quantisation)
        return Value(self.expr, self.dims, self.declared, self.layout, self.columns, content)

    def dequantised(self) -> Value[Any]:
        """The real numbers that quantised integers stand for, as f32. Others stay as they are."""
        if self.quantisation is None:
            return self
        scale, zero_point = self.quantisation
        return (self - zero_point) * scale

    @property
    def colours(self) -> Value[Any]:
        """All channels but alpha."""
        if self.alpha is None:
            return self
        return stack([channel for i, channel in enumerate(self) if i != self.alpha])

    def with_alpha_of(self, image: Value[Any]) -> Value[Any]:
        """These colours with the alpha of `image`, if it has any. Opaque stays opaque."""
        if image.alpha is None:
            return self
        dtype, alpha = self.dtype, image.channel(image.alpha)
        content = self.content or (image.content if dtype is image.dtype else None) or Content()
        if (peak := content.white or dtype.peak) != image.peak:
            alpha = alpha.astype(f64 if max(peak, image.peak) >> 16 else f32) * peak / image.peak
        channels = list(self)
        place = len(channels) if image.alpha == image.channels - 1 else image.alpha
        channels.insert(place, alpha.astype(dtype))
        joined = stack(channels).astype(dtype)
        return joined.holding(alpha=min(place, len(channels) - 1), white=peak)

    def holding(
        self, *, alpha: int | None = None, white: int | None = None, labels: bool = False
    ) -> Value[Any]:
        """The same pixels, with all that they hold stated anew."""
        if alpha is not None and not (self.channels > 1 and 0 <= alpha < self.channels):
            raise KernelError(f"channel {alpha} of a {self.tensor.type} can't be its alpha")
        if self.declared is None:
            raise KernelError("integer arithmetic has no white; write .astype(dtype).holding(...)")
        if white is not None and not 1 <= white <= self.dtype.limits[1]:
            raise KernelError(f"a {self.tensor.type} can't have its white at {white}")
        content = Content(alpha, None if white == self.dtype.peak else white, labels)
        return Value(self.expr, self.dims, self.dtype, self.layout, self.columns, content)

    def showing(
        self, image: Value[Any], left: Any = 0, top: Any = 0, width: Any = None, height: Any = None
    ) -> Value[Any]:
        """The same pixels, noted to cover a rectangle of `image`, by default all of it.

        A file's pixel size and place on a map then follow through a `.gather()` that scales or
        shifts. The rectangle counts from the top left corner of the first pixel.
        """
        sides = (
            image.width if width is None else width,
            image.height if height is None else height,
        )
        if self.expr is not image.expr:
            rectangle = tuple(lift(number).expr for number in (left, top, *sides))
            tracing.current().regions[self.expr] = tracing.Region(image.expr, rectangle)
        return self

    def astype(self, dtype: DType) -> Value[Any]:
        """Convert. To an integer type, it rounds half to even and saturates, and NaN becomes 0."""
        expr = ar.cast(lift(self).expr, element_type(dtype))
        content = self.content if dtype is self.declared else None
        return Value(expr, self.dims, dtype, self.layout, content=content)

    def at(self, dx: int, dy: int, *, outside: Any = None, mirror: bool = False) -> Value[Any]:
        """The neighbour `dx` to the right and `dy` below.

        Past the edge it is the edge's pixel, or the constant `outside`, or with `mirror` the
        reflection about the edge's pixel.
        """
        if not self.dims:
            return self
        return self._sampled(
            *sampling.shifted(self._grid("at"), dx, dy, self._border(outside, mirror))
        )

    def every(self, sx: int, sy: int, *, ceil: bool = False) -> Value[Any]:
        """One pixel of each `sx`×`sy` block, the top left one. `ceil` keeps incomplete blocks."""
        return self._sampled(*sampling.thinned(self._grid("every"), sx, sy, ceil))

    def padded(
        self, left: int, right: int, top: int, bottom: int, *, outside: Any = None,
        mirror: bool = False,
    ) -> Value[Any]:  # fmt: skip
        """A larger image, with the border that `.at()` would see. Negative amounts cut."""
        margins, border = (left, right, top, bottom), self._border(outside, mirror)
        return self._sampled(*sampling.padded(self._grid("padded"), margins, border))

    def gather(self, x: Any, y: Any, *, outside: Any = None) -> Value[Any]:
        """The pixel at computed integer coordinates, clamped to the image or else `outside`."""
        height, width = self._grid("gather")

        def read(column: Expr, row: Expr) -> Expr:
            if column.dtype.is_float or row.dtype.is_float:
                raise KernelError("an index must be an integer; write px.floor(x).astype(px.s32)")
            require_same_channels([self.expr, column, row])
            return Gather.make(self.expr, column, row)

        pixel = pointwise(read, x, y, declared=self.declared, origin=self)
        if outside is None:
            return pixel
        x, y = lift(x), lift(y)
        inside = (x >= 0) & (x < Value(width)) & (y >= 0) & (y < Value(height))
        fill = lift(outside, self.dtype).astype(self.dtype)
        return pointwise(ar.select, inside, pixel, fill, declared=self.declared, origin=self)

    def element(self, *indices: Any, outside: Any = None) -> Value[Any]:
        """One element, by an integer for each size of `shape`. It is clamped, or else `outside`."""
        shape = [lift(size).expr for size in lift(self).shape]
        places = [index.expr for index in lift_all(indices)]
        if len(places) != len(shape):
            raise KernelError(f"a {self.tensor.type} takes {len(shape)} indices")
        if any(place.grid or place.channels > 1 or not place.dtype.hi for place in places):
            raise KernelError("an element's index is one integer; for pixels, write .gather(x, y)")
        if not shape:
            return self
        fill = self._border(outside, False).outside
        found = Element.make(ar.on_grid(self.expr, ar.grid_of(self.dims)), places, shape, fill)
        fits = self.declared is not None and self.declared.holds(found.lo, found.hi)
        return Value(axes.as_number(found), (), self.declared if fits else None)

    def channel(self, index: int) -> Value[Any]:
        if not isinstance(index, int) or not -self.channels <= index < self.channels:
            raise KernelError(f"there is no channel {index!r} in a {self.tensor.type}")
        picked = Channel.make(self.expr, index % self.channels)
        content = of_channel(self.content, index % self.channels)
        return Value(picked, self.dims, self.declared, content=content)

    def __getitem__(self, index: Any) -> Any:
        """An image's channel, or a vector's element at a clamped index."""
        if len(self.dims) == 1 and not isinstance(index, tuple | slice):
            return self.gather(index, 0)
        if isinstance(index, int):
            return self.channel(index)
        raise KernelError(
            "a pixel kernel has no [y, x]; write .at(dx, dy) for a neighbour, .gather(x, y) for "
            "any pixel or [c] for a channel, or use @px.loop"
        )

    def __iter__(self) -> Iterator[Value[Any]]:
        """The channels: `r, g, b = src`."""
        return (self.channel(index) for index in range(self.channels))

    def __repr__(self) -> str:
        return f"<{self.tensor.type}>"

    __add__, __radd__ = _operator(ar.add), _operator(ar.add, True)
    __sub__, __rsub__ = _operator(ar.sub), _operator(ar.sub, True)
    __mul__, __rmul__ = _operator(ar.mul), _operator(ar.mul, True)
    __truediv__, __rtruediv__ = _operator(ar.div), _operator(ar.div, True)
    __floordiv__, __rfloordiv__ = _operator(ar.floordiv), _operator(ar.floordiv, True)
    __mod__, __rmod__ = _operator(ar.mod), _operator(ar.mod, True)
    __lshift__, __rlshift__ = _operator(ar.shl), _operator(ar.shl, True)
    __rshift__, __rrshift__ = _operator(ar.shr), _operator(ar.shr, True)
    __and__, __rand__ = _operator(ar.bit_and), _operator(ar.bit_and, True)
    __or__, __ror__ = _operator(ar.bit_or), _operator(ar.bit_or, True)
    __xor__, __rxor__ = _operator(ar.bit_xor), _operator(ar.bit_xor, True)
    __lt__, __le__ = _operator(ar.lt), _operator(ar.le)
    __gt__, __ge__ = _operator(ar.gt), _operator(ar.ge)
    __eq__, __ne__ = _operator(ar.eq), _operator(ar.ne)  # type: ignore[assignment]
    __hash__ = None  # type: ignore[assignment]

    def __neg__(self) -> Value[Any]:
        return pointwise(lambda a: Pointwise.make(Op.NEG, a), self)

    def __pos__(self) -> Value[Any]:
        return self

    def __abs__(self) -> Value[Any]:
        return pointwise(
            lambda a: a if a.dtype.hi and a.lo >= 0 else Pointwise.make(Op.ABS, a), self
        )

    def __invert__(self) -> Value[Any]:
        return pointwise(ar.negate, self) if self.dtype is boolean else self ^ -1

    def __pow__(self, power: Any) -> Value[Any]:
        if not isinstance(power, int) or not 0 <= power <= 64:
            raise KernelError("** takes a whole number from 0 to 64; write px.pow(a, b)")
        return reduce(lambda product, _: product * self, range(power), lift(1))

    def _grid(self, need: str) -> Grid:
        if len(self.dims) not in (1, 2) or self.columns is not None:
            raise KernelError(f".{need} needs an image, and this is a {self.tensor.type}")
        return self.expr.size

    def _border(self, outside: Any, mirror: bool) -> Border:
        fill = None if outside is None else lift(outside, self.dtype).expr
        return sampling.border_of(self.dtype, fill, mirror)

    def _sampled(self, places: Sampling, grid: Grid) -> Value[Any]:
        expr = Sample.make(self.expr, grid, places)
        fits = self.declared is not None and self.declared.holds(expr.lo, expr.hi)
        dims = tuple(grid) if len(self.dims) == 2 or grid.height is not ar.ONE else (grid.width,)
        return Value(expr, dims, self.declared if fits else None, content=self.content)


def element_type(dtype: Any) -> DType:
    if not isinstance(dtype, DType) or dtype is string:
        names = ", ".join(f"px.{name}" for name in BY_NAME if name != "string")
        raise KernelError(f"{dtype!r} is no element type; write one of {names}")
    return dtype


def lift(operand: Any, beside: DType | None = None) -> Value[Any]:
    """An operand as a value. A float literal is f32 unless it stands beside an f64."""
    if isinstance(operand, np.generic):
        operand = operand.item()
    if isinstance(operand, Value):
        if operand.columns is not None or operand.dtype is string:
            raise KernelError(f"a {operand.tensor.type} takes no arithmetic")
        return operand
    if isinstance(operand, bool):
        return Value(const(operand, boolean))
    if isinstance(operand, int):
        return Value(const(operand))
    if isinstance(operand, float):
        return Value(const(operand, f64 if beside is f64 else f32))
    if isinstance(operand, tuple | list) and operand:
        return stack([lift(item, beside) for item in operand])
    raise KernelError(f"expected a pixel value or a number, and got {operand!r:.60}")


def lift_all(operands: tuple[Any, ...] | list[Any]) -> list[Value[Any]]:
    doubles = any(isinstance(item, Value) and item.dtype is f64 for item in operands)
    return [lift(item, f64 if doubles else None) for item in operands]


def shared_type(operands: tuple[Any, ...] | list[Any]) -> DType | None:
    """The element type of a choice among operands, if they agree on one that holds them all."""
    values = lift_all(operands)
    declared = {value.declared for value in values if value.declared}
    if len(declared) != 1:
        return None
    dtype = declared.pop()
    return dtype if all(dtype.holds(v.expr.lo, v.expr.hi) for v in values) else None


def shared_origin(operands: tuple[Any, ...] | list[Any]) -> Value[Any] | None:
    """An operand whose content a choice among them has, if all the images agree on one."""
    images = [item for item in operands if isinstance(item, Value) and item.dims]
    agree = len({(image.content, image.dtype, image.channels) for image in images}) == 1
    return images[0] if agree else None


def pointwise(
    operation: Callable[..., Expr],
    *operands: Any,
    declared: DType | None = None,
    origin: Value[Any] | None = None,
) -> Value[Any]:
    """Apply an operation at each pixel. Operands that have a size must have the same one.

    If the result's pixels are taken from `origin`, it has that one's content.
    """
    if not (values := lift_all(operands)):
        raise KernelError("this needs at least one value, and gets none")
    if all(not value.dims and value.expr.channels == 1 for value in values):  # nothing to align
        expr = operation(*[value.expr for value in values])
        return Value(expr, (), declared, values[0].layout, content=content_from(origin, expr))
    lead = max(values, key=lambda value: len(value.dims))
    exprs = [_aligned(value, lead) for value in values]
    require_same_channels(exprs)
    expr = operation(*exprs)
    return Value(expr, lead.dims, declared, lead.layout, content=content_from(origin, expr))


def content_from(origin: Value[Any] | None, expr: Expr) -> Content | None:
    """The content of pixels that are taken from `origin`, perhaps into more channels."""
    if origin is None or origin.content is None or origin.dtype.is_float != expr.dtype.is_float:
        return None
    same_channels = origin.channels == expr.channels
    return origin.content if same_channels else origin.content._replace(alpha=None)


def stack(parts: list[Any]) -> Value[Any]:
    """The channels of the parts, side by side."""
    channels = [channel for part in lift_all(parts) for channel in part]
    joined = pointwise(
        lambda *exprs: Stack.make(ar.promote(*exprs)), *channels, declared=shared_type(parts)
    )
    if {channel.dtype for channel in channels if channel.dims} == {joined.declared}:
        constants = [i for i, channel in enumerate(channels) if not channel.dims]
        joined.content = of_stack([c.content if c.dims else None for c in channels], constants)
    return joined


def _aligned(value: Value[Any], lead: Value[Any]) -> Expr:
    if len(value.dims) == 1 < len(lead.dims) and value.dims[0] is const(lead.channels):
        return stack([value[index] for index in range(lead.channels)]).expr
    if not value.dims:
        return value.expr
    if len(value.dims) != len(lead.dims):
        raise KernelError(f"a {lead.tensor.type} can't be combined with a {value.tensor.type}")
    require_same_size(lead.dims, value.dims)
    return ar.on_grid(value.expr, lead.expr.size)
