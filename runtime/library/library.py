"""What a job's C library holds: its plan, the members of its context, and its ways to fail.

The preview loads such a library and Emit writes one. The printers only print what is decided here.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Literal, NamedTuple

import numpy as np

from pixloom.runtime.compiler.plan.phases import CallPhase, Group
from pixloom.runtime.compiler.plan.storage import ALIGNMENT, Buffer, aligned
from pixloom.runtime.compiler.planner import plan
from pixloom.runtime.ir import arithmetic as ar
from pixloom.runtime.ir.dtypes import DType
from pixloom.runtime.ir.each import RESULTS_FULL, EachRoutine, bytes_for_any_row
from pixloom.runtime.ir.expr import Expr, walk
from pixloom.runtime.ir.job import Check, Job, Tensor
from pixloom.runtime.ir.points import Const, Named, Symbol
from pixloom.runtime.ir.routines import HostRoutine, PlannedRoutine, Routine
from pixloom.runtime.ir.tables import WORD_BYTES
from pixloom.runtime.ir.tensors import TensorType
from pixloom.runtime.language.parameters import Parameter
from pixloom.runtime.library.names import Fields

Role = Literal["input", "array_variable", "output", "tap", "fused"]

SECTIONS = {"input": "inputs", "array_variable": "variables", "output": "outputs", "tap": "taps"}
"""The struct in the context that holds each role's buffers."""

_TAKEN = ("input", "array_variable")

FAULT_VALUES = 8
"""`PX_FAULT_VALUES` in C: how many numbers a message can show."""

_MOST_BYTES = 1 << 44
"""More than any machine has. Limiting sizes to it keeps their sums inside s64."""


@dataclass(frozen=True)
class TensorEntry:
    """A tensor in the library's list. `source` is its own name in the model, if there is one."""

    name: str
    role: Role
    tensor: Tensor
    field: str = ""
    source: str = ""

    @property
    def member(self) -> str:
        return f"{SECTIONS[self.role]}.{self.field}"

    @property
    def fixed(self) -> list[int]:
        """Each size, or 0 where it changes from run to run."""
        return [dim.value if isinstance(dim, Const) else 0 for dim in self.tensor.dims]


@dataclass(frozen=True)
class ContextVariable:
    """A variable or a tunable parameter. `symbols` name a list's numbers, in order."""

    path: str
    field: str
    parameter: Parameter
    dtype: DType
    shape: tuple[int, ...]
    symbols: tuple[str, ...]
    values: Sequence[Any] = ()
    """The defaults. Without any, it starts as zeros."""

    @property
    def is_array(self) -> bool:
        """An array variable is a tensor, with a buffer that the caller may replace."""
        return not self.symbols

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of its numbers, if it is a shape. It is then a struct in C."""
        return self.parameter.shape._fields if self.parameter.shape and self.symbols else ()

    @property
    def bounds(self) -> tuple[float, float]:
        low, high = self.parameter.bounds
        if not self.dtype.is_float:
            return low, high
        most, stored = float(np.finfo(self.dtype.numpy).max), self.dtype.numpy.type
        low, high = max(low, -most), min(high, most)
        # A bound that is set and then stored must still lie inside the range.
        return min(low, float(stored(low))), max(high, float(stored(high)))


@dataclass(frozen=True)
class HostCall:
    """A host kernel's call. The routine's inputs are in the callback's order: tensors first."""

    name: str
    field: str
    routine: HostRoutine
    phase: int
    """The position of the library's own phase that calls it."""
    depth: int
    """How many of the library's nodes with `each` lie around it."""


class Failure(NamedTuple):
    """One way in which a node can fail. Each `{}` in a check's message takes one of its values."""

    node: str
    message: str
    port: str | None = None
    full: bool = False
    """Whether more room in the tables would cure it."""
    values: int = 0
    """How many of the message's `{}` take a value. Any others are a kernel's own text."""


