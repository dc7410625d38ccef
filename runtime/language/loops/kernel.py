"""`@px.loop`: a kernel in a subset of Python, whose statements are parsed into the IR."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, overload

from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.language.kernel import Aliases, Kernel, name_results
from pixloom.runtime.language.loops.source import FunctionSource
from pixloom.runtime.language.loops.tracing import trace_call
from pixloom.runtime.language.signature import Signature

P = ParamSpec("P")
R = TypeVar("R")


class LoopKernel(Kernel[P, R]):
    kind = "loop"

    @functools.cached_property
    def source(self) -> FunctionSource:
        return FunctionSource(self.function)

    def compute(
        self, arguments: dict[str, Any], signature: Signature, bindings: dict[TypeVar, DType]
    ) -> Any:
        named = functools.partial(name_results, signature=signature)
        return trace_call(self.source, arguments, named, signature.outputs)


@overload
def loop(function: Callable[P, R], /) -> LoopKernel[P, R]: ...
@overload
def loop(*, aliases: Aliases = ()) -> Callable[[Callable[P, R]], LoopKernel[P, R]]: ...
def loop(function: Any = None, /, *, aliases: Aliases = ()) -> Any:
    """Make a loop kernel of a function: bounds-checked loops over arrays, compiled to C.

    Another loop kernel can call it as a function, with arguments of any kind.
    """
    make = functools.partial(LoopKernel, aliases=aliases)
    return make(function) if function else make
