"""What a call runs: the function of a loop kernel, or a Python function.

A call's arguments are its arrays and then its scalars.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType, boolean
from pixloom.runtime.ir.loops import statements as st
from pixloom.runtime.ir.points import Local
from pixloom.runtime.ir.tensors import TensorType


@dataclass(frozen=True)
class Allocation:
    """An array that a call makes. Its height and width are positions among the call's arguments."""

    name: str
    dtype: DType
    channels: int
    height: int
    width: int
    private: bool = False
    """Made inside a parallel loop, so each thread has its own."""


@dataclass(frozen=True, eq=False)
class Routine:
    """A loop kernel, and where its function finds what it takes."""

    name: str
    arrays: int
    allocations: tuple[Allocation, ...]
    function: st.Function
    arrays_at: tuple[int, ...]
    """For each of the function's arrays, a position among the call's arrays and then allocations.

    Records start at the second word of theirs, as a table's rows do."""
    scalars_at: tuple[int, ...]
    """For each of the function's parameters, a position among the call's arguments."""

    @staticmethod
    def guard(message: str) -> Routine:
        """It takes one truth value, and fails unless that is true."""
        holds = Local.make("holds", boolean)
        body = (st.If(ar.negate(holds), (st.Fail(message),)),)
        return Routine("check", 0, (), st.Function("check", (), (holds,), body), (), (0,))

    @property
    def forks(self) -> bool:
        return self.function.forks

    @property
    def faults(self) -> list[str]:
        """The ways it can fail. Its C returns a position in this list, counted from 1."""
        return [fault.message for fault in self.function.faults]

    @property
    def capacity_faults(self) -> set[int]:
        """The faults that more room in its tables and lists would cure, counted from 1."""
        return {number for number, fault in enumerate(self.function.faults, 1) if fault.full}


@dataclass(frozen=True)
class Operand:
    """A tensor that a host kernel takes or gives.

    `position` counts the call's arguments for one that it takes, and its allocations for one that
    it gives. `dims` are positions among the arguments.
    """

    name: str
    type: TensorType
    position: int
    dims: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class HostRoutine:
    """A host kernel, with its structural parameters in `fixed`.

    A list parameter has an operand for each number, named `NAME/0`, `NAME/1/0` and so on.
    """

    name: str
    arrays: int
    allocations: tuple[Allocation, ...]
    function: Callable[..., Any]
    fixed: Mapping[str, Any]
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...]
    prepare: Callable[..., object] | None = None
    """Loads what the first run would. It takes any of `fixed` by name."""


@dataclass(frozen=True, eq=False)
class PlannedRoutine:
    """What the compiler makes of a `Compute`. It can't fail, and has one result."""

    name: str
    arrays: int
    allocations: tuple[Allocation, ...]
    bounds: tuple[int, int]
    """The range of its result."""
