"""Where a window lies as it slides along an axis, and the layers that pool what is in it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pixloom.runtime.ir.dtypes import s32, s64
from pixloom.runtime.language import elements
from pixloom.runtime.language import functions as fn
from pixloom.runtime.language.value import lift
from pixloom.runtime.limits import MAX_PIXELS
from pixloom.runtime.networks import sizes
from pixloom.runtime.networks.layers.arranging import moves_elements
from pixloom.runtime.networks.layers.quantising import real
from pixloom.runtime.networks.layers.reducing import quantised_mean
from pixloom.runtime.networks.sizes import Size, ceil_div, plain
from pixloom.runtime.networks.tensors import Quantisation, Tensor, UnsupportedError, compute


class Window(NamedTuple):
    """Along one axis. The padding `before` and `after` may be negative."""

    size: int
    stride: int = 1
    dilation: int = 1
    before: Size = 0
    after: Size = 0
    places: Size = 0
    """How many places it takes, which is the size of the result. `over` and `same` set it."""
    overhangs: bool = False
    """Whether its last place may reach past the padding."""

    @property
    def span(self) -> int:
        if min(self.size, self.stride, self.dilation) < 1:
            raise ValueError("a window's size, stride and dilation must be at least 1")
        return (self.size - 1) * self.dilation + 1

    def over(self, extent: Size, ceil: bool = False, at_least_one: bool = False) -> Window:
        """With `ceil`, the last window may overhang, but none starts in the padding at the end."""
        room = extent + (self.before + self.after - self.span + self.stride)
        places = room // self.stride
        if ceil:
            places = fn.min(
                ceil_div(room, self.stride), ceil_div(extent + self.before, self.stride)
            )
        elif at_least_one and self.stride > 1:
            places = fn.max(places, fn.min(room, 1))
        message = f"needs a size of at least {self.span} with its padding, and gets {{}}"
        fn.require(lift(places) > 0, message, extent + (self.before + self.after))
        overhangs = self.stride > 1 and (ceil or at_least_one)
        return self._replace(places=plain(fn.max(places, 1)), overhangs=overhangs)

    def same(self, extent: Size, more_before: bool = False) -> Window:
        """Padded to take a place for each stride. An odd padding has more after, by default."""
        last = 0 if self.stride == 1 else (extent - 1) % self.stride
        padding = plain(fn.max(self.span - 1 - last, 0))
        before = plain((padding + more_before) // 2)
        return self._replace(
            before=before, after=plain(padding - before), places=ceil_div(extent, self.stride)
        )

    def tap(self, place: Any, k: Any) -> Any:
        """Where the window's element `k` lies in the input."""
        return place * self.stride + k * self.dilation - self.before

    def leaves(self, extent: Size) -> bool:
        """Whether it may ever reach past the input."""
        if sizes.is_fixed((extent, self.before, self.places)):
            return bool(self.before > 0 or self.tap(self.places - 1, self.size - 1) >= extent)
        return self.overhangs or not sizes.same((self.before, self.after), (0, 0))


class Sliding(NamedTuple):
    """Windows over the axes that follow `first`: 2 in NCHW and 1 in NHWC."""

    windows: Sequence[Window]
    first: int

    @property
    def channel_axis(self) -> int:
        return 1 if self.first == 2 else len(self.windows) + 1

    @property
    def sizes(self) -> list[int]:
        return [window.size for window in self.windows]

    def spatial(self, items: Sequence[Any]) -> Sequence[Any]:
        """The part of a shape or an index that the windows slide along."""
        return items[self.first : self.first + len(self.windows)]

    def with_spatial(self, items: Sequence[Any], spatial: Sequence[Any]) -> tuple[Any, ...]:
        return (*items[: self.first], *spatial, *items[self.first + len(self.windows) :])

    def shape(self, x: Tensor) -> tuple[Size, ...]:
        if x.rank != len(self.windows) + 2:
            raise ValueError(f"it has {len(self.windows)} axes of windows, and gets rank {x.rank}")
        return self.with_spatial(x.shape, [window.places for window in self.windows])

    def reader(self, x: Tensor, padding: Any) -> Callable[[Sequence[Any], Sequence[Any]], Any]:
        """A function that gives an element of the window at an index of the result."""
        pairs = zip(self.windows, self.spatial(x.shape), strict=True)
        outside = padding if any(window.leaves(extent) for window, extent in pairs) else None

        def read(index: Sequence[Any], inner: Sequence[Any]) -> Any:
            taps = map(Window.tap, self.windows, self.spatial(index), inner)
            return x.element(*self.with_spatial(index, [*taps]), outside=outside)

        return read


@moves_elements
def max_pool(x: Tensor, sliding: Sliding) -> Tensor:
    read = sliding.reader(x, x.dtype.limits[0])

    def element(*index: Any) -> Any:
        return elements.max_over(sliding.sizes, lambda *inner: read(index, inner))

    return compute(sliding.shape(x), x.dtype, element, x)


def places_in_windows(x: Tensor, wanted: Tensor, sliding: Sliding) -> Tensor:
    """Where each window first holds its element of `wanted`, counted through all of `x`."""
    x, wanted = real(x), real(wanted)

    def element(*index: Any) -> Any:
        def place(*inner: Any) -> Any:
            taps = map(Window.tap, sliding.windows, sliding.spatial(index), inner)
            at = sliding.with_spatial(index, [*taps])  # clamped, the padding repeats an element
            is_wanted = x.element(*at) == wanted.element(*index)
            return fn.select(is_wanted, sizes.flat_place(at, x.shape), MAX_PIXELS)

        return elements.min_over(sliding.sizes, place)

    if any(window.dilation > 1 for window in sliding.windows):
        raise UnsupportedError("with indices and dilations")
    return compute(wanted.shape, s64, element, x, wanted)


def window_sums(x: Tensor, sliding: Sliding) -> Tensor:
    """Of the elements as they are stored. The padding is the zero point."""
    read = sliding.reader(x, x.zero_point)

    def element(*index: Any) -> Any:
        return elements.sum_over(sliding.sizes, lambda *inner: read(index, inner))

    return compute(sliding.shape(x), x.dtype if x.dtype.is_float else s32, element, x)


def window_counts(x: Tensor, sliding: Sliding, with_padding: bool = False) -> Callable[..., Any]:
    """A function of the result's index: how many elements of its window lie in the input."""

    def along(window: Window, extent: Size, place: Any) -> Any:
        if not window.leaves(extent):
            return window.size
        low, high = (-window.before, extent + window.after) if with_padding else (0, extent)
        start = window.tap(place, 0)
        first, last = (ceil_div(end - start, window.dilation) for end in (low, high))
        return fn.clamp(fn.min(last, window.size) - fn.max(first, 0), 1, window.size)

    def count(*index: Any) -> Any:
        spatial = sliding.spatial(x.shape), sliding.spatial(index)
        return sizes.product(map(along, sliding.windows, *spatial))

    return count


def average_pool(x: Tensor, sliding: Sliding, with_padding: bool = False) -> Tensor:
    """`with_padding`, the padding counts among the elements, as zeros."""
    x = x if x.is_8_bit else real(x)
    sums, count = window_sums(x, sliding), window_counts(x, sliding, with_padding)
    if not x.is_8_bit:
        return compute(sums.shape, x.dtype, lambda *i: sums.element(*i) / count(*i), sums)
    offset = x.zero_point * sizes.product(sliding.sizes)
    steps = compute(sums.shape, s32, lambda *i: sums.element(*i) - offset, sums)
    return quantised_mean(steps.quantised(Quantisation.of(x.scale)), count)