class Library:
    """`stem` names its files and starts each of its symbols.

    `stored` are the inputs, the array variables, the outputs and the taps, in this order.
    `formulas` give the symbols that a frame first computes from the others.
    """

    def __init__(
        self,
        stem: str,
        job: Job,
        stored: Sequence[TensorEntry],
        variables: Sequence[ContextVariable],
        formulas: Mapping[str, Expr] | None = None,
    ) -> None:
        self.stem, self.job, self.plan = stem, job, plan(job)
        self.stored, self.variables = list(stored), list(variables)
        self.inputs, self.arrays, self.outputs, self.taps = (
            [entry for entry in stored if entry.role == role] for role in SECTIONS
        )
        self.states = list(job.states)
        self.constants = {b: b.data for b in self.plan.buffers if b.data is not None}
        calls = [phase for phase in self.plan.phases if isinstance(phase, CallPhase)]
        printed = {phase for phase in calls if isinstance(phase.routine, Routine | PlannedRoutine)}
        self.compiled = [p for p in self.plan.phases if isinstance(p, Group) or p in printed]
        """Its own phases that are C, in the order of the model's `code`."""
        self.inner: dict[Group | CallPhase, InnerLibrary] = {}
        """The library that each phase of an `each` node runs."""
        for phase in calls:
            if isinstance(phase.routine, EachRoutine):
                self.inner[phase] = InnerLibrary(self, phase, phase.routine)
        self.callbacks = _callbacks(self)
        """Its own, and those of the libraries inside it."""
        self.checks = [check for check in dict.fromkeys(job.checks) if check.condition.lo != 1]
        self.failures = [_check_failure(check) for check in self.checks]
        """The checks', and then the phases'. C returns a position in this list, counted from 1."""
        self.failures_before: dict[Group | CallPhase, int] = {}
        """What is added to a phase's own number of a fault."""
        for phase in calls:
            self.failures_before[phase] = len(self.failures)
            self.failures += _call_failures(phase, self.inner.get(phase))
        self.members = _members(self.stored, self.variables)
        """Where each symbol's value lies in the context."""
        self.formulas = {f"s{i}": value for i, value in enumerate((formulas or {}).values())}
        """By their fields in the context."""
        for symbol, field in zip(formulas or {}, self.formulas, strict=True):
            self.members[symbol] = f"derived.{field}"
        self.derived = {value: f"v{i}" for i, value in enumerate(_derived(self))}
        """The field in the context for each other value that a phase is given. A frame computes
        each once, so the C grows in step with the graph, however long its chains of sizes."""
        largest = reduce(ar.maximum, (p.scratch for p in self.compiled), ar.term(0))
        self.band_bytes = ar.add(aligned(largest), ALIGNMENT)
        """Each worker's own scratch. A spare cache line keeps it apart from the next one's."""

    @property
    def family(self) -> list[Library]:
        """It and the libraries inside it, in the order of the model's `code` and `constants`."""
        return [self, *(member for inner in self.inner.values() for member in inner.family)]

    @property
    def store_count(self) -> int:
        """The plan's slots, and then the memory of each inner library."""
        return len(self.plan.slots) + len(self.inner)


class InnerLibrary(Library):
    """What an `each` node runs for one row. Its first input is the table of that row."""

    def __init__(self, outer: Library, phase: CallPhase, routine: EachRoutine) -> None:
        self.phase, self.routine, job = phase, routine, routine.job
        self.code_before = sum(len(member.compiled) for member in outer.family)
        self.constants_before = sum(len(member.constants) for member in outer.family)
        fields = Fields()
        stored = [
            TensorEntry(routine.row_name, "input", routine.row._replace(dims=()), fields(0, "row"))
        ]
        for array in routine.inputs:  # the outer library has checked their sizes
            tensor = Tensor(array, TensorType(array.dtype, 0, array.channels), ())
            stored.append(TensorEntry(array.name, "input", tensor, fields(array, array.name)))
        stored += [
            TensorEntry(name, "output", t, fields(name, name)) for name, t in job.outputs.items()
        ]
        used = {ar.LEAST_CAPACITY, *walk([*job.roots, *routine.row.dims])}
        symbols = [s for s in (*routine.symbols, *routine.row_symbols.values()) if s in used]
        variables = [symbol_variable(s.name, fields(s, s.name), [s]) for s in symbols]
        # No stem of a document has two underscores in a row.
        super().__init__(f"{outer.stem}__each{len(outer.inner) + 1}", job, stored, variables)
        made = zip(phase.stores[routine.arrays :], routine.results, strict=True)
        self.results = [store for store, result in made if result and isinstance(store, Buffer)]
        """The outer library's buffers that it fills."""
        self.row_words = routine.row.dims[0]
        sizes = [*self.plan.slots, self.band_bytes]
        for _, kind, dims in job.outputs.values():
            sizes.append(ar.mul(ar.mul(*ar.grid_of(dims)), kind.channels * kind.dtype.size))
        for inner in self.inner.values():
            sizes += [ar.mul(inner.row_words, WORD_BYTES), inner.scratch_bytes]
        total = reduce(ar.add, (aligned(ar.minimum(size, _MOST_BYTES)) for size in sizes))
        self.scratch_bytes: Expr = bytes_for_any_row(
            total, routine.row_symbols.values(), routine.inputs
        )
        """For one row on one thread, as a setting of the outer library."""


