"""The image IR's calls of loop kernels, host kernels and inner jobs."""

from __future__ import annotations

from collections.abc import Iterable

from pixloom.runtime.ir.dtypes import u8
from pixloom.runtime.ir.each import EachRoutine
from pixloom.runtime.ir.expr import MEMORY, Arg, Expr, Grid
from pixloom.runtime.ir.routines import Allocation, HostRoutine, PlannedRoutine, Routine

AnyRoutine = Routine | HostRoutine | EachRoutine | PlannedRoutine


class Call(Expr):
    """Runs a routine on its arrays and then its scalars. It has no value; a `Result` reads it."""

    routine: AnyRoutine

    @classmethod
    def make(cls, routine: AnyRoutine, args: Iterable[Expr]) -> Expr:
        return cls.node(tuple(args), routine)

    @property
    def arrays(self) -> tuple[Expr, ...]:
        return self.args[: self.routine.arrays]

    @property
    def scalars(self) -> tuple[Expr, ...]:
        return self.args[self.routine.arrays :]

    def grid_of(self, allocation: Allocation) -> Grid:
        return Grid(self.args[allocation.height], self.args[allocation.width])

    def infer(self) -> None:
        self.set_type(u8)
        self.grid, self.channels, self.varies = None, 1, MEMORY


class Result(Expr):
    """The array that a call makes as its allocation number `index`."""

    source = Arg(0)
    index: int

    @classmethod
    def make(cls, call: Expr, index: int) -> Expr:
        return cls.node((call,), index)

    @property
    def call(self) -> Call:
        assert isinstance(self.source, Call)
        return self.source

    @property
    def allocation(self) -> Allocation:
        return self.call.routine.allocations[self.index]

    def infer(self) -> None:
        self.set_type(self.allocation.dtype)
        if isinstance(routine := self.call.routine, PlannedRoutine):
            self.lo, self.hi = routine.bounds
        self.set_stored(self.call.grid_of(self.allocation), self.allocation.channels)
