"""`@px.host`: a kernel that is any Python over NumPy arrays, called between fused groups."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, overload

from pixloom.runtime.errors import KernelError
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.calls import Call, Result
from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.ir.expr import MEMORY, Expr
from pixloom.runtime.ir.images import Array, Copy, Data
from pixloom.runtime.ir.routines import Allocation, HostRoutine, Operand
from pixloom.runtime.ir.tensors import TensorType
from pixloom.runtime.language.annotations import Form
from pixloom.runtime.language.arrays import Blank, EmptyContainer
from pixloom.runtime.language.kernel import Aliases, Kernel, PortsHook, call_by_name, name_results
from pixloom.runtime.language.parameters import leaves
from pixloom.runtime.language.signature import Port, Signature
from pixloom.runtime.language.value import Value

P = ParamSpec("P")
R = TypeVar("R")


class HostKernel(Kernel[P, R]):
    kind = "host"

    def __init__(
        self,
        function: Callable[P, R],
        ports: PortsHook | None = None,
        gives: Callable[..., Any] | None = None,
        prepare: Callable[..., object] | None = None,
        aliases: Aliases = (),
    ) -> None:
        super().__init__(function, ports, aliases)
        self._gives, self.prepare = gives, prepare

    def compute(
        self, arguments: dict[str, Any], signature: Signature, bindings: dict[TypeVar, DType]
    ) -> Any:
        if self._gives is not None:
            blanks = name_results(call_by_name(self._gives, arguments), signature)
        else:
            image = next((v for v in arguments.values() if isinstance(v, Value) and v.dims), None)
            blanks = {n: _default(port, image, bindings) for n, port in signature.outputs.items()}
        blanks = {name: _promised(blank) for name, blank in blanks.items()}
        values = {
            leaf: value
            for name, argument in arguments.items()
            for leaf, value in leaves(name, argument)
            if isinstance(value, Value)
        }
        traced = {leaf.partition("/")[0] for leaf in values}
        sources = {name: _operand(value) for name, value in values.items()}
        arrays = list(dict.fromkeys(e for e in sources.values() if e.grid))
        sizes = [e for b in blanks.values() for e in (*ar.grid_of(b.dims), *b.dims)]
        sizes += [size for value in values.values() for size in value.dims]
        args = tuple(dict.fromkeys([*arrays, *sources.values(), *sizes]))
        at = args.index
        routine = HostRoutine(
            self.name,
            len(arrays),
            tuple(
                Allocation(name, b.dtype, b.channels, *map(at, ar.grid_of(b.dims)))  # type: ignore[arg-type]
                for name, b in blanks.items()
            ),
            self.function,
            {name: value for name, value in arguments.items() if name not in traced},
            tuple(
                Operand(name, value.tensor.type, at(sources[name]), tuple(map(at, value.dims)))
                for name, value in values.items()
            ),
            tuple(
                Operand(name, blank.type, i, tuple(map(at, blank.dims)))
                for i, (name, blank) in enumerate(blanks.items())
            ),
            self.prepare,
        )
        call = Call.make(routine, args)
        return {n: b.filled(Result.make(call, i)) for i, (n, b) in enumerate(blanks.items())}


def _promised(given: Any) -> Blank:
    blank = given.as_table() if isinstance(given, EmptyContainer) else given
    if not isinstance(blank, Blank) or blank.record:
        raise KernelError("gives= must return a px.empty or px.table for each output")
    if blank.sized_by_data:
        raise KernelError("a size is an integer made of sizes and parameters, and not of pixels")
    return blank


def _operand(value: Value[Any]) -> Expr:
    """What the call is passed: a tunable as it is, and anything computed as a stored array."""
    expr = value.expr
    if not value.dims:
        if value.channels == 1 and not expr.varies & MEMORY:
            return expr
        expr = ar.on_grid(expr, ar.POINT_GRID)
    as_stored = isinstance(expr, Array | Result | Data) and expr.dtype is value.dtype
    return expr if as_stored else Copy.make(expr, value.dtype, "host")


def _default(port: Port, image: Value[Any] | None, bindings: dict[TypeVar, DType]) -> Blank:
    dtype = bindings.get(port.dtype) if isinstance(port.dtype, TypeVar) else port.dtype
    if dtype is not None and port.form is Form.SCALAR:
        return Blank(TensorType(dtype, 0), ())
    if dtype is None or image is None or port.form is Form.TABLE:
        raise KernelError(
            f"the type and size of {port.name!r} must be known before the run; "
            "write @px.host(gives=lambda src: px.empty(...))"
        )
    channels = port.channels[0] if len(port.channels) == 1 else image.channels
    return Blank(TensorType(dtype, len(image.dims), channels), image.dims)


@overload
def host(function: Callable[P, R], /) -> HostKernel[P, R]: ...
@overload
def host(
    *,
    gives: Callable[..., Any] | None = None,
    ports: PortsHook | None = None,
    prepare: Callable[..., object] | None = None,
    aliases: Aliases = (),
) -> Callable[[Callable[P, R]], HostKernel[P, R]]: ...
def host(
    function: Any = None,
    /,
    *,
    gives: Callable[..., Any] | None = None,
    ports: PortsHook | None = None,
    prepare: Callable[..., object] | None = None,
    aliases: Aliases = (),
) -> Any:
    """Make a host kernel of a function over NumPy arrays.

    An output has the size and channels of the first input, unless `gives` says otherwise. That
    function takes any of the kernel's arguments by name, traced, and returns a `px.empty` or a
    `px.table` for each output. `prepare` takes any of the structural parameters by name, and loads
    what the first run would; `prerun` calls it.
    """
    make = functools.partial(HostKernel, ports=ports, gives=gives, prepare=prepare, aliases=aliases)
    return make(function) if function else make
