"""What Python might do with a traced value but can't, each with what to write instead."""

from __future__ import annotations

from typing import Any, NoReturn

from pixloom.runtime.errors import KernelError


class KnownOnlyAtRunTime:
    """The base of `Value`."""

    def __setitem__(self, index: Any, value: Any) -> None:
        raise KernelError(
            "a pixel kernel can't assign to pixels; return the result, or use @px.loop"
        )

    def __bool__(self) -> NoReturn:
        raise KernelError(
            "`if`, `and`, `or`, `not`, min() and max() need a value that is known before the run; "
            "write px.select(condition, a, b), & | ~, px.min() or px.max(), or mark the "
            "parameter px.Structural"
        )

    def __index__(self) -> int:
        raise KernelError(
            "this number is known only at run time; mark a parameter that shapes the code as "
            "Annotated[int, px.Structural], convert with .astype(), and take maths from px"
        )

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise KernelError("NumPy can't compute a pixel kernel; use px's functions, or @px.host")

    def __rpow__(self, base: Any) -> NoReturn:
        raise KernelError("** takes a fixed power; write px.pow(a, b), or 1 << n")

    def __round__(self, digits: Any = None) -> NoReturn:
        raise KernelError("round() needs a number that is known before the run; write px.round(x)")
