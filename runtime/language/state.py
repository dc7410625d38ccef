"""Values that last from one frame to the next."""

from __future__ import annotations

from typing import Any, NamedTuple

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.ir.expr import Expr
from pixloom.runtime.ir.images import Array, Gather
from pixloom.runtime.language import tracing
from pixloom.runtime.language.sizes import require_same_size
from pixloom.runtime.language.value import Value, lift


class Pending(NamedTuple):
    """Stands for what a `px.Later` port will bring. Only `State.keep` takes it."""

    port: str


class State:
    """`previous` is what was kept on the frame before, and `first` until there is one."""

    def __init__(self, first: Any) -> None:
        first = lift(first)
        trace = tracing.current()
        self._trace, self._dims = trace, first.dims
        self._dtype: DType = first.dtype
        name = f"{trace.node}/state{len(trace.states) or ''}"
        self._array = Array.make(name, first.dtype, first.channels, ar.grid_of(first.dims))
        trace.states[self._array] = None
        kept: Expr = self._array
        if not first.dims:
            kept = Gather.first(kept)
        expr = ar.select(ar.FRESH, first.expr, kept)
        self.previous: Value[Any] = Value(
            expr, first.dims, first.dtype, first.layout, content=first.content
        )

    def keep(self, value: Any) -> None:
        """Store a value for the next frame, in the type of `first`."""
        if isinstance(value, Pending):
            self._trace.states[self._array] = value.port
        else:
            self._trace.states[self._array] = next_state(self._array, self._dims, lift(value))


def next_state(array: Expr, dims: tuple[Expr, ...], value: Value[Any]) -> Expr:
    """The expression to store in a state's array, which has `dims`."""
    if (len(value.dims), value.channels) != (len(dims), array.channels):
        raise KernelError(f"a {value.tensor.type} doesn't have the form of the first frame's value")
    require_same_size(dims, value.dims)
    return ar.on_grid(ar.cast(value.expr, array.dtype), array.size)