def job_library(job: Job, inputs: Mapping[str, Tensor], stem: str) -> Library:
    """The library of a job that no document describes. Its symbols become variables.

    It holds no value of a variable, so its text stays the same when one changes.
    """
    stored = []
    sides: dict[Role, Mapping[str, Tensor]] = {"input": inputs, "output": job.outputs}
    for role, tensors in sides.items():
        fields = Fields()
        stored += [TensorEntry(name, role, t, fields(name, name)) for name, t in tensors.items()]
    sizes = _members(stored, ())
    lists: dict[str, list[Symbol]] = {}
    for symbol in walk(job.roots):
        if isinstance(symbol, Symbol) and symbol.name not in sizes:
            path = symbol.name.partition("/")[0] or symbol.name
            lists.setdefault(path, []).append(symbol)
    fields = Fields()
    variables = [symbol_variable(path, fields(path, path), own) for path, own in lists.items()]
    return Library(stem, job, stored, variables)


def symbol_variable(path: str, field: str, symbols: Sequence[Named]) -> ContextVariable:
    """A variable that holds symbols of one type and range."""
    first = symbols[0]
    low, high = (first.lo, first.hi) if first.dtype.hi else (None, None)
    parameter = Parameter(path, "value", first.dtype, low=low, high=high)
    shape = (len(symbols),) if len(symbols) > 1 else ()
    return ContextVariable(
        path, field, parameter, first.dtype, shape, tuple(s.name for s in symbols)
    )


def _members(stored: Iterable[TensorEntry], variables: Iterable[ContextVariable]) -> dict[str, str]:
    members = {ar.BANDS.name: "graph.workers", ar.FRESH.name: "graph.fresh"}
    for entry in stored:
        for axis, dim in enumerate(entry.tensor.dims if entry.role in _TAKEN else ()):
            if isinstance(dim, Symbol):
                members[dim.name] = f"{entry.member}.shape[{axis}]"
    for variable in variables:
        parts = [f".{field}" for field in variable.fields] or [
            "".join(f"[{i}]" for i in indices) for indices in np.ndindex(variable.shape)
        ]
        for symbol, part in zip(variable.symbols, parts, strict=False):
            members[symbol] = f"variables.{variable.field}{part}"
    return members


def _derived(library: Library) -> list[Expr]:
    planned = library.plan
    values = [buffer.stride for buffer in planned.buffers if buffer.slot is not None]
    for phase in planned.phases:
        values += phase.settings if phase in library.compiled else phase.roots
    for inner in library.inner.values():
        values += [inner.row_words, inner.scratch_bytes]
    return [value for value in dict.fromkeys(values) if not isinstance(value, Const | Symbol)]


def _callbacks(library: Library) -> dict[CallPhase, HostCall]:
    """Each is named after its node, and numbered from the second on if the node has several."""
    found, fields, seen = {}, Fields(), Counter[str]()

    def add(call: CallPhase, routine: HostRoutine, position: int, depth: int) -> None:
        seen[call.name] += 1
        name = call.name + (f".{seen[call.name]}" if seen[call.name] > 1 else "")
        found[call] = HostCall(name, fields(name, name), routine, position, depth)

    for position, phase in enumerate(library.plan.phases):
        if inner := library.inner.get(phase):
            for call, host in inner.callbacks.items():
                add(call, host.routine, position, host.depth + 1)
        elif isinstance(phase, CallPhase) and isinstance(routine := phase.routine, HostRoutine):
            arrays = routine.arrays
            inputs = tuple(sorted(routine.inputs, key=lambda operand: operand.position >= arrays))
            add(phase, replace(routine, inputs=inputs), position, 0)
    return found


def _check_failure(check: Check) -> Failure:
    shown = min(len(check.values), FAULT_VALUES)
    places = ("{}" if i < shown else "?" for i in range(len(check.values)))
    return Failure(check.node, check.message.format(*places), check.port, values=shown)


def _in_row(failure: Failure) -> Failure:
    values = min(failure.values + 1, FAULT_VALUES)
    return failure._replace(message=f"row {{}}: {failure.message}", values=values)


def _call_failures(phase: CallPhase, inner: InnerLibrary | None) -> list[Failure]:
    routine, node = phase.routine, phase.name
    if isinstance(routine, EachRoutine):
        assert inner is not None
        message = "it needs more memory than is set aside; raise the least capacity"
        rows = map(_in_row, [Failure(node, message, full=True), *inner.failures])
        return [Failure(node, RESULTS_FULL, full=True), *rows]
    if isinstance(routine, HostRoutine):
        messages = ("its callback failed", "its callback gave a table with a wrong count")
        return [Failure(node, message) for message in messages]
    if isinstance(routine, PlannedRoutine):
        return []
    full = routine.capacity_faults
    return [Failure(node, text, full=n in full) for n, text in enumerate(routine.faults, 1)]
